/*
 * arm_index.c
 *		The index for one arm of a range search.
 *
 * An arm of an OR that has only equalities is hashed, which is several times quicker
 * both to build and to probe.  Any other is sorted.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "base/lookup_key.h"
#include "executor/arm_index.h"
#include "executor/key_hash.h"

struct ArmIndex
{
	RangeIndex *sorted; /* or else the rest */

	ExprState *filter;
	KeyHasher *hasher;
	SpoolIndex hashed;
	IndexCursor cursor;
};

/*
 * A hash needs all probes at once, and in a lone arm each may be guarded by the tests
 * before it.  In an arm of an OR only the first probe may raise an error.
 */
bool
arm_is_hashed(List *arms, List *arm)
{
	ListCell *cell;

	if (list_length(arms) == 1)
		return false;
	foreach(cell, (List *) lsecond(arm))
	{
		const char *obstacle;
		LookupKey key;

		if (!lookup_key_from_clause(lfirst(cell), &key, &obstacle))
			return false;
	}
	return lsecond(arm) != NIL;
}

ArmIndex *
arm_index_create(List *arms, List *arm, int extreme, Spool *spool)
{
	ArmIndex *index = palloc0(sizeof(ArmIndex));
	MemoryBudget *budget = memory_budget(spool->producer->state);

	if (!arm_is_hashed(arms, arm))
	{
		index->sorted = range_index_create(linitial(arm), lsecond(arm), extreme, NIL,
										   budget, spool->store.owner);
		return index;
	}
	index->filter = ExecInitQual(linitial(arm), NULL);
	index->hasher = key_hasher_create(lsecond(arm));
	index_init(&index->hashed, CurrentMemoryContext, spool->store.owner, budget);
	return index;
}

void
arm_index_clear(ArmIndex *index)
{
	if (index->sorted != NULL)
		sorted_rows_clear(range_index_entries(index->sorted));
	else
		index_clear(&index->hashed);
}

bool
arm_index_begin(ArmIndex *index)
{
	arm_index_clear(index);
	return index->sorted == NULL || range_index_begin(index->sorted);
}

bool
arm_index_add(ArmIndex *index, ExprContext *econtext, RowId row)
{
	uint32 hash;

	if (index->sorted != NULL)
		return range_index_add(index->sorted, econtext, row);

	if (!ExecQual(index->filter, econtext) ||
		hash_row_keys(index->hasher, econtext, &hash) != KEY_HASHED)
		return true;
	if (!index_make_room(&index->hashed, true))
		return false;
	index_add(&index->hashed, hash, row);
	index->hashed.row_count++;
	return true;
}

bool
arm_index_finish(ArmIndex *index)
{
	return index->sorted == NULL || range_index_finish(index->sorted);
}

bool
arm_index_search(ArmIndex *index, ExprContext *econtext, Candidates *candidates)
{
	KeyOutcome outcome;
	uint32 hash;
	RowId row;

	if (index->sorted != NULL)
		return range_index_search(index->sorted, econtext, candidates);
	if (index->hashed.row_count == 0)
		return true;

	outcome = hash_probe(index->hasher, econtext, &hash);
	if (outcome != KEY_HASHED)
		return outcome == KEY_IS_NULL;

	index_search(&index->hashed, &index->cursor, hash);
	while (index_next(&index->hashed, &index->cursor, &row))
	{
		if (candidates->count >= candidates->most)
			return false;
		candidates->rows[candidates->count++] = row;
		CHECK_FOR_INTERRUPTS();
	}
	return true;
}

void
arm_index_measure(ArmIndex *index, uint64 *memory, uint64 *disk)
{
	SortedRows *entries = index->sorted ? range_index_entries(index->sorted) : NULL;

	if (entries == NULL)
		index_measure(&index->hashed);
	*memory += entries ? entries->peak_memory : index->hashed.peak_memory;
	*disk += entries ? entries->peak_disk : index->hashed.peak_disk;
}
