/*
 * range_index.c
 *		Rows in the order of some keys.
 *
 * Each test narrows a span of the sorted entries, by binary search.  A key that has
 * only lower bounds is sorted in descending order, so that the rows that pass a single
 * bound always come first.
 *
 * In "start <= x AND stop >= x" the entries are sorted by start, and cannot be by
 * stop too.  So in the place of its own stop each holds its "reach": the greatest
 * stop up to there.  That never decreases, and no entry can pass before the first
 * whose reach does.
 *
 * If the key is an array, a row has an entry for each element.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/sortsupport.h"

#include "base/range_test.h"
#include "executor/elements.h"
#include "executor/range_index.h"

typedef struct Column
{
	ExprState *value; /* NULL for elements, and for the row's id */
	SortSupportData order;
} Column;

typedef struct Step
{
	RangeTest test;
	ExprState *probe; /* or else: */
	Elements *probes;
	int column;
	bool descending;
	bool breaks_ties; /* of the step before; its key may be null, and then comes last */
	FmgrInfo comparison;
} Step;

struct RangeIndex
{
	ExprState *filter;
	Step *steps;
	int step_count;

	/* The keys, and then the payload */
	Column *columns;
	int key_count;
	int required_keys; /* a row has no entry if one of these is null */
	SortOrder order;

	Elements *elements; /* of the last key, if that is an array */
	bool has_reach;		/* is the last key not sorted? */
	bool descending;	/* is the bounded key? */
	int extreme;

	SortedRows entries;
};

static bool
has_only_lower_bounds(const RangeIndex *index, const RangeTest *bound)
{
	for (int i = 0; i < index->step_count; i++)
	{
		const RangeTest *test = &index->steps[i].test;

		if (test->kind == RANGE_UP_TO && range_tests_share_key(test, bound))
			return false;
	}
	return true;
}

static void
add_key(RangeIndex *index, const Step *step, const RangeTest *previous)
{
	const RangeTest *test = &step->test;
	int number = index->key_count++;
	Column *column = &index->columns[number];
	Oid ordering = test->ordering;

	if (!step->breaks_ties)
	{
		index->required_keys++;
		index->has_reach = previous != NULL && range_test_is_bound(previous);
		if (!index->has_reach && range_test_is_bound(test))
			index->descending = has_only_lower_bounds(index, test);
	}
	if (index->descending)
		ordering = get_commutator(ordering);

	if (test->key_parts != NIL)
		index->elements = elements_create(test->key_parts, test->key_type);
	else
		column->value = ExecInitExpr(test->key, NULL);

	column->order.ssup_cxt = CurrentMemoryContext;
	column->order.ssup_collation = test->collation;
	PrepareSortSupportFromOrderingOp(ordering, &column->order);
	if (!index->has_reach)
		index->order.count++;
	index->order.columns[number] = (AttrNumber) (number + 1);
	index->order.operators[number] = ordering;
	index->order.collations[number] = test->collation;
	index->order.nulls_first[number] = !step->breaks_ties;
}

static void
add_steps(RangeIndex *index, Expr *clause)
{
	RangeTest test;
	ListCell *cell;

	if (!range_test_from_clause(clause, &test) && !row_bound_from_clause(clause, &test))
		elog(ERROR, "range condition cannot be sorted");
	if (index->step_count + list_length(test.tie_breakers) >= MAX_SORT_KEYS)
		elog(ERROR, "too many range conditions");

	index->steps[index->step_count++].test = test;
	foreach(cell, test.tie_breakers)
		index->steps[index->step_count++] =
			(Step){*(RangeTest *) lfirst(cell), .breaks_ties = true};
}

