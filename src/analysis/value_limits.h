/*
 * value_limits.h
 *		Calls that cannot fail, given the values that their arguments can have.
 */
#ifndef SHARED_CTE_ANALYSIS_VALUE_LIMITS_H
#define SHARED_CTE_ANALYSIS_VALUE_LIMITS_H

#include "analysis/inventory.h"

/* Is it integer arithmetic that cannot overflow, or an append to a flat array? */
extern bool stays_within_limits(const QueryLevel *level, Node *call);

#endif /* SHARED_CTE_ANALYSIS_VALUE_LIMITS_H */
