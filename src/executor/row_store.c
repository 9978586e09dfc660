/*
 * row_store.c
 *		Rows in the order of their arrival, each with an address.
 *
 * A tuplestore cannot serve an index, since it has no way back to a given row.
 * It also moves all its rows when it spills, so that every reader must copy
 * every row it reads.  Here readers point into the store.
 *
 * In the file a row is its tuple's length and data, and in a reversible store the
 * length again.  That is no more than it takes in a tuplestore's file, so a spool
 * meets temp_file_limit no sooner than stock's would.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "executor/row_store.h"

#define MIN_BLOCK_SIZE ((size_t) 1024)
#define MAX_BLOCK_SIZE ((size_t) 64 * 1024)

#define WRITE_BLOCKS Max(32 * 1024 / BLCKSZ, 1)

/* How much of the file a cursor reads after a jump, and when it moves along. */
#define JUMP_READ_SIZE ((size_t) 512)
#define SEQUENTIAL_READ_SIZE ((size_t) 16 * 1024)

/* Those of a store that has spilled, and of one cursor. */
#define BUFFER_BYTES ((size_t) WRITE_BLOCKS * BLCKSZ + SEQUENTIAL_READ_SIZE)

void
row_store_init(RowStore *store, int column_count, MemoryBudget *budget, bool budgeted)
{
	*store = (RowStore){
		.memory = AllocSetContextCreate(CurrentMemoryContext, "shared_cte rows",
										ALLOCSET_DEFAULT_SIZES),
		.owner = CurrentResourceOwner,
		.column_count = column_count,
		.budgeted = budgeted,
	};
	memory_claim_init(&store->row_claim, budget, store->memory);
	memory_claim_init(&store->buffer_claim, budget, store->memory);
}

void
row_store_clear(RowStore *store)
{
	if (store->file != NULL)
		temp_file_close(store->file);
	MemoryContextReset(store->memory);

	*store = (RowStore){
		.memory = store->memory,
		.owner = store->owner,
		.column_count = store->column_count,
		.reversible = store->reversible,
		.optional = store->optional,
		.budgeted = store->budgeted,
		.row_claim = store->row_claim,
		.buffer_claim = store->buffer_claim,
	};
}

static size_t
memory_left(const RowStore *store)
{
	size_t limit = (size_t) work_mem * 1024;

	if (store->budgeted)
		limit = Min(limit, memory_claim_limit(&store->row_claim));
	return limit - Min(limit, store->bytes_in_memory);
}

static void
use_memory(RowStore *store, size_t bytes)
{
	Assert(bytes <= memory_left(store));
	store->bytes_in_memory += bytes;
	if (store->budgeted)
		memory_claim_set(&store->row_claim, store->bytes_in_memory);
}

static bool
grow_row_array(RowStore *store)
{
	/* Ask for no more entries than there is room for rows of the size seen so far. */
	size_t row_size = store->capacity ? store->bytes_in_memory / store->capacity
									  : sizeof(MinimalTuple);
	uint64 extra = Min(Max(store->capacity, 32), memory_left(store) / row_size);
	size_t size = (store->capacity + extra) * sizeof(MinimalTuple);

	if (extra == 0)
		return false;

	store->rows = store->rows ? repalloc_huge(store->rows, size)
							  : MemoryContextAlloc(store->memory, size);
	store->capacity += extra;
	use_memory(store, extra * sizeof(MinimalTuple));
	return true;
}

static bool
add_block(RowStore *store, size_t length)
{
	size_t size = Min(Max(store->bytes_in_memory / 2, MIN_BLOCK_SIZE), MAX_BLOCK_SIZE);

	/* Wide rows get exactly their size, or much of each block would go unused. */
	size = length > size / 8 && length > MIN_BLOCK_SIZE / 2 ? length : size;
	size = Min(size, memory_left(store));
	if (size < length)
		return false;

	store->free_space = MemoryContextAlloc(store->memory, size);
	store->free_bytes = size;
	use_memory(store, size);
	return true;
}

/* Adds a row in memory and returns its space, or NULL if it must go to the file. */
static MinimalTuple
reserve_memory(RowStore *store, size_t length)
{
	MinimalTuple tuple;

	length = MAXALIGN(length);
	if (store->file != NULL ||
		(store->rows_in_memory == store->capacity && !grow_row_array(store)) ||
		(store->free_bytes < length && !add_block(store, length)))
		return NULL;

	/* Rows in memory come before any in the file, and so are their own ids. */
	Assert(store->end == store->rows_in_memory);
	tuple = (MinimalTuple) store->free_space;
	store->free_space += length;
	store->free_bytes -= length;
	store->rows[store->rows_in_memory++] = tuple;
	store->end++;
	return tuple;
}

static uint64
size_in_file(const RowStore *store, uint32 tuple_length)
{
	return tuple_length - MINIMAL_TUPLE_DATA_OFFSET +
		   (store->reversible ? 2 : 1) * sizeof(uint32);
}

static bool
start_file(RowStore *store)
{
	if (store->optional && memory_claim_limit(&store->buffer_claim) < BUFFER_BYTES)
		return false;
	memory_claim_set(&store->buffer_claim, BUFFER_BYTES);
	store->file = temp_file_create(store->memory, store->owner, WRITE_BLOCKS);
	return true;
}

static bool
append_to_file(RowStore *store, MinimalTuple tuple)
{
	uint64 file_size =
		store->end - store->rows_in_memory + size_in_file(store, tuple->t_len);

	if (!temp_space_claim(&store->claim, store->memory, file_size, store->optional) ||
		(store->file == NULL && !start_file(store)))
		return false;

	temp_file_append(store->file, &tuple->t_len, sizeof(uint32));
	temp_file_append(store->file, (char *) tuple + MINIMAL_TUPLE_DATA_OFFSET,
					 tuple->t_len - MINIMAL_TUPLE_DATA_OFFSET);
	if (store->reversible)
		temp_file_append(store->file, &tuple->t_len, sizeof(uint32));
	Assert(store->file->size == file_size);
	store->end = store->rows_in_memory + file_size;
	return true;
}

