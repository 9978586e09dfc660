/*
 * generic_plan.h
 *		Plans that are made before the values of their parameters are known.
 *
 * Such a plan may rest on assumptions about the values.  It then carries a plan that
 * assumes less, which the executor is given instead whenever one of them is false.
 * Planning again with the values would not do: folding them can raise an error that
 * stock's generic plan does not.
 */
#ifndef SHARED_CTE_GENERIC_PLAN_H
#define SHARED_CTE_GENERIC_PLAN_H

#include "planning.h"

typedef PlannedStmt *(*Planner)(Planning *planning, Query *query);

extern void generic_plan_install_hook(void);

/* Calls the planner, and again with leave to assume more if that may repay. */
extern PlannedStmt *plan_generically(Planning *planning, Query *query, Planner planner);

#endif /* SHARED_CTE_GENERIC_PLAN_H */
