/*
 * window_bounds.h
 *		How many rows of a partition a WindowAgg needs, if it has a run condition.
 */
#ifndef SHARED_CTE_POSTPLAN_WINDOW_BOUNDS_H
#define SHARED_CTE_POSTPLAN_WINDOW_BOUNDS_H

#include "nodes/plannodes.h"

/* The n of a run condition "f() <= n" or "f() < n + 1", or 0. */
extern int64 greatest_rank(const WindowAgg *window);

/* Is row_number() all that it computes?  Or that and rank()? */
extern bool only_numbers_rows(const WindowAgg *window);
extern bool only_ranks_rows(const WindowAgg *window);

#endif /* SHARED_CTE_POSTPLAN_WINDOW_BOUNDS_H */
