/*
 * expression_cost.c
 *		What an expression may cost, unless it is known to be cheap.
 *
 * To core, "doc ->> 'lang'" costs as much as "a + b", even if it has to fetch the
 * document from a TOAST table and decompress it.  That does little harm until a rewrite
 * changes how often the expression is computed.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "parser/parsetree.h"
#include "storage/bufmgr.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "analysis/column_use.h"
#include "analysis/constants.h"
#include "base/plan_walker.h"
#include "base/table_facts.h"
#include "cost/expression_cost.h"
#include "executor/reader.h"

/* In units of cpu_operator_cost */
#define VARIABLE_LENGTH_COST 5.0 /* a call that takes or builds such a value */
#define SLOW_CALL_COST 50.0		 /* one that parses, hashes or matches it */
#define TOAST_COST 400.0		 /* fetching the value */
#define BYTE_COST 0.25			 /* or going through a long one that is in its row */

/* A column whose values are shorter than this on average has few long ones. */
#define SHORT_WIDTH 64

typedef struct Pricing
{
	PlannedStmt *stmt;
	Plan *plan;
	bool in_call; /* will a function look at the value? */
	Cost cost;
} Pricing;

static Cost reading_cost(PlannedStmt *stmt, Plan *plan, const Var *column);

bool
is_slow_function(Oid function)
{
	switch (function)
	{
		case F_EXP_NUMERIC:
		case F_LN_NUMERIC:
		case F_LOG_NUMERIC_NUMERIC:
		case F_MD5_BYTEA:
		case F_MD5_TEXT:
		case F_NUMERIC_POWER:
		case F_POWER_NUMERIC_NUMERIC:
		case F_SHA224:
		case F_SHA256:
		case F_SHA384:
		case F_SHA512:
			return true;
		default:
			return false;
	}
}

bool
matches_pattern(Oid function)
{
	switch (function)
	{
		case F_REGEXP_COUNT_TEXT_TEXT:
		case F_REGEXP_LIKE_TEXT_TEXT:
		case F_REGEXP_LIKE_TEXT_TEXT_TEXT:
		case F_REGEXP_MATCH_TEXT_TEXT:
		case F_REGEXP_MATCH_TEXT_TEXT_TEXT:
		case F_REGEXP_REPLACE_TEXT_TEXT_TEXT:
		case F_REGEXP_REPLACE_TEXT_TEXT_TEXT_TEXT:
		case F_REGEXP_SPLIT_TO_ARRAY_TEXT_TEXT:
		case F_SUBSTRING_TEXT_TEXT:
		case F_TEXTICLIKE:
		case F_TEXTICNLIKE:
		case F_TEXTICREGEXEQ:
		case F_TEXTICREGEXNE:
		case F_TEXTREGEXEQ:
		case F_TEXTREGEXNE:
			return true;
		default:
			return false;
	}
}

static bool
may_be_long(Oid type)
{
	return type != NUMERICOID && type != INETOID && get_typlen(type) < 0;
}

static bool
has_toasted_values(Oid table)
{
	Relation relation = table_open(table, NoLock);
	Oid toast_table = relation->rd_rel->reltoastrelid;
	bool has_values;

	table_close(relation, NoLock);
	if (!OidIsValid(toast_table))
		return false;

	relation = table_open(toast_table, AccessShareLock);
	has_values = RelationGetNumberOfBlocks(relation) > 0;
	table_close(relation, AccessShareLock);
	return has_values;
}

/*
 * ANALYZE gives a TOASTed value the width of its pointer.  But it leaves long values
 * out of the histogram and the common values, so a column that has either has short
 * ones.
 */
static Cost
stored_value_cost(Oid table, AttrNumber column)
{
	HeapTuple tuple = search_statistics(table, column);
	int width = 0;
	int kind = 0;

	if (HeapTupleIsValid(tuple))
	{
		width = ((Form_pg_statistic) GETSTRUCT(tuple))->stawidth;
		kind = ((Form_pg_statistic) GETSTRUCT(tuple))->stakind1;
		ReleaseSysCache(tuple);
	}
	if (width < SHORT_WIDTH &&
		(kind == STATISTIC_KIND_MCV || kind == STATISTIC_KIND_HISTOGRAM))
		return 0;
	return cpu_operator_cost * (BYTE_COST * Max(width - SHORT_WIDTH, 0) +
								(has_toasted_values(table) ? TOAST_COST : 0));
}

/* A value that has been computed is in memory. */
static Cost
entry_reading_cost(PlannedStmt *stmt, Plan *plan, List *entries, AttrNumber column)
{
	TargetEntry *entry = get_tle_by_resno(entries, column);
	Expr *value = entry != NULL ? entry->expr : NULL;

	while (value != NULL && IsA(value, RelabelType))
		value = ((RelabelType *) value)->arg;
	return value != NULL && IsA(value, Var) ? reading_cost(stmt, plan, (Var *) value)
											: 0;
}

