/*
 * generic_plan.c
 *		Plans that are made before the values of their parameters are known.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/extensible.h"

#include "executor/notes.h"
#include "generic_plan.h"
#include "hazard.h"
#include "planner/effort.h"
#include "rewrite/appraise.h"
#include "rewrite/checks.h"
#include "settings.h"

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
	stmt->subplans = lappend(stmt->subplans, guard);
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

/* For another extension's planner, or after a plan failed validation. */
static bool
has_stood_aside(const Planning *planning)
{
	return planning->takeover != NULL || current_planning() != planning;
}

static bool
repays_planning_again(const Planning *planning, PlannedStmt *stmt)
{
	/* The estimated cost of a recursion says nothing. */
	return settings.debug_ignore_costs ||
		   planning->effort <= BUDGET_SHARE * cost_ceiling(stmt) ||
		   plan_hazards(stmt, stmt->planTree, HAZARD_ENDLESS);
}

/* equal() does not know plans. */
static char *
plan_text(const PlannedStmt *stmt)
{
	return nodeToString(list_make2(stmt->planTree, stmt->subplans));
}

PlannedStmt *
plan_generically(Planning *planning, Query *query, Planner planner)
{
	const Planning start = *planning;
	PlannedStmt *stmt = planner(planning, copyObject(query));
	char *text = NULL;

	while (planning->assumptions.wanted != ASSUME_NOTHING &&
		   !has_stood_aside(planning) && repays_planning_again(planning, stmt))
	{
		Boldness boldness = planning->assumptions.wanted;
		Query *copy = copyObject(query);
		PlannedStmt *bolder;
		char *bolder_text;

		if (text == NULL)
			text = plan_text(stmt);

		*planning = start;
		planning->assumptions.allowed = boldness;
		planning->assumptions.context = CurrentMemoryContext;

		/* Without its id, pg_stat_statements does not count it as planned again. */
		copy->queryId = 0;
		bolder = planner(planning, copy);
		bolder->queryId = stmt->queryId;
		bolder_text = plan_text(bolder);
		if (has_stood_aside(planning) || strcmp(bolder_text, text) == 0)
			continue;

		attach_guard(bolder, planning->assumptions.made, stmt);
		stmt = bolder;
		text = bolder_text;
	}
	return stmt;
}

static void
start_executor(QueryDesc *query, int flags)
{
	CustomScan *guard;

	/* There are no values only for EXPLAIN (GENERIC_PLAN). */
	while (query->params != NULL && (guard = find_guard(query->plannedstmt)) != NULL &&
		   !assumptions_hold(list_nth(guard->custom_private, GUARD_ASSUMPTIONS),
							 query->params))
		query->plannedstmt = list_nth(guard->custom_private, GUARD_FALLBACK);

	next_executor_start(query, flags);
}

void
generic_plan_install_hook(void)
{
	RegisterCustomScanMethods(&guard_methods);
	next_executor_start =
		ExecutorStart_hook ? ExecutorStart_hook : standard_ExecutorStart;
	ExecutorStart_hook = start_executor;
}
