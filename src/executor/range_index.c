/*
 * range_index.c
 *		Rows of a spool in the order of some keys, in memory.
 *
 * Each test narrows a span of the sorted entries, by binary search.
 *
 * In "start <= x AND stop >= x" the entries are sorted by start, and cannot be by
 * stop too.  So in the place of its own stop each holds its "reach": the greatest
 * stop up to there.  That never decreases, and no entry can pass before the first
 * whose reach does.  An upper bound likewise gets the least value from there on.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/sortsupport.h"

#include "base/range_test.h"
#include "executor/range_index.h"

typedef struct Column
{
	ExprState *key;
	int16 length;
	bool by_value;
	SortSupportData order;
} Column;

typedef struct Step
{
	RangeTest test;
	ExprState *probe;
	int column;
	FmgrInfo comparison;
} Step;

typedef struct Entry
{
	RowId row;
	Datum keys[FLEXIBLE_ARRAY_MEMBER];
} Entry;

struct RangeIndex
{
	ExprState *filter;
	Step *steps;
	int step_count;
	Column *columns;
	int column_count;
	const Step *reach; /* the bound on the last column, if that is not sorted */
	int extreme;

	MemoryContext memory;
	char *entries;
	size_t entry_size;
	int64 count;
};

/* The entries from start up to, but without, end. */
typedef struct Span
{
	int64 start;
	int64 end;
} Span;

static inline Entry *
entry_at(const RangeIndex *index, int64 position)
{
	return (Entry *) (index->entries + position * index->entry_size);
}

static void
add_column(RangeIndex *index, const RangeTest *test)
{
	Column *column = &index->columns[index->column_count++];

	column->key = ExecInitExpr(test->key, NULL);
	get_typlenbyval(exprType((Node *) test->key), &column->length, &column->by_value);
	column->order.ssup_cxt = CurrentMemoryContext;
	column->order.ssup_collation = test->collation;
	PrepareSortSupportFromOrderingOp(test->ordering, &column->order);
}

RangeIndex *
range_index_create(List *filter, List *tests, int extreme)
{
	RangeIndex *index = palloc0(sizeof(RangeIndex));
	const RangeTest *previous = NULL;

	index->filter = ExecInitQual(filter, NULL);
	index->extreme = extreme;
	index->step_count = list_length(tests);
	index->steps = palloc0(index->step_count * sizeof(Step));
	index->columns = palloc0(index->step_count * sizeof(Column));

	for (int i = 0; i < index->step_count; i++)
	{
		Step *step = &index->steps[i];

		if (!range_test_from_clause(list_nth(tests, i), &step->test))
			elog(ERROR, "range condition cannot be sorted");
		step->probe = ExecInitExpr(step->test.probe, NULL);
		if (step->test.kind == RANGE_GATE)
			continue;

		if (previous == NULL || !range_tests_share_key(previous, &step->test))
		{
			add_column(index, &step->test);
			if (previous != NULL && range_test_is_bound(previous))
				index->reach = step;
		}
		step->column = index->column_count - 1;
		fmgr_info(step->test.comparison, &step->comparison);
		previous = &step->test;
	}

	index->entry_size =
		MAXALIGN(offsetof(Entry, keys) + index->column_count * sizeof(Datum));
	return index;
}

size_t
range_index_entry_size(const RangeIndex *index)
{
	return index->entry_size;
}

void
range_index_begin(RangeIndex *index, MemoryContext memory, int64 capacity)
{
	index->memory = memory;
	index->entries = MemoryContextAllocHuge(memory, capacity * index->entry_size);
	index->count = 0;
}

void
range_index_add(RangeIndex *index, ExprContext *econtext, RowId row)
{
	Entry *entry = entry_at(index, index->count);
	MemoryContext previous;

	if (!ExecQual(index->filter, econtext))
		return;

	for (int i = 0; i < index->column_count; i++)
	{
		bool isnull;

		entry->keys[i] =
			ExecEvalExprSwitchContext(index->columns[i].key, econtext, &isnull);
		if (isnull)
			return;
	}

	previous = MemoryContextSwitchTo(index->memory);
	for (int i = 0; i < index->column_count; i++)
		entry->keys[i] = datumCopy(entry->keys[i], index->columns[i].by_value,
								   index->columns[i].length);
	MemoryContextSwitchTo(previous);

	entry->row = row;
	index->count++;
}

static inline int
compare_column(RangeIndex *index, int column, const Entry *a, const Entry *b)
{
	return ApplySortComparator(a->keys[column], false, b->keys[column], false,
							   &index->columns[column].order);
}

