/*
 * sort_keys.c
 *		The order of a node's rows, as a list that can be restated for another node.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "parser/parsetree.h"

#include "postplan/sort_keys.h"

SortKey *
make_sort_key(Node *value, Oid sort_operator, Oid collation, bool nulls_first)
{
	SortKey *key = palloc(sizeof(SortKey));

	*key = (SortKey){value, sort_operator, collation, nulls_first};
	return key;
}

SortKey *
sort_key_like(const SortKey *key, Node *value)
{
	return make_sort_key(value, key->sort_operator, key->collation, key->nulls_first);
}

List *
keys_of_sort(const Sort *sort)
{
	List *keys = NIL;

	for (int i = 0; i < sort->numCols; i++)
	{
		TargetEntry *entry =
			get_tle_by_resno(sort->plan.targetlist, sort->sortColIdx[i]);

		keys = lappend(keys,
					   make_sort_key((Node *) makeVarFromTargetEntry(OUTER_VAR, entry),
									 sort->sortOperators[i], sort->collations[i],
									 sort->nullsFirst[i]));
	}
	return keys;
}

List *
keys_of_gather_merge(const GatherMerge *gather)
{
	return keys_of_sort(&(Sort){.plan = gather->plan,
								.numCols = gather->numCols,
								.sortColIdx = gather->sortColIdx,
								.sortOperators = gather->sortOperators,
								.collations = gather->collations,
								.nullsFirst = gather->nullsFirst});
}

void
set_sort_keys(Sort *sort, List *keys)
{
	ListCell *cell;

	sort->numCols = list_length(keys);
	sort->sortColIdx = palloc(sort->numCols * sizeof(AttrNumber));
	sort->sortOperators = palloc(sort->numCols * sizeof(Oid));
	sort->collations = palloc(sort->numCols * sizeof(Oid));
	sort->nullsFirst = palloc(sort->numCols * sizeof(bool));
	foreach(cell, keys)
	{
		SortKey *key = lfirst(cell);
		int i = foreach_current_index(cell);

		sort->sortColIdx[i] = castNode(Var, key->value)->varattno;
		sort->sortOperators[i] = key->sort_operator;
		sort->collations[i] = key->collation;
		sort->nullsFirst[i] = key->nulls_first;
	}
}
