/*
 * hazard.c
 *		What could go wrong if something ran more often, less often, or on other rows.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "analysis/call_hazards.h"
#include "analysis/constants.h"
#include "analysis/core_behavior.h"
#include "analysis/foreign_tables.h"
#include "analysis/hazard.h"
#include "analysis/infallible.h"
#include "analysis/portability.h"
#include "analysis/row_count.h"
#include "analysis/table_hazards.h"
#include "base/compat.h"
#include "base/foreign_servers.h"
#include "base/other_extensions.h"
#include "base/plan_walker.h"
#include "context/assumption.h"
#include "executor/reader.h"
#include "executor/recursion.h"

/* Each search function returns true once all that was wanted has been found. */
typedef struct HazardSearch
{
	Hazards wanted;
	HazardFinding found;
	int options;

	/* Where the search has got to */
	CallSite context;
	List *estimated;   /* the constants of the condition that core computes */
	bool is_estimated; /* is it within one of them? */
	Oid last_cast;	   /* of a constant to a wider type */

	PlannedStmt *stmt;	 /* NULL before planning */
	Bitmapset *subplans; /* those searched already */
} HazardSearch;

static bool search_expression(Node *node, void *context);
static bool search_plan(Plan **link, void *context);

static Hazards
sought(const HazardSearch *search)
{
	return search->wanted & ~search->found.hazards;
}

static bool
report(HazardSearch *search, Hazards hazards, Node *culprit)
{
	hazards &= search->wanted;
	if (search->found.hazards == 0 && hazards != 0)
		search->found.culprit = culprit;
	search->found.hazards |= hazards;
	return sought(search) == 0;
}

static Hazards
sublink_hazards(SubLinkType type)
{
	/* Those that return a value fail on a second row, or on a ragged array. */
	if (type == EXISTS_SUBLINK || type == ANY_SUBLINK || type == ALL_SUBLINK ||
		type == CTE_SUBLINK)
		return HAZARD_SUBQUERY;
	return HAZARD_SUBQUERY | HAZARD_RAISES;
}

/* "ARRAY(SELECT tags FROM t WHERE id = 1)" fails on its one row if tags is NULL. */
static bool
returns_one_value(const HazardSearch *search, const SubLink *sublink)
{
	const QueryLevel *level = search->context.level;
	Query *query = (Query *) sublink->subselect;

	if (level == NULL || !(sought(search) & HAZARD_RAISES))
		return false;
	if (sublink->subLinkType == ARRAY_SUBLINK &&
		type_is_array(
			exprType((Node *) linitial_node(TargetEntry, query->targetList)->expr)))
		return false;
	level = find_child_level(level, query);
	return level != NULL && has_one_row_at_most(level);
}

/*
 * The parser makes sure that a key can be compared, except for the fields of an
 * anonymous record, as in ORDER BY ROW(id, json_column), and for a collation that
 * a UNION ALL left open.
 */
static bool
key_may_raise(Oid type, Oid collation)
{
	return type == RECORDOID || type == RECORDARRAYOID ||
		   (!OidIsValid(collation) && type_is_collatable(type));
}

static Hazards
sort_key_hazards(const TargetEntry *entry)
{
	Node *key = (Node *) entry->expr;

	return entry->ressortgroupref != 0 &&
				   key_may_raise(exprType(key), exprCollation(key))
			   ? HAZARD_RAISES
			   : 0;
}

static Hazards
set_operation_hazards(const SetOperationStmt *operation)
{
	ListCell *key;
	ListCell *type;
	ListCell *collation;

	/* A recursion may leave its path out of the comparison. */
	forthree(key, operation->groupClauses, type, operation->colTypes, collation,
			 operation->colCollations)
	{
		if (OidIsValid(lfirst_node(SortGroupClause, key)->eqop) &&
			key_may_raise(lfirst_oid(type), lfirst_oid(collation)))
			return HAZARD_RAISES;
	}
	return 0;
}

static bool
limit_may_raise(Node *limit)
{
	return limit != NULL && !value_is(limit, IS_NOT_NEGATIVE);
}

/* An offset in a RANGE frame is added to the key, which may overflow. */
static bool
frame_may_raise(int options, Node *start, Node *end)
{
	return (start != NULL || end != NULL) &&
		   ((options & FRAMEOPTION_RANGE) ||
			(start != NULL && !value_is(start, IS_POSITIVE)) ||
			(end != NULL && !value_is(end, IS_POSITIVE)));
}

bool
has_fallible_bounds(const Query *query)
{
	ListCell *cell;

	foreach(cell, query->windowClause)
	{
		WindowClause *window = lfirst(cell);

		if (frame_may_raise(window->frameOptions, window->startOffset,
							window->endOffset))
			return true;
	}
	return limit_may_raise(query->limitCount) || limit_may_raise(query->limitOffset);
}

