/*
 * meter.c
 *		Counts the work of a transaction's statements, for generator/work.py.
 *
 * It asks nothing of shared_cte, so both sides are measured alike.  It has no
 * planner hook, since we plan differently when another library has one.
 */
#include "postgres.h"

#include <math.h>
#include <signal.h>
#include <sys/time.h>

#include "access/xact.h"
#include "catalog/objectaccess.h"
#include "executor/execParallel.h"
#include "executor/executor.h"
#include "jit/jit.h"
#include "miscadmin.h"
#include "nodes/extensible.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "pgstat.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "base/compat.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);
SQL_FUNCTION(meter_start);
SQL_FUNCTION(meter_stop);
SQL_FUNCTION(meter_read);

#define COUNTERS(X)                                                                    \
	X(planned_levels)                                                                  \
	X(planned_scans)                                                                   \
	X(planned_joins)                                                                   \
	X(planned_expressions)                                                             \
	X(nodes)                                                                           \
	X(compiled_nodes)                                                                  \
	X(gathers)                                                                         \
	X(launches)                                                                        \
	X(loops)                                                                           \
	X(index_searches)                                                                  \
	X(scanned_rows)                                                                    \
	X(passed_rows)                                                                     \
	X(stored_rows)                                                                     \
	X(hashed_rows)                                                                     \
	X(comparisons)                                                                     \
	X(transitions)                                                                     \
	X(buffers)                                                                         \
	X(temp_blocks)

#define DECLARE_COUNTER(name) double name;

static struct Meter
{
	bool is_running;
	int depth;		 /* of executors that are running */
	List *functions; /* the OIDs of those that may have been called */
	BufferUsage buffers_at_start;
	COUNTERS(DECLARE_COUNTER)
} meter;

static set_rel_pathlist_hook_type next_scan_hook;
static set_join_pathlist_hook_type next_join_hook;
static create_upper_paths_hook_type next_upper_hook;
static ExecProcNodeMtd core_gather;
static ExecProcNodeMtd core_gather_merge;

static void
count_scan(PlannerInfo *root, RelOptInfo *rel, Index rtindex, RangeTblEntry *rte)
{
	meter.planned_scans++;
	if (next_scan_hook)
		next_scan_hook(root, rel, rtindex, rte);
}

static void
count_join(PlannerInfo *root, RelOptInfo *joinrel, RelOptInfo *outer, RelOptInfo *inner,
		   JoinType type, JoinPathExtraData *extra)
{
	meter.planned_joins++;
	if (next_join_hook)
		next_join_hook(root, joinrel, outer, inner, type, extra);
}

/* Core estimates each element of an IN list, though they have become one Const. */
static bool
count_expression(Node *node, void *context)
{
	if (node == NULL || IsA(node, Query))
		return false;
	if (IsA(node, ScalarArrayOpExpr))
	{
		Const *list = lsecond(((ScalarArrayOpExpr *) node)->args);

		if (IsA(list, Const) && !list->constisnull)
		{
			ArrayType *array = DatumGetArrayTypeP(list->constvalue);

			meter.planned_expressions +=
				ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
		}
	}
	meter.planned_expressions++;
	return expression_tree_walker(node, count_expression, context);
}

static void
count_level(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
			RelOptInfo *output, void *extra)
{
	if (stage == UPPERREL_FINAL)
	{
		meter.planned_levels++;
		query_tree_walker(root->parse, count_expression, NULL, QTW_IGNORE_JOINALIASES);
	}
	if (next_upper_hook)
		next_upper_hook(root, stage, input, output, extra);
}

static double
rows_returned(PlanState *node)
{
	if (node == NULL || node->instrument == NULL)
		return 0;
	return node->instrument->ntuples + node->instrument->tuplecount;
}

static double
sort_comparisons(SortState *sort, double rows, double loops)
{
	double each = rows / Max(loops, 1);

	if (sort->bounded && sort->bound * 2.0 < each)
		each = (double) sort->bound;
	return rows * log2(Max(each, 2));
}

/* What a node does besides passing rows on. */
static void
count_method(PlanState *node, double rows, double loops)
{
	double input = rows_returned(outerPlanState(node));
	ListCell *cell;

	switch (nodeTag(node))
	{
		case T_IndexScanState:
		case T_IndexOnlyScanState:
			meter.index_searches += loops;
			meter.scanned_rows += rows;
			break;
		case T_BitmapIndexScanState:
			meter.index_searches += loops;
			break;
		case T_SeqScanState:
		case T_BitmapHeapScanState:
			meter.scanned_rows += rows;
			break;
		case T_CteScanState:
			if (((CteScanState *) node)->leader == (CteScanState *) node)
				meter.stored_rows +=
					rows_returned(((CteScanState *) node)->cteplanstate);
			break;
		case T_HashState:
		case T_MaterialState:
		case T_MemoizeState:
			meter.stored_rows += input;
			break;
		case T_CustomScanState:
			/* Ours spool, cache or publish what they read, or do as much to join it. */
			foreach(cell, ((CustomScanState *) node)->custom_ps)
				meter.stored_rows += rows_returned(lfirst(cell));
			break;
		case T_RecursiveUnionState:
			meter.stored_rows += rows;
			break;
		case T_HashJoinState:
		case T_SetOpState:
			meter.hashed_rows += input;
			break;
		case T_SortState:
			meter.stored_rows += input;
			meter.comparisons += sort_comparisons((SortState *) node, input, loops);
			break;
		case T_IncrementalSortState:
			meter.stored_rows += input;
			meter.comparisons += input * 5; /* it sorts batches of 32 rows or more */
			break;
		case T_AggState:
			meter.hashed_rows += input * ((AggState *) node)->num_hashes;
			meter.transitions += input * ((AggState *) node)->numtrans;
			break;
		case T_WindowAggState:
			meter.stored_rows += input;
			meter.transitions += input * ((WindowAggState *) node)->numfuncs;
			break;
		default:
			break;
	}
}

