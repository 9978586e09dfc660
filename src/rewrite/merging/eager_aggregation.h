/*
 * eager_aggregation.h
 *		Aggregating in a producer, if all its readers aggregate.
 */
#ifndef SHARED_CTE_REWRITE_EAGER_AGGREGATION_H
#define SHARED_CTE_REWRITE_EAGER_AGGREGATION_H

#include "search/candidate.h"

/* If a form with summaries wins, it becomes the search's source. */
extern void summarize_ctes(Search *search);

#endif /* SHARED_CTE_REWRITE_EAGER_AGGREGATION_H */