static Hazards
query_hazards(const HazardSearch *search, Query *query)
{
	Hazards hazards = 0;
	ListCell *cell;

	if (query->commandType != CMD_SELECT)
		hazards |= HAZARD_MODIFIES | HAZARD_RAISES;
	if (query->resultRelation != 0 && (sought(search) & HAZARD_CONFIGURES))
		hazards |= writing_hazards(rt_fetch(query->resultRelation, query->rtable));
	if (query->rowMarks != NIL)
		hazards |= HAZARD_LOCKS;
	if (query->hasRecursive)
		hazards |= HAZARD_ENDLESS;
	if (has_fallible_bounds(query))
		hazards |= HAZARD_RAISES;
	foreach(cell, query->rtable)
	{
		RangeTblEntry *rte = lfirst_node(RangeTblEntry, cell);

		hazards |= reading_hazards(rte);
		if ((sought(search) & HAZARD_RAISES))
			hazards |= expansion_hazards(rte);
	}
	return hazards;
}

/* The node's hazards, apart from those of its children and of functions it names. */
static Hazards
own_hazards(const HazardSearch *search, Node *node)
{
	switch (nodeTag(node))
	{
		case T_Aggref:
		case T_BooleanTest:
		case T_BoolExpr:
		case T_CaseExpr:
		case T_CaseTestExpr:
		case T_CoalesceExpr:
		case T_CoerceViaIO:
		case T_CollateExpr:
		case T_CommonTableExpr:
		case T_Const:
		case T_DistinctExpr:
		case T_FieldSelect:
		case T_FromExpr:
		case T_FuncExpr:
		case T_GroupingFunc:
		case T_JoinExpr:
		case T_List:
		case T_MinMaxExpr:
		case T_NamedArgExpr:
		case T_NullIfExpr:
		case T_NullTest:
		case T_OpExpr:
		case T_Param:
		case T_PartitionPruneStepCombine:
		case T_PartitionPruneStepOp:
		case T_RangeTblFunction:
		case T_RangeTblRef:
		case T_RelabelType:
		case T_RowCompareExpr:
		case T_RowExpr:
		case T_ScalarArrayOpExpr:
		case T_SortGroupClause:
		case T_Var:
		case T_WindowFunc:
			return 0;
		case T_ArrayExpr:
			return ((ArrayExpr *) node)->multidims ? HAZARD_RAISES : 0;
		case T_TargetEntry:
			return (sought(search) & HAZARD_RAISES)
					   ? sort_key_hazards((TargetEntry *) node)
					   : 0;
		case T_SetOperationStmt:
			return set_operation_hazards((SetOperationStmt *) node);

		case T_SQLValueFunction:
			return HAZARD_STABLE;
		case T_NextValueExpr:
			return HAZARD_VOLATILE | HAZARD_RAISES;
		case T_TableSampleClause:
			return HAZARD_RAISES |
				   (((TableSampleClause *) node)->repeatable ? 0 : HAZARD_VOLATILE);
		case T_SubLink:
			return returns_one_value(search, (SubLink *) node)
					   ? HAZARD_SUBQUERY
					   : sublink_hazards(((SubLink *) node)->subLinkType);
		case T_SubPlan:
			return sublink_hazards(((SubPlan *) node)->subLinkType);
		case T_Query:
			return query_hazards(search, (Query *) node);
		default:
			return HAZARD_RAISES | HAZARD_LEAKS;
	}
}

static bool
search_subplan(HazardSearch *search, int plan_id)
{
	if (search->stmt == NULL || bms_is_member(plan_id, search->subplans))
		return false;
	search->subplans = bms_add_member(search->subplans, plan_id);
	return search_plan(subplan_link(search->stmt, plan_id), search);
}

static Hazards
hazards_of_node(const HazardSearch *search, Node *node)
{
	Hazards wanted = sought(search);
	Hazards hazards =
		(own_hazards(search, node) | call_hazards(node, wanted, &search->context)) &
		wanted;

	if ((wanted & HAZARD_COLLATES) && may_differ_remotely(node))
		hazards |= HAZARD_COLLATES;
	if ((hazards & HAZARD_RAISES) && search->context.level != NULL &&
		is_proven_constant(node, search->is_estimated))
		hazards &= ~HAZARD_RAISES;
	return hazards;
}

static bool
search_query(HazardSearch *search, Query *query)
{
	const QueryLevel *level = search->context.level;
	int options = search->options;
	bool is_done;

	if (level != NULL && level->query != query)
		level = find_child_level(level, query);
	search->context = (CallSite){.level = level};
	search->options &= ~SKIP_AGGREGATES;
	is_done =
		query_tree_walker(query, search_expression, search, QTW_IGNORE_JOINALIASES);
	search->options = options;
	return is_done;
}