/* Several nodes can lead to one subplan, so those that were counted are listed. */
static bool
count_node(PlanState *node, void *context)
{
	List **counted = context;
	Instrumentation *counts = node->instrument;

	if (list_member_ptr(*counted, node))
		return false;
	*counted = lappend(*counted, node);

	if (counts != NULL)
	{
		double rows = rows_returned(node) + counts->nfiltered1 + counts->nfiltered2;
		double loops = counts->nloops + counts->running;

		meter.passed_rows += rows;
		meter.loops += loops;
		count_method(node, rows, loops);
	}
	return planstate_tree_walker(node, count_node, context);
}

static bool
is_changeover(PlanState *node)
{
	return IsA(node, CustomScanState) &&
		   strcmp(((CustomScanState *) node)->methods->CustomName,
				  "SharedCteChangeover") == 0;
}

/* Lists those with an expression.  A changeover's second plan is never compiled. */
static bool
list_compiled_nodes(PlanState *node, void *context)
{
	List **compiled = context;

	if (node->qual != NULL || node->ps_ProjInfo != NULL)
		*compiled = list_append_unique_ptr(*compiled, node);
	if (is_changeover(node))
		return list_compiled_nodes(linitial(((CustomScanState *) node)->custom_ps),
								   context);
	return planstate_tree_walker(node, list_compiled_nodes, context);
}

/* No worker is to be had, so this process has all the work.  Asking for one counts. */
static TupleTableSlot *
gather_alone(PlanState *node, ExecProcNodeMtd gather, bool has_started,
			 ParallelExecutorInfo **parallel)
{
	int limit = max_parallel_workers;
	TupleTableSlot *row = NULL;

	if (has_started)
		return gather(node);

	max_parallel_workers = 0;
	PG_TRY();
	{
		row = gather(node);
	}
	PG_FINALLY();
	{
		max_parallel_workers = limit;
	}
	PG_END_TRY();

	meter.gathers += *parallel != NULL;
	meter.launches += *parallel != NULL && (*parallel)->pcxt->nworkers_to_launch > 0;
	return row;
}

static TupleTableSlot *
run_gather(PlanState *node)
{
	GatherState *state = (GatherState *) node;

	return gather_alone(node, core_gather, state->initialized, &state->pei);
}

static TupleTableSlot *
run_gather_merge(PlanState *node)
{
	GatherMergeState *state = (GatherMergeState *) node;

	return gather_alone(node, core_gather_merge, state->initialized, &state->pei);
}

static bool
intercept_gathers(PlanState *node, void *context)
{
	if (IsA(node, GatherState) && node->ExecProcNodeReal != run_gather)
	{
		core_gather = node->ExecProcNodeReal;
		ExecSetExecProcNode(node, run_gather);
	}
	else if (IsA(node, GatherMergeState) && node->ExecProcNodeReal != run_gather_merge)
	{
		core_gather_merge = node->ExecProcNodeReal;
		ExecSetExecProcNode(node, run_gather_merge);
	}
	return planstate_tree_walker(node, intercept_gathers, context);
}

/* Without PGJIT_EXPR nothing is compiled.  The plan may belong to the plan cache. */
static void
start_executor(QueryDesc *query, int flags)
{
	if (meter.is_running)
	{
		PlannedStmt *copy = palloc(sizeof(PlannedStmt));

		*copy = *query->plannedstmt;
		copy->jitFlags &= PGJIT_PERFORM;
		query->plannedstmt = copy;
		query->instrument_options |= INSTRUMENT_ROWS;
	}
	standard_ExecutorStart(query, flags);
	if (meter.is_running && query->plannedstmt->parallelModeNeeded)
		intercept_gathers(query->planstate, NULL);
}

/* Sending the rows would take longer than computing them, so they are dropped. */
#if PG_VERSION_NUM >= 180000
#define RUN_PARAMETERS ScanDirection direction, uint64 count
#define RUN_ARGUMENTS direction, count
#else
#define RUN_PARAMETERS ScanDirection direction, uint64 count, bool once
#define RUN_ARGUMENTS direction, count, once
#endif

