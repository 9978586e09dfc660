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

/* Stock's plan.  Like any planner, this scribbles on the Query. */
extern PlannedStmt *plan_without_us(const Planning *planning, Query *query);

/* Offers a plan that we had no part in, for observation.h to return. */
extern void keep_stock_plan(Planning *planning, PlannedStmt *stock);

/* Plans the current candidate, and edits the plan unless that sets the takeover. */
extern void plan_first(Planning *planning);

/* Likewise for a new candidate, which is pinned to the statement as it was written. */
extern void plan_as_written(Planning *planning, const Reason *reason);

/* Records that the current candidate has no rewrites, since the statement is pinned. */
extern void refuse_rewrites(Planning *planning);

/* Likewise for a later candidate.  Returns false after an error or a takeover. */
extern bool plan_alternative(Planning *planning);

extern bool plan_has_cte(const PlannedStmt *stmt);

#endif /* SHARED_CTE_SEARCH_PLAN_ONCE_H */
