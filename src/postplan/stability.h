/*
 * stability.h
 *		Whether part of a finished plan gives the same result each time that it runs.
 */
#ifndef SHARED_CTE_POSTPLAN_STABILITY_H
#define SHARED_CTE_POSTPLAN_STABILITY_H

#include "analysis/hazard.h"
#include "postplan/plan_edit.h"

/* May a stable function in the expression change its result during the statement? */
extern bool stable_value_may_change(PlanEdit *edit, Node *expression);

/* Likewise for the expression's own operator or function, without its arguments. */
extern bool stable_call_may_change(PlanEdit *edit, Node *call);

/* What forbids keeping the plan's rows instead of running it again; zero if nothing. */
extern Hazards caching_hazards(PlanEdit *edit, Plan *plan);

/* Likewise for a plan whose parameters do not change between its scans. */
extern Hazards invariant_caching_hazards(PlanEdit *edit, Plan *plan);

#endif /* SHARED_CTE_POSTPLAN_STABILITY_H */
