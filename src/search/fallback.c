/*
 * fallback.c
 *		Plans that rest on assumptions, and the plans that they fall back to.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/extensible.h"
#include "utils/memutils.h"

#include "analysis/hazard.h"
#include "base/attempt.h"
#include "base/compat.h"
#include "base/settings.h"
#include "cost/planning_effort.h"
#include "executor/notes.h"
#include "search/fallback.h"
#include "search/permissions.h"
#include "search/plan_cost.h"
#include "search/plan_likeness.h"
#include "search/sure_cost.h"
#include "stats/counting.h"
#include "stats/label.h"

/* The estimated cost of a recursion says nothing, so it has this many rows' worth. */
#define RECURSION_BUDGET 15000

/* The guard is a statement's last subplan.  Nothing refers to it, so it never runs. */
typedef enum GuardField
{
	GUARD_ASSUMPTIONS,
	GUARD_FALLBACK,
} GuardField;

static const CustomScanMethods guard_methods = {
	.CustomName = "SharedCteGuard",
	.CreateCustomScanState = notes_create_state,
};

static ExecutorStart_hook_type next_executor_start;
static ExecutorRun_hook_type next_executor_run;

static bool
locks_as_much(const PlannedStmt *stmt, const RangeTblEntry *other)
{
	ListCell *cell;

	foreach(cell, stmt->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind == RTE_RELATION && rte->relid == other->relid &&
			rte->rellockmode == other->rellockmode)
			return true;
	}
	return false;
}

/* The plan cache locks the tables of the plan that it sees. */
static void
keep_locks(PlannedStmt *stmt, const PlannedStmt *fallback)
{
	ListCell *cell;

	foreach(cell, fallback->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);
		RangeTblEntry *lock;

		if (rte->rtekind != RTE_RELATION || locks_as_much(stmt, rte))
			continue;
		lock = makeNode(RangeTblEntry);
		lock->rtekind = RTE_RELATION;
		lock->relid = rte->relid;
		lock->relkind = rte->relkind;
		lock->rellockmode = rte->rellockmode;
		lock->eref = rte->eref;
		stmt->rtable = lappend(stmt->rtable, lock);
	}
}

static void
attach_guard(PlannedStmt *stmt, List *assumptions, PlannedStmt *fallback)
{
	CustomScan *guard = makeNode(CustomScan);

	guard->custom_private = list_make2(assumptions, fallback);
	guard->methods = &guard_methods;
	stmt->subplans = lappend(list_copy(stmt->subplans), guard);
	keep_locks(stmt, fallback);
	keep_dependencies(stmt, fallback);
}

static CustomScan *
find_guard(const PlannedStmt *stmt)
{
	CustomScan *last = stmt->subplans != NIL ? llast(stmt->subplans) : NULL;

	return last != NULL && IsA(last, CustomScan) && last->methods == &guard_methods
			   ? last
			   : NULL;
}

PlannedStmt *
fallback_plan(const PlannedStmt *stmt)
{
	CustomScan *guard = find_guard(stmt);

	return guard != NULL ? list_nth(guard->custom_private, GUARD_FALLBACK) : NULL;
}

static bool
repays_planning_again(const Planning *planning, PlannedStmt *stmt)
{
	Cost budget;

	if (settings.debug_ignore_costs)
		return true;
	if (planning->candidate->is_small)
		return false;

	budget = BUDGET_SHARE * cost_ceiling(stmt);
	if (planning->effort <= budget)
		budget *= sure_share(stmt);
	if (planning->effort > budget && plan_hazards(stmt, stmt->planTree, HAZARD_ENDLESS))
		budget = RECURSION_BUDGET * cpu_tuple_cost;

	/* A search has counted the statement's size, unless it was over at once. */
	return planning->effort <= budget && size_effort(planning->as_written) <= budget;
}

typedef struct Replanning
{
	Planning *planning;
	Planner planner;
	Query *query;
	PlannedStmt *stmt;
} Replanning;

static void
plan_again(void *argument)
{
	Replanning *again = argument;

	/* Without its id, pg_stat_statements does not count it as planned again. */
	again->query->queryId = 0;
	again->stmt = again->planner(again->planning, again->query);
}

