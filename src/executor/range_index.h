/*
 * range_index.h
 *		Rows of a spool in the order of some keys, in memory.
 */
#ifndef SHARED_CTE_EXECUTOR_RANGE_INDEX_H
#define SHARED_CTE_EXECUTOR_RANGE_INDEX_H

#include "nodes/execnodes.h"

#include "executor/row_store.h"

typedef struct RangeIndex RangeIndex;

/* Rows that may pass the tests, in no order and perhaps repeated. */
typedef struct Candidates
{
	RowId *rows;
	int64 count;
	int64 most; /* that are worth listing, and that rows has room for */
} Candidates;

/*
 * An index of the rows that pass the filter.  The tests are clauses for
 * range_test_from_clause.  Apart from gates, they must be equalities on distinct
 * keys, followed either by a list, or by bounds on one key and then perhaps by
 * one bound on another.
 *
 * If extreme is not zero, only that many of the rows that pass are wanted, and
 * their ties: those with the least bounded key, or the greatest if it is negative.
 */
extern RangeIndex *range_index_create(List *filter, List *tests, int extreme);

/* The bytes that a row takes, apart from keys that are passed by reference. */
extern size_t range_index_entry_size(const RangeIndex *index);

/* Empties it, and makes room for this many rows.  All its data goes in memory. */
extern void range_index_begin(RangeIndex *index, MemoryContext memory, int64 capacity);

/* Offers it the scan tuple.  Leaves garbage in the per-tuple memory. */
extern void range_index_add(RangeIndex *index, ExprContext *econtext, RowId row);

extern void range_index_sort(RangeIndex *index);

/*
 * Adds the rows that may pass the tests, or returns false if they are too many.
 * A test's probe is evaluated only if some row passes all the tests before it.
 */
extern bool range_index_search(RangeIndex *index, ExprContext *econtext,
							   Candidates *candidates);

#endif /* SHARED_CTE_EXECUTOR_RANGE_INDEX_H */
