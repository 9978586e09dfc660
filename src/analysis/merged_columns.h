/*
 * merged_columns.h
 *		What becomes of the columns of a subquery that core merges into its consumer.
 */
#ifndef SHARED_CTE_ANALYSIS_MERGED_COLUMNS_H
#define SHARED_CTE_ANALYSIS_MERGED_COLUMNS_H

#include "analysis/core_behavior.h"

/* The query's own Vars in an expression of it, with those of joins looked through. */
extern List *underlying_vars(const Query *query, Node *expression);

/* By QueryLevel.index, the resnos of the select list that core may compute. */
extern Bitmapset **surviving_columns(const Inventory *inventory);

/* Could a part of it that uses no column raise an error?  A walker. */
extern bool has_raising_constant(Node *node, void *level);

/*
 * Will core compute this column of a merged subquery only above an outer join that
 * nulls it, and there from NULLs make a NULL without computing anything?
 */
extern bool waits_for_outer_join(ItemColumn column, const QueryLevel *subquery);

#endif /* SHARED_CTE_ANALYSIS_MERGED_COLUMNS_H */
