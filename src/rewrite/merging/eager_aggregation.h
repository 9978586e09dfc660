/*
 * eager_aggregation.h
 *		Aggregating in a producer, if all its readers aggregate.
 */
#ifndef SHARED_CTE_REWRITE_EAGER_AGGREGATION_H
#define SHARED_CTE_REWRITE_EAGER_AGGREGATION_H

#include "rewrite/rewrite.h"

extern const Rewrite eager_aggregation;

#endif /* SHARED_CTE_REWRITE_EAGER_AGGREGATION_H */
