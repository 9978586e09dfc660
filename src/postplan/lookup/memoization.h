/*
 * memoization.h
 *		Memoizing correlated subqueries.
 */
#ifndef SHARED_CTE_POSTPLAN_MEMOIZATION_H
#define SHARED_CTE_POSTPLAN_MEMOIZATION_H

#include "analysis/hazard.h"
#include "postplan/plan_edit.h"

/* Caches the results of the SubPlans and LATERAL subqueries that read a CTE. */
extern void memoize_subqueries(PlanEdit *edit);

/* Gives one correlated SubPlan a cache.  The caller has seen to its safety. */
extern void memoize_subplan(PlanEdit *edit, const SubPlan *subplan);

/* Likewise for the inner side of a loop, from the call that follows this many. */
extern void memoize_inner_side(PlanEdit *edit, NestLoop *join, int delay);

/*
 * What forbids using the plan's rows again instead of running it; zero if nothing.
 * test is applied to those rows, and may be NULL.
 */
extern Hazards hazards_of_reuse(PlanEdit *edit, Plan *plan, Node *test);

#endif /* SHARED_CTE_POSTPLAN_MEMOIZATION_H */
