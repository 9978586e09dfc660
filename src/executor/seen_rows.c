/*
 * seen_rows.c
 *		Recognizing a recursion's duplicates where stock keeps them, in bounded memory.
 *
 * This serves a UNION ALL from which rewrite/narrowing/duplicate_elimination.c lets us
 * drop rows.  The recursive term is as it was written, with any test on its path or
 * depth.  So a duplicate that gets by is a row that stock has too, and so are the rows
 * that come of it: forgetting can neither change the result, nor keep the recursion
 * from ending where stock's does.
 *
 * All rows are remembered while they fit in memory.  Going on from there on disk
 * would slow down a recursion that has few duplicates, and giving up would leave one
 * that has many to take exponential time.  So we start again with a sample, chosen by
 * hash so that each row is always in or always out, and go to disk only once that
 * shows most rows to be duplicates.
 *
 * Even in memory, the search must earn its keep.  Each row that is remembered spends
 * credit, and each duplicate adds some.  Without credit we watch only a thin sample by
 * hash, which finds duplicates that are far apart, and a short run of rows now and
 * then, which finds a few rows that multiply.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "executor/executor.h"
#include "miscadmin.h"

#include "executor/explain_keys.h"
#include "executor/index.h"
#include "executor/seen_rows.h"

#define ALL_ROWS PG_UINT32_MAX

/* A sample that runs out of room gives way to one that is this many times thinner. */
#define THINNING 8

/* The disk pays if this many out of REVIEW_ROWS sampled rows are duplicates. */
#define REVIEW_ROWS 256
#define ENOUGH_DUPLICATES (REVIEW_ROWS / 4 * 3)

/* In rows to remember.  A duplicate spares at least a row's join and its storage. */
#define FIRST_CREDIT 1024
#define CREDIT_PER_DUPLICATE 16

/* Without credit, one row in this many is in the sample, and as many are in runs. */
#define WATCH_INTERVAL 32
#define RUN_LENGTH 32

struct SeenRows
{
	const RecursiveUnion *comparison;
	FmgrInfo *hash_functions;
	FmgrInfo *equality_functions;
	MemoryContext scratch;

	/* The compared columns of the row in hand, and of an earlier one */
	TupleTableSlot *key;
	TupleTableSlot *earlier;

	RowStore store;
	RowCursor cursor;
	SpoolIndex index;
	IndexCursor matches;

	uint32 highest_hash; /* of the rows in the sample */
	bool may_spill;
	int recent_rows;
	int recent_duplicates;
	int64 credit;
	uint32 rows_offered;

	/* For EXPLAIN */
	size_t peak_memory;
	uint64 peak_disk;
};

SeenRows *
seen_rows_create(PlanState *node, const RecursiveUnion *comparison)
{
	SeenRows *seen = palloc0(sizeof(SeenRows));
	MemoryBudget *budget = memory_budget(node->state);
	int count = comparison->numCols;
	TupleDesc columns = CreateTemplateTupleDesc(count);
	Oid *equalities;

	execTuplesHashPrepare(count, comparison->dupOperators, &equalities,
						  &seen->hash_functions);
	seen->equality_functions = palloc(count * sizeof(FmgrInfo));
	for (int i = 0; i < count; i++)
	{
		fmgr_info(equalities[i], &seen->equality_functions[i]);
		TupleDescCopyEntry(columns, (AttrNumber) (i + 1), ExecGetResultType(node),
						   comparison->dupColIdx[i]);
	}

	seen->comparison = comparison;
	seen->scratch = node->ps_ExprContext->ecxt_per_tuple_memory;
	seen->key = ExecInitExtraTupleSlot(node->state, columns, &TTSOpsVirtual);
	seen->earlier = ExecInitExtraTupleSlot(node->state, columns, &TTSOpsMinimalTuple);
	row_store_init(&seen->store, count, budget, true);
	seen->store.optional = true;
	row_cursor_init(&seen->cursor);
	index_init(&seen->index, CurrentMemoryContext, CurrentResourceOwner, budget);
	seen->highest_hash = ALL_ROWS;
	seen->credit = FIRST_CREDIT;
	return seen;
}

static void
measure(SeenRows *seen)
{
	seen->peak_memory = Max(seen->peak_memory, seen->store.bytes_in_memory);
	if (seen->store.file != NULL)
		seen->peak_disk = Max(seen->peak_disk, seen->store.file->size);
	index_measure(&seen->index);
}

static void
start_again(SeenRows *seen, uint32 highest_hash, bool may_spill)
{
	measure(seen);
	row_store_clear(&seen->store);
	row_cursor_rewind(&seen->cursor);
	index_clear(&seen->index);

	seen->highest_hash = highest_hash;
	seen->may_spill = may_spill;
	seen->recent_rows = seen->recent_duplicates = 0;
}

