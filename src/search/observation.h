/*
 * observation.h
 *		Finding out what we would do to a statement, and not doing it.
 */
#ifndef SHARED_CTE_SEARCH_OBSERVATION_H
#define SHARED_CTE_SEARCH_OBSERVATION_H

#include "search/fallback.h"

/*
 * Calls the planner, and returns stock's plan.  The current candidate is then the one
 * that the planner chose, or NULL if it raised an error.
 */
extern PlannedStmt *plan_and_only_observe(Planning *planning, Query *query,
										  Planner planner);

#endif /* SHARED_CTE_SEARCH_OBSERVATION_H */
