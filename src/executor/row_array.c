/*
 * row_array.c
 *		An array of rows of Datums, which spills.
 *
 * Entries have one size, so that a position gives an offset.  Values that are passed
 * by reference are in a second file, and the entry has their offsets.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/datum.h"

#include "executor/row_array.h"

/* In an entry's first word, above the bits for the columns that are null. */
#define IS_SET (UINT64CONST(1) << MAX_ARRAY_COLUMNS)

typedef struct ValueBuffer
{
	char *data;
	size_t capacity;
} ValueBuffer;

static size_t
entry_size(int column_count)
{
	return (column_count + 1) * sizeof(uint64);
}

size_t
row_array_row_size(TupleDesc columns, const Datum *values, const bool *nulls)
{
	size_t size = entry_size(columns->natts);

	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);

		if (!column->attbyval && !nulls[i])
			size += sizeof(uint32) + datumGetSize(values[i], false, column->attlen);
	}
	return size;
}

RowArray *
row_array_create(TupleDesc columns, int64 count, uint64 bytes, size_t memory_limit,
				 ResourceOwner owner)
{
	RowArray *array = palloc0(sizeof(RowArray));
	uint64 entry_bytes = count * entry_size(columns->natts);
	uint64 value_bytes = bytes - Min(bytes, entry_bytes);
	double share = Min((double) memory_limit / (double) Max(bytes, 1), 1);

	Assert(columns->natts <= MAX_ARRAY_COLUMNS);
	array->columns = columns;
	array->position = -1;
	array->entry = palloc(entry_size(columns->natts));
	array->buffers = palloc0(columns->natts * sizeof(ValueBuffer));
	paged_file_init(&array->entries, owner, (size_t) (share * (double) entry_bytes));
	paged_file_init(&array->values, owner, (size_t) (share * (double) value_bytes));

	if (!paged_file_reserve(&array->entries, entry_bytes) ||
		!paged_file_reserve(&array->values, value_bytes))
		return NULL;
	return array;
}

static uint64
append_value(RowArray *array, Datum value, int length)
{
	uint64 offset = array->values_end;
	uint32 size = datumGetSize(value, false, length);

	Assert(length != -1 || !VARATT_IS_EXTERNAL_EXPANDED(DatumGetPointer(value)));
	paged_file_write(&array->values, offset, &size, sizeof(size));
	paged_file_write(&array->values, offset + sizeof(size), DatumGetPointer(value),
					 size);
	array->values_end += sizeof(size) + size;
	return offset;
}

bool
row_array_set(RowArray *array, int64 position, const Datum *values, const bool *nulls)
{
	int count = array->columns->natts;
	size_t size = entry_size(count);
	size_t value_bytes = row_array_row_size(array->columns, values, nulls) - size;

	if (!paged_file_reserve(&array->values, array->values_end + value_bytes))
		return false;

	array->position = position;
	array->entry[0] = IS_SET;
	for (int i = 0; i < count; i++)
	{
		Form_pg_attribute column = TupleDescAttr(array->columns, i);

		array->entry[0] |= (uint64) nulls[i] << i;
		if (nulls[i])
			array->entry[i + 1] = 0;
		else if (column->attbyval)
			array->entry[i + 1] = values[i];
		else
			array->entry[i + 1] = append_value(array, values[i], column->attlen);
	}
	paged_file_write(&array->entries, position * size, array->entry, size);
	return true;
}

static inline void
load_entry(RowArray *array, int64 position)
{
	size_t size = entry_size(array->columns->natts);

	if (position != array->position)
		paged_file_read(&array->entries, position * size, array->entry, size);
	array->position = position;
}

bool
row_array_is_set(RowArray *array, int64 position)
{
	load_entry(array, position);
	return (array->entry[0] & IS_SET) != 0;
}

static Datum
load_value(RowArray *array, ValueBuffer *buffer, uint64 offset)
{
	uint32 size;

	paged_file_read(&array->values, offset, &size, sizeof(size));
	if (size > buffer->capacity)
	{
		if (buffer->data != NULL)
			pfree(buffer->data);
		buffer->data = MemoryContextAlloc(array->values.memory, size);
		buffer->capacity = size;
	}
	paged_file_read(&array->values, offset + sizeof(size), buffer->data, size);
	return PointerGetDatum(buffer->data);
}

Datum
row_array_get(RowArray *array, int64 position, int column, bool *isnull)
{
	load_entry(array, position);
	Assert(array->entry[0] & IS_SET);

	*isnull = (array->entry[0] >> column) & 1;
	if (*isnull || TupleDescAttr(array->columns, column)->attbyval)
		return (Datum) array->entry[column + 1];
	return load_value(array, &array->buffers[column], array->entry[column + 1]);
}

uint64
row_array_disk(const RowArray *array)
{
	if (array == NULL)
		return 0;
	return paged_file_disk(&array->entries) + paged_file_disk(&array->values);
}

void
row_array_close(RowArray *array)
{
	if (array == NULL)
		return;
	paged_file_close(&array->entries);
	paged_file_close(&array->values);
}
