/*
 * lookup.c
 *		SharedCteLookup: spools its input, and looks rows up in it.
 *
 * This stands on the inner side of a nested loop.  Where stock had no Material
 * there, it expected a single pass, and may be right.  So the first pass stores
 * only as many rows as it can at a small share of the input's cost.  If there
 * are more it passes them through, and a second pass starts the input again.
 * If there is no room for them, in memory or on disk, every pass does so, as on stock.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "executor/lookup.h"
#include "executor/scan_state.h"
#include "executor/search.h"

typedef struct LookupState
{
	CustomScanState css;
	Spool spool;
	SpoolSearch search;
	int64 trial_rows_left; /* NO_TRIAL once it is over */
	bool passing_through;
	bool out_of_room; /* since the input last changed */

	/* For membership */
	bool needs_witness;
	bool witness_returned; /* in this pass */
	bool witness_known;
	RowId witness;
} LookupState;

static void
begin_trial(LookupState *state)
{
	int rows = intVal(private_field(&state->css, LOOKUP_NODE_TRIAL_ROWS));

	state->spool.store.optional = rows != NO_TRIAL;
	state->trial_rows_left = rows == UNLIMITED_TRIAL ? NO_TRIAL : rows;
}

static void
lookup_begin(CustomScanState *node, EState *estate, int eflags)
{
	LookupState *state = (LookupState *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	LookupPlan lookup = lookup_plan_load(plan, private_field(node, LOOKUP_NODE_LOOKUP));

	/* Only an eager lookup, or one in the place of a Material, goes without a trial. */
	bool stock_stores = !lookup.eager &&
						intVal(private_field(node, LOOKUP_NODE_TRIAL_ROWS)) == NO_TRIAL;

	use_scan_slot(node, &TTSOpsMinimalTuple);
	spool_init(&state->spool, wrapper_init_child(node, eflags & ~EXEC_FLAG_REWIND),
			   list_length(plan->custom_scan_tlist), stock_stores);
	search_init(&state->search, &state->spool, lookup, &node->ss);
	begin_trial(state);
	state->needs_witness =
		intVal(private_field(node, LOOKUP_NODE_PURPOSE)) == LOOKUP_FOR_MEMBERSHIP;
}

Spool *
lookup_spool(PlanState *node)
{
	Assert(castNode(CustomScan, node->plan)->methods == &lookup_methods);
	return &((LookupState *) node)->spool;
}

static RowId
find_witness(SpoolSearch *search)
{
	search->cursor.next = 0;
	for (RowId row = 0; spool_read(search->spool, &search->cursor, search->slot);
		 row = search->cursor.next)
	{
		if (slot_attisnull(search->slot, 1))
			return row;
		CHECK_FOR_INTERRUPTS();
	}
	return 0;
}

/* The search has ended, so the spool has all the rows that it will get. */
static bool
fetch_witness(LookupState *state)
{
	SpoolSearch *search = &state->search;

	if (!state->witness_known)
		state->witness = find_witness(search);
	state->witness_known = true;
	state->witness_returned = true;

	search->cursor.next = state->witness;
	return spool_read(search->spool, &search->cursor, search->slot);
}

/* The stored rows have all been returned, and other spools may want their room. */
static void
start_passing_through(LookupState *state)
{
	spool_drop_rows(&state->spool);
	state->passing_through = true;
	state->trial_rows_left = 0;
}

static TupleTableSlot *
lookup_exec(CustomScanState *node)
{
	LookupState *state = (LookupState *) node;

	/* In a trial the search scans, so it has returned all the rows that it stored. */
	if (state->trial_rows_left > 0)
		state->trial_rows_left--;
	else if (state->trial_rows_left == 0)
	{
		if (!state->passing_through)
			start_passing_through(state);
		return spool_produce(&state->spool);
	}

	if (!state->witness_returned &&
		(search_next(&state->search) || (state->needs_witness && fetch_witness(state))))
		return node->ss.ss_ScanTupleSlot;

	if (state->spool.left_over != NULL)
	{
		state->out_of_room = true;
		start_passing_through(state);
	}
	return state->spool.left_over;
}

static void
lookup_end(CustomScanState *node)
{
	LookupState *state = (LookupState *) node;

	search_end(&state->search);
	spool_clear(&state->spool);
	ExecEndNode(state->spool.producer);
}

static void
lookup_rescan(CustomScanState *node)
{
	LookupState *state = (LookupState *) node;
	PlanState *input = state->spool.producer;

	wrapper_pass_changes(node, input);
	search_rewind(&state->search);
	state->witness_returned = false;

	/* A nested loop rescans its inner side before the first pass, too. */
	if (!state->spool.started)
		return;

	if (input->chgParam != NULL)
	{
		spool_clear(&state->spool);
		state->witness_known = false;
		state->out_of_room = false;
		if (state->trial_rows_left != NO_TRIAL)
			begin_trial(state);
	}
	else
	{
		state->trial_rows_left = state->out_of_room ? 0 : NO_TRIAL;
		if (state->passing_through)
		{
			spool_clear(&state->spool);
			ExecReScan(input);
		}
	}
	state->passing_through = false;
}

static void
lookup_explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
	LookupState *state = (LookupState *) node;

	search_explain(&state->search, &node->ss.ps, ancestors, es);
	spool_explain(&state->spool, es);
}

static const CustomExecMethods lookup_exec_methods = {
	.CustomName = "SharedCteLookup",
	.BeginCustomScan = lookup_begin,
	.ExecCustomScan = lookup_exec,
	.EndCustomScan = lookup_end,
	.ReScanCustomScan = lookup_rescan,
	.ExplainCustomScan = lookup_explain,
};

static Node *
lookup_create_state(CustomScan *scan)
{
	return create_scan_state(sizeof(LookupState), &lookup_exec_methods,
							 &TTSOpsMinimalTuple);
}

const CustomScanMethods lookup_methods = {
	.CustomName = "SharedCteLookup",
	.CreateCustomScanState = lookup_create_state,
};
