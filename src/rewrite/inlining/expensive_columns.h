/*
 * expensive_columns.h
 *		Computing the expensive column of an inlined CTE once per row.
 */
#ifndef SHARED_CTE_REWRITE_EXPENSIVE_COLUMNS_H
#define SHARED_CTE_REWRITE_EXPENSIVE_COLUMNS_H

#include "analysis/properties.h"
#include "analysis/query_shape.h"
#include "rewrite/inlining/subquery_fence.h"

/* For a CTE that core inlines.  NULL if no expensive column is repeated. */
extern Fence *plan_fence(Properties *properties, Cte *cte);

#endif /* SHARED_CTE_REWRITE_EXPENSIVE_COLUMNS_H */
