/*
 * join_estimates.h
 *		Estimates for joins on several columns.
 */
#ifndef SHARED_CTE_COST_JOIN_ESTIMATES_H
#define SHARED_CTE_COST_JOIN_ESTIMATES_H

#include "nodes/pathnodes.h"

/*
 * Correct the selectivity of the joins between a reader or a subquery, whose rows
 * come from the given query, and the other relations.  Returns whether any needed
 * it.  All base relations must have their sizes.
 */
extern bool correct_join_estimates(PlannerInfo *root, RelOptInfo *rel, Query *source);

/* Core's estimate of how many values the expression has. */
extern double distinct_values(PlannerInfo *root, Node *expression);

#endif /* SHARED_CTE_COST_JOIN_ESTIMATES_H */
