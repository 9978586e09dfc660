/*
 * sorted_rows.h
 *		Rows that are sorted once, and then read by position.
 */
#ifndef SHARED_CTE_EXECUTOR_SORTED_ROWS_H
#define SHARED_CTE_EXECUTOR_SORTED_ROWS_H

#include "utils/tuplesort.h"

#include "executor/memory_budget.h"
#include "executor/row_array.h"

#define MAX_SORT_KEYS 16

typedef struct SortOrder
{
	int count;
	AttrNumber columns[MAX_SORT_KEYS];
	Oid operators[MAX_SORT_KEYS];
	Oid collations[MAX_SORT_KEYS];
	bool nulls_first[MAX_SORT_KEYS];
} SortOrder;

/* The positions from start up to, but without, end. */
typedef struct Span
{
	int64 start;
	int64 end;
} Span;

static inline int64
span_length(Span span)
{
	return span.end - span.start;
}

typedef struct SortedRows
{
	TupleDesc columns;
	size_t entry_size;
	ResourceOwner owner;
	MemoryContext memory;
	MemoryClaim claim;
	int64 count;
	uint64 bytes;

	/* While it is being built */
	TupleTableSlot *input; /* empty; the caller fills in its values and nulls */
	TupleTableSlot *output;
	Tuplesortstate *sort;
	MemoryContext sort_memory;
	TempClaim *sort_space;

	RowArray *rows;
	RowArray *fences; /* NULL if the rows are all in memory */

	/* For EXPLAIN */
	size_t peak_memory;
	uint64 peak_disk;
} SortedRows;

/* May change a row before it is stored, and read those before it. */
typedef void (*RowAdjuster)(int64 position, Datum *values, void *argument);

/* The owner is as for temp_file_create. */
extern void sorted_rows_init(SortedRows *rows, TupleDesc columns, MemoryBudget *budget,
							 ResourceOwner owner);

/*
 * The three steps of a build, which must all be within one call of a node.  Each
 * returns false if there is no room, in memory or on disk; the rows must then be
 * cleared.
 */
extern bool sorted_rows_begin(SortedRows *rows, SortOrder *order);
extern bool sorted_rows_add(SortedRows *rows);
extern bool sorted_rows_finish(SortedRows *rows, RowAdjuster adjust, void *argument);

/* Gives back their memory and files. */
extern void sorted_rows_clear(SortedRows *rows);

/* As for row_array_get. */
extern Datum sorted_rows_get(SortedRows *rows, int64 position, int column,
							 bool *isnull);

/* Where a binary search should divide a span that is not empty. */
extern int64 sorted_rows_middle(const SortedRows *rows, Span span);

#endif /* SHARED_CTE_EXECUTOR_SORTED_ROWS_H */