static bool
append_tuple(RowStore *store, MinimalTuple tuple)
{
	MinimalTuple space = reserve_memory(store, tuple->t_len);

	if (space == NULL)
		return append_to_file(store, tuple);
	memcpy(space, tuple, tuple->t_len);
	return true;
}

/* The descriptor of the columns that we keep; the rest served the producer alone. */
static TupleDesc
kept_columns(RowStore *store, TupleTableSlot *slot)
{
	TupleDesc all = slot->tts_tupleDescriptor;

	Assert(all->natts >= store->column_count);
	if (all->natts == store->column_count)
		return all;

	if (store->narrowed == NULL)
	{
		MemoryContext previous = MemoryContextSwitchTo(store->memory);

		store->narrowed = CreateTemplateTupleDesc(store->column_count);
		for (AttrNumber column = 1; column <= store->column_count; column++)
			TupleDescCopyEntry(store->narrowed, column, all, column);
		MemoryContextSwitchTo(previous);
	}
	return store->narrowed;
}

/* Forms the tuple where it is to stay, which saves allocating and copying it. */
static bool
append_values(RowStore *store, TupleDesc columns, Datum *values, bool *nulls)
{
	bool has_nulls = memchr(nulls, true, columns->natts) != NULL;
	size_t header = MAXALIGN(SizeofMinimalTupleHeader +
							 (has_nulls ? BITMAPLEN(columns->natts) : 0));
	size_t data = heap_compute_data_size(columns, values, nulls);
	MinimalTuple space = reserve_memory(store, header + data);
	MinimalTuple tuple = space ? space : palloc(header + data);
	bool stored = true;

	memset(tuple, 0, header + data);
	tuple->t_len = header + data;
	tuple->t_hoff = header + MINIMAL_TUPLE_OFFSET;
	tuple->t_infomask2 = columns->natts;
	heap_fill_tuple(columns, values, nulls, (char *) tuple + header, data,
					&tuple->t_infomask, has_nulls ? tuple->t_bits : NULL);

	if (space == NULL)
	{
		stored = append_to_file(store, tuple);
		pfree(tuple);
	}
	return stored;
}

bool
row_store_append(RowStore *store, TupleTableSlot *slot)
{
	TupleDesc columns = kept_columns(store, slot);
	MinimalTuple tuple;
	bool is_copy;
	bool stored;

	if (TTS_IS_VIRTUAL(slot) || columns != slot->tts_tupleDescriptor)
	{
		slot_getsomeattrs(slot, columns->natts);
		return append_values(store, columns, slot->tts_values, slot->tts_isnull);
	}

	tuple = ExecFetchSlotMinimalTuple(slot, &is_copy);
	stored = append_tuple(store, tuple);
	if (is_copy)
		heap_free_minimal_tuple(tuple);
	return stored;
}

RowId
row_store_previous(RowStore *store, RowId row)
{
	uint32 length;

	Assert(store->reversible && row > 0 && row <= store->end);
	if (row <= store->rows_in_memory)
		return row - 1;

	temp_file_read(store->file, row - store->rows_in_memory - sizeof(length), &length,
				   sizeof(length));
	return row - size_in_file(store, length);
}

void
row_cursor_init(RowCursor *cursor)
{
	*cursor = (RowCursor){.memory = CurrentMemoryContext};
}

static pg_noinline void
move_window(TempFile *file, RowCursor *cursor, uint64 offset, size_t length)
{
	bool moving_along =
		offset >= cursor->window_start && offset < cursor->window_end + BLCKSZ;

	length = Max(length, moving_along ? SEQUENTIAL_READ_SIZE : JUMP_READ_SIZE);
	length = Min(length, file->size - offset);

	if (cursor->window == NULL)
		cursor->window = MemoryContextAlloc(cursor->memory, SEQUENTIAL_READ_SIZE);
	temp_file_read(file, offset, cursor->window, length);
	cursor->window_start = offset;
	cursor->window_end = offset + length;
}

static inline void
read_bytes(TempFile *file, RowCursor *cursor, uint64 offset, void *data, size_t length)
{
	if (length > SEQUENTIAL_READ_SIZE)
	{
		temp_file_read(file, offset, data, length);
		return;
	}
	if (offset < cursor->window_start || offset + length > cursor->window_end)
		move_window(file, cursor, offset, length);
	memcpy(data, cursor->window + (offset - cursor->window_start), length);
}

MinimalTuple
row_store_read_file(RowStore *store, RowCursor *cursor)
{
	uint64 offset = cursor->next - store->rows_in_memory;
	uint32 length;

	Assert(cursor->next >= store->rows_in_memory && offset < store->file->size);
	read_bytes(store->file, cursor, offset, &length, sizeof(length));
	Assert(cursor->next + size_in_file(store, length) <= store->end);
	if (length > cursor->row_capacity)
	{
		if (cursor->row != NULL)
			pfree(cursor->row);
		cursor->row = MemoryContextAllocZero(cursor->memory, length);
		cursor->row_capacity = length;
	}

	cursor->row->t_len = length;
	read_bytes(store->file, cursor, offset + sizeof(length),
			   (char *) cursor->row + MINIMAL_TUPLE_DATA_OFFSET,
			   length - MINIMAL_TUPLE_DATA_OFFSET);
	cursor->next += size_in_file(store, length);
	return cursor->row;
}
