/*
 * top_n_windows.c
 *		A bound on row_number() or rank(), seen as a LIMIT.
 */
#include "postgres.h"

#include "postplan/paging/limit_pushdown.h"
#include "postplan/paging/top_n_windows.h"
#include "postplan/plan_tools.h"
#include "postplan/window_bounds.h"

/*
 * A Sort by more keys than the window has would part rows of one rank:
 *
 *		SELECT rank() OVER (ORDER BY a) FROM (SELECT ... ORDER BY a, b) s
 */
static bool
sorts_as_it_ranks(const WindowAgg *window)
{
	const Sort *sort = (const Sort *) outerPlan(window);

	return IsA(sort, Sort) && sort->numCols == window->ordNumCols &&
		   memcmp(sort->sortColIdx, window->ordColIdx,
				  sort->numCols * sizeof(AttrNumber)) == 0;
}

/* A window below another hands on the rows that fail its run condition. */
bool
is_top_n_window(const Plan *plan)
{
	const WindowAgg *window = (const WindowAgg *) plan;

	if (!IsA(plan, WindowAgg) || !window->topWindow || window->partNumCols > 0 ||
		greatest_rank(window) == 0)
		return false;
	if (only_numbers_rows(window))
		return IsA(outerPlan(plan), Sort) || IsA(outerPlan(plan), GatherMerge);
	return only_ranks_rows(window) && sorts_as_it_ranks(window);
}

Limit *
make_window_limit(PlanEdit *edit, const WindowAgg *window)
{
	Limit *limit = makePlanOver(edit, Limit, outerPlan(window));
	int64 rows = greatest_rank(window);

	limit->limitCount = make_bound(rows);
	limit->limitOption = LIMIT_OPTION_COUNT;
	limit->plan.plan_rows = Min(limit->plan.plan_rows, (double) rows);
	limit->plan.parallel_safe = outerPlan(window)->parallel_safe;
	if (!only_numbers_rows(window))
		keep_ties(limit, castNode(Sort, outerPlan(window)));
	return limit;
}
