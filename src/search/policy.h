/*
 * policy.h
 *		Asking other extensions whether to share or to inline.
 */
#ifndef SHARED_CTE_SEARCH_POLICY_H
#define SHARED_CTE_SEARCH_POLICY_H

#include "include/shared_cte.h"
#include "rewrite/merging/merge_analysis.h"
#include "search/plan_comparison.h"

extern bool policy_is_installed(void);

/* Should the CTE be shared?  ours is the answer if no policy has an opinion. */
extern bool policy_shares(const MergeAnalysis *analysis, Cte *cte, SharedCteKind kind,
						  bool ours);

/*
 * Asks about each CTE that the statement was written with, once the search has
 * made its own choices, and imposes those answers that are safe.
 */
extern void apply_policy(PlanSearch *search);

#endif /* SHARED_CTE_SEARCH_POLICY_H */
