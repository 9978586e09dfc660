/*
 * remote_lookup.c
 *		SharedCteRemoteLookup: queries a server for each key, until fetching the
 *		whole table is cheaper.
 *
 * The fetch begins once the queries have cost as much as it is estimated to.  If the
 * table turns out to be larger, the queries go on, and the fetch advances beside them
 * at a fraction of their cost.  The spool is used only when it is complete.
 */
#include "postgres.h"

#include "access/xact.h"
#include "compat.h"

#include "attempt.h"
#include "executor/lookup.h"
#include "executor/remote_lookup.h"
#include "executor/scan_state.h"

/* The first part of the fetch may exceed the estimate by this factor. */
#define ESTIMATE_SLACK 1.25

/* Later parts may add this share to the cost of the queries. */
#define FETCH_SHARE 0.25

typedef struct RemoteLookupState
{
	CustomScanState css;
	Spool *spool;
	PlanState *source; /* of this pass; NULL until it starts */
	SubTransactionId subtransaction;
	bool fetch_failed;

	/* In rows fetched */
	double spent; /* on asking for keys */
	double next_fetch_at;

	int64 remote_lookups;
	int64 local_lookups;
} RemoteLookupState;

static void
remote_lookup_begin(CustomScanState *node, EState *estate, int eflags)
{
	RemoteLookupState *state = (RemoteLookupState *) node;
	Plan *plan = node->ss.ps.plan;

	outerPlanState(node) = ExecInitNode(outerPlan(plan), estate, eflags);
	innerPlanState(node) = ExecInitNode(innerPlan(plan), estate, eflags);
	node->ss.ps.resultopsset = true;
	node->ss.ps.resultopsfixed = false;

	state->spool = lookup_spool(innerPlanState(innerPlanState(node)));
	state->subtransaction = GetCurrentSubTransactionId();
	state->next_fetch_at = intVal(private_field(node, REMOTE_LOOKUP_FETCH_COST));
}

static void
fetch(RemoteLookupState *state)
{
	double estimate = intVal(private_field(&state->css, REMOTE_LOOKUP_FETCH_COST));

	spool_fill(state->spool,
			   ESTIMATE_SLACK * estimate + FETCH_SHARE * (state->spent - estimate));
}

static void
fetch_in_subtransaction(void *argument)
{
	RemoteLookupState *state = argument;
	PlanState *scan = state->spool->producer;

	/* postgres_fdw sets a remote savepoint only when a scan begins. */
	ExecEndNode(ExecInitNode(scan->plan, scan->state, 0));
	fetch(state);
}

static void
give_up_fetching(RemoteLookupState *state)
{
	Instrumentation *measured = state->spool->producer->instrument;

	/* The error has left the scan's clock running, which core would complain of. */
	if (measured != NULL)
		INSTR_TIME_SET_ZERO(measured->starttime);
	state->fetch_failed = true;
}

static void
advance_fetch(RemoteLookupState *state)
{
	if (!boolVal(private_field(&state->css, REMOTE_LOOKUP_MAY_FAIL)))
	{
		fetch(state);
		return;
	}

	/*
	 * A cursor may be read within a later savepoint.  Were we to make the server set
	 * that too, rolling back to it would close the remote cursors of other scans.
	 */
	if (GetCurrentSubTransactionId() != state->subtransaction)
		return;
	if (!attempt_evaluation(fetch_in_subtransaction, state))
		give_up_fetching(state);
	state->next_fetch_at = 2 * state->spent;
}

static void
begin_pass(RemoteLookupState *state)
{
	if (!state->spool->finished && !state->fetch_failed &&
		state->spent > state->next_fetch_at)
		advance_fetch(state);

	if (state->spool->finished && !state->fetch_failed)
	{
		state->source = innerPlanState(state);
		state->local_lookups++;
	}
	else
	{
		state->source = outerPlanState(state);
		state->remote_lookups++;
		state->spent += intVal(private_field(&state->css, REMOTE_LOOKUP_KEY_COST));
	}
}

static TupleTableSlot *
remote_lookup_exec(CustomScanState *node)
{
	RemoteLookupState *state = (RemoteLookupState *) node;
	TupleTableSlot *row;

	if (state->source == NULL)
		begin_pass(state);
	row = ExecProcNode(state->source);
	state->spent += !TupIsNull(row);
	return row;
}

static void
remote_lookup_rescan(CustomScanState *node)
{
	RemoteLookupState *state = (RemoteLookupState *) node;

	if (state->source != NULL)
		ensure_rescan(state->source);
	state->source = NULL;
}

static void
remote_lookup_end(CustomScanState *node)
{
	RemoteLookupState *state = (RemoteLookupState *) node;

	ExecEndNode(outerPlanState(node));

	/* The failed scan would try to close a cursor that the server has rolled back. */
	if (state->fetch_failed)
		spool_clear(state->spool);
	else
		ExecEndNode(innerPlanState(node));
}

static void
remote_lookup_explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
	RemoteLookupState *state = (RemoteLookupState *) node;

	if (!es->analyze)
		return;
	ExplainPropertyInteger("Remote Lookups", NULL, state->remote_lookups, es);
	ExplainPropertyInteger("Local Lookups", NULL, state->local_lookups, es);
}

static const CustomExecMethods remote_lookup_exec_methods = {
	.CustomName = "SharedCteRemoteLookup",
	.BeginCustomScan = remote_lookup_begin,
	.ExecCustomScan = remote_lookup_exec,
	.EndCustomScan = remote_lookup_end,
	.ReScanCustomScan = remote_lookup_rescan,
	.ExplainCustomScan = remote_lookup_explain,
};

static Node *
remote_lookup_create_state(CustomScan *scan)
{
	return create_scan_state(sizeof(RemoteLookupState), &remote_lookup_exec_methods,
							 &TTSOpsVirtual);
}

const CustomScanMethods remote_lookup_methods = {
	.CustomName = "SharedCteRemoteLookup",
	.CreateCustomScanState = remote_lookup_create_state,
};
