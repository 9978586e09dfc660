/*
 * running_aggregate.c
 *		SharedCteRunningAggregate: aggregates the rows before or after a value.
 *
 * The node sorts its input once.  In each pass its conditions then come down to a span
 * of the sorted rows, and it returns the partial states of its aggregates for those.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "utils/ruleutils.h"

#include "base/compat.h"
#include "executor/explain_keys.h"
#include "executor/lazy_start.h"
#include "executor/range_index.h"
#include "executor/running_aggregate.h"
#include "executor/scan_state.h"
#include "executor/span_summaries.h"

typedef struct RunningState
{
	CustomScanState css;
	PlanState *input;
	ResourceOwner owner;
	bool null_extends;
	bool is_done; /* with this pass */

	/* Set up when the input is first sorted */
	RangeIndex *index;
	List *payload;		   /* the Vars in the aggregates' arguments */
	TupleTableSlot *row;   /* has just those of the input's columns */
	ExprContext *econtext; /* for one row of the input */
	ExprState *conditions;
	SpanSummaries summaries;
	AggregateStates states;
	bool is_sorted;

	/* For EXPLAIN */
	int64 lookups;
	int64 scans;
} RunningState;

static List *
expressions(const RunningState *state, RunningExpressions which)
{
	return list_nth(((CustomScan *) state->css.ss.ps.plan)->custom_exprs, which);
}

static List *
aggregate_calls(const RunningState *state)
{
	List *calls = NIL;
	ListCell *cell;

	foreach(cell, ((CustomScan *) state->css.ss.ps.plan)->custom_scan_tlist)
		calls = lappend(calls, lfirst_node(TargetEntry, cell)->expr);
	return calls;
}

static void set_up(RunningState *state);

static void
running_begin(CustomScanState *node, EState *estate, int eflags)
{
	RunningState *state = (RunningState *) node;

	state->input = wrapper_init_child(node, eflags & ~EXEC_FLAG_REWIND);
	state->owner = CurrentResourceOwner;
	state->null_extends = boolVal(private_field(node, RUNNING_NULL_EXTENDS));
	if (!may_start_lazily((Node *) aggregate_calls(state)) ||
		!may_start_lazily((Node *) expressions(state, RUNNING_CONDITIONS)))
		set_up(state);
}

static void
load_row(int64 position, void *argument)
{
	RunningState *state = argument;
	ListCell *cell;

	foreach(cell, state->payload)
	{
		int column = ((Var *) lfirst(cell))->varattno - 1;

		state->row->tts_values[column] =
			range_index_payload(state->index, position, foreach_current_index(cell),
								&state->row->tts_isnull[column]);
	}
}

static void
set_up(RunningState *state)
{
	EState *estate = state->css.ss.ps.state;
	MemoryContext previous = MemoryContextSwitchTo(estate->es_query_cxt);
	List *calls = aggregate_calls(state);
	List *states = get_tlist_exprs(
		((CustomScan *) state->css.ss.ps.plan)->custom_scan_tlist, true);
	TupleDesc stored = ExecTypeFromExprList(list_truncate(
		states, intVal(private_field(&state->css, RUNNING_STORED_COUNT))));

	state->payload = running_payload(calls);
	state->index = range_index_create(
		expressions(state, RUNNING_FILTER), expressions(state, RUNNING_TESTS), 0,
		state->payload, memory_budget(estate), state->owner);
	state->conditions = ExecInitQual(expressions(state, RUNNING_CONDITIONS), NULL);
	state->econtext = CreateExprContext(estate);
	state->row = ExecStoreAllNullTuple(ExecInitExtraTupleSlot(
		estate, ExecGetResultType(state->input), &TTSOpsVirtual));

	state->summaries = (SpanSummaries){
		.aggregates = aggregate_set_create(calls),
		.columns = stored,
		.econtext = state->econtext,
		.load_row = load_row,
		.argument = state,
	};
	summaries_init(&state->summaries, memory_budget(estate));
	MemoryContextSwitchTo(previous);
}

List *
running_payload(List *calls)
{
	return list_concat_unique(NIL,
							  pull_var_clause((Node *) calls, PVC_RECURSE_AGGREGATES));
}

static void
forget_rows(RunningState *state)
{
	state->is_sorted = false;
	if (state->index == NULL)
		return;
	summaries_clear(&state->summaries);
	sorted_rows_clear(range_index_entries(state->index));
}

/* Puts the input's next row in the context; false if there is none. */
static bool
read_input(RunningState *state)
{
	TupleTableSlot *slot = ExecProcNode(state->input);

	ResetExprContext(state->econtext);
	state->econtext->ecxt_outertuple = slot;
	return !TupIsNull(slot);
}

static bool
sort_input(RunningState *state, double most_rows)
{
	if (!range_index_begin(state->index))
		return false;

	ExecReScan(state->input);
	for (int64 rows = 1; read_input(state); rows++)
	{
		if ((double) rows > most_rows ||
			!range_index_add(state->index, state->econtext, 0))
			return false;
	}
	return range_index_finish(state->index) &&
		   summaries_begin(&state->summaries, range_index_entries(state->index)->count,
						   range_index_finds_prefixes(state->index), state->owner);
}

