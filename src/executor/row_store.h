/*
 * row_store.h
 *		Rows in the order of their arrival, each with an address.
 */
#ifndef SHARED_CTE_EXECUTOR_ROW_STORE_H
#define SHARED_CTE_EXECUTOR_ROW_STORE_H

#include "executor/tuptable.h"

#include "base/temp_space.h"
#include "executor/memory_budget.h"
#include "executor/temp_file.h"

/*
 * The first rows stay in memory, and are numbered from zero.  The id of each
 * later row is their count plus its offset in the file.  So ids grow with each
 * row, and a row never moves.
 */
typedef uint64 RowId;

typedef struct RowStore
{
	MemoryContext memory;
	ResourceOwner owner;
	int column_count;
	TupleDesc narrowed; /* describes them, if the slots have more */
	bool reversible;	/* set before the first row, if row_store_previous is needed */
	bool optional;		/* likewise, if it may refuse rows; see temp_space.h */
	bool budgeted;		/* do the rows take memory that stock would not use? */

	MinimalTuple *rows;
	uint64 rows_in_memory;
	uint64 capacity;  /* of rows */
	char *free_space; /* in the newest block of tuples */
	size_t free_bytes;
	size_t bytes_in_memory;
	MemoryClaim row_claim;

	TempFile *file; /* NULL until work_mem, or the budget, is used up */
	MemoryClaim buffer_claim;
	TempClaim *claim;
	RowId end; /* the id that the next row will get */
} RowStore;

/* One reader's place in a store. */
typedef struct RowCursor
{
	RowId next;

	/* The last row that came from the file, to which the reader's slot may point */
	MemoryContext memory;
	MinimalTuple row;
	size_t row_capacity;

	/* A copy of part of the file */
	char *window;
	uint64 window_start;
	uint64 window_end;
} RowCursor;

/* The store keeps the first column_count columns of the slots that it is given. */
extern void row_store_init(RowStore *store, int column_count, MemoryBudget *budget,
						   bool budgeted);
extern void row_store_clear(RowStore *store);

/* False if the store is optional, and has no room for the row. */
extern bool row_store_append(RowStore *store, TupleTableSlot *slot);

/* The row before this one, which may be store->end but not zero. */
extern RowId row_store_previous(RowStore *store, RowId row);

extern void row_cursor_init(RowCursor *cursor);

/* Must be called before the cursor is used again after the store was cleared. */
static inline void
row_cursor_rewind(RowCursor *cursor)
{
	cursor->next = 0;
	cursor->window_start = cursor->window_end = 0;
}

extern MinimalTuple row_store_read_file(RowStore *store, RowCursor *cursor);

/*
 * The row at the cursor, which must be before store->end; the cursor moves past
 * it.  The tuple is good until the cursor is used again or the store cleared.
 */
static inline MinimalTuple
row_store_read(RowStore *store, RowCursor *cursor)
{
	Assert(cursor->next < store->end);
	if (cursor->next < store->rows_in_memory)
		return store->rows[cursor->next++];
	return row_store_read_file(store, cursor);
}

#endif /* SHARED_CTE_EXECUTOR_ROW_STORE_H */
