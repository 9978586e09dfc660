/*
 * row_array.c
 *		An array of rows of Datums, which spills.
 *
 * Entries have one size, so that a position gives an offset, and no padding.  Values
 * that are passed by reference are in a second file, and the entry has their offsets.
 */
#include "postgres.h"

#include "utils/datum.h"

#include "executor/row_array.h"

/* An entry begins with a bit that says it is set, and a bit for each null. */
#define IS_SET_BIT 0
#define NULL_BIT(column) ((column) + 1)

typedef struct ArrayColumn
{
	int offset;	  /* in an entry */
	char *buffer; /* for a value that is passed by reference */
	size_t capacity;
} ArrayColumn;

static int
header_size(TupleDesc columns)
{
	return BITMAPLEN(NULL_BIT(columns->natts));
}

static int
field_size(Form_pg_attribute column)
{
	return column->attbyval ? column->attlen : (int) sizeof(uint64);
}

static inline bool
has_bit(const char *entry, int bit)
{
	return (entry[bit / BITS_PER_BYTE] >> (bit % BITS_PER_BYTE)) & 1;
}

static void
set_bit(char *entry, int bit)
{
	((bits8 *) entry)[bit / BITS_PER_BYTE] |= 1 << (bit % BITS_PER_BYTE);
}

size_t
row_array_entry_size(TupleDesc columns)
{
	size_t size = header_size(columns);

	for (int i = 0; i < columns->natts; i++)
		size += field_size(TupleDescAttr(columns, i));
	return size;
}

size_t
row_array_value_size(TupleDesc columns, const Datum *values, const bool *nulls)
{
	size_t size = 0;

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
	size_t entry_size = row_array_entry_size(columns);
	uint64 entry_bytes = count * entry_size;
	uint64 value_bytes = bytes - Min(bytes, entry_bytes);
	double share = Min((double) memory_limit / (double) Max(bytes, 1), 1);
	int offset = header_size(columns);

	array->columns = columns;
	array->position = -1;
	array->entry_size = entry_size;
	array->spare_entry = palloc0(entry_size + PEEK_SLACK);
	array->fields = palloc0(columns->natts * sizeof(ArrayColumn));
	for (int i = 0; i < columns->natts; i++)
	{
		array->fields[i].offset = offset;
		offset += field_size(TupleDescAttr(columns, i));
	}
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

static void
set_field(RowArray *array, int number, Datum value)
{
	Form_pg_attribute column = TupleDescAttr(array->columns, number);
	uint64 aligned;

	if (column->attbyval)
		store_att_byval(&aligned, value, column->attlen);
	else
		aligned = append_value(array, value, column->attlen);
	memcpy(array->spare_entry + array->fields[number].offset, &aligned,
		   field_size(column));
}

bool
row_array_set(RowArray *array, int64 position, const Datum *values, const bool *nulls)
{
	size_t size = array->entry_size;

	if (!paged_file_reserve(&array->values,
							array->values_end +
								row_array_value_size(array->columns, values, nulls)))
		return false;

	memset(array->spare_entry, 0, size);
	set_bit(array->spare_entry, IS_SET_BIT);
	for (int i = 0; i < array->columns->natts; i++)
	{
		if (nulls[i])
			set_bit(array->spare_entry, NULL_BIT(i));
		else
			set_field(array, i, values[i]);
	}
	paged_file_write(&array->entries, position * size, array->spare_entry, size);
	array->position = position;
	array->entry = array->spare_entry;
	return true;
}

static inline const char *
entry_at(RowArray *array, int64 position)
{
	if (position != array->position)
		array->entry = paged_file_peek(&array->entries, position * array->entry_size,
									   array->spare_entry, array->entry_size);
	array->position = position;
	return array->entry;
}

bool
row_array_is_set(RowArray *array, int64 position)
{
	return has_bit(entry_at(array, position), IS_SET_BIT);
}

static Datum
load_value(RowArray *array, ArrayColumn *field, uint64 offset)
{
	uint32 size;

	paged_file_read(&array->values, offset, &size, sizeof(size));
	if (size > field->capacity)
	{
		if (field->buffer != NULL)
			pfree(field->buffer);
		field->buffer = MemoryContextAlloc(array->values.memory, size);
		field->capacity = size;
	}
	paged_file_read(&array->values, offset + sizeof(size), field->buffer, size);
	return PointerGetDatum(field->buffer);
}

Datum
row_array_get(RowArray *array, int64 position, int number, bool *isnull)
{
	Form_pg_attribute column = TupleDescAttr(array->columns, number);
	ArrayColumn *field = &array->fields[number];
	const char *entry = entry_at(array, position);
	uint64 aligned;
	Datum value;

	Assert(has_bit(entry, IS_SET_BIT));
	*isnull = has_bit(entry, NULL_BIT(number));
	if (*isnull)
		return (Datum) 0;

	/* This may copy more than the field, but has a size that the compiler knows. */
	memcpy(&aligned, entry + field->offset, sizeof(aligned));
	if (column->attbyval)
		value = fetch_att(&aligned, true, column->attlen);
	else
		value = load_value(array, field, aligned);
	return value;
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
