/*
 * frontier.c
 *		The rows that one step of a recursion hands to the next.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "executor/frontier.h"

#define INITIAL_CAPACITY 8

/* The arrays and the tuplestore get half of work_mem each, within palloc's limit. */
static int64
array_allowance(void)
{
	return Min((int64) work_mem * 1024 / 2, (int64) MaxAllocSize / 2);
}

static void
resize_arrays(Frontier *frontier, int capacity)
{
	Size cells = (Size) capacity * frontier->descriptor->natts;

	frontier->values = repalloc(frontier->values, cells * sizeof(Datum));
	frontier->nulls = repalloc(frontier->nulls, cells * sizeof(bool));
	frontier->array_capacity = capacity;
}

Frontier *
frontier_create(TupleDesc descriptor)
{
	Frontier *frontier = palloc0(sizeof(Frontier));
	int width = descriptor->natts;

	frontier->context = CurrentMemoryContext;
	frontier->descriptor = descriptor;
	frontier->values = palloc(INITIAL_CAPACITY * width * sizeof(Datum));
	frontier->nulls = palloc(INITIAL_CAPACITY * width * sizeof(bool));
	frontier->array_capacity = INITIAL_CAPACITY;
	frontier->free_bytes = array_allowance();

	frontier->by_reference = palloc(width * sizeof(int));
	for (int column = 0; column < width; column++)
	{
		if (!TupleDescAttr(descriptor, column)->attbyval)
			frontier->by_reference[frontier->by_reference_count++] = column;
	}
	if (frontier->by_reference_count > 0)
		frontier->value_context = AllocSetContextCreate(
			CurrentMemoryContext, "shared_cte frontier", ALLOCSET_START_SMALL_SIZES);
	return frontier;
}

/* Rows are narrow, and for a few columns a loop beats two calls to memcpy. */
static inline void
copy_row(Datum *to_values, bool *to_nulls, const Datum *values, const bool *nulls,
		 int width)
{
	for (int column = 0; column < width; column++)
	{
		to_values[column] = values[column];
		to_nulls[column] = nulls[column];
	}
}

static pg_noinline void
take_ownership(Frontier *frontier, Datum *values, const bool *nulls)
{
	MemoryContext caller = MemoryContextSwitchTo(frontier->value_context);

	for (int i = 0; i < frontier->by_reference_count; i++)
	{
		int column = frontier->by_reference[i];

		if (nulls[column])
			continue;
		values[column] = datumCopy(values[column], false,
								   TupleDescAttr(frontier->descriptor, column)->attlen);
		frontier->free_bytes -= GetMemoryChunkSpace(DatumGetPointer(values[column]));
	}
	MemoryContextSwitchTo(caller);
}

static pg_noinline void
add_to_overflow(Frontier *frontier, TupleTableSlot *row)
{
	if (frontier->overflow == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(frontier->context);

		frontier->overflow = tuplestore_begin_heap(false, false, work_mem / 2);
		if (frontier->overflow_slot == NULL)
			frontier->overflow_slot =
				MakeSingleTupleTableSlot(frontier->descriptor, &TTSOpsMinimalTuple);
		MemoryContextSwitchTo(caller);
	}
	tuplestore_puttupleslot(frontier->overflow, row);
}

void
frontier_add(Frontier *frontier, TupleTableSlot *row)
{
	int width = frontier->descriptor->natts;
	Size offset = (Size) frontier->array_rows * width;

	frontier->rows++;
	if (unlikely(frontier->free_bytes < 0))
	{
		add_to_overflow(frontier, row);
		return;
	}

	if (unlikely(frontier->array_rows == frontier->array_capacity))
		resize_arrays(frontier,
					  frontier->array_capacity + frontier->array_capacity / 2);
	Assert(frontier->overflow == NULL); /* or rows would change their order */
	frontier->array_rows++;
	frontier->free_bytes -= Max(width, 1) * (sizeof(Datum) + sizeof(bool));

	slot_getsomeattrs(row, width);
	copy_row(frontier->values + offset, frontier->nulls + offset, row->tts_values,
			 row->tts_isnull, width);
	if (frontier->by_reference_count > 0)
		take_ownership(frontier, frontier->values + offset, frontier->nulls + offset);
}

bool
frontier_next(Frontier *frontier, TupleTableSlot *slot)
{
	int width = frontier->descriptor->natts;
	const Datum *values;
	const bool *nulls;

	if (frontier->next_row < frontier->array_rows)
	{
		Size offset = (Size) frontier->next_row++ * width;

		values = frontier->values + offset;
		nulls = frontier->nulls + offset;
	}
	else if (frontier->overflow != NULL &&
			 tuplestore_gettupleslot(frontier->overflow, true, false,
									 frontier->overflow_slot))
	{
		slot_getallattrs(frontier->overflow_slot);
		values = frontier->overflow_slot->tts_values;
		nulls = frontier->overflow_slot->tts_isnull;
	}
	else
		return false;

	ExecClearTuple(slot);
	copy_row(slot->tts_values, slot->tts_isnull, values, nulls, width);
	ExecStoreVirtualTuple(slot);
	return true;
}

size_t
frontier_memory(const Frontier *frontier)
{
	int64 allowance = array_allowance();

	return frontier->overflow != NULL ? 2 * allowance
									  : Max(allowance - frontier->free_bytes, 0);
}

void
frontier_rewind(Frontier *frontier)
{
	frontier->next_row = 0;
	if (frontier->overflow != NULL)
		tuplestore_rescan(frontier->overflow);
}

void
frontier_clear(Frontier *frontier)
{
	frontier->rows = 0;
	frontier->array_rows = 0;
	frontier->next_row = 0;
	frontier->free_bytes = array_allowance();

	if (frontier->value_context != NULL)
		MemoryContextReset(frontier->value_context);
	if (frontier->overflow != NULL)
	{
		ExecClearTuple(frontier->overflow_slot);
		tuplestore_end(frontier->overflow);
		frontier->overflow = NULL;
	}
}
