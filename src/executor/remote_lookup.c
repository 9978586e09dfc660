/*
 * remote_lookup.c
 *		SharedCteRemoteLookup: queries a server for each key, until fetching the
 *		whole table is cheaper.
 *
 * The fetch begins once the queries have paid for its estimated cost, by the rule in
 * switching.h.  If the table turns out to be larger, the queries go on, and the fetch
 * advances as they pay for more.  The spool is used only when it is complete.  If the
 * fetch fails, only the queries go on.
 */
#include "postgres.h"

#include "base/compat.h"

#include "executor/explain_keys.h"
#include "executor/explain_strategies.h"
#include "executor/lookup.h"
#include "executor/remote_fetch.h"
#include "executor/remote_lookup.h"
#include "executor/scan_state.h"
#include "executor/switching.h"
#include "stats/counting.h"

/* Each part of the fetch costs the servers a savepoint, so the parts grow. */
#define GROWTH 1.25

typedef struct RemoteLookupState
{
	CustomScanState css;
	RemoteFetch fetch;
	PlanState *local;
	PlanState *source; /* of this pass; NULL until it starts */

	/* In rows fetched */
	double spent;	   /* on asking for keys */
	double fetch_cost; /* up to the end of the next part */

	int64 remote_lookups;
	int64 local_lookups;
} RemoteLookupState;

static void
remote_lookup_begin(CustomScanState *node, EState *estate, int eflags)
{
	RemoteLookupState *state = (RemoteLookupState *) node;
	Plan *plan = node->ss.ps.plan;

	outerPlanState(node) = ExecInitNode(outerPlan(plan), estate, eflags);
	state->local = innerPlanState(node) = ExecInitNode(innerPlan(plan), estate, eflags);
	node->ss.ps.resultopsset = true;
	node->ss.ps.resultopsfixed = false;

	remote_fetch_init(&state->fetch, innerPlanState(state->local));
	state->fetch_cost = intVal(private_field(node, REMOTE_LOOKUP_FETCH_COST));
}

static void
begin_pass(RemoteLookupState *state)
{
	Spool *spool = lookup_spool(state->fetch.lookup);

	if (!spool->finished && affordable_waste(state->spent) > state->fetch_cost)
	{
		remote_fetch_advance(&state->fetch, affordable_waste(state->spent));
		state->fetch_cost = GROWTH * affordable_waste(state->spent);
	}

	if (spool->finished)
	{
		state->source = state->local;
		if (state->local_lookups++ == 0)
			count_switch(&state->css.ss.ps);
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
	ExecEndNode(outerPlanState(node));
	ExecEndNode(((RemoteLookupState *) node)->local);
}

static void
remote_lookup_explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
	RemoteLookupState *state = (RemoteLookupState *) node;

	explain_share("Remote Lookups", state->remote_lookups, es);
	explain_share("Local Lookups", state->local_lookups, es);

	/* The scans of a failed fetch have been replaced, and their counts are gone. */
	explain_strategy(node, state->local,
					 state->local_lookups > 0 || state->fetch.failed, es);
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