static bool
take_first_child(Plan **link, void *child)
{
	*(Plan **) child = *link;
	return true;
}

/* Of several arms, the first speaks for all. */
static Plan *
source_of_column(PlannedStmt *stmt, Plan *plan, const Var *column)
{
	Plan *source = NULL;

	if (column->varno == INNER_VAR)
		return innerPlan(plan);
	if (reader_producer_id(plan) != 0)
		return *subplan_link(stmt, reader_producer_id(plan));
	plan_visit_children(plan, take_first_child, &source);
	return source;
}

static Cost
reading_cost(PlannedStmt *stmt, Plan *plan, const Var *column)
{
	RangeTblEntry *rte =
		IS_SPECIAL_VARNO(column->varno) ? NULL : rt_fetch(column->varno, stmt->rtable);
	Plan *source;

	check_stack_depth();
	if (column->varno == INDEX_VAR)
		return IsA(plan, CustomScan)
				   ? entry_reading_cost(stmt, plan,
										((CustomScan *) plan)->custom_scan_tlist,
										column->varattno)
				   : 0;
	if (rte != NULL && rte->rtekind == RTE_RELATION)
		return stored_value_cost(rte->relid, column->varattno);

	source = source_of_column(stmt, plan, column);
	return source != NULL
			   ? entry_reading_cost(stmt, source, source->targetlist, column->varattno)
			   : 0;
}

static bool
add_cost_of_function(Oid function, void *context)
{
	QualCost declared = {0};

	add_function_cost(NULL, function, NULL, &declared);
	if (is_slow_function(function) || matches_pattern(function))
		declared.per_tuple += SLOW_CALL_COST * cpu_operator_cost;
	((Pricing *) context)->cost += Max(declared.per_tuple - cpu_operator_cost, 0);
	return false;
}

static bool
is_comparison(Oid opno)
{
	RegProcedure estimator = get_oprrest(opno);

	return estimator == F_EQSEL || estimator == F_LIKESEL || estimator == F_NLIKESEL ||
		   estimator == F_NEQSEL || estimator == F_SCALARLTSEL ||
		   estimator == F_SCALARLESEL || estimator == F_SCALARGTSEL ||
		   estimator == F_SCALARGESEL;
}

/* A constant, such as the unit of date_trunc(), is taken to be short. */
static bool
handles_long_values(Node *call, List *arguments)
{
	ListCell *cell;

	if (IsA(call, OpExpr) && is_comparison(((OpExpr *) call)->opno))
		return false;
	foreach(cell, arguments)
	{
		if (!IsA(lfirst(cell), Const) && may_be_long(exprType(lfirst(cell))))
			return true;
	}
	return may_be_long(exprType(call));
}

/* Of the node itself.  Returns whether it looks at the values of its arguments. */
static bool
add_call_cost(Node *node, Pricing *pricing)
{
	bool is_slow;

	if (IsA(node, FuncExpr))
		is_slow = handles_long_values(node, ((FuncExpr *) node)->args);
	else if (IsA(node, OpExpr))
		is_slow = handles_long_values(node, ((OpExpr *) node)->args);
	else if (IsA(node, CoerceViaIO) || IsA(node, SubscriptingRef) || IsA(node, XmlExpr))
		is_slow = true;
	else
		return IsA(node, ScalarArrayOpExpr) || IsA(node, DistinctExpr);

	check_functions_in_node(node, add_cost_of_function, pricing);
	if (is_underpriced_call(node))
		pricing->cost += SLOW_CALL_COST * cpu_operator_cost;
	else if (is_slow)
		pricing->cost += VARIABLE_LENGTH_COST * cpu_operator_cost;
	return true;
}

static bool
add_costs(Node *node, void *context)
{
	Pricing *pricing = context;
	bool was_in_call = pricing->in_call;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
	{
		if (pricing->in_call && may_be_long(((Var *) node)->vartype))
			pricing->cost += reading_cost(pricing->stmt, pricing->plan, (Var *) node);
		return false;
	}

	/* See postplan/statement_constants.c. */
	if (is_computed_constant(node))
		return false;

	pricing->in_call |= add_call_cost(node, pricing);
	expression_tree_walker(node, add_costs, pricing);
	pricing->in_call = was_in_call;
	return false;
}

Cost
possible_cost(PlannedStmt *stmt, Plan *plan, Node *expression)
{
	Pricing pricing = {.stmt = stmt, .plan = plan};

	add_costs(expression, &pricing);
	return pricing.cost;
}
