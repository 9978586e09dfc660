/*
 * once.h
 *		Computing the expensive column of an inlined CTE once per row.
 */
#ifndef SHARED_CTE_ONCE_H
#define SHARED_CTE_ONCE_H

#include "rewrite/extent.h"
#include "rewrite/fence.h"

/* For a CTE that core inlines.  NULL if no expensive column is repeated. */
extern Fence *plan_fence(const Extents *extents, Cte *cte);

#endif /* SHARED_CTE_ONCE_H */
