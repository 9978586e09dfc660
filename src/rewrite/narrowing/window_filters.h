/*
 * window_filters.h
 *		Applying a range on a window's sort key before the window functions.
 */
#ifndef SHARED_CTE_REWRITE_WINDOW_FILTERS_H
#define SHARED_CTE_REWRITE_WINDOW_FILTERS_H

#include "rewrite/rewrite.h"

extern const Rewrite window_filtering;

#endif /* SHARED_CTE_REWRITE_WINDOW_FILTERS_H */
