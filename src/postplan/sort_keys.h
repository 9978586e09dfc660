/*
 * sort_keys.h
 *		The order of a node's rows, as a list that can be restated for another node.
 */
#ifndef SHARED_CTE_POSTPLAN_SORT_KEYS_H
#define SHARED_CTE_POSTPLAN_SORT_KEYS_H

#include "nodes/plannodes.h"

typedef struct SortKey
{
	Node *value; /* of the columns of a node, as OUTER_VAR */
	Oid sort_operator;
	Oid collation;
	bool nulls_first;
} SortKey;

extern SortKey *make_sort_key(Node *value, Oid sort_operator, Oid collation,
							  bool nulls_first);

/* The same order, of another expression. */
extern SortKey *sort_key_like(const SortKey *key, Node *value);

extern List *keys_of_sort(const Sort *sort);
extern List *keys_of_gather_merge(const GatherMerge *gather);

/* Each key must be a column of the node's input. */
extern void set_sort_keys(Sort *sort, List *keys);

#endif /* SHARED_CTE_POSTPLAN_SORT_KEYS_H */
