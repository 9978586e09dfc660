/*
 * span_summaries.h
 *		Aggregating any span of sorted rows, from the states of spans seen before.
 */
#ifndef SHARED_CTE_EXECUTOR_SPAN_SUMMARIES_H
#define SHARED_CTE_EXECUTOR_SPAN_SUMMARIES_H

#include "executor/aggregate_states.h"

#define MAX_SUMMARY_LEVELS 28

typedef struct SpanSummaries
{
	/* Set by the caller */
	AggregateSet *aggregates;
	TupleDesc
		columns; /* of the partial states of the first of them, which are stored */
	ExprContext *econtext;
	void (*load_row)(int64 position, void *argument); /* into that context */
	void *argument;

	MemoryContext memory;
	MemoryClaim claim;
	int64 row_count;
	bool has_prefixes;
	RowArray *stored;

	/* For a tree: where each level's states begin, and the one being computed */
	int64 level_starts[MAX_SUMMARY_LEVELS];
	AggregateStates levels[MAX_SUMMARY_LEVELS];

	/* For EXPLAIN */
	size_t peak_memory;
	uint64 peak_disk;
} SpanSummaries;

extern void summaries_init(SpanSummaries *summaries, MemoryBudget *budget);

/*
 * False if there is no room.  has_prefixes promises that any two spans have the same
 * start, or no row in common.
 */
extern bool summaries_begin(SpanSummaries *summaries, int64 row_count,
							bool has_prefixes, ResourceOwner owner);
extern void summaries_clear(SpanSummaries *summaries);

/*
 * Adds the span to states that have been reset; false as for states_add_row.  It must
 * be called in the context's per-tuple memory, which it resets.
 */
extern bool summaries_aggregate(SpanSummaries *summaries, AggregateStates *states,
								Span span);

#endif /* SHARED_CTE_EXECUTOR_SPAN_SUMMARIES_H */
