/*
 * agreement.c
 *		Whether tasks that run apart would see the same things.
 *
 * Tasks share a snapshot, a plan and its settings.  They do not share a clock, or
 * the order in which a synchronized or parallel scan returns rows.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/sysattr.h"
#include "catalog/pg_am.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "analysis/equality.h"
#include "analysis/hazard.h"
#include "analysis/row_count.h"
#include "analysis/row_order.h"
#include "base/compat.h"
#include "base/plan_kinds.h"
#include "base/plan_walker.h"
#include "executor/recursion.h"
#include "export/agreement.h"
#include "export/node_fields.h"

#define READS_CLOCK "depends on the time at which its transaction began"

typedef struct DisagreementFinder
{
	PlannedStmt *stmt;
	Plan *plan;
	const char *found;
} DisagreementFinder;

static bool
reads_session(const char *name)
{
	static const char *const prefixes[] = {"current_", "getpgusername", "inet_", "pg_",
										   "session_", "system_user",	"txid_"};

	for (size_t i = 0; i < lengthof(prefixes); i++)
	{
		if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	}
	return false;
}

static bool
find_session_function(Oid function, void *context)
{
	DisagreementFinder *finder = context;

	if (func_volatile(function) != PROVOLATILE_STABLE)
		return false;

	/* Those for timetz apply the offset that a zone has today. */
	if (function == F_NOW || function == F_TIMETZ_TIME ||
		function == F_TIMEZONE_TEXT_TIMETZ || function == F_TRANSACTION_TIMESTAMP ||
		function == F_STATEMENT_TIMESTAMP || function == F_AGE_TIMESTAMPTZ ||
		function == F_AGE_TIMESTAMP || function == F_AGE_XID)
		finder->found = READS_CLOCK;
	else if (function >= FirstUnpinnedObjectId ||
			 reads_session(get_func_name(function)))
		finder->found =
			psprintf("calls %s(), which may depend on the time or the connection",
					 get_func_name(function));
	return finder->found != NULL;
}

static bool
is_date_or_time(Oid type)
{
	char category;
	bool preferred;

	get_type_category_preferred(type, &category, &preferred);
	return category == TYPCATEGORY_DATETIME;
}

static bool
find_session_dependence(Node *node, void *context)
{
	DisagreementFinder *finder = context;

	if (node == NULL || IsA(node, Var))
		return false;

	/* CURRENT_DATE and its kin, and a cast of the string 'now' or 'today'. */
	if ((IsA(node, SQLValueFunction) ||
		 (IsA(node, CoerceViaIO) && !contain_var_clause(node))) &&
		is_date_or_time(exprType(node)))
		finder->found = READS_CLOCK;
	else if (IsA(node, SQLValueFunction))
		finder->found = "reports on the connection";

	return finder->found != NULL ||
		   check_functions_in_node(node, find_session_function, finder) ||
		   expression_tree_walker(node, find_session_dependence, finder);
}

static Node *
column_of(const Plan *plan, int column)
{
	return (Node *) list_nth_node(TargetEntry, plan->targetlist, column - 1)->expr;
}

/* The columns of a node's input or table that these of its own columns repeat. */
static Bitmapset *
source_columns(const Plan *plan, const Bitmapset *columns, int offset)
{
	Bitmapset *sources = NULL;

	for (int column = 0; (column = bms_next_member(columns, column)) > 0;)
	{
		const Var *var = (Var *) column_of(plan, column);

		if (IsA(var, Var) && var->varattno > 0)
			sources = bms_add_member(sources, var->varattno - offset);
	}
	return sources;
}

/* Do no two different rows of the node agree in these columns? */
static bool
columns_tell_rows_apart(PlannedStmt *stmt, const Plan *plan, const Bitmapset *columns)
{
	if (bms_num_members(columns) == list_length(plan->targetlist))
		return true;

	if (IsA(plan, Group) ||
		(IsA(plan, Agg) && ((const Agg *) plan)->groupingSets == NIL))
	{
		Bitmapset *sources = source_columns(plan, columns, 0);
		ListCell *cell;

		foreach(cell, node_group_keys(plan))
		{
			if (!bms_is_member(lfirst_int(cell), sources))
				return false;
		}
		return true;
	}
	if (IsA(plan, SeqScan) || IsA(plan, IndexScan) || IsA(plan, BitmapHeapScan))
	{
		Bitmapset *key =
			primary_key_of(rt_fetch(((const Scan *) plan)->scanrelid, stmt->rtable));

		return key != NULL &&
			   bms_is_subset(key, source_columns(plan, columns,
												 FirstLowInvalidHeapAttributeNumber));
	}
	return false;
}

static bool
sort_leaves_no_ties(PlannedStmt *stmt, const Plan *input, int count,
					const AttrNumber *keys)
{
	Bitmapset *columns = NULL;

	for (int i = 0; i < count; i++)
	{
		if (equals_are_identical(column_of(input, keys[i])))
			columns = bms_add_member(columns, keys[i]);
	}
	return columns_tell_rows_apart(stmt, input, columns);
}

