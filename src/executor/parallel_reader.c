/*
 * parallel_reader.c
 *		SharedCteParallelReader: reads a CTE below a Gather.
 *
 * When the Gather starts, the leader reads the source to its end and publishes
 * the rows.  If the statement runs without parallelism, as it does when a client
 * fetches a few rows at a time, nothing is published or read ahead.  If there is no
 * room on disk for the rows, or they are too wide to repay copying, the leader reads
 * the source again, without workers.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/sysattr.h"
#include "base/compat.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "utils/memutils.h"

#include "executor/explain_keys.h"
#include "executor/parallel_reader.h"
#include "executor/publication.h"
#include "executor/scan_state.h"

/* This is in the Gather's table of contents if a reader has not published its rows. */
#define KEY_LEADER_ALONE UINT64CONST(0xC7E0000000000001)

/* Copying this much takes about as long as launching workers. */
#define LAUNCH_BYTES (4.0 * 1024 * 1024)

/* The rows' width is judged once there are this many bytes of them. */
#define SAMPLE_BYTES 65536

typedef struct ParallelReaderState
{
	CustomScanState css;
	Publisher *publisher; /* in the leader, once it has all the rows */
	Subscription subscription;
} ParallelReaderState;

static void
parallel_reader_begin(CustomScanState *node, EState *estate, int eflags)
{
	if (!IsParallelWorker())
		outerPlanState(node) =
			ExecInitNode(outerPlan(node->ss.ps.plan), estate, eflags);
	use_scan_slot(node, &TTSOpsMinimalTuple);
}

static bool
fetch_row(ParallelReaderState *state, TupleTableSlot *slot)
{
	MinimalTuple row;

	if (state->subscription.publication == NULL)
	{
		TupleTableSlot *source = ExecProcNode(outerPlanState(state));

		if (!TupIsNull(source))
			ExecCopySlot(slot, source);
		return !TupIsNull(source);
	}

	row = subscription_read(&state->subscription);
	if (row != NULL)
		ExecStoreMinimalTuple(row, slot, false);
	return row != NULL;
}

static TupleTableSlot *
parallel_reader_exec(CustomScanState *node)
{
	PlanState *ps = &node->ss.ps;
	ExprContext *econtext = ps->ps_ExprContext;
	TupleTableSlot *slot = node->ss.ss_ScanTupleSlot;

	econtext->ecxt_scantuple = slot;
	for (;;)
	{
		ResetExprContext(econtext);
		if (!fetch_row((ParallelReaderState *) node, slot))
			return NULL;
		if (ExecQual(ps->qual, econtext))
			return ps->ps_ProjInfo ? ExecProject(ps->ps_ProjInfo) : slot;

		InstrCountFiltered1(node, 1);
		CHECK_FOR_INTERRUPTS();
	}
}

static void
parallel_reader_rescan(CustomScanState *node)
{
	ParallelReaderState *state = (ParallelReaderState *) node;

	/* The CTE is not correlated, so what has been published stays good. */
	ExecScanReScan(&node->ss);
	if (state->subscription.publication != NULL)
		subscription_rewind(&state->subscription);
	else
		ensure_rescan(outerPlanState(node));
}

/* The Gather's memory is about to go.  Workers may still be reading the file. */
static void
parallel_reader_shutdown(CustomScanState *node)
{
	ParallelReaderState *state = (ParallelReaderState *) node;

	if (state->subscription.publication == NULL)
		return;
	ExecClearTuple(node->ss.ss_ScanTupleSlot);
	subscription_close(&state->subscription);
}

static void
parallel_reader_end(CustomScanState *node)
{
	ParallelReaderState *state = (ParallelReaderState *) node;

	subscription_close(&state->subscription);
	if (state->publisher != NULL)
		publisher_destroy(state->publisher);
	ExecEndNode(outerPlanState(node));
}

static void
decide_on_workers(ParallelReaderState *state, ParallelContext *parallel)
{
	if (state->publisher == NULL ||
		shm_toc_lookup(parallel->toc, KEY_LEADER_ALONE, true) != NULL)
		ReinitializeParallelWorkers(parallel, 0);
	else if (state->publisher->rows >=
			 intVal(private_field(&state->css, PARALLEL_READER_ENOUGH_ROWS)))
		ReinitializeParallelWorkers(parallel, parallel->nworkers);
	else if (boolVal(private_field(&state->css, PARALLEL_READER_OBJECTS)))
		ReinitializeParallelWorkers(parallel, 0);
}

/* A filter takes longer on a long value than a copy does, so then width is no loss. */
static bool
filters_every_long_column(const CustomScanState *node)
{
	TupleDesc columns = node->ss.ss_ScanTupleSlot->tts_tupleDescriptor;
	Bitmapset *filtered = NULL;

	pull_varattnos((Node *) node->ss.ps.plan->qual, INDEX_VAR, &filtered);
	for (int i = 0; i < columns->natts; i++)
	{
		if (TupleDescAttr(columns, i)->attlen < 0 &&
			!bms_is_member(i + 1 - FirstLowInvalidHeapAttributeNumber, filtered))
			return false;
	}
	return true;
}

