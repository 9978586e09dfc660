/*
 * cutoff.c
 *		The node that tells a recursion how far its reader's answer lies, at most.
 */
#include "postgres.h"

#include "executor/cutoff.h"
#include "executor/explain_keys.h"
#include "executor/measure.h"
#include "executor/scan_state.h"

/* For a greater LIMIT we do nothing, since the least values are kept in order. */
#define MOST_WANTED_ROWS 1000

typedef struct CutoffState
{
	CustomScanState base;
	PlanState *child;
	List *counts;
	Measure measure;

	int wanted; /* zero if there is nothing to do; negative before the first row */
	int seen;	/* up to that many */
	NullableDatum *least;
} CutoffState;

static void
cutoff_begin(CustomScanState *node, EState *estate, int eflags)
{
	CutoffState *state = (CutoffState *) node;

	state->child = wrapper_init_child(node, eflags);
	state->counts =
		ExecInitExprList(((CustomScan *) node->ss.ps.plan)->custom_exprs, &node->ss.ps);
	measure_init(&state->measure, ExecGetResultType(state->child),
				 (AttrNumber) intVal(private_field(node, CUTOFF_COLUMN)),
				 boolVal(private_field(node, CUTOFF_IS_LENGTH)));
	state->wanted = -1;
}

/* The Limit above has computed the same expressions by now. */
static int
count_wanted_rows(CutoffState *state)
{
	int64 total = 0;
	ListCell *cell;

	foreach(cell, state->counts)
	{
		bool isnull;
		Datum count =
			ExecEvalExpr(lfirst(cell), state->base.ss.ps.ps_ExprContext, &isnull);

		if (isnull || DatumGetInt64(count) > MOST_WANTED_ROWS - total)
			return 0;
		total += DatumGetInt64(count);
	}
	return (int) total;
}

/* Keeps state->least in order.  Returns whether the value has a place there. */
static bool
insert_value(CutoffState *state, NullableDatum value)
{
	NullableDatum *least = state->least;
	int position = Min(state->seen, state->wanted - 1);
	NullableDatum kept = least[position];

	if (value.isnull || (state->seen == state->wanted &&
						 measure_compare(&state->measure, value, kept) >= 0))
		return false;

	measure_keep(&state->measure, &kept, value, state->base.ss.ps.state->es_query_cxt);
	for (; position > 0 &&
		   measure_compare(&state->measure, value, least[position - 1]) < 0;
		 position--)
		least[position] = least[position - 1];
	least[position] = kept;
	state->seen = Min(state->seen + 1, state->wanted);
	return true;
}

static void
tell_recursion(CutoffState *state)
{
	CustomScanState *node = &state->base;
	EState *estate = node->ss.ps.state;
	Cutoff *cutoff = (Cutoff *) DatumGetPointer(
		estate->es_param_exec_vals[intVal(private_field(node, CUTOFF_PARAM))].value);
	NullableDatum last = state->least[state->wanted - 1];
	int shift = intVal(private_field(node, CUTOFF_SHIFT));

	Assert(cutoff != NULL);
	if (shift != 0)
		last.value = Int64GetDatum(DatumGetInt64(last.value) - shift);
	if (measure_compare(&state->measure, last, *cutoff) < 0)
		measure_keep(&state->measure, cutoff, last, estate->es_query_cxt);
}

static void
prepare(CutoffState *state)
{
	state->wanted = count_wanted_rows(state);
	state->least = MemoryContextAlloc(state->base.ss.ps.state->es_query_cxt,
									  state->wanted * sizeof(NullableDatum));
	for (int i = 0; i < state->wanted; i++)
		state->least[i] = NO_MEASURE;
}

static TupleTableSlot *
cutoff_exec(CustomScanState *node)
{
	CutoffState *state = (CutoffState *) node;
	ExprContext *econtext = node->ss.ps.ps_ExprContext;
	TupleTableSlot *row = ExecProcNode(state->child);
	MemoryContext caller;

	if (TupIsNull(row) || state->wanted == 0)
		return row;

	ResetExprContext(econtext);
	caller = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	if (state->wanted < 0)
		prepare(state);
	if (state->wanted > 0 && insert_value(state, measure_read(&state->measure, row)) &&
		state->seen == state->wanted)
		tell_recursion(state);
	MemoryContextSwitchTo(caller);
	return row;
}

static void
cutoff_rescan(CustomScanState *node)
{
	CutoffState *state = (CutoffState *) node;

	state->seen = 0;
	wrapper_pass_changes(node, state->child);
	ensure_rescan(state->child);
}

static void
cutoff_end(CustomScanState *node)
{
	ExecEndNode(((CutoffState *) node)->child);
}

static void
cutoff_explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
	explain_name("CTE Name", strVal(private_field(node, CUTOFF_CTE_NAME)), es);
}

static const CustomExecMethods cutoff_exec_methods = {
	.CustomName = "SharedCteCutoff",
	.BeginCustomScan = cutoff_begin,
	.ExecCustomScan = cutoff_exec,
	.EndCustomScan = cutoff_end,
	.ReScanCustomScan = cutoff_rescan,
	.ExplainCustomScan = cutoff_explain,
};

static Node *
cutoff_create_state(CustomScan *scan)
{
	return create_scan_state(sizeof(CutoffState), &cutoff_exec_methods, &TTSOpsVirtual);
}

const CustomScanMethods cutoff_methods = {
	.CustomName = "SharedCteCutoff",
	.CreateCustomScanState = cutoff_create_state,
};
