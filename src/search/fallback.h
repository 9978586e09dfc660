/*
 * fallback.h
 *		Plans that rest on assumptions, and the plans that they fall back to.
 *
 * Such a plan carries one that assumes less, which the executor is given instead
 * whenever an assumption is false.  Planning again at that point would not do: it
 * would be paid for by every execution, and folding the values of parameters can raise
 * an error that stock's generic plan does not.
 */
#ifndef SHARED_CTE_SEARCH_FALLBACK_H
#define SHARED_CTE_SEARCH_FALLBACK_H

#include "context/planning.h"

/* Leaves the candidate whose plan it returns as the current one. */
typedef PlannedStmt *(*Planner)(Planning *planning, Query *query);

extern void fallback_install_hooks(void);

/* Calls the planner, and again with leave to assume more if that may repay. */
extern PlannedStmt *plan_with_fallbacks(Planning *planning, Query *query,
										Planner planner);

/* The plan that this one falls back to, or NULL. */
extern PlannedStmt *fallback_plan(const PlannedStmt *stmt);

#endif /* SHARED_CTE_SEARCH_FALLBACK_H */
