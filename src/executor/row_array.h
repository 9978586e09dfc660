/*
 * row_array.h
 *		An array of rows of Datums, which spills.
 */
#ifndef SHARED_CTE_EXECUTOR_ROW_ARRAY_H
#define SHARED_CTE_EXECUTOR_ROW_ARRAY_H

#include "access/htup_details.h"

#include "executor/paged_file.h"

#define MAX_ARRAY_COLUMNS MaxTupleAttributeNumber

typedef struct RowArray
{
	TupleDesc columns;
	PagedFile entries;
	PagedFile values;
	uint64 values_end;
	size_t entry_size;
	struct ArrayColumn *fields;
	char *spare_entry;

	/* The entry that was used last */
	int64 position;
	const char *entry;
} RowArray;

/* The bytes that every row takes, and those that this one takes besides. */
extern size_t row_array_entry_size(TupleDesc columns);
extern size_t row_array_value_size(TupleDesc columns, const Datum *values,
								   const bool *nulls);

/*
 * An array in the current memory context, for count rows that are expected to take this
 * many bytes in all; or NULL if there is no room on disk.
 */
extern RowArray *row_array_create(TupleDesc columns, int64 count, uint64 bytes,
								  size_t memory_limit, ResourceOwner owner);

/* Rows may be set in any order, once each.  False if there is no room on disk. */
extern bool row_array_set(RowArray *array, int64 position, const Datum *values,
						  const bool *nulls);
extern bool row_array_is_set(RowArray *array, int64 position);

/* The value lasts until that column is asked for again. */
extern Datum row_array_get(RowArray *array, int64 position, int number, bool *isnull);

/* These two accept NULL. */
extern uint64 row_array_disk(const RowArray *array);
extern void row_array_close(RowArray *array);

#endif /* SHARED_CTE_EXECUTOR_ROW_ARRAY_H */