/* Each branch may rely on the tests that lead to it. */
static bool
search_case(HazardSearch *search, CaseExpr *choice)
{
	ListCell *cell;

	if (search_expression((Node *) choice->arg, search))
		return true;
	foreach(cell, choice->args)
	{
		CaseWhen *when = lfirst_node(CaseWhen, cell);
		CallSite untested = search->context;

		if (search_expression((Node *) when->expr, search))
			return true;
		search->context = after_test(untested, when->expr, choice->arg, true);
		if (search_expression((Node *) when->result, search))
			return true;
		search->context = after_test(untested, when->expr, choice->arg, false);
	}
	return search_expression((Node *) choice->defresult, search);
}

static bool
search_children(HazardSearch *search, Node *node)
{
	switch (nodeTag(node))
	{
		case T_Query:
			return search_query(search, (Query *) node);
		case T_CaseExpr:
			return search_case(search, (CaseExpr *) node);
		case T_RangeTblFunction:
			/* A function in FROM runs to its end at once, so it has to be short. */
			if (is_finite_series(((RangeTblFunction *) node)->funcexpr))
				search->context.finite_series = ((RangeTblFunction *) node)->funcexpr;
			break;
		case T_Aggref:
		case T_WindowFunc:
			/* CASE WHEN n > 0 THEN sum(1 / n) END divides whichever branch is taken. */
			search->context = (CallSite){.level = search->context.level};
			break;
		case T_SubPlan:
			if (search_subplan(search, ((SubPlan *) node)->plan_id))
				return true;
			break;
		default:
			break;
	}
	return expression_tree_walker(node, search_expression, search);
}

/* A list of bigints has the same cast on each of thousands of constants. */
static bool
repeats_cast(HazardSearch *search, Node *node)
{
	FuncExpr *cast = (FuncExpr *) node;
	Oid previous = search->last_cast;

	if (!IsA(cast, FuncExpr) || list_length(cast->args) != 1 ||
		!IsA(linitial(cast->args), Const) || without_widening(node) == node)
		return false;
	search->last_cast = cast->funcid;
	return cast->funcid == previous;
}

static bool
search_expression(Node *node, void *context)
{
	HazardSearch *search = context;
	CallSite outer;
	bool was_estimated;
	bool is_done;

	if (node == NULL || IsA(node, Var) || IsA(node, Const) ||
		repeats_cast(search, node) ||
		((search->options & SKIP_SUBQUERIES) && IsA(node, Query)) ||
		((search->options & SKIP_AGGREGATES) &&
		 (IsA(node, Aggref) || IsA(node, WindowFunc))))
		return false;

	outer = search->context;
	was_estimated = search->is_estimated;
	search->is_estimated |= list_member_ptr(search->estimated, node);
	is_done = report(search, hazards_of_node(search, node), node) ||
			  search_children(search, node);
	search->context = outer;
	search->is_estimated = was_estimated;
	return is_done;
}

static Hazards
own_plan_hazards(Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_ModifyTable:
			return HAZARD_MODIFIES | HAZARD_RAISES;
		case T_LockRows:
			return HAZARD_LOCKS;
		case T_RecursiveUnion:
			return HAZARD_ENDLESS;
		case T_ForeignScan:
			/* The plan does not show what a remote join or aggregation computes. */
			return ((Scan *) plan)->scanrelid == 0 ? HAZARD_RAISES : 0;
		case T_Limit:
			return limit_may_raise(((Limit *) plan)->limitCount) ||
						   limit_may_raise(((Limit *) plan)->limitOffset)
					   ? HAZARD_RAISES
					   : 0;
		case T_WindowAgg:
			return frame_may_raise(((WindowAgg *) plan)->frameOptions,
								   ((WindowAgg *) plan)->startOffset,
								   ((WindowAgg *) plan)->endOffset)
					   ? HAZARD_RAISES
					   : 0;
		case T_CustomScan:
			if (((CustomScan *) plan)->methods == &recursion_methods)
				return HAZARD_ENDLESS;
			if (is_our_node(plan))
				return 0;
			/* We cannot see inside another extension's node. */
			return neighbor_only_reads((CustomScan *) plan)
					   ? HAZARD_RAISES | HAZARD_STABLE
					   : HAZARDS_OF_READING_AHEAD;
		default:
			return 0;
	}
}