/* Returns the types of the keys. */
static List *
prepare_steps(RangeIndex *index)
{
	const RangeTest *previous = NULL;
	List *types = NIL;

	for (int i = 0; i < index->step_count; i++)
	{
		Step *step = &index->steps[i];

		if (step->test.probe_parts != NIL)
			step->probes =
				elements_create(step->test.probe_parts, step->test.probe_type);
		else
			step->probe = ExecInitExpr(step->test.probe, NULL);
		if (step->test.kind == RANGE_GATE)
			continue;

		if (previous == NULL || step->breaks_ties ||
			!range_tests_share_key(previous, &step->test))
		{
			add_key(index, step, previous);
			types = lappend_oid(types, step->test.key_type);
		}
		step->column = index->key_count - 1;
		step->descending = index->descending;
		fmgr_info(step->test.comparison, &step->comparison);
		previous = &step->test;
	}
	return types;
}

static TupleDesc
describe_entries(List *types)
{
	TupleDesc columns = CreateTemplateTupleDesc(list_length(types));

	for (int i = 0; i < columns->natts; i++)
		TupleDescInitEntry(columns, (AttrNumber) (i + 1), NULL, list_nth_oid(types, i),
						   -1, 0);
	return columns;
}

/* Without a key there is nothing to sort by but the first column of the payload. */
static void
sort_by_row_id(RangeIndex *index)
{
	index->order.count = 1;
	index->order.columns[0] = 1;
	index->order.operators[0] = Int8LessOperator;
}

RangeIndex *
range_index_create(List *filter, List *tests, int extreme, List *payload,
				   MemoryBudget *budget, ResourceOwner owner)
{
	RangeIndex *index = palloc0(sizeof(RangeIndex));
	List *types;
	ListCell *cell;

	index->filter = ExecInitQual(filter, NULL);
	index->steps = palloc0(MAX_SORT_KEYS * sizeof(Step));
	foreach(cell, tests)
		add_steps(index, lfirst(cell));
	index->columns =
		palloc0((index->step_count + list_length(payload) + 1) * sizeof(Column));

	types = prepare_steps(index);
	foreach(cell, payload)
	{
		index->columns[list_length(types)].value = ExecInitExpr(lfirst(cell), NULL);
		types = lappend_oid(types, exprType(lfirst(cell)));
	}
	if (payload == NIL)
		types = lappend_oid(types, INT8OID);
	if (index->key_count == 0)
		sort_by_row_id(index);

	index->extreme = index->descending ? -extreme : extreme;
	sorted_rows_init(&index->entries, describe_entries(types), budget, owner);
	return index;
}

SortedRows *
range_index_entries(RangeIndex *index)
{
	return &index->entries;
}

bool
range_index_begin(RangeIndex *index)
{
	return sorted_rows_begin(&index->entries, &index->order);
}

/* Any array contains an empty one, which therefore has a null for its entry. */
static bool
add_elements(RangeIndex *index, ExprContext *econtext)
{
	TupleTableSlot *entry = index->entries.input;
	int column = index->key_count - 1;
	int count;
	Datum *elements = elements_evaluate(index->elements, econtext, &count);

	entry->tts_isnull[column] = count == 0;
	if (count == 0 && index->steps[index->step_count - 1].test.kind == RANGE_CONTAINED)
		return sorted_rows_add(&index->entries);

	for (int i = 0; i < count; i++)
	{
		entry->tts_values[column] = elements[i];
		if (!sorted_rows_add(&index->entries))
			return false;
		CHECK_FOR_INTERRUPTS();
	}
	return true;
}

bool
range_index_add(RangeIndex *index, ExprContext *econtext, RowId row)
{
	TupleTableSlot *entry = index->entries.input;
	MemoryContext previous = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	bool is_wanted = ExecQual(index->filter, econtext);
	bool has_room = true;

	for (int i = 0; i < entry->tts_tupleDescriptor->natts && is_wanted; i++)
	{
		ExprState *value = index->columns[i].value;

		entry->tts_isnull[i] = false;
		entry->tts_values[i] =
			value ? ExecEvalExpr(value, econtext, &entry->tts_isnull[i])
				  : UInt64GetDatum(row);
		is_wanted = i >= index->required_keys || !entry->tts_isnull[i];
	}
	if (is_wanted)
		has_room = index->elements ? add_elements(index, econtext)
								   : sorted_rows_add(&index->entries);
	MemoryContextSwitchTo(previous);
	return has_room;
}

