/*
 * repeated_probes.c
 *		Caching the index probes of a producer's nested loops.
 *
 * A producer typically joins a large table to several small ones.  Core often
 * expects a filter on one of those to leave far too few rows, as with a calendar
 * that has more years than the sales do, and then probes the others for each row.
 * A better estimate would change the whole plan, and might lose it its workers.
 * A cache that starts once the estimate has proved wrong changes nothing else.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "base/plan_kinds.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "base/table_facts.h"
#include "context/decision.h"
#include "executor/adaptive_join.h"
#include "executor/memoize.h"
#include "postplan/lookup/distinct_keys.h"
#include "postplan/lookup/memoization.h"
#include "postplan/lookup/repeated_probes.h"
#include "postplan/unused_columns.h"

/* Core has found that a cache does not pay for the probes that it expects. */
#define TOLERATED_ERROR 2
#define LEAST_DELAY 500

/* A cache is added if the worst case could save this many probes, and this share. */
#define LEAST_HITS 10000
#define LEAST_HIT_RATE 0.5

/* A key is a hub if it has this many rows, and this many times the average. */
#define HUB_ROWS 1000
#define HUB_MULTIPLE 50

/* The work on one producer, or on the rest of a plan. */
typedef struct ProbeCachePass
{
	PlanEdit *edit;
	bool only_hubs;
	bool is_cached;
	const Reason *obstacle; /* against one of its loops */
} ProbeCachePass;

static bool
is_probe(const Plan *plan)
{
	return IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) ||
		   IsA(plan, BitmapHeapScan);
}

bool
is_probe_cache(const Plan *plan)
{
	return is_custom(plan, &memoize_methods) && is_probe(outerPlan(plan));
}

/* How many rows the loop's outer side would have if its conditions removed none. */
static double
unfiltered_rows(const PlannedStmt *stmt, const Plan *plan)
{
	double outer;
	double inner;

	check_stack_depth();
	if (plan == NULL)
		return 0;
	if (IsA(plan, SeqScan))
		return table_rows(
			rt_fetch(((const Scan *) plan)->scanrelid, stmt->rtable)->relid);
	if (IsA(plan, Append))
	{
		double rows = 0;
		ListCell *cell;

		foreach(cell, ((const Append *) plan)->appendplans)
			rows += unfiltered_rows(stmt, lfirst(cell));
		return rows;
	}
	outer = unfiltered_rows(stmt, outerPlan(plan));
	inner = unfiltered_rows(stmt, innerPlan(plan));
	return Max(plan->plan_rows, Max(outer, inner));
}

static bool
keys_may_repeat(PlannedStmt *stmt, NestLoop *join)
{
	double probes = unfiltered_rows(stmt, outerPlan(join));
	List *keys = NIL;
	ListCell *cell;

	if (probes < LEAST_HITS)
		return false;
	foreach(cell, join->nestParams)
		keys = lappend(keys, lfirst_node(NestLoopParam, cell)->paramval);
	return probes - estimate_distinct_keys(stmt, &join->join.plan, keys, probes) >=
		   Max(LEAST_HITS, LEAST_HIT_RATE * probes);
}

/*
 * Core prices a probe for the average key.  If one customer has a fifth of all orders,
 * the other side is likely to name that customer often too.
 */
static bool
may_filter_hub(PlannedStmt *stmt, Plan *probe)
{
	List *conditions = IsA(probe, IndexScan) ? ((IndexScan *) probe)->indexqualorig
					   : IsA(probe, BitmapHeapScan)
						   ? ((BitmapHeapScan *) probe)->bitmapqualorig
						   : NIL;
	Oid table = rt_fetch(((Scan *) probe)->scanrelid, stmt->rtable)->relid;
	List *columns =
		list_length(conditions) == 1 ? pull_var_clause(linitial(conditions), 0) : NIL;

	return probe->qual != NIL && list_length(columns) == 1 &&
		   rows_of_commonest_value(table, linitial_node(Var, columns)->varattno) >=
			   Max(HUB_ROWS, HUB_MULTIPLE * probe->plan_rows);
}

