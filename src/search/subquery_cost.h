/*
 * subquery_cost.h
 *		The cost and size of one subquery, were it a statement of its own.
 */
#ifndef SHARED_CTE_SEARCH_SUBQUERY_COST_H
#define SHARED_CTE_SEARCH_SUBQUERY_COST_H

#include "rewrite/merging/merge_analysis.h"

/* All are negative if the level refers to an outer row, or cannot be planned. */
typedef struct Estimate
{
	Cost cost; /* with that of the CTEs that it reads */
	double rows;
	int width;
} Estimate;

/* This plans a copy of the level, and so adds to Planning.effort. */
extern Estimate estimate_alone(const Analysis *analysis, QueryLevel *level);

#endif /* SHARED_CTE_SEARCH_SUBQUERY_COST_H */