/* The value lasts until that column of another entry is asked for. */
static Datum
key_at(RangeIndex *index, int64 position, int column)
{
	bool isnull;

	return sorted_rows_get(&index->entries, position, column, &isnull);
}

static int
compare_key(RangeIndex *index, int64 position, int column, Datum other)
{
	return ApplySortComparator(key_at(index, position, column), false, other, false,
							   &index->columns[column].order);
}

/* Reaches begin anew wherever a key of the equalities changes. */
static void
compute_reach(int64 position, Datum *keys, void *argument)
{
	RangeIndex *index = argument;
	int last = index->key_count - 1;

	if (position == 0 || compare_key(index, position - 1, last, keys[last]) <= 0)
		return;
	for (int column = 0; column < last - 1; column++)
	{
		if (compare_key(index, position - 1, column, keys[column]) != 0)
			return;
	}
	keys[last] = key_at(index, position - 1, last);
}

bool
range_index_finish(RangeIndex *index)
{
	return sorted_rows_finish(&index->entries, index->has_reach ? compute_reach : NULL,
							  index);
}

/* Does the entry come after the probe, or else tie with it? */
static bool
is_beyond(RangeIndex *index, int64 position, Step *step, Datum probe, bool or_equal)
{
	bool isnull;
	Datum key = sorted_rows_get(&index->entries, position, step->column, &isnull);
	int order;

	if (isnull)
		return step->breaks_ties;
	order = DatumGetInt32(
		FunctionCall2Coll(&step->comparison, step->test.collation, key, probe));
	return order == 0 ? or_equal : (order > 0) != step->descending;
}

static int64
first_beyond(RangeIndex *index, Span span, Step *step, Datum probe, bool or_equal)
{
	while (span.start < span.end)
	{
		int64 middle = sorted_rows_middle(&index->entries, span);

		if (is_beyond(index, middle, step, probe, or_equal))
			span.end = middle;
		else
			span.start = middle + 1;
	}
	return span.start;
}

static Span
narrow(RangeIndex *index, Span span, Step *step, Datum probe)
{
	if (step->test.kind != (step->descending ? RANGE_FROM : RANGE_UP_TO))
		span.start = first_beyond(index, span, step, probe, step->test.inclusive);
	if (step->test.kind != (step->descending ? RANGE_UP_TO : RANGE_FROM))
		span.end = first_beyond(index, span, step, probe, !step->test.inclusive);
	return span;
}

/* Each column of a row's bound decides among the ties of those before it. */
static int64
end_of_row_bound(RangeIndex *index, Span ties, int first_step, ExprContext *econtext)
{
	bool inclusive = false;

	for (int i = first_step; i < index->step_count && ties.start < ties.end; i++)
	{
		Step *step = &index->steps[i];
		bool isnull;
		Datum probe = ExecEvalExpr(step->probe, econtext, &isnull);

		if (isnull)
			return ties.start;
		ties.start = first_beyond(index, ties, step, probe, true);
		ties.end = first_beyond(index, ties, step, probe, false);
		inclusive = step->test.inclusive;
	}
	return inclusive ? ties.end : ties.start;
}

Span
range_index_span(RangeIndex *index, ExprContext *econtext)
{
	Span span = {0, index->entries.count};

	for (int i = 0; i < index->step_count && span.start < span.end; i++)
	{
		Step *step = &index->steps[i];
		bool isnull;
		Datum probe;

		if (step->probes != NULL)
			break;
		if (step->test.tie_breakers != NIL)
			return (Span){span.start, end_of_row_bound(index, span, i, econtext)};
		probe = ExecEvalExpr(step->probe, econtext, &isnull);
		if (isnull || (step->test.kind == RANGE_GATE && !DatumGetBool(probe)))
			span.end = span.start;
		else if (step->test.kind != RANGE_GATE)
			span = narrow(index, span, step, probe);
	}
	return span;
}