static void
run_executor(QueryDesc *query, RUN_PARAMETERS)
{
	CommandDest receiver = query->dest->mydest;

	if (meter.is_running && meter.depth == 0 &&
		(receiver == DestRemote || receiver == DestTuplestore))
		query->dest = None_Receiver;

	meter.depth++;
	PG_TRY();
	{
		standard_ExecutorRun(query, RUN_ARGUMENTS);
	}
	PG_FINALLY();
	{
		meter.depth--;
	}
	PG_END_TRY();
}

static void
end_executor(QueryDesc *query)
{
	if (meter.is_running && query->instrument_options != 0)
	{
		List *counted = NIL;
		List *compiled = NIL;

		count_node(query->planstate, &counted);
		meter.nodes += list_length(counted);
		if (query->plannedstmt->jitFlags & PGJIT_PERFORM)
			list_compiled_nodes(query->planstate, &compiled);
		meter.compiled_nodes += list_length(compiled);
		list_free(counted);
		list_free(compiled);
	}
	standard_ExecutorEnd(query);
}

/* Core checks the right to call a function whenever it prepares a call. */
static void
note_function(ObjectAccessType access, Oid class, Oid object, int column, void *extra)
{
	if (meter.is_running && access == OAT_FUNCTION_EXECUTE)
	{
		MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

		meter.functions = list_append_unique_oid(meter.functions, object);
		MemoryContextSwitchTo(caller);
	}
}

/* Unlike statement_timeout, this does not depend on how busy the machine is. */
static void
cancel_after_cpu_time(int milliseconds)
{
	struct timeval limit = {milliseconds / 1000, milliseconds % 1000 * 1000L};
	struct itimerval timer = {.it_interval = limit, .it_value = limit};

	if (setitimer(ITIMER_PROF, &timer, NULL) != 0)
		elog(ERROR, "could not set the timer: %m");
}

static void
stop_counting(void)
{
	meter.is_running = false;
	pgstat_track_functions = TRACK_FUNC_OFF;
	cancel_after_cpu_time(0);
}

static void
end_transaction(XactEvent event, void *argument)
{
	stop_counting();
	meter.functions = NIL;
}

/*
 * meter_start(milliseconds int) counts until meter_stop(), and cancels whatever runs
 * when that much processor time is used up.  No statistics may be pending.
 */
Datum
meter_start(PG_FUNCTION_ARGS)
{
	meter = (struct Meter){
		.is_running = true,
		.depth = meter.depth,
		.buffers_at_start = pgBufferUsage,
	};

	/* No value of the setting reaches built-in functions, but the next one would. */
	pgstat_track_functions = TRACK_FUNC_ALL + 1;
	cancel_after_cpu_time(PG_GETARG_INT32(0));
	PG_RETURN_VOID();
}

Datum
meter_stop(PG_FUNCTION_ARGS)
{
	BufferUsage used = {0};

	BufferUsageAccumDiff(&used, &pgBufferUsage, &meter.buffers_at_start);
	meter.buffers = (double) (used.shared_blks_hit + used.shared_blks_read);
	meter.temp_blocks = (double) (used.temp_blks_read + used.temp_blks_written);
	stop_counting();
	PG_RETURN_VOID();
}

static int64
calls_of(Oid function)
{
	LOCAL_FCINFO(call, 1);
	Datum calls;

	InitFunctionCallInfoData(*call, NULL, 1, InvalidOid, NULL, NULL);
	call->args[0] = (NullableDatum){ObjectIdGetDatum(function), false};
	calls = pg_stat_get_xact_function_calls(call);
	return call->isnull ? 0 : DatumGetInt64(calls);
}

/* meter_read() returns "counter=count ... function()=count ...". */
Datum
meter_read(PG_FUNCTION_ARGS)
{
	StringInfoData reading;
	ListCell *cell;

	initStringInfo(&reading);
#define APPEND_COUNTER(name) appendStringInfo(&reading, #name "=%.0f ", meter.name);
	COUNTERS(APPEND_COUNTER)
	foreach(cell, meter.functions)
		appendStringInfo(&reading, "%s()=" INT64_FORMAT " ",
						 get_func_name(lfirst_oid(cell)), calls_of(lfirst_oid(cell)));
	PG_RETURN_TEXT_P(cstring_to_text(reading.data));
}

void
_PG_init(void)
{
	if (ExecutorStart_hook || ExecutorRun_hook || ExecutorEnd_hook ||
		object_access_hook)
		elog(ERROR, "the meter must be the first library with executor hooks");
	ExecutorStart_hook = start_executor;
	ExecutorRun_hook = run_executor;
	ExecutorEnd_hook = end_executor;
	object_access_hook = note_function;

	next_scan_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = count_scan;
	next_join_hook = set_join_pathlist_hook;
	set_join_pathlist_hook = count_join;
	next_upper_hook = create_upper_paths_hook;
	create_upper_paths_hook = count_level;

	RegisterXactCallback(end_transaction, NULL);
	pqsignal(SIGPROF, StatementCancelHandler);
}