/* Rows that tie in the index are the same if nothing but its keys is read. */
static bool
index_leaves_no_ties(const Plan *plan)
{
	Relation index = index_open(node_index(plan), AccessShareLock);
	bool is_primary = index->rd_index->indisprimary && index->rd_index->indimmediate;
	bool reads_only_keys = IsA(plan, IndexOnlyScan) &&
						   index->rd_rel->relam == BTREE_AM_OID &&
						   index->rd_index->indnatts == index->rd_index->indnkeyatts;
	ListCell *cell;

	index_close(index, NoLock);
	foreach(cell, reads_only_keys ? ((const IndexOnlyScan *) plan)->indextlist : NIL)
		reads_only_keys &=
			equals_are_identical((Node *) lfirst_node(TargetEntry, cell)->expr);
	return is_primary || reads_only_keys;
}

/* Given the same rows in any order, does the node always return them in one order? */
static bool
order_is_fixed(PlannedStmt *stmt, Plan *plan)
{
	ListCell *cell;

	check_stack_depth();
	switch (nodeTag(plan))
	{
		case T_IncrementalSort:
		case T_Sort:
			return sort_leaves_no_ties(stmt, plan->lefttree, ((Sort *) plan)->numCols,
									   ((Sort *) plan)->sortColIdx);
		case T_IndexOnlyScan:
		case T_IndexScan:
			return index_leaves_no_ties(plan);
		case T_Append:
		case T_MergeAppend:
			foreach(cell, *arms_address(plan))
			{
				if (!order_is_fixed(stmt, lfirst(cell)))
					return false;
			}
			return true;
		case T_Agg:
			return ((Agg *) plan)->aggstrategy == AGG_PLAIN;
		case T_Limit:
		case T_Result:
		case T_Unique:
		case T_WindowAgg:
			return plan->lefttree == NULL || order_is_fixed(stmt, plan->lefttree);
		case T_ValuesScan:
			return true;
		default:
			return false;
	}
}

static bool
find_order_dependence(Node *node, void *context)
{
	DisagreementFinder *finder = context;
	Plan *plan = finder->plan;

	if (node == NULL)
		return false;

	if (IsA(node, Aggref) && !aggref_ignores_order((Aggref *) node))
		finder->found = "has an aggregate whose result depends on the order of rows";
	else if (IsA(node, WindowFunc) && IsA(plan, WindowAgg) &&
			 !window_call_ignores_ties((WindowFunc *) node,
									   ((WindowAgg *) plan)->frameOptions) &&
			 !order_is_fixed(finder->stmt, plan->lefttree))
		finder->found =
			"has a window function whose result depends on the order of rows";

	return finder->found != NULL ||
		   expression_tree_walker(node, find_order_dependence, finder);
}

static bool
find_volatile(Node *expression, void *context)
{
	return expression_hazards(expression, HAZARD_VOLATILE) != 0;
}

/* A group is represented by whichever of its rows comes first. */
static const char *
grouping_obstacle(PlannedStmt *stmt, Plan *plan)
{
	List *keys;
	ListCell *cell;

	if (is_custom(plan, &recursion_methods))
		keys = node_group_keys(linitial(((CustomScan *) plan)->custom_private));
	else
		keys = IsA(plan, WindowAgg) ? NIL : node_group_keys(plan);

	foreach(cell, keys)
	{
		if (!equals_are_identical(column_of(plan->lefttree, lfirst_int(cell))))
			return "keeps one of several values that are equal but may differ";
	}
	if (IsA(plan, Unique) && list_length(keys) < list_length(plan->targetlist) &&
		!order_is_fixed(stmt, plan->lefttree))
		return "has a DISTINCT ON whose order may leave ties";
	return NULL;
}

const char *
repetition_obstacle(PlannedStmt *stmt, Plan *plan)
{
	DisagreementFinder finder = {stmt, plan};

	if (plan_visit_expressions(stmt, plan, find_volatile, NULL) ||
		(IsA(plan, SeqScan) && plan_hazards(stmt, plan, HAZARD_VOLATILE)))
		return "calls a volatile function or takes a random sample";
	if (IsA(plan, Limit) && !order_is_fixed(stmt, plan->lefttree))
		return "has a LIMIT or OFFSET whose order may leave ties";
	if (plan_visit_expressions(stmt, plan, find_order_dependence, &finder))
		return finder.found;
	return grouping_obstacle(stmt, plan);
}

static bool
builds_unordered_array(SubPlan *subplan, void *context)
{
	PlannedStmt *stmt = context;

	return subplan->subLinkType == ARRAY_SUBLINK &&
		   !order_is_fixed(stmt, *subplan_link(stmt, subplan->plan_id));
}

const char *
task_dependence(PlannedStmt *stmt, Plan *plan)
{
	DisagreementFinder finder = {stmt, plan};

	/* Every task computes such an array, even for a node whose rows are divided. */
	if (plan_visit_subplans(stmt, plan, builds_unordered_array, stmt))
		return "builds an array from a subquery whose order may leave ties";

	/* Unlike the node's other expressions, these are not evaluated for each row. */
	if (IsA(plan, WindowAgg) &&
		(find_volatile(((WindowAgg *) plan)->startOffset, NULL) ||
		 find_volatile(((WindowAgg *) plan)->endOffset, NULL)))
		return "has a window frame whose size is volatile";
	plan_visit_expressions(stmt, plan, find_session_dependence, &finder);
	return finder.found;
}
