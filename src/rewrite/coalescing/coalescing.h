/*
 * coalescing.h
 *		Making alike correlated subqueries the same, so that one plan can serve them.
 */
#ifndef SHARED_CTE_REWRITE_COALESCING_COALESCING_H
#define SHARED_CTE_REWRITE_COALESCING_COALESCING_H

#include "rewrite/rewrite.h"

extern const Rewrite subquery_coalescing;

#endif /* SHARED_CTE_REWRITE_COALESCING_COALESCING_H */
