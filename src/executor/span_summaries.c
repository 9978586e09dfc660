/*
 * span_summaries.c
 *		Aggregating any span of sorted rows, from the states of spans seen before.
 *
 * If spans begin where their partition does, every few rows have the state from there
 * up to them.  Otherwise the states form a segment tree.  Nothing is ever subtracted:
 * that would not serve min and max, would cancel a float's digits, and could not give
 * a numeric back its scale.
 *
 * A state is computed when a span first covers it.  So arguments are evaluated only for
 * rows that stock aggregates too, and may raise errors.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "executor/span_summaries.h"

/* Adding this many rows takes about as long as adding one stored state. */
#define BLOCK_ROWS 8

/* A node of the tree has four children. */
#define LEVEL_SHIFT 2

/* A guess, which only divides the memory. */
#define STATE_BYTES 64

static int64
node_rows(int level)
{
	return (int64) BLOCK_ROWS << (LEVEL_SHIFT * level);
}

void
summaries_init(SpanSummaries *summaries, MemoryBudget *budget)
{
	summaries->memory = AllocSetContextCreate(
		CurrentMemoryContext, "shared_cte summaries", ALLOCSET_SMALL_SIZES);
	memory_claim_init(&summaries->claim, budget, summaries->memory);
}

void
summaries_clear(SpanSummaries *summaries)
{
	summaries->peak_disk = Max(summaries->peak_disk, row_array_disk(summaries->stored));
	row_array_close(summaries->stored);
	summaries->stored = NULL;
	MemoryContextReset(summaries->memory);
}

/* Returns how many states there are. */
static int64
lay_out_levels(SpanSummaries *summaries)
{
	int64 count = 0;

	if (summaries->has_prefixes)
		return summaries->row_count / BLOCK_ROWS + 1;

	for (int level = 0; node_rows(level) <= summaries->row_count; level++)
	{
		summaries->level_starts[level] = count;
		count += summaries->row_count / node_rows(level);
	}
	return count;
}

bool
summaries_begin(SpanSummaries *summaries, int64 row_count, bool has_prefixes,
				ResourceOwner owner)
{
	size_t limit = Min(get_hash_memory_limit(), memory_claim_limit(&summaries->claim));
	MemoryContext previous = MemoryContextSwitchTo(summaries->memory);
	int64 count;
	uint64 bytes;

	Assert(summaries->stored == NULL);
	summaries->row_count = row_count;
	summaries->has_prefixes = has_prefixes;
	count = lay_out_levels(summaries);

	bytes = count * row_array_entry_size(summaries->columns);
	for (int i = 0; i < summaries->columns->natts; i++)
	{
		if (!TupleDescAttr(summaries->columns, i)->attbyval)
			bytes += count * STATE_BYTES;
	}
	memory_claim_set(&summaries->claim, Min(bytes, limit));
	summaries->peak_memory = Max(summaries->peak_memory, summaries->claim.bytes);
	summaries->stored =
		row_array_create(summaries->columns, count, bytes, limit, owner);
	MemoryContextSwitchTo(previous);
	return summaries->stored != NULL;
}

static bool
add_row(SpanSummaries *summaries, AggregateStates *states, int64 position)
{
	CHECK_FOR_INTERRUPTS();
	ResetExprContext(summaries->econtext);
	summaries->load_row(position, summaries->argument);
	return states_add_row(states, summaries->econtext,
						  (Span){0, summaries->columns->natts}, summaries->row_count);
}

static void
add_stored(SpanSummaries *summaries, AggregateStates *states, int64 slot)
{
	for (int i = 0; i < summaries->columns->natts; i++)
	{
		bool isnull;
		Datum partial = row_array_get(summaries->stored, slot, i, &isnull);

		if (!isnull)
			states_add_partial(states, i, partial);
	}
}

/* A state for which there is no room is computed again when it is next needed. */
static bool
store(SpanSummaries *summaries, AggregateStates *states, int64 slot)
{
	states_compute_partials(states);
	return row_array_set(summaries->stored, slot, states->partials, states->nulls);
}

/* Slot n has the state up to row n * BLOCK_ROWS, in the partition of the row before. */
static bool
add_prefix(SpanSummaries *summaries, AggregateStates *states, Span span)
{
	int64 slot = span.end / BLOCK_ROWS;
	int64 position = span.start;

	while (slot * BLOCK_ROWS > span.start && !row_array_is_set(summaries->stored, slot))
	{
		slot--;
		CHECK_FOR_INTERRUPTS();
	}
	if (slot * BLOCK_ROWS > span.start)
	{
		add_stored(summaries, states, slot);
		position = slot * BLOCK_ROWS;
	}

	while (position < span.end)
	{
		if (!add_row(summaries, states, position++))
			return false;
		if (position % BLOCK_ROWS == 0)
			store(summaries, states, position / BLOCK_ROWS);
	}
	return true;
}

static bool add_nodes(SpanSummaries *summaries, AggregateStates *states, Span span,
					  int level_count);

static bool
add_node(SpanSummaries *summaries, AggregateStates *states, int level, int64 start)
{
	int64 slot = summaries->level_starts[level] + start / node_rows(level);
	AggregateStates *node = &summaries->levels[level];

	if (row_array_is_set(summaries->stored, slot))
	{
		add_stored(summaries, states, slot);
		return true;
	}

	states_reset(node, summaries->aggregates);
	if (!add_nodes(summaries, node, (Span){start, start + node_rows(level)}, level))
		return false;
	store(summaries, node, slot);
	for (int i = 0; i < summaries->columns->natts; i++)
	{
		if (!node->nulls[i])
			states_add_partial(states, i, node->partials[i]);
	}
	return true;
}

/* Covers the span with the largest nodes of the lowest levels that fit, and rows. */
static bool
add_nodes(SpanSummaries *summaries, AggregateStates *states, Span span, int level_count)
{
	while (span.start < span.end)
	{
		int level = -1;

		while (level + 1 < level_count &&
			   (span.start & (node_rows(level + 1) - 1)) == 0 &&
			   node_rows(level + 1) <= span_length(span))
			level++;

		if (!(level < 0 ? add_row(summaries, states, span.start)
						: add_node(summaries, states, level, span.start)))
			return false;
		span.start += level < 0 ? 1 : node_rows(level);
	}
	return true;
}

bool
summaries_aggregate(SpanSummaries *summaries, AggregateStates *states, Span span)
{
	Assert(CurrentMemoryContext == summaries->econtext->ecxt_per_tuple_memory);
	if (summaries->has_prefixes)
		return add_prefix(summaries, states, span);
	return add_nodes(summaries, states, span, MAX_SUMMARY_LEVELS);
}
