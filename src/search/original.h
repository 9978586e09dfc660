/*
 * original.h
 *		Keeping a statement as it was before core's planner scribbled on it.
 */
#ifndef SHARED_CTE_SEARCH_ORIGINAL_H
#define SHARED_CTE_SEARCH_ORIGINAL_H

#include "context/planning.h"

/*
 * Sets planning->original, and as_written on the first call.  They share with the Query
 * what core leaves alone, so nobody else may edit that without detach_original().
 */
extern void keep_original(Planning *planning, Query *query);

/* Gives both a copy of what they share.  They must still be the same. */
extern void detach_original(Planning *planning);

#endif /* SHARED_CTE_SEARCH_ORIGINAL_H */
