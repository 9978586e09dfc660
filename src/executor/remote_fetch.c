/*
 * remote_fetch.c
 *		Asking foreign servers what stock would not, and surviving their errors.
 *
 * The fetch runs in a subtransaction, for which postgres_fdw sets a savepoint on each
 * server.  Rolling back to that spares the cursors that other scans have opened.  But
 * an error leaves every node that it passes through unusable, so this is sound only
 * if no other part of the plan runs meanwhile:
 *
 * 1. Another scan's asynchronous request is completed by whoever next uses its
 *	  connection.  We do that beforehand, so that its error is raised.
 * 2. The scans must call no subplan, and need no initplan that has yet to run.
 * 3. None of our requests may be pending when the savepoints are released.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "executor/nodeSubplan.h"
#include "optimizer/clauses.h"

#include "base/attempt.h"
#include "base/foreign_servers.h"
#include "base/plan_walker.h"
#include "executor/lookup.h"
#include "executor/remote_fetch.h"

typedef struct FetchRequest
{
	Spool *spool;
	double rows;
} FetchRequest;

void
remote_fetch_init(RemoteFetch *fetch, PlanState *lookup)
{
	*fetch =
		(RemoteFetch){.lookup = lookup, .subtransaction = GetCurrentSubTransactionId()};
}

static List *
scans_of(const Spool *spool)
{
	Plan *input = spool->producer->plan;

	if (IsA(input, MergeAppend))
		return ((MergeAppend *) input)->mergeplans;
	return IsA(input, Append) ? ((Append *) input)->appendplans : list_make1(input);
}

void
remote_fetch_compute_parameters(RemoteFetch *fetch)
{
	ListCell *cell;

	foreach(cell, scans_of(lookup_spool(fetch->lookup)))
		ExecSetParamPlanMulti(
			expression_params((Node *) lfirst_node(ForeignScan, cell)->fdw_exprs),
			fetch->lookup->ps_ExprContext);
}

static bool
may_run_other_plan(const ForeignScan *scan, const EState *estate)
{
	const Plan *plan = &scan->scan.plan;
	Node *expressions =
		(Node *) list_make3(scan->fdw_exprs, plan->qual, plan->targetlist);
	Bitmapset *params = expression_params(expressions);

	for (int param = -1; (param = bms_next_member(params, param)) >= 0;)
	{
		if (estate->es_param_exec_vals[param].execPlan != NULL)
			return true;
	}
	return contain_subplans(expressions);
}

static bool
may_abandon_scans(const Spool *spool)
{
	ListCell *cell;

	foreach(cell, scans_of(spool))
	{
		ForeignScan *scan = lfirst(cell);

		if (!IsA(scan, ForeignScan) || !is_postgres_fdw_server(scan->fs_server) ||
			may_run_other_plan(scan, spool->producer->state))
			return false;
	}
	return true;
}

static PlanState *
start_copy(const PlanState *input)
{
	MemoryContext caller = MemoryContextSwitchTo(input->state->es_query_cxt);
	PlanState *copy = ExecInitNode(input->plan, input->state, 0);

	MemoryContextSwitchTo(caller);
	return copy;
}

/*
 * When a scan begins, postgres_fdw completes the request that is pending on its
 * connection, and then sets a savepoint if we are in a new subtransaction.
 */
static void
synchronize_servers(const Spool *spool)
{
	ExecEndNode(start_copy(spool->producer));
}

static void
fill_under_savepoints(void *argument)
{
	FetchRequest *advance = argument;

	/* A connection is lost if it is interrupted while it sets a savepoint. */
	synchronize_servers(advance->spool);
	attempt_allow_breaking_off(true);
	spool_fill(advance->spool, advance->rows);
	if (!advance->spool->finished)
		synchronize_servers(advance->spool);
}

/* The failed scans would try to close cursors that their servers have rolled back. */
static void
abandon_scans(RemoteFetch *fetch)
{
	Spool *spool = lookup_spool(fetch->lookup);

	spool_clear(spool);
	spool->producer = start_copy(spool->producer);
	linitial(castNode(CustomScanState, fetch->lookup)->custom_ps) = spool->producer;
	fetch->failed = true;
}

bool
remote_fetch_advance(RemoteFetch *fetch, double rows)
{
	FetchRequest advance = {lookup_spool(fetch->lookup), rows};

	/*
	 * A portal may be read within a later savepoint.  Were we to make the servers set
	 * that too, rolling back to it would close the remote cursors of other scans.
	 */
	if (fetch->failed || GetCurrentSubTransactionId() != fetch->subtransaction ||
		IsInParallelMode() || !may_abandon_scans(advance.spool))
		return false;

	synchronize_servers(advance.spool);
	if (!attempt_evaluation(fill_under_savepoints, &advance))
		abandon_scans(fetch);
	return !fetch->failed;
}