static Hazards
foreign_scan_hazards(const PlannedStmt *stmt, const ForeignScan *scan)
{
	List *rtable = stmt->rtable;
	Hazards hazards = 0;
	ListCell *cell;

	if (rtable == NIL)
		return HAZARDS_OF_DRIFTING | HAZARD_OPAQUE | HAZARD_RAISES;
	for (int relid = -1; (relid = bms_next_member(scan->fs_relids, relid)) >= 0;)
		hazards |= reading_hazards(rt_fetch(relid, rtable));
	if (is_postgres_fdw_server(scan->fs_server) && fetches_text(stmt, scan))
		hazards |= HAZARD_RAISES;

	/* The server locks each row that it sends, and there may be no LockRows above. */
	foreach(cell, stmt->rowMarks)
	{
		PlanRowMark *mark = lfirst_node(PlanRowMark, cell);

		if (mark->strength != LCS_NONE &&
			bms_is_member((int) mark->rti, scan->fs_relids))
			hazards |= HAZARD_LOCKS;
	}
	return hazards;
}

/* A statement that is still being planned has no range table. */
static Hazards
plan_table_hazards(const HazardSearch *search, Plan *plan)
{
	List *rtable = search->stmt->rtable;

	if (rtable != NIL && IsA(plan, SeqScan))
		return reading_hazards(rt_fetch(((Scan *) plan)->scanrelid, rtable));
	if (IsA(plan, ForeignScan))
		return foreign_scan_hazards(search->stmt, (ForeignScan *) plan);
	if (IsA(plan, ModifyTable) && (sought(search) & HAZARD_CONFIGURES))
		return writing_hazards(
			rt_fetch(((ModifyTable *) plan)->nominalRelation, rtable));
	return 0;
}

static bool
search_plan(Plan **link, void *context)
{
	HazardSearch *search = context;
	Plan *plan = *link;
	ListCell *cell;

	if (report(search, own_plan_hazards(plan) | plan_table_hazards(search, plan), NULL))
		return true;
	if (reader_producer_id(plan) != 0 &&
		search_subplan(search, reader_producer_id(plan)))
		return true;

	/* A producer counts where it is read, not where it is listed. */
	foreach(cell, plan->initPlan)
	{
		if (lfirst_node(SubPlan, cell)->subLinkType != CTE_SUBLINK &&
			search_expression(lfirst(cell), search))
			return true;
	}

	return plan_visit_expressions(search->stmt, plan, search_expression, search) ||
		   plan_visit_children(plan, search_plan, search);
}

Hazards
expression_hazards(Node *node, Hazards wanted)
{
	return plan_expression_hazards(NULL, node, wanted);
}

HazardFinding
find_hazards(const QueryLevel *level, Node *node, Hazards wanted, int options)
{
	HazardSearch search = {
		.wanted = wanted, .options = options, .context.level = level};

	if (options & IS_CONDITION)
		search.estimated = estimated_constants(node);
	search_expression(node, &search);
	return search.found;
}

Hazards
node_hazards(Node *node, Hazards wanted)
{
	return hazards_of_node(&(HazardSearch){.wanted = wanted}, node);
}

Hazards
plan_expression_hazards(PlannedStmt *stmt, Node *expression, Hazards wanted)
{
	HazardSearch search = {.wanted = wanted, .stmt = stmt};

	/* Nearly every loop over a statement's conditions comes through here. */
	CHECK_FOR_INTERRUPTS();
	search_expression(expression, &search);
	return search.found.hazards;
}

Hazards
plan_hazards(PlannedStmt *stmt, Plan *plan, Hazards wanted)
{
	HazardSearch search = {.wanted = wanted, .stmt = stmt};

	search_plan(&plan, &search);
	return search.found.hazards;
}

const Reason *
hazard_reason(Hazards hazards)
{
	if (hazards & HAZARD_MODIFIES)
		return because(REASON_MODIFIES_DATA);
	if (hazards & HAZARD_LOCKS)
		return because(REASON_LOCKS_ROWS);
	if (hazards & HAZARD_UNREPEATABLE)
		return because(REASON_FOREIGN_UNREPEATABLE);
	if (hazards & HAZARD_VOLATILE)
		return because(REASON_VOLATILE);
	if (hazards & HAZARD_RESTRICTED)
		return because(REASON_RESTRICTED_FUNCTION);
	if (hazards & HAZARD_GUARDS)
		return because(REASON_GUARD_COLUMN);
	if (hazards & HAZARD_ENDLESS)
		return because(REASON_MAY_NOT_END);
	if (hazards & HAZARD_RAISES)
		return because(REASON_MAY_RAISE);
	if (hazards & HAZARD_LEAKS)
		return because(REASON_NOT_LEAKPROOF);
	if (hazards & HAZARD_SUBQUERY)
		return because(REASON_HAS_SUBQUERY);
	if (hazards & HAZARD_OPAQUE)
		return because(REASON_FOREIGN_OPAQUE);
	if (hazards & HAZARD_COLLATES)
		return because(REASON_FOREIGN_COLLATION);
	if (hazards & HAZARD_FOREIGN)
		return because(REASON_FOREIGN_MAY_CHANGE);
	return because(REASON_STABLE);
}
