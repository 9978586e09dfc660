/*
 * standalone_subquery.h
 *		One subquery as a statement of its own, whose cost can be estimated.
 */
#ifndef SHARED_CTE_REWRITE_STANDALONE_SUBQUERY_H
#define SHARED_CTE_REWRITE_STANDALONE_SUBQUERY_H

#include "rewrite/merging/merge_analysis.h"

/* A copy, with the CTEs that it reads; or NULL if it refers to an outer row. */
extern Query *standalone_subquery(const MergeAnalysis *analysis, QueryLevel *level);

#endif /* SHARED_CTE_REWRITE_STANDALONE_SUBQUERY_H */