bool
range_index_finds_prefixes(const RangeIndex *index)
{
	for (int i = 0; i < index->step_count; i++)
	{
		if (index->steps[i].test.kind == RANGE_FROM && !index->descending)
			return false;
	}
	return !index->has_reach;
}

Datum
range_index_payload(RangeIndex *index, int64 position, int column, bool *isnull)
{
	return sorted_rows_get(&index->entries, position, index->key_count + column,
						   isnull);
}

static bool
ties_with_previous(RangeIndex *index, int64 position)
{
	int last = index->key_count - 1;
	Form_pg_attribute type = TupleDescAttr(index->entries.columns, last);
	Datum key = datumCopy(key_at(index, position, last), type->attbyval, type->attlen);
	bool ties = compare_key(index, position - 1, last, key) == 0;

	if (!type->attbyval)
		pfree(DatumGetPointer(key));
	CHECK_FOR_INTERRUPTS();
	return ties;
}

static Span
keep_extreme(RangeIndex *index, Span whole)
{
	Span span = whole;

	if (span_length(whole) <= abs(index->extreme))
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
add_span(RangeIndex *index, Span span, Candidates *candidates)
{
	if (span_length(span) > candidates->most - candidates->count)
		return false;
	for (int64 position = span.start; position < span.end; position++)
	{
		candidates->rows[candidates->count++] =
			DatumGetUInt64(key_at(index, position, index->key_count));
		CHECK_FOR_INTERRUPTS();
	}
	return true;
}

/* The entries of arrays that have no element. */
static Span
leading_nulls(RangeIndex *index, Span span, int column)
{
	Span nulls = {span.start, span.start};

	for (; nulls.end < span.end; nulls.end++)
	{
		bool isnull;

		sorted_rows_get(&index->entries, nulls.end, column, &isnull);
		if (!isnull)
			break;
		CHECK_FOR_INTERRUPTS();
	}
	return nulls;
}

/* A row that has all of the probe's elements has the rarest. */
static bool
add_list(RangeIndex *index, Span span, Step *step, ExprContext *econtext,
		 Candidates *candidates)
{
	int count;
	Datum *items = elements_evaluate(step->probes, econtext, &count);
	Span rarest = span;

	for (int i = 0; i < count; i++)
	{
		Span found = narrow(index, span, step, items[i]);

		if (step->test.kind != RANGE_CONTAINS && !add_span(index, found, candidates))
			return false;
		if (span_length(found) < span_length(rarest))
			rarest = found;
		CHECK_FOR_INTERRUPTS();
	}
	if (step->test.kind == RANGE_CONTAINED)
		return add_span(index, leading_nulls(index, span, step->column), candidates);
	return step->test.kind != RANGE_CONTAINS || add_span(index, rarest, candidates);
}

/* Every array contains an empty one, even if it has no entry to show for itself. */
static bool
may_pass_without_entry(Step *step, ExprContext *econtext)
{
	int count;

	if (step->test.kind != RANGE_CONTAINS)
		return false;
	elements_evaluate(step->probes, econtext, &count);
	return count == 0;
}

bool
range_index_search(RangeIndex *index, ExprContext *econtext, Candidates *candidates)
{
	Span span = range_index_span(index, econtext);
	Step *last = index->step_count > 0 ? &index->steps[index->step_count - 1] : NULL;

	if (last != NULL && may_pass_without_entry(last, econtext))
		return false;
	if (last != NULL && last->probes != NULL && span_length(span) > 0)
		return add_list(index, span, last, econtext, candidates);
	return add_span(index, index->extreme != 0 ? keep_extreme(index, span) : span,
					candidates);
}
