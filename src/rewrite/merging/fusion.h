/*
 * fusion.h
 *		Finding the aggregating subqueries that one scan can serve.
 */
#ifndef SHARED_CTE_REWRITE_FUSION_H
#define SHARED_CTE_REWRITE_FUSION_H

#include "rewrite/rewrite.h"

/* Its sites are Merges.  Finding them may spend some of the budget for planning. */
extern const Rewrite aggregate_fusion;

#endif /* SHARED_CTE_REWRITE_FUSION_H */