/*
 * Core takes any computed text to have 32 bytes.  If enough rows repay a launch, then
 * each repays its share of as much copying.
 */
static double
greatest_mean_width(CustomScanState *node)
{
	int enough_rows = intVal(private_field(node, PARALLEL_READER_ENOUGH_ROWS));

	if (enough_rows == 0 || filters_every_long_column(node))
		return MaxAllocSize;
	return Max(LAUNCH_BYTES / enough_rows,
			   2.0 * outerPlan(node->ss.ps.plan)->plan_width);
}

static bool
is_too_wide(const Publisher *publisher, double greatest_width)
{
	return publisher->optional && publisher->size >= SAMPLE_BYTES &&
		   (double) publisher->size > greatest_width * (double) publisher->rows;
}

/* Returns NULL if the leader is to do without. */
static Publisher *
collect_rows(PlanState *source, double greatest_width)
{
	Publisher *publisher =
		publisher_create(memory_budget(source->state),
						 !contain_volatile_functions((Node *) source->plan->qual));

	for (TupleTableSlot *slot = ExecProcNode(source); !TupIsNull(slot);
		 slot = ExecProcNode(source))
	{
		if (!publisher_add(publisher, slot) || is_too_wide(publisher, greatest_width))
		{
			publisher_destroy(publisher);
			return NULL;
		}
	}
	return publisher;
}

/*
 * The producer runs here, and not when the memory is initialized, because it may
 * have a Gather of its own.  That would reset es_query_dsa under our siblings.
 */
static Size
parallel_reader_estimate(CustomScanState *node, ParallelContext *parallel)
{
	ParallelReaderState *state = (ParallelReaderState *) node;
	MemoryContext caller = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);
	PlanState *source = outerPlanState(node);

	if (state->publisher != NULL)
		publisher_destroy(state->publisher);
	ExecReScan(source);
	state->publisher = collect_rows(source, greatest_mean_width(node));
	MemoryContextSwitchTo(caller);
	if (state->publisher != NULL)
		return publisher_finish(state->publisher);

	ExecReScan(source);
	shm_toc_estimate_keys(&parallel->estimator, 1);
	return 0;
}

static void
subscribe(CustomScanState *node, Publication *publication)
{
	subscription_open(&((ParallelReaderState *) node)->subscription, publication,
					  boolVal(private_field(node, PARALLEL_READER_PARTIAL)),
					  node->ss.ps.state->es_query_cxt);
}

static void
parallel_reader_publish(CustomScanState *node, ParallelContext *parallel, void *shared)
{
	ParallelReaderState *state = (ParallelReaderState *) node;

	if (state->publisher != NULL)
		subscribe(node, publisher_publish(state->publisher, shared));
	else
		shm_toc_insert(parallel->toc, KEY_LEADER_ALONE, shared);
	decide_on_workers(state, parallel);
}

static void
parallel_reader_restart(CustomScanState *node, ParallelContext *parallel, void *shared)
{
	if (((ParallelReaderState *) node)->publisher != NULL)
		publication_restart(shared);
}

static void
parallel_reader_attach(CustomScanState *node, shm_toc *toc, void *shared)
{
	subscribe(node, shared);
}

static void
parallel_reader_explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
	Publisher *publisher = ((ParallelReaderState *) node)->publisher;
	bool partial = boolVal(private_field(node, PARALLEL_READER_PARTIAL));

	explain_name("CTE Name", strVal(private_field(node, PARALLEL_READER_CTE_NAME)), es);
	ExplainPropertyText("Distribution", partial ? "partitioned" : "replicated", es);
	if (publisher == NULL)
		return;

	explain_size("Published Memory", publisher->size - publisher->file_size, es);
	explain_size("Published Disk", publisher->file_size, es);
}

static const CustomExecMethods parallel_reader_exec_methods = {
	.CustomName = "SharedCteParallelReader",
	.BeginCustomScan = parallel_reader_begin,
	.ExecCustomScan = parallel_reader_exec,
	.EndCustomScan = parallel_reader_end,
	.ReScanCustomScan = parallel_reader_rescan,
	.EstimateDSMCustomScan = parallel_reader_estimate,
	.InitializeDSMCustomScan = parallel_reader_publish,
	.ReInitializeDSMCustomScan = parallel_reader_restart,
	.InitializeWorkerCustomScan = parallel_reader_attach,
	.ShutdownCustomScan = parallel_reader_shutdown,
	.ExplainCustomScan = parallel_reader_explain,
};

static Node *
parallel_reader_create_state(CustomScan *scan)
{
	return create_scan_state(sizeof(ParallelReaderState), &parallel_reader_exec_methods,
							 &TTSOpsMinimalTuple);
}

const CustomScanMethods parallel_reader_methods = {
	.CustomName = "SharedCteParallelReader",
	.CreateCustomScanState = parallel_reader_create_state,
};
