/*
 * distinct_keys.h
 *		How often the values that a plan node passes to a subquery repeat.
 */
#ifndef SHARED_CTE_POSTPLAN_DISTINCT_KEYS_H
#define SHARED_CTE_POSTPLAN_DISTINCT_KEYS_H

#include "nodes/plannodes.h"

/*
 * The number of distinct combinations that some of a node's expressions have, if
 * they are computed this many times.
 */
extern double estimate_distinct_keys(PlannedStmt *stmt, Plan *plan, List *expressions,
									 double calls);

#endif /* SHARED_CTE_POSTPLAN_DISTINCT_KEYS_H */
