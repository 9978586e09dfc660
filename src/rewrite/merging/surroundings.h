/*
 * surroundings.h
 *		Whether the queries around a subquery can bear its becoming a reader.
 */
#ifndef SHARED_CTE_REWRITE_SURROUNDINGS_H
#define SHARED_CTE_REWRITE_SURROUNDINGS_H

#include "context/reason.h"
#include "rewrite/merging/merge_analysis.h"

/*
 * Those of these QueryLevels that can be replaced together.  If any cannot, sets
 * *obstacle to a sentence that says why.  keeps_plan says that the producer
 * will be the same query as they are.
 */
extern List *safe_to_replace(const Analysis *analysis, List *members, bool keeps_plan,
							 const Reason **obstacle);

#endif /* SHARED_CTE_REWRITE_SURROUNDINGS_H */
