/*
 * observation.c
 *		Finding out what we would do to a statement, and not doing it.
 *
 * Most statements are first planned just as stock would plan them.  A copy of that plan
 * spares them a second planning, which would fold their functions a second time.
 */
#include "postgres.h"

#include "base/attempt.h"
#include "search/observation.h"
#include "search/plan_once.h"

typedef struct Observation
{
	Planning *planning;
	Query *query;
	Planner planner;
} Observation;

static void
observe(void *argument)
{
	Observation *observation = argument;

	(void) observation->planner(observation->planning, observation->query);
}

PlannedStmt *
plan_and_only_observe(Planning *planning, Query *query, Planner planner)
{
	const Planning start = *planning;
	Tally *tally = planning->tally;
	Observation observation = {planning, copyObject(query), planner};
	uint64 query_id = query->queryId;
	PlannedStmt *stock;

	tally->is_observing = true;
	if (attempt(observe, &observation))
		stock = tally->stock_plan;
	else
	{
		/* The locks of any plan went with the subtransaction. */
		stock = NULL;
		*planning = start;
		set_current_planning(planning);
	}

	if (stock == NULL)
	{
		/* As in plan_alternative(), unless the id is needed to find hints. */
		if (tally->plans > 0 && !planning->has_hints)
			query->queryId = 0;
		stock = plan_without_us(planning, query);
	}
	stock->queryId = query->queryId = query_id;
	return stock;
}
