/*
 * plan_once.h
 *		Having the next planner in the chain plan one form of a statement.
 */
#ifndef SHARED_CTE_SEARCH_PLAN_ONCE_H
#define SHARED_CTE_SEARCH_PLAN_ONCE_H

#include "optimizer/planner.h"

#include "context/planning.h"

extern void plan_once_install_hook(planner_hook_type next);

/* Does another extension's planner stand between us and core's? */
extern bool has_planner_below(void);

/* Sets planning->original, and as_written on the first call. */
extern void keep_original(Planning *planning, Query *query);

/* Stock's plan.  Like any planner, this scribbles on the Query. */
extern PlannedStmt *plan_without_us(const Planning *planning, Query *query);

/* Plans the current candidate, and edits the plan unless that sets the takeover. */
extern void plan_first(Planning *planning);

/*
 * Likewise for a new candidate, with no rewrites, for the reason in planning->pinned.
 */
extern void plan_as_written(Planning *planning, Query *query);

/* Likewise for a later candidate.  Returns false after an error or a takeover. */
extern bool plan_alternative(Planning *planning);

extern bool plan_has_cte(const PlannedStmt *stmt);

#endif /* SHARED_CTE_SEARCH_PLAN_ONCE_H */