bool
running_aggregate_prepare(PlanState *node, double most_rows)
{
	RunningState *state = (RunningState *) node;

	Assert(castNode(CustomScan, node->plan)->methods == &running_aggregate_methods);
	if (state->index == NULL)
		set_up(state);
	forget_rows(state);
	if (!sort_input(state, most_rows))
	{
		forget_rows(state);
		return false;
	}
	state->is_sorted = true;
	return true;
}

static Span
stored_aggregates(const RunningState *state)
{
	return (Span){0, state->summaries.columns->natts};
}

/* Adds the context's row, in its turn.  That leaves garbage in the context. */
static void
add_row_in_order(RunningState *state, Span aggregates)
{
	MemoryContext previous =
		MemoryContextSwitchTo(state->econtext->ecxt_per_tuple_memory);

	states_add_row(&state->states, state->econtext, aggregates, 0);
	MemoryContextSwitchTo(previous);
}

/* Both of these return whether any row passes the conditions. */
static bool
aggregate_by_scanning(RunningState *state)
{
	bool found = false;

	state->scans++;
	states_reset(&state->states, state->summaries.aggregates);
	ExecReScan(state->input);
	while (read_input(state))
	{
		if (!ExecQual(state->conditions, state->econtext))
			continue;
		add_row_in_order(state, stored_aggregates(state));
		found = true;
	}
	return found;
}

static bool
aggregate_by_lookup(RunningState *state)
{
	MemoryContext previous =
		MemoryContextSwitchTo(state->econtext->ecxt_per_tuple_memory);
	Span span = range_index_span(state->index, state->econtext);
	bool is_safe;

	state->lookups++;
	state->econtext->ecxt_outertuple = state->row;
	states_reset(&state->states, state->summaries.aggregates);
	is_safe = summaries_aggregate(&state->summaries, &state->states, span);
	MemoryContextSwitchTo(previous);
	if (is_safe)
		return span_length(span) > 0;

	forget_rows(state);
	return aggregate_by_scanning(state);
}

static TupleTableSlot *
return_states(RunningState *state)
{
	TupleTableSlot *slot = ExecClearTuple(state->css.ss.ss_ScanTupleSlot);
	int count = slot->tts_tupleDescriptor->natts;
	MemoryContext previous;

	add_row_in_order(state, (Span){stored_aggregates(state).end, count});
	previous = MemoryContextSwitchTo(state->econtext->ecxt_per_tuple_memory);
	states_compute_partials(&state->states);
	MemoryContextSwitchTo(previous);

	memcpy(slot->tts_values, state->states.partials, count * sizeof(Datum));
	memcpy(slot->tts_isnull, state->states.nulls, count * sizeof(bool));
	return ExecStoreVirtualTuple(slot);
}

static TupleTableSlot *
running_exec(CustomScanState *node)
{
	RunningState *state = (RunningState *) node;

	if (state->is_done)
		return NULL;
	state->is_done = true;

	if (state->index == NULL)
		set_up(state);
	ResetExprContext(state->econtext);
	if (state->is_sorted ? aggregate_by_lookup(state) : aggregate_by_scanning(state))
		return return_states(state);
	if (!state->null_extends)
		return NULL;

	state->econtext->ecxt_outertuple = ExecStoreAllNullTuple(state->row);
	add_row_in_order(state, stored_aggregates(state));
	return return_states(state);
}

static void
running_end(CustomScanState *node)
{
	RunningState *state = (RunningState *) node;

	forget_rows(state);
	ExecEndNode(state->input);
}

static void
running_rescan(CustomScanState *node)
{
	RunningState *state = (RunningState *) node;

	wrapper_pass_changes(node, state->input);
	if (state->input->chgParam != NULL)
		forget_rows(state);
	state->is_done = false;
}

static void
running_explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
	RunningState *state = (RunningState *) node;
	SpanSummaries *summaries = &state->summaries;
	List *context =
		set_deparse_context_plan(es->deparse_cxt, node->ss.ps.plan, ancestors);
	Expr *condition = make_ands_explicit(expressions(state, RUNNING_CONDITIONS));
	SortedRows none = {0};
	const SortedRows *rows = state->index ? range_index_entries(state->index) : &none;

	ExplainPropertyText(
		"Range Cond", deparse_expression((Node *) condition, context, true, false), es);
	if (!es->analyze)
		return;
	ExplainPropertyInteger("Range Lookups", NULL, state->lookups, es);
	ExplainPropertyInteger("Scans", NULL, state->scans, es);
	explain_size("Range Index Memory", rows->peak_memory + summaries->peak_memory, es);
	explain_size("Range Index Disk",
				 rows->peak_disk +
					 Max(summaries->peak_disk, row_array_disk(summaries->stored)),
				 es);
}

static const CustomExecMethods running_exec_methods = {
	.CustomName = "SharedCteRunningAggregate",
	.BeginCustomScan = running_begin,
	.ExecCustomScan = running_exec,
	.EndCustomScan = running_end,
	.ReScanCustomScan = running_rescan,
	.ExplainCustomScan = running_explain,
};

static Node *
running_create_state(CustomScan *scan)
{
	return create_scan_state(sizeof(RunningState), &running_exec_methods,
							 &TTSOpsVirtual);
}

const CustomScanMethods running_aggregate_methods = {
	.CustomName = "SharedCteRunningAggregate",
	.CreateCustomScanState = running_create_state,
};
