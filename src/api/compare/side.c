/*
 * side.c
 *		Running a statement with us or without us, and leaving no trace.
 *
 * The side is chosen by the settings themselves, so it holds for workers and for the
 * statements of functions too.  Each run is a subtransaction that is rolled back.
 */
#include "postgres.h"

#include "access/xact.h"
#include "base/compat.h"
#include "miscadmin.h"
#include "portability/instr_time.h"
#include "storage/lmgr.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"

#include "api/compare/side.h"
#include "api/compare/time_limit.h"
#include "api/compare/write_guard.h"
#include "api/planner_hook.h"
#include "api/statement_analysis.h"
#include "api/statement_text.h"
#include "search/labeling.h"
#include "stats/counting.h"

static void
locate_error(void *argument)
{
	const Side *side = argument;

	point_into_argument(unconstify(char *, side->sql));
	errcontext("comparison, on the %s side", side->is_ours ? "shared_cte" : "stock");
}

static void
set_for_run(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true,
					  0, false);
}

static void
take_side(const Side *side)
{
	set_for_run("shared_cte.enabled", side->is_ours ? "on" : "off");
	set_for_run("shared_cte.observe_only", "off");
	set_for_run("shared_cte.skip_queries", "");
}

static Query *
analyze_select(const char *sql)
{
	RawStmt *raw = parse_one_statement(sql);
	Query *query;

	if (!IsA(raw->stmt, SelectStmt))
		refuse_command(raw->stmt);
	query =
		llast_node(Query, pg_analyze_and_rewrite_fixedparams(raw, sql, NULL, 0, NULL));
	if (query->commandType != CMD_SELECT)
		refuse_command((Node *) query);
	return query;
}

/* A snapshot is no protection against a TRUNCATE between two runs. */
static void
keep_locks(const PlannedStmt *stmt, ResourceOwner keeper)
{
	ResourceOwner owner = CurrentResourceOwner;
	ListCell *cell;

	CurrentResourceOwner = keeper;
	foreach(cell, stmt->rtable)
	{
		RangeTblEntry *rte = lfirst_node(RangeTblEntry, cell);

		if (rte->rtekind == RTE_RELATION)
			LockRelationOid(rte->relid, AccessShareLock);
	}
	CurrentResourceOwner = owner;
}

static void
execute(PlannedStmt *stmt, const char *sql, DestReceiver *receiver)
{
	QueryDesc *query = CreateQueryDesc(stmt, sql, GetActiveSnapshot(), InvalidSnapshot,
									   receiver, NULL, NULL, 0);

	ExecutorStart(query, 0);
	run_executor_once(query);
	ExecutorFinish(query);
	ExecutorEnd(query);
	FreeQueryDesc(query);
}

/* Asking why and hashing rows take time, so only a side's first run does it.
 */
static void
run_statement(Side *side, ResourceOwner caller)
{
	Query *query = analyze_select(side->sql);
	DestReceiver *receiver = None_Receiver;
	List *decisions;
	PlannedStmt *stmt;

	if (side->has_finished)
		stmt = pg_plan_query(query, side->sql, CURSOR_OPT_PARALLEL_OK, NULL);
	else
	{
		receiver = row_digest_receiver(&side->digest, query);
		stmt = plan_with_decisions(query, side->sql, CURSOR_OPT_PARALLEL_OK, false,
								   &decisions);
		side->applied = applied_optimizations(decisions);
		keep_locks(stmt, caller);
	}

	/* Without its id, pg_stat_statements does not count the statement as called. */
	stmt->queryId = 0;
	execute(stmt, side->sql, receiver);
}

/* The caller stops the guard and the limit, whether or not this returns. */
static void
run_guarded(Side *side, ResourceOwner caller, instr_time *start)
{
	ErrorContextCallback callback = {
		.previous = error_context_stack,
		.callback = locate_error,
		.arg = side,
	};

	error_context_stack = &callback;
	take_side(side);
	write_guard_start();
	PushCopiedSnapshot(GetActiveSnapshot());

	INSTR_TIME_SET_CURRENT(*start);
	time_limit_start(side->time_limit);
	run_statement(side, caller);
	write_guard_check();

	PopActiveSnapshot();
	error_context_stack = callback.previous;
}

static void
record_time(Side *side, const instr_time *start, bool was_stopped)
{
	instr_time elapsed;
	double milliseconds;

	INSTR_TIME_SET_CURRENT(elapsed);
	INSTR_TIME_SUBTRACT(elapsed, *start);
	milliseconds = INSTR_TIME_GET_MILLISEC(elapsed);
	if (!side->has_finished || (!was_stopped && milliseconds < side->milliseconds))
		side->milliseconds = milliseconds;
	side->has_finished |= !was_stopped;
}

void
run_side(Side *side)
{
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	MemoryContext run_context =
		AllocSetContextCreate(caller, "shared_cte comparison", ALLOCSET_DEFAULT_SIZES);
	instr_time *start = MemoryContextAllocZero(run_context, sizeof(instr_time));
	ErrorData *volatile error = NULL;
	bool was_suspended;
	bool was_stopped;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(run_context);
	was_suspended = suspend_counting(true);
	PG_TRY();
	{
		run_guarded(side, owner, start);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(run_context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();

	suspend_counting(was_suspended);
	was_stopped = time_limit_stop(error);
	write_guard_stop();
	record_time(side, start, was_stopped);
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(caller);
	CurrentResourceOwner = owner;

	CHECK_FOR_INTERRUPTS();
	if (error != NULL && !was_stopped)
		ReThrowError(error);
	MemoryContextDelete(run_context);
}
