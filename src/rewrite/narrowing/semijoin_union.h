/*
 * semijoin_union.h
 *		One test for the join keys of several readers.
 */
#ifndef SHARED_CTE_REWRITE_SEMIJOIN_UNION_H
#define SHARED_CTE_REWRITE_SEMIJOIN_UNION_H

#include "analysis/inventory.h"

/* An equivalent of a filter on the level's range table, perhaps the filter itself. */
extern Node *merge_semijoin_tests(QueryLevel *level, Node *filter);

#endif /* SHARED_CTE_REWRITE_SEMIJOIN_UNION_H */