PlannedStmt *
plan_with_fallbacks(Planning *planning, Query *query, Planner planner)
{
	const Planning start = *planning;
	PlannedStmt *stmt = planner(planning, query);
	PlannedStmt unguarded = *stmt;

	while (planning->wanted_boldness != ASSUME_NOTHING && planning->takeover == NULL &&
		   repays_planning_again(planning, stmt))
	{
		const Planning cautious = *planning;
		Replanning again = {planning, planner, copyObject(planning->as_written)};
		PlannedStmt *bolder;

		*planning = start;
		planning->boldness = cautious.wanted_boldness;
		if (!attempt(plan_again, &again) || planning->takeover != NULL)
		{
			*planning = cautious;
			set_current_planning(planning);
			break;
		}

		bolder = again.stmt;
		bolder->queryId = stmt->queryId;
		if (plans_are_alike(bolder, &unguarded))
			continue;
		unguarded = *bolder;
		if (planning->candidate->assumptions != NIL)
			attach_guard(bolder, planning->candidate->assumptions, stmt);
		stmt = bolder;
	}
	return stmt;
}

/* The boldest plan, of this one and its fallbacks, whose assumptions hold. */
static PlannedStmt *
applicable_plan(PlannedStmt *stmt, ParamListInfo parameters, bool is_read_in_part)
{
	CustomScan *guard;

	while ((guard = find_guard(stmt)) != NULL)
	{
		List *assumptions = list_nth(guard->custom_private, GUARD_ASSUMPTIONS);

		if (!(is_read_in_part && assumes_whole_read(assumptions)) &&
			assumptions_hold(assumptions, parameters))
			break;
		stmt = list_nth(guard->custom_private, GUARD_FALLBACK);
	}
	return stmt;
}

static void
start_executor(QueryDesc *query, int flags)
{
	PlannedStmt *planned = query->plannedstmt;

	if (!explains_generic_plan(flags))
		query->plannedstmt = applicable_plan(planned, query->params, false);
	if (has_label(planned) && !(flags & EXEC_FLAG_EXPLAIN_ONLY))
		count_execution(planned, query->plannedstmt);
	next_executor_start(query, flags);
}

/*
 * Exchanges an executor that has not run yet for that of another plan.  The portal and
 * other extensions have pointers into the first one's memory, so that stays.
 */
static void
restart_executor(QueryDesc *query, PlannedStmt *stmt)
{
	QueryDesc unused = *query;
	MemoryContext memory = unused.estate->es_query_cxt;
	MemoryContext caller = MemoryContextSwitchTo(MemoryContextGetParent(memory));

	query->plannedstmt = stmt;
	query->estate = NULL;
	standard_ExecutorStart(query, unused.estate->es_top_eflags);
	MemoryContextSwitchTo(caller);

	MemoryContextSetParent(memory, query->estate->es_query_cxt);
	unused.estate->es_query_cxt = AllocSetContextCreate(
		memory, "shared_cte unused executor", ALLOCSET_SMALL_SIZES);
	unused.totaltime = NULL;
	standard_ExecutorFinish(&unused);
	standard_ExecutorEnd(&unused);
}

/* Only now does the caller say how many rows it wants. */
static void
run_executor(QueryDesc *query, ScanDirection direction,
			 uint64 count EXECUTE_ONCE_PARAMETER)
{
	CustomScan *guard =
		count > 0 && !query->already_executed ? find_guard(query->plannedstmt) : NULL;

	if (guard != NULL &&
		assumes_whole_read(list_nth(guard->custom_private, GUARD_ASSUMPTIONS)))
	{
		count_late_fallback(query->plannedstmt);
		restart_executor(query,
						 applicable_plan(query->plannedstmt, query->params, true));
	}
	next_executor_run(query, direction, count EXECUTE_ONCE_ARGUMENT);
}

void
fallback_install_hooks(void)
{
	RegisterCustomScanMethods(&guard_methods);
	next_executor_start =
		ExecutorStart_hook ? ExecutorStart_hook : standard_ExecutorStart;
	ExecutorStart_hook = start_executor;
	next_executor_run = ExecutorRun_hook ? ExecutorRun_hook : standard_ExecutorRun;
	ExecutorRun_hook = run_executor;
}
