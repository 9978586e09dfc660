/*
 * merge_safety.h
 *		What stock is sure to compute of a subquery, and whether a reader may replace
 *it.
 */
#ifndef SHARED_CTE_REWRITE_MERGING_MERGE_SAFETY_H
#define SHARED_CTE_REWRITE_MERGING_MERGE_SAFETY_H

#include "rewrite/merging/merge_analysis.h"

/* Does stock run the level at least once, unless it fails first? */
extern bool stock_always_runs(const MergeAnalysis *analysis, const QueryLevel *level);

/*
 * Whenever stock runs the level, does it compute this column for every row?  Column
 * zero stands for what decides the rows: FROM, WHERE and HAVING.
 */
extern bool is_computed_in_full(const MergeAnalysis *analysis, const QueryLevel *level,
								AttrNumber column);

/*
 * Those of these QueryLevels that can be replaced together.  If any cannot, sets
 * *obstacle to a sentence that says why.  keeps_plan says that the producer
 * will be the same query as they are.
 */
extern List *safe_to_replace(const MergeAnalysis *analysis, List *members,
							 bool keeps_plan, const Reason **obstacle);

#endif /* SHARED_CTE_REWRITE_MERGING_MERGE_SAFETY_H */
