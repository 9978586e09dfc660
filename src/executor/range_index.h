/*
 * range_index.h
 *		Rows in the order of some keys.
 */
#ifndef SHARED_CTE_EXECUTOR_RANGE_INDEX_H
#define SHARED_CTE_EXECUTOR_RANGE_INDEX_H

#include "nodes/execnodes.h"

#include "executor/row_store.h"
#include "executor/sorted_rows.h"

#define MAX_PAYLOAD (MAX_ARRAY_COLUMNS - MAX_SORT_KEYS)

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
 * range_test_from_clause, MAX_SORT_KEYS at most.  Apart from gates, they must be
 * equalities on distinct keys, followed either by a test of a list or an array, or by
 * bounds on one key and then perhaps by one bound on another, or by a bound on a row,
 * whose columns count as tests.
 *
 * If extreme is not zero, only that many of the rows that pass are wanted, and
 * their ties: those with the least bounded key, or the greatest if it is negative.
 *
 * An entry has the values of the payload's expressions, or else the row's id.
 */
extern RangeIndex *range_index_create(List *filter, List *tests, int extreme,
									  List *payload, MemoryBudget *budget,
									  ResourceOwner owner);

extern SortedRows *range_index_entries(RangeIndex *index);

/*
 * The steps of a build, as in sorted_rows.h.  The second offers it the context's row,
 * and leaves garbage in the per-tuple memory.
 */
extern bool range_index_begin(RangeIndex *index);
extern bool range_index_add(RangeIndex *index, ExprContext *econtext, RowId row);
extern bool range_index_finish(RangeIndex *index);

/*
 * Adds the rows that may pass the tests, or returns false if they are too many.
 * A test's probe is evaluated only if some row passes all the tests before it.
 */
extern bool range_index_search(RangeIndex *index, ExprContext *econtext,
							   Candidates *candidates);

/* Likewise, the entries that pass its gates, equalities and bounds. */
extern Span range_index_span(RangeIndex *index, ExprContext *econtext);

/* Does each such span begin with the first entry that passes the equalities? */
extern bool range_index_finds_prefixes(const RangeIndex *index);

/* As for row_array_get. */
extern Datum range_index_payload(RangeIndex *index, int64 position, int column,
								 bool *isnull);

#endif /* SHARED_CTE_EXECUTOR_RANGE_INDEX_H */
