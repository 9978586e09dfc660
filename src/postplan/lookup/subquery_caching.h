/*
 * subquery_caching.h
 *		Correlated subqueries over plain tables.
 */
#ifndef SHARED_CTE_POSTPLAN_SUBQUERY_CACHING_H
#define SHARED_CTE_POSTPLAN_SUBQUERY_CACHING_H

#include "postplan/plan_edit.h"

/* A quick test that lets cheap statements keep stock's plan without a look at it. */
extern bool may_gain_by_caching(const PlannedStmt *stmt);

/* The refusals for an unedited plan that fails that test. */
extern List *explain_skipped_caching(const Planning *planning, PlannedStmt *stmt);

/*
 * Memoizes the subqueries whose keys are likely to repeat, and has those that
 * filter a whole table by a key look its rows up in a spool.
 */
extern void cache_subqueries(PlanEdit *edit);

#endif /* SHARED_CTE_POSTPLAN_SUBQUERY_CACHING_H */
