/*
 * stock_plan.c
 *		The plan that the statement would have without us.
 */
#include "postgres.h"

#include "base/attempt.h"
#include "search/plan_once.h"
#include "search/stock_plan.h"

static bool
first_plan_serves(const PlanSearch *search)
{
	return !search->first->is_rewritten && !search->first->is_guided;
}

static void
plan_stock(void *argument)
{
	PlanSearch *search = argument;
	Planning *planning = search->context.planning;
	Query *query = copyObject(planning->as_written);

	/* Without its id, pg_stat_statements does not count it as planned again. */
	query->queryId = 0;
	search->stock = plan_without_us(planning, query);
	if (!planning->has_hints)
		keep_stock_plan(planning, search->stock);
}

PlannedStmt *
stock_plan(PlanSearch *search)
{
	if (first_plan_serves(search))
		return search->first->plan;
	if (search->stock == NULL && !attempt(plan_stock, search))
		set_current_planning(search->context.planning);
	return search->stock;
}
