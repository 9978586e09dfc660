/*
 * sorted_rows.c
 *		Rows that are sorted once, and then read by position.
 *
 * Core's tuplesort puts them in order, and a RowArray keeps them.  If that does not
 * fit in memory, a second one repeats every few rows as fences.  A binary search that
 * tries those first reads the disk only at its end.
 */
#include "postgres.h"

#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "executor/sorted_rows.h"

#define FENCE_STRIDE 64

/* What a row takes in a sort's memory, besides its values. */
#define SORT_OVERHEAD 64

void
sorted_rows_init(SortedRows *rows, TupleDesc columns, MemoryBudget *budget,
				 ResourceOwner owner)
{
	*rows = (SortedRows){
		.columns = columns,
		.entry_size = row_array_entry_size(columns),
		.owner = owner,
		.input = MakeSingleTupleTableSlot(columns, &TTSOpsVirtual),
		.output = MakeSingleTupleTableSlot(columns, &TTSOpsMinimalTuple),
		.memory = AllocSetContextCreate(CurrentMemoryContext, "shared_cte sorted rows",
										ALLOCSET_SMALL_SIZES),
	};
	memory_claim_init(&rows->claim, budget, rows->memory);
}

static void
end_sort(SortedRows *rows)
{
	if (rows->sort == NULL)
		return;
	ExecClearTuple(rows->output);
	tuplesort_end(rows->sort);
	MemoryContextDelete(rows->sort_memory);
	rows->sort = NULL;
	rows->sort_space = NULL;
}

void
sorted_rows_clear(SortedRows *rows)
{
	end_sort(rows);
	row_array_close(rows->rows);
	row_array_close(rows->fences);
	MemoryContextReset(rows->memory);
	rows->rows = rows->fences = NULL;
	rows->count = 0;
	rows->bytes = 0;
}

/*
 * The sort and the array are both in memory while the one fills the other.  Half of the
 * budget is left, since the arms of an OR are sorted side by side.
 */
bool
sorted_rows_begin(SortedRows *rows, SortOrder *order)
{
	size_t limit;
	MemoryContext previous;

	sorted_rows_clear(rows);
	limit = memory_claim_limit(&rows->claim);
	if (limit < SMALL_CLAIM)
		return false;
	limit = Max(Min(2 * get_hash_memory_limit(), limit / 2), SMALL_CLAIM);
	memory_claim_set(&rows->claim, limit);

	rows->sort_memory =
		AllocSetContextCreate(rows->memory, "shared_cte sort", ALLOCSET_SMALL_SIZES);
	previous = MemoryContextSwitchTo(rows->sort_memory);
	rows->sort = tuplesort_begin_heap(
		rows->columns, order->count, order->columns, order->operators,
		order->collations, order->nulls_first,
		(int) Min(limit / 2 / 1024, MAX_KILOBYTES), NULL, TUPLESORT_NONE);
	MemoryContextSwitchTo(previous);
	return true;
}

/* A sort pads its rows.  If it spills, it has them on disk twice during a merge. */
static bool
claim_space_to_sort(SortedRows *rows)
{
	uint64 bytes =
		rows->bytes + rows->count * (rows->columns->natts + 1) * MAXIMUM_ALIGNOF;

	return 2 * bytes + rows->count * SORT_OVERHEAD < rows->claim.bytes / 2 ||
		   temp_space_claim(&rows->sort_space, rows->sort_memory,
							2 * bytes + SMALL_CLAIM, true);
}

bool
sorted_rows_add(SortedRows *rows)
{
	TupleTableSlot *slot = rows->input;

	rows->count++;
	rows->bytes +=
		rows->entry_size +
		row_array_value_size(rows->columns, slot->tts_values, slot->tts_isnull);
	if (!claim_space_to_sort(rows))
		return false;

	ExecStoreVirtualTuple(slot);
	tuplesort_puttupleslot(rows->sort, slot);
	ExecClearTuple(slot);
	return true;
}

static bool
create_arrays(SortedRows *rows, size_t limit)
{
	MemoryContext previous = MemoryContextSwitchTo(rows->memory);

	if (rows->bytes > limit)
	{
		uint64 bytes = rows->bytes / FENCE_STRIDE;
		size_t fence_limit = Min(2 * bytes, limit / 2);

		rows->fences = row_array_create(rows->columns, rows->count / FENCE_STRIDE + 1,
										bytes, fence_limit, rows->owner);
		limit -= fence_limit;
	}
	rows->rows =
		row_array_create(rows->columns, rows->count, rows->bytes, limit, rows->owner);
	MemoryContextSwitchTo(previous);
	return rows->rows != NULL;
}

static bool
store_row(SortedRows *rows, int64 position, const Datum *values, const bool *nulls)
{
	return row_array_set(rows->rows, position, values, nulls) &&
		   (rows->fences == NULL || position % FENCE_STRIDE != 0 ||
			row_array_set(rows->fences, position / FENCE_STRIDE, values, nulls));
}

bool
sorted_rows_finish(SortedRows *rows, RowAdjuster adjust, void *argument)
{
	TupleTableSlot *slot = rows->output;
	size_t used;

	if (!create_arrays(rows, rows->claim.bytes / 2))
		return false;

	tuplesort_performsort(rows->sort);
	for (int64 position = 0;
		 tuplesort_gettupleslot(rows->sort, true, false, slot, NULL); position++)
	{
		slot_getallattrs(slot);
		if (adjust != NULL)
			adjust(position, slot->tts_values, argument);
		if (!store_row(rows, position, slot->tts_values, slot->tts_isnull))
			return false;
		CHECK_FOR_INTERRUPTS();
	}
	end_sort(rows);

	used = MemoryContextMemAllocated(rows->memory, false);
	memory_claim_set(&rows->claim, used);
	rows->peak_memory = Max(rows->peak_memory, used);
	rows->peak_disk =
		Max(rows->peak_disk, row_array_disk(rows->rows) + row_array_disk(rows->fences));
	return true;
}

Datum
sorted_rows_get(SortedRows *rows, int64 position, int column, bool *isnull)
{
	Assert(position >= 0 && position < rows->count);
	if (rows->fences != NULL && position % FENCE_STRIDE == 0)
		return row_array_get(rows->fences, position / FENCE_STRIDE, column, isnull);
	return row_array_get(rows->rows, position, column, isnull);
}

int64
sorted_rows_middle(const SortedRows *rows, Span span)
{
	int64 middle = span.start + span_length(span) / 2;
	int64 fence = middle - middle % FENCE_STRIDE;

	if (rows->fences == NULL)
		return middle;
	if (fence < span.start)
		fence += FENCE_STRIDE;
	return fence < span.end ? fence : middle;
}