/* Why the loop must probe its table for every outer row, or NULL. */
static const Reason *
probe_obstacle(PlanEdit *edit, NestLoop *join)
{
	Hazards hazards;

	if (!settings.enable_memoize)
		return because_of(REASON_SETTING_OFF, "enable_memoize");
	if (edit->planning->has_hints)
		return because(REASON_HINTS);
	hazards = hazards_of_reuse(edit, innerPlan(join), (Node *) join->join.joinqual);
	if (hazards != 0)
		return said_of("a join in it", hazard_reason(hazards));
	return NULL;
}

static void
consider_loop(ProbeCachePass *pass, NestLoop *join)
{
	PlanEdit *edit = pass->edit;
	double delay = Max(TOLERATED_ERROR * outerPlan(join)->plan_rows, LEAST_DELAY);
	const Reason *obstacle;

	if (join->nestParams == NIL || !is_probe(innerPlan(join)))
		return;
	if (may_filter_hub(edit->stmt, innerPlan(join)))
		delay = TOLERATED_ERROR * outerPlan(join)->plan_rows;
	else if (pass->only_hubs ||
			 (!settings.debug_ignore_costs && !keys_may_repeat(edit->stmt, join)))
		return;
	if (settings.debug_ignore_costs)
		delay = 0;

	obstacle = probe_obstacle(edit, join);
	if (obstacle != NULL)
	{
		pass->obstacle = obstacle;
		return;
	}
	blank_unused_columns(edit->stmt, &join->join.plan, innerPlan(join));
	memoize_inner_side(edit, join, (int) Min(delay, PG_INT32_MAX));
	pass->is_cached = true;
}

static bool
visit_node(Plan **link, void *context)
{
	/* A recheck after a concurrent update gives the scans below these other rows. */
	if (IsA(*link, LockRows) || IsA(*link, ModifyTable))
		return false;

	/* Its strategies are no ordinary loops. */
	if (IsA(*link, CustomScan) &&
		((CustomScan *) *link)->methods == &adaptive_join_methods &&
		((ProbeCachePass *) context)->only_hubs)
		return false;

	plan_visit_children(*link, visit_node, context);
	if (IsA(*link, NestLoop))
		consider_loop(context, (NestLoop *) *link);
	return false;
}

/* Outside the producers, only a loop that we may have led core to is our concern. */
static void
cache_hubs(PlanEdit *edit)
{
	ProbeCachePass pass = {.edit = edit, .only_hubs = true};
	Bitmapset *producers = NULL;
	ListCell *cell;

	foreach(cell, edit->ctes)
		producers = bms_add_member(producers, ((PlannedCte *) lfirst(cell))->plan_id);
	for (int id = 1; id <= list_length(edit->stmt->subplans); id++)
	{
		if (*subplan_link(edit->stmt, id) != NULL && !bms_is_member(id, producers))
			visit_node(subplan_link(edit->stmt, id), &pass);
	}
	visit_node(&edit->stmt->planTree, &pass);
	if (pass.is_cached)
		decision_applied(edit->planning, NULL, OPT_MEMOIZE,
						 because(REASON_PROBES_CACHED));
}

void
cache_repeated_probes(PlanEdit *edit)
{
	const Candidate *candidate = edit->planning->candidate;
	ListCell *cell;

	/* A recheck after a concurrent update runs the subplans too. */
	if ((candidate->is_rewritten || candidate->is_guided) &&
		edit->stmt->rowMarks == NIL && edit->stmt->resultRelations == NIL)
		cache_hubs(edit);

	foreach(cell, edit->ctes)
	{
		PlannedCte *cte = lfirst(cell);
		ProbeCachePass pass = {.edit = edit};

		/* The joins of a recursion adapt in their own way. */
		if (!cte->recursive && !cte->single_row)
			visit_node(subplan_link(edit->stmt, cte->plan_id), &pass);

		edit->planning->candidate->cte_caches += pass.is_cached;
		if (pass.is_cached)
			decision_applied(edit->planning, cte->name, OPT_MEMOIZE,
							 because(REASON_PROBES_CACHED));
		else if (pass.obstacle != NULL)
			decision_refused(edit->planning, cte->name, OPT_MEMOIZE, pass.obstacle);
	}
}
