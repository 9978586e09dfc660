/*
 * query_shape.h
 *		Which clauses a Query has.
 */
#ifndef SHARED_CTE_ANALYSIS_QUERY_SHAPE_H
#define SHARED_CTE_ANALYSIS_QUERY_SHAPE_H

#include "nodes/parsenodes.h"

/* The range table index of the query's only FROM item, or 0. */
extern Index sole_from_item(const Query *query);

/*
 * Is the item all of FROM, or only ever on the preserved side of left or right joins?
 */
extern bool leads_left_joins(const Query *query, Index rtindex);

extern bool has_outer_join(const Query *query);

/* Has it a LIMIT that may be zero? */
extern bool may_want_no_rows(const Query *query);

/* Is a tree of set operations, which may be NULL, free of INTERSECT and EXCEPT? */
extern bool only_unites(const Node *tree);

/* Has such a tree anything but UNION ALL? */
extern bool removes_duplicates(Node *tree);

static inline bool
is_grouped(const Query *query)
{
	return query->hasAggs || query->groupClause != NIL || query->groupingSets != NIL ||
		   query->havingQual != NULL;
}

static inline bool
is_limited(const Query *query)
{
	return query->limitCount != NULL || query->limitOffset != NULL;
}

static inline bool
is_plain_aggregation(const Query *query)
{
	return is_grouped(query) && query->groupClause == NIL && query->groupingSets == NIL;
}

#endif /* SHARED_CTE_ANALYSIS_QUERY_SHAPE_H */