void
seen_rows_reset(SeenRows *seen)
{
	start_again(seen, ALL_ROWS, false);
	seen->credit = FIRST_CREDIT;
}

/* Puts the row's compared columns in seen->key, and returns their hash. */
static uint32
take_key(SeenRows *seen, TupleTableSlot *row)
{
	const RecursiveUnion *comparison = seen->comparison;
	TupleTableSlot *key = seen->key;
	uint32 hash = 0;

	ExecClearTuple(key);
	for (int i = 0; i < comparison->numCols; i++)
	{
		key->tts_values[i] =
			slot_getattr(row, comparison->dupColIdx[i], &key->tts_isnull[i]);
		if (!key->tts_isnull[i])
			hash ^= DatumGetUInt32(FunctionCall1Coll(&seen->hash_functions[i],
													 comparison->dupCollations[i],
													 key->tts_values[i]));
		hash = murmurhash32(hash + 1);
	}
	ExecStoreVirtualTuple(key);
	return hash;
}

static bool
key_equals_earlier(SeenRows *seen)
{
	const TupleTableSlot *key = seen->key;

	for (int i = 0; i < seen->comparison->numCols; i++)
	{
		bool isnull;
		Datum value = slot_getattr(seen->earlier, i + 1, &isnull);

		if (isnull != key->tts_isnull[i] ||
			(!isnull &&
			 !DatumGetBool(FunctionCall2Coll(&seen->equality_functions[i],
											 seen->comparison->dupCollations[i], value,
											 key->tts_values[i]))))
			return false;
	}
	return true;
}

static bool
find_key(SeenRows *seen, uint32 hash)
{
	index_search(&seen->index, &seen->matches, hash);
	while (index_next(&seen->index, &seen->matches, &seen->cursor.next))
	{
		ExecStoreMinimalTuple(row_store_read(&seen->store, &seen->cursor),
							  seen->earlier, false);
		if (key_equals_earlier(seen))
			return true;
		CHECK_FOR_INTERRUPTS();
	}
	return false;
}

/* False if there is no room for it. */
static bool
add_key(SeenRows *seen, uint32 hash)
{
	RowId row = seen->store.end;
	bool has_room = seen->may_spill ? index_make_room(&seen->index, true)
									: index_make_room_in_memory(&seen->index, true);

	if (!has_room || !row_store_append(&seen->store, seen->key))
		return false;
	index_add(&seen->index, hash, row);
	return seen->may_spill || seen->store.file == NULL;
}

static void
review_sample(SeenRows *seen, bool is_duplicate)
{
	seen->recent_duplicates += is_duplicate;
	if (++seen->recent_rows < REVIEW_ROWS)
		return;
	if (seen->recent_duplicates >= ENOUGH_DUPLICATES)
		start_again(seen, ALL_ROWS, true);
	seen->recent_rows = seen->recent_duplicates = 0;
}

static bool
is_watched(SeenRows *seen, uint32 hash)
{
	bool is_in_run = seen->rows_offered++ % (WATCH_INTERVAL * RUN_LENGTH) < RUN_LENGTH;

	return hash <= seen->highest_hash &&
		   (seen->credit > 0 || is_in_run || hash % WATCH_INTERVAL == 0);
}

static void
update_credit(SeenRows *seen, bool is_duplicate)
{
	if (!is_duplicate)
		seen->credit = Max(seen->credit - 1, 0);
	else
		seen->credit += seen->credit > 0 ? CREDIT_PER_DUPLICATE
										 : CREDIT_PER_DUPLICATE * WATCH_INTERVAL;
}

bool
seen_rows_offer(SeenRows *seen, TupleTableSlot *row)
{
	MemoryContext caller = MemoryContextSwitchTo(seen->scratch);
	uint32 hash = take_key(seen, row);
	bool is_duplicate = false;

	if (is_watched(seen, hash))
	{
		is_duplicate = find_key(seen, hash);
		update_credit(seen, is_duplicate);
		if (!is_duplicate && !add_key(seen, hash))
			start_again(seen, seen->highest_hash / THINNING, false);
		else if (seen->highest_hash != ALL_ROWS)
			review_sample(seen, is_duplicate);
	}
	MemoryContextSwitchTo(caller);
	return is_duplicate;
}

void
seen_rows_explain(SeenRows *seen, ExplainState *es)
{
	measure(seen);
	explain_size("Seen Memory", seen->peak_memory + seen->index.peak_memory, es);
	explain_size("Seen Disk", seen->peak_disk + seen->index.peak_disk, es);
}
