/*
 * tap.c
 *		SharedCteTap and SharedCteReplay: one input for two plans of a join.
 *
 * The second plan runs the input's own nodes again, not copies.  So a hash table or a
 * sort that they have kept is not computed twice.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "executor/scan_state.h"
#include "executor/tap.h"

static void
tap_begin(CustomScanState *node, EState *estate, int eflags)
{
	((TapState *) node)->input = wrapper_init_child(node, eflags);
}

static TupleTableSlot *
tap_exec(CustomScanState *node)
{
	TapState *tap = (TapState *) node;
	TupleTableSlot *slot;

	if (tap->should_close != NULL && tap->should_close(tap->argument))
		return NULL;

	slot = ExecProcNode(tap->input);
	if (TupIsNull(slot))
		tap->is_exhausted = true;
	else
		tap->rows++;
	return slot;
}

static void
tap_end(CustomScanState *node)
{
	ExecEndNode(((TapState *) node)->input);
}

static void
tap_rescan(CustomScanState *node)
{
	TapState *tap = (TapState *) node;

	tap->earlier_rows += tap->rows;
	tap->most_rows = Max(tap->most_rows, tap->rows);
	tap->rows = 0;
	tap->is_exhausted = false;
	wrapper_pass_changes(node, tap->input);
	ensure_rescan(tap->input);
}

static void
tap_mark(CustomScanState *node)
{
	TapState *tap = (TapState *) node;

	tap->marked_rows = tap->rows;
	ExecMarkPos(tap->input);
}

/* Rows that a merge join reads again do not make its input any longer. */
static void
tap_restore(CustomScanState *node)
{
	TapState *tap = (TapState *) node;

	tap->most_rows = Max(tap->most_rows, tap->rows);
	tap->rows = tap->marked_rows;
	ExecRestrPos(tap->input);
}

static const CustomExecMethods tap_exec_methods = {
	.CustomName = "SharedCteTap",
	.BeginCustomScan = tap_begin,
	.ExecCustomScan = tap_exec,
	.EndCustomScan = tap_end,
	.ReScanCustomScan = tap_rescan,
	.MarkPosCustomScan = tap_mark,
	.RestrPosCustomScan = tap_restore,
};

static Node *
tap_create_state(CustomScan *scan)
{
	return create_scan_state(sizeof(TapState), &tap_exec_methods, &TTSOpsVirtual);
}

const CustomScanMethods tap_methods = {
	.CustomName = "SharedCteTap",
	.CreateCustomScanState = tap_create_state,
};

static void
replay_begin(CustomScanState *node, EState *estate, int eflags)
{
	node->ss.ps.resultopsset = true;
	node->ss.ps.resultopsfixed = false;
}

static TupleTableSlot *
replay_exec(CustomScanState *node)
{
	ReplayState *replay = (ReplayState *) node;

	if (!replay->started)
		ExecReScan(replay->tap->input);
	replay->started = true;
	return ExecProcNode(replay->tap->input);
}

static void
replay_end(CustomScanState *node)
{
}

static void
replay_rescan(CustomScanState *node)
{
	ReplayState *replay = (ReplayState *) node;

	wrapper_pass_changes(node, replay->tap->input);
	replay->started = false;
}

static const CustomExecMethods replay_exec_methods = {
	.CustomName = "SharedCteReplay",
	.BeginCustomScan = replay_begin,
	.ExecCustomScan = replay_exec,
	.EndCustomScan = replay_end,
	.ReScanCustomScan = replay_rescan,
};

static Node *
replay_create_state(CustomScan *scan)
{
	return create_scan_state(sizeof(ReplayState), &replay_exec_methods, &TTSOpsVirtual);
}

const CustomScanMethods replay_methods = {
	.CustomName = "SharedCteReplay",
	.CreateCustomScanState = replay_create_state,
};
