/*
 * upper_bounds.h
 *		Ending a recursion or a window at the greatest count that its readers want.
 */
#ifndef SHARED_CTE_REWRITE_UPPER_BOUNDS_H
#define SHARED_CTE_REWRITE_UPPER_BOUNDS_H

#include "rewrite/narrowing/recursive_term.h"

/*
 * From a filter on the CTE's columns, a filter on the recursive term's range table
 * that each row of the work table passes if any of its descendants is wanted.
 */
extern Node *depth_bound(const RecursiveStep *step, Node *filter);

/* The upper bounds that a filter on a level's result puts on row numbers and ranks. */
extern Node *rank_bound(QueryLevel *level, Node *filter);

#endif /* SHARED_CTE_REWRITE_UPPER_BOUNDS_H */
