/*
 * row_store.c
 *		Rows in the order of their arrival, each with an address.
 *
 * A tuplestore cannot serve an index, since it has no way back to a given row.
 * It also moves all its rows when it spills, so that every reader must copy
 * every row it reads.  Here readers point into the store.
 *
 * In the file each tuple is padded to MAXALIGN, so that it can be used where it
 * lies in a cursor's window.  In a reversible store its length follows it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "executor/row_store.h"

#define MIN_BLOCK_SIZE ((size_t) 1024)
#define MAX_BLOCK_SIZE ((size_t) 64 * 1024)

#define WRITE_BLOCKS 4

/* How much of the file a cursor reads after a jump, and when it moves along. */
#define JUMP_READ_SIZE ((size_t) 512)
#define SEQUENTIAL_READ_SIZE ((size_t) 2 * BLCKSZ)

void
row_store_init(RowStore *store, int column_count)
{
	*store = (RowStore){
		.memory = AllocSetContextCreate(CurrentMemoryContext, "shared_cte rows",
										ALLOCSET_DEFAULT_SIZES),
		.owner = CurrentResourceOwner,
		.column_count = column_count,
	};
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
	};
}

static size_t
memory_left(const RowStore *store)
{
	size_t limit = (size_t) work_mem * 1024;

	return limit - Min(limit, store->bytes_in_memory);
}

static bool
grow_row_array(RowStore *store)
{
	/* Ask for no more entries than there is room for rows of the size seen so far. */
	size_t row_size = store->capacity ? store->bytes_in_memory / store->capacity : 1;
	uint64 extra = Min(Max(store->capacity, 32), memory_left(store) / row_size);
	size_t size = (store->capacity + extra) * sizeof(MinimalTuple);

	if (extra == 0)
		return false;

	store->rows = store->rows ? repalloc_huge(store->rows, size)
							  : MemoryContextAlloc(store->memory, size);
	store->capacity += extra;
	store->bytes_in_memory += extra * sizeof(MinimalTuple);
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
	store->bytes_in_memory += size;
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

	tuple = (MinimalTuple) store->free_space;
	store->free_space += length;
	store->free_bytes -= length;
	store->rows[store->rows_in_memory++] = tuple;
	store->end++;
	return tuple;
}

static void
append_to_file(RowStore *store, MinimalTuple tuple)
{
	static const char padding[MAXIMUM_ALIGNOF];
	uint64 length = MAXALIGN(tuple->t_len);

	if (store->file == NULL)
		store->file = temp_file_create(store->memory, store->owner, WRITE_BLOCKS);

	temp_file_append(store->file, tuple, tuple->t_len);
	temp_file_append(store->file, padding, length - tuple->t_len);
	if (store->reversible)
		temp_file_append(store->file, &length, sizeof(length));
	store->end = store->rows_in_memory + store->file->size;
}

static void
append_tuple(RowStore *store, MinimalTuple tuple)
{
	MinimalTuple space = reserve_memory(store, tuple->t_len);

	if (space != NULL)
		memcpy(space, tuple, tuple->t_len);
	else
		append_to_file(store, tuple);
}

/* The descriptor of the columns that we keep; the rest served the producer alone. */
static TupleDesc
kept_columns(RowStore *store, TupleTableSlot *slot)
{
	TupleDesc all = slot->tts_tupleDescriptor;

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
static void
append_values(RowStore *store, TupleDesc columns, Datum *values, bool *nulls)
{
	bool has_nulls = memchr(nulls, true, columns->natts) != NULL;
	size_t header = MAXALIGN(SizeofMinimalTupleHeader +
							 (has_nulls ? BITMAPLEN(columns->natts) : 0));
	size_t data = heap_compute_data_size(columns, values, nulls);
	MinimalTuple space = reserve_memory(store, header + data);
	MinimalTuple tuple = space ? space : palloc(header + data);

	memset(tuple, 0, header + data);
	tuple->t_len = header + data;
	tuple->t_hoff = header + MINIMAL_TUPLE_OFFSET;
	tuple->t_infomask2 = columns->natts;
	heap_fill_tuple(columns, values, nulls, (char *) tuple + header, data,
					&tuple->t_infomask, has_nulls ? tuple->t_bits : NULL);

	if (space == NULL)
	{
		append_to_file(store, tuple);
		pfree(tuple);
	}
}

void
row_store_append(RowStore *store, TupleTableSlot *slot)
{
	TupleDesc columns = kept_columns(store, slot);

	if (TTS_IS_VIRTUAL(slot) || columns != slot->tts_tupleDescriptor)
	{
		slot_getsomeattrs(slot, columns->natts);
		append_values(store, columns, slot->tts_values, slot->tts_isnull);
	}
	else
	{
		bool is_copy;
		MinimalTuple tuple = ExecFetchSlotMinimalTuple(slot, &is_copy);

		append_tuple(store, tuple);
		if (is_copy)
			heap_free_minimal_tuple(tuple);
	}
}

RowId
row_store_previous(RowStore *store, RowId row)
{
	uint64 length;

	Assert(store->reversible && row > 0);
	if (row <= store->rows_in_memory)
		return row - 1;

	row -= sizeof(length);
	temp_file_read(store->file, row - store->rows_in_memory, &length, sizeof(length));
	return row - length;
}

void
row_cursor_init(RowCursor *cursor)
{
	*cursor = (RowCursor){.memory = CurrentMemoryContext};
}

/* The given bytes of the file, by way of the cursor's window. */
static char *
view_file(TempFile *file, RowCursor *cursor, uint64 offset, size_t length)
{
	bool moving_along;

	if (offset >= cursor->window_start && offset + length <= cursor->window_end)
		return cursor->window + (offset - cursor->window_start);

	moving_along =
		offset >= cursor->window_start && offset < cursor->window_end + BLCKSZ;
	length = Max(length, moving_along ? SEQUENTIAL_READ_SIZE : JUMP_READ_SIZE);
	length = Min(length, file->size - offset);

	if (length > cursor->window_capacity)
	{
		if (cursor->window != NULL)
			pfree(cursor->window);
		cursor->window_capacity = Max(length, SEQUENTIAL_READ_SIZE);
		cursor->window = MemoryContextAlloc(cursor->memory, cursor->window_capacity);
	}

	temp_file_read(file, offset, cursor->window, length);
	cursor->window_start = offset;
	cursor->window_end = offset + length;
	return cursor->window;
}

MinimalTuple
row_store_read_file(RowStore *store, RowCursor *cursor)
{
	uint64 offset = cursor->next - store->rows_in_memory;
	uint32 length =
		((MinimalTuple) view_file(store->file, cursor, offset, sizeof(length)))->t_len;

	cursor->next += MAXALIGN(length) + (store->reversible ? sizeof(uint64) : 0);
	return (MinimalTuple) view_file(store->file, cursor, offset, length);
}