static int
compare_columns(RangeIndex *index, int count, const Entry *a, const Entry *b)
{
	int order = 0;

	for (int i = 0; i < count && order == 0; i++)
		order = compare_column(index, i, a, b);
	return order;
}

static int
compare_entries(const void *a, const void *b, void *argument)
{
	RangeIndex *index = argument;

	return compare_columns(index, index->column_count - (index->reach != NULL), a, b);
}

/* Reaches begin anew wherever a key of the equalities changes. */
static void
compute_reaches(RangeIndex *index)
{
	int column = index->reach->column;
	int direction = index->reach->test.kind == RANGE_FROM ? 1 : -1;

	for (int64 done = 1; done < index->count; done++)
	{
		int64 position = direction > 0 ? done : index->count - 1 - done;
		Entry *entry = entry_at(index, position);
		const Entry *previous = entry_at(index, position - direction);
		int order = compare_column(index, column, previous, entry);

		if ((direction > 0 ? order > 0 : order < 0) &&
			compare_columns(index, column - 1, previous, entry) == 0)
			entry->keys[column] = previous->keys[column];
		CHECK_FOR_INTERRUPTS();
	}
}

void
range_index_sort(RangeIndex *index)
{
	qsort_interruptible(index->entries, index->count, index->entry_size,
						compare_entries, index);
	if (index->reach != NULL)
		compute_reaches(index);
}

/* The first entry in the span whose key is above the probe, or else equal to it. */
static int64
first_beyond(const RangeIndex *index, Span span, Step *step, Datum probe, bool or_equal)
{
	while (span.start < span.end)
	{
		int64 middle = span.start + (span.end - span.start) / 2;
		int order = DatumGetInt32(
			FunctionCall2Coll(&step->comparison, step->test.collation,
							  entry_at(index, middle)->keys[step->column], probe));

		if (order > 0 || (order == 0 && or_equal))
			span.end = middle;
		else
			span.start = middle + 1;
	}
	return span.start;
}

static Span
narrow(const RangeIndex *index, Span span, Step *step, Datum probe)
{
	if (step->test.kind != RANGE_UP_TO)
		span.start = first_beyond(index, span, step, probe, step->test.inclusive);
	if (step->test.kind != RANGE_FROM)
		span.end = first_beyond(index, span, step, probe, !step->test.inclusive);
	return span;
}

static bool
ties_with_previous(RangeIndex *index, int64 position)
{
	CHECK_FOR_INTERRUPTS();
	return compare_column(index, index->column_count - 1, entry_at(index, position - 1),
						  entry_at(index, position)) == 0;
}

static Span
keep_extreme(RangeIndex *index, Span whole)
{
	Span span = whole;

	if (whole.end - whole.start <= abs(index->extreme))
		return whole;

	if (index->extreme > 0)
	{
		span.end = whole.start + index->extreme;
		while (span.end < whole.end && ties_with_previous(index, span.end))
			span.end++;
	}
	else
	{
		span.start = whole.end + index->extreme;
		while (span.start > whole.start && ties_with_previous(index, span.start))
			span.start--;
	}
	return span;
}

static bool
add_span(const RangeIndex *index, Span span, Candidates *candidates)
{
	if (span.end - span.start > candidates->most - candidates->count)
		return false;
	for (int64 position = span.start; position < span.end; position++)
		candidates->rows[candidates->count++] = entry_at(index, position)->row;
	return true;
}

static bool
add_list(const RangeIndex *index, Span span, Step *step, Datum list,
		 Candidates *candidates)
{
	ArrayIterator items = array_create_iterator(DatumGetArrayTypeP(list), 0, NULL);
	Datum item;
	bool isnull;

	while (array_iterate(items, &item, &isnull))
	{
		if (!isnull && !add_span(index, narrow(index, span, step, item), candidates))
			return false;
		CHECK_FOR_INTERRUPTS();
	}
	return true;
}

bool
range_index_search(RangeIndex *index, ExprContext *econtext, Candidates *candidates)
{
	Span span = {0, index->count};

	for (int i = 0; i < index->step_count && span.start < span.end; i++)
	{
		Step *step = &index->steps[i];
		bool isnull;
		Datum probe = ExecEvalExpr(step->probe, econtext, &isnull);

		if (isnull || (step->test.kind == RANGE_GATE && !DatumGetBool(probe)))
			return true;
		if (step->test.kind == RANGE_LIST)
			return add_list(index, span, step, probe, candidates);
		if (step->test.kind != RANGE_GATE)
			span = narrow(index, span, step, probe);
	}
	if (index->extreme != 0)
		span = keep_extreme(index, span);
	return add_span(index, span, candidates);
}
