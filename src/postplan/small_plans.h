/*
 * small_plans.h
 *		Recognizing the plans that are over before an edit could pay for itself.
 */
#ifndef SHARED_CTE_POSTPLAN_SMALL_PLANS_H
#define SHARED_CTE_POSTPLAN_SMALL_PLANS_H

#include "nodes/plannodes.h"

/*
 * Core scans this many rows, once for each of as many, as fast as we set up a lookup.
 */
#define FEW_ROWS 32

/* Are the node and its inputs sure to have few rows? */
extern bool has_few_rows(PlannedStmt *stmt, Plan *plan);

/* Is each node of core's plan sure to have few rows, or to follow a single path? */
extern bool plan_is_small(PlannedStmt *stmt);

#endif /* SHARED_CTE_POSTPLAN_SMALL_PLANS_H */
