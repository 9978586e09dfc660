/*
 * fusion.h
 *		Finding the aggregating subqueries that one scan can serve.
 */
#ifndef SHARED_CTE_REWRITE_FUSION_H
#define SHARED_CTE_REWRITE_FUSION_H

#include "rewrite/merging/merge_analysis.h"
#include "search/plan_comparison.h"

/*
 * Safe and promising Merges that do not overlap.  Records a refusal for the other
 * subqueries that are alike.  This may spend some of the contest's budget.
 */
extern List *find_fusions(Analysis *analysis, const Contest *contest);

#endif /* SHARED_CTE_REWRITE_FUSION_H */
