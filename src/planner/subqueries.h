/*
 * subqueries.h
 *		Memoizing correlated subqueries.
 */
#ifndef SHARED_CTE_SUBQUERIES_H
#define SHARED_CTE_SUBQUERIES_H

#include "planner/plan_edit.h"

/* Caches the results of the SubPlans and LATERAL subqueries that read a CTE. */
extern void memoize_subqueries(PlanEdit *edit);

#endif /* SHARED_CTE_SUBQUERIES_H */
