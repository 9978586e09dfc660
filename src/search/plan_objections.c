/*
 * plan_objections.c
 *		What only a finished plan shows to be wrong with it.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "parser/parsetree.h"

#include "analysis/hazard.h"
#include "analysis/properties.h"
#include "analysis/replanning.h"
#include "base/plan_walker.h"
#include "search/plan_objections.h"

static bool
is_sort_by_raising_key(PlannedStmt *stmt, Plan *plan)
{
	Sort *sort;

	if (!IsA(plan, Sort) && !IsA(plan, IncrementalSort))
		return false;

	sort = (Sort *) plan;
	for (int i = 0; i < sort->numCols; i++)
	{
		if (plan_expression_hazards(
				stmt,
				(Node *) get_tle_by_resno(outerPlan(sort)->targetlist,
										  sort->sortColIdx[i]),
				HAZARD_RAISES))
			return true;
	}
	return false;
}

static bool
sorts_by_raising_key(PlannedStmt *stmt, Plan *input)
{
	ListCell *cell;

	if (IsA(input, Material))
		input = outerPlan(input);
	foreach(cell, IsA(input, MergeAppend) ? ((MergeAppend *) input)->mergeplans : NIL)
	{
		if (is_sort_by_raising_key(stmt, lfirst(cell)))
			return true;
	}
	return IsA(input, GatherMerge) && is_sort_by_raising_key(stmt, outerPlan(input));
}

/* For "a JOIN b ORDER BY 1 / a.x", workers may sort all of a, and only then join it. */
static bool
joins_rows_sorted_early(Plan **link, void *stmt)
{
	Plan *plan = *link;

	return (IsA(plan, NestLoop) || IsA(plan, MergeJoin)) &&
		   (sorts_by_raising_key(stmt, outerPlan(plan)) ||
			sorts_by_raising_key(stmt, innerPlan(plan)));
}

static bool
interleaves_arms(Plan **link, void *context)
{
	return IsA(*link, Append) && (*link)->parallel_aware;
}

static bool
runs_initplans_first(Plan **link, void *context)
{
	return (IsA(*link, Gather) && ((Gather *) *link)->initParam != NULL) ||
		   (IsA(*link, GatherMerge) && ((GatherMerge *) *link)->initParam != NULL);
}

const Reason *
objection_to_plan(Planning *planning, PlannedStmt *plan)
{
	const Reason *obstacle;

	if (!plan->parallelModeNeeded)
		return NULL;
	if (statement_visit_plans(plan, joins_rows_sorted_early, plan))
		return because_of(REASON_KEY_MAY_RAISE,
						  "workers would sort by it before a join");
	if (statement_visit_plans(plan, runs_initplans_first, NULL) &&
		(obstacle = eager_subquery_obstacle(statement_properties(planning))) != NULL)
		return said_of("a subquery would run before workers start, and the statement",
					   obstacle);
	if (statement_visit_plans(plan, interleaves_arms, NULL))
		return said_of(
			"workers would run the arms of a UNION ALL side by side, and the statement",
			parallel_union_obstacle(statement_properties(planning)));
	return NULL;
}

typedef struct CurrentTables
{
	PlannedStmt *stmt;
	List *tables;
} CurrentTables;

/* WHERE CURRENT OF looks for its table's scan below just these kinds of node. */
static bool
list_current_tables(Plan **link, void *context)
{
	CurrentTables *search = context;
	Scan *scan = (Scan *) *link;

	switch (nodeTag(scan))
	{
		case T_Append:
		case T_Limit:
		case T_Result:
		case T_SubqueryScan:
			return plan_visit_children(*link, list_current_tables, search);
		case T_BitmapHeapScan:
		case T_CustomScan:
		case T_IndexOnlyScan:
		case T_IndexScan:
		case T_SampleScan:
		case T_SeqScan:
		case T_TidRangeScan:
		case T_TidScan:
			if (scan->scanrelid != 0 &&
				rt_fetch(scan->scanrelid, search->stmt->rtable)->rtekind ==
					RTE_RELATION)
				search->tables =
					lappend_oid(search->tables,
								rt_fetch(scan->scanrelid, search->stmt->rtable)->relid);
			return false;
		default:
			return false;
	}
}

/* Those that are scanned just once, in the order of their OIDs. */
static List *
updatable_tables(PlannedStmt *stmt)
{
	CurrentTables search = {.stmt = stmt};
	List *tables = NIL;
	int count;

	list_current_tables(&stmt->planTree, &search);
	list_sort(search.tables, list_oid_cmp);
	count = list_length(search.tables);
	for (int i = 0; i < count; i++)
	{
		Oid table = list_nth_oid(search.tables, i);

		if ((i == 0 || list_nth_oid(search.tables, i - 1) != table) &&
			(i == count - 1 || list_nth_oid(search.tables, i + 1) != table))
			tables = lappend_oid(tables, table);
	}
	return tables;
}

/* A client's portal is a cursor too, but has a current row only if it stops midway. */
const Reason *
cursor_objection(Planning *planning, PlannedStmt *plan, PlannedStmt *stock)
{
	if (may_scroll_by_chance(planning) && ExecSupportsBackwardScan(stock->planTree) &&
		!ExecSupportsBackwardScan(plan->planTree))
		return because_of(REASON_CURSOR, "scroll backward");
	if (list_difference_oid(updatable_tables(stock), updatable_tables(plan)) != NIL &&
		!statement_is_read_to_end())
		return because_of(REASON_CURSOR, "be updated with WHERE CURRENT OF");
	return NULL;
}
