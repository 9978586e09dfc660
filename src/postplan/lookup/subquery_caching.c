/*
 * subquery_caching.c
 *		Correlated subqueries over plain tables.
 *
 * Over a CTE we add a cache and a lookup whatever the estimates, which are guesses.
 * Tables have statistics, and most subqueries over them are a few index probes with
 * keys that never repeat.  So here each node that we add must be expected to pay.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "base/other_extensions.h"
#include "base/plan_kinds.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "context/decision.h"
#include "executor/adaptive_join.h"
#include "postplan/changeover/hoisting.h"
#include "postplan/lookup/distinct_keys.h"
#include "postplan/lookup/memoization.h"
#include "postplan/lookup/subquery_caching.h"
#include "postplan/lookup/sure_calls.h"
#include "postplan/plan_tools.h"
#include "postplan/recost.h"
#include "postplan/remote/foreign_scans.h"
#include "postplan/remote/remote_lookups.h"
#include "postplan/table_scans.h"
#include "postplan/unused_columns.h"

/* A smaller saving is lost in setting up our nodes, and in validating the plan. */
#define LEAST_GAIN (20000 * cpu_tuple_cost)

/* A call's use of the cache, priced as dearly as core prices a buffer's. */
#define CACHE_COST (50 * cpu_tuple_cost)

/* Core takes a recursion to have this many steps. */
#define RECURSION_STEPS 10

typedef struct CachingPass
{
	PlanEdit *edit;
	Bitmapset *seen; /* plan_ids; an expression, and so a SubPlan, may be copied */
} CachingPass;

/* A node, and how much work the nodes above are expected to ask of it. */
typedef struct NodeWork
{
	CachingPass *caching;
	Plan *plan;
	double runs;
	double sure_runs;
	double share;		  /* of its rows that each run reads */
	bool is_settled;	  /* the passes over recursions have dealt with its tables */
	bool is_taken;		  /* a changeover above it relies on its joins */
	bool serves_neighbor; /* another extension's node may rely on what it is */
} NodeWork;

static bool visit_child(Plan **link, void *context);
static bool visit_subplan(SubPlan *subplan, void *context);

bool
may_gain_by_caching(const PlannedStmt *stmt)
{
	return stmt->paramExecTypes != NIL && settings.enable_caching &&
		   (stmt->planTree->total_cost > LEAST_GAIN || settings.debug_ignore_costs);
}

static const char *
table_name(PlanEdit *edit, const Scan *scan)
{
	return get_rel_name(
		rt_fetch(first_scanned_entry(edit->stmt, scan), edit->stmt->rtable)->relid);
}

/*
 * A recheck after a concurrent update gives the scan of such a table another row.
 *
 *		SELECT * FROM u, LATERAL (SELECT * FROM t WHERE t.k = u.k FOR UPDATE) s
 */
static bool
is_rechecked(const PlannedStmt *stmt, Index relid)
{
	ListCell *cell;

	foreach(cell, stmt->rowMarks)
	{
		if (lfirst_node(PlanRowMark, cell)->rti == relid)
			return true;
	}
	return list_member_int(stmt->resultRelations, (int) relid);
}

/* Why a scan with parameters must read its table in every run, or NULL. */
static const Reason *
scan_obstacle(const NodeWork *scan)
{
	PlanEdit *edit = scan->caching->edit;
	Plan *plan = scan->plan;

	if (!settings.enable_caching)
		return because_of(REASON_SETTING_OFF, "enable_caching");
	if (scan->serves_neighbor)
		return because_of(REASON_OTHER_EXTENSION, "has a node that reads it");
	if (is_rechecked(edit->stmt, ((Scan *) plan)->scanrelid))
		return because(REASON_LOCKS_ROWS);
	if (!settings.debug_ignore_costs &&
		scan->runs * scan->share * plan->total_cost < LEAST_GAIN)
		return because(REASON_TOO_LITTLE_WORK);
	return NULL;
}

/* Puts a lookup in the place of the scan, or returns why not. */
static const Reason *
spool_table(Plan **link, Plan *parent, const NodeWork *scan)
{
	PlanEdit *edit = scan->caching->edit;
	List *all_columns = scan->plan->targetlist;
	SplitScan split;
	Hazards hazards;
	bool is_split;

	if (parent != NULL)
		blank_unused_columns(edit->stmt, parent, scan->plan);
	is_split = split_table_scan(edit, scan->plan, edit->constant_params, &split);
	scan->plan->targetlist = all_columns;
	if (!is_split)
		return said_of("its scan", because(REASON_NOT_REPEATABLE));

	hazards = hazards_of_reuse(edit, split.scan, NULL);
	if (hazards != 0)
		return said_of("its scan", hazard_reason(hazards));
	return change_over_to_lookup(edit, link, &split,
								 (Calls){scan->runs, scan->sure_runs});
}

static void
consider_spooling(Plan **link, Plan *parent, const NodeWork *scan)
{
	PlanEdit *edit = scan->caching->edit;
	const Reason *obstacle = scan_obstacle(scan);

	if (obstacle == NULL)
		obstacle = spool_table(link, parent, scan);

	edit->planning->candidate->table_caches += obstacle == NULL;
	if (obstacle == NULL)
		decision_applied(edit->planning, table_name(edit, (Scan *) scan->plan),
						 OPT_CACHING,
						 because_of_both(REASON_TABLE_LOOKUP, "it", "for every row"));
	else if (edit->planning->wants_refusals)
		decision_refused(edit->planning, table_name(edit, (Scan *) scan->plan),
						 OPT_CACHING,
						 prefaced("it is not spooled, since ", NULL, obstacle));
}

/* Returns whether it has been given a spool.  The executor decides on filling that. */
static bool
consider_remote_spooling(PlanEdit *edit, Plan **link)
{
	const char *name = table_name(edit, linitial(remote_scans(edit, *link)));
	const Reason *obstacle;

	if (!settings.enable_caching)
		obstacle = because_of(REASON_SETTING_OFF, "enable_caching");
	else
		obstacle = spool_remote_lookup(edit, link);

	edit->planning->candidate->table_caches += obstacle == NULL;
	if (obstacle == NULL)
		decision_applied(edit->planning, name, OPT_CACHING,
						 because_of(REASON_REMOTE_LOOKUP, "it"));
	else if (edit->planning->wants_refusals)
		decision_refused(edit->planning, name, OPT_CACHING,
						 prefaced("it is not spooled, since ", NULL, obstacle));
	return obstacle == NULL;
}

static bool
keeps_its_rows(PlanEdit *edit, const Plan *plan)
{
	return (IsA(plan, Hash) || IsA(plan, Material) || IsA(plan, Sort)) &&
		   bms_is_subset(plan->extParam, edit->constant_params);
}

static bool
rescans_whole_table(Plan **link, void *context)
{
	PlanEdit *edit = context;

	if (IsA(*link, SeqScan))
		return bms_is_subset((*link)->extParam, edit->constant_params);
	return !keeps_its_rows(edit, *link) &&
		   plan_visit_children(*link, rescans_whole_table, edit);
}

/*
 * Probes of indexes are as quick as lookups, and a scan that has a key gets its own.  A
 * loop's work for all keys would not show in its rows.
 */
static bool
may_repay_hoisting(const NodeWork *work)
{
	PlanEdit *edit = work->caching->edit;
	Plan *plan = work->plan;

	if (work->is_settled || work->is_taken || work->serves_neighbor ||
		bms_is_subset(plan->extParam, edit->constant_params) ||
		(work->runs * work->share * plan->total_cost < LEAST_GAIN &&
		 !settings.debug_ignore_costs))
		return false;
	return (IsA(plan, Agg) ? plan_contains(plan, T_SeqScan, T_SeqScan)
						   : is_join(plan) && rescans_whole_table(&plan, edit)) &&
		   !plan_contains(plan, T_CteScan, T_CustomScan) &&
		   !plan_contains(plan, T_NestLoop, T_Gather);
}

static void
visit_node(Plan **link, Plan *parent, NodeWork visit)
{
	PlanEdit *edit = visit.caching->edit;
	Plan *plan = *link;

	plan_visit_subplans(edit->stmt, plan, visit_subplan, &visit);
	if (!visit.is_settled && is_remote_lookup(edit, plan) &&
		consider_remote_spooling(edit, link))
		return;

	if (may_repay_hoisting(&visit) &&
		offer_hoisting_over_tables(edit, link, (Calls){visit.runs, visit.sure_runs}))
	{
		visit.is_taken = true;
		visit.is_settled = is_join(plan);
	}
	visit.is_taken |= is_changeover(plan);

	/* Each worker would fill a spool of its own. */
	if (!is_gather(plan))
		plan_visit_children(plan, visit_child, &visit);

	if (IsA(plan, SeqScan) && !visit.is_settled &&
		!bms_is_subset(expression_params((Node *) plan->qual), edit->constant_params))
		consider_spooling(link, parent, &visit);
}

static bool
sends_batches(const Plan *plan)
{
	const CustomScan *join = (const CustomScan *) plan;

	return IsA(plan, CustomScan) && join->methods == &adaptive_join_methods &&
		   adaptive_join_batch_param(join) >= 0;
}

static bool
visit_child(Plan **link, void *context)
{
	const NodeWork *parent = context;
	Plan *plan = parent->plan;
	NodeWork child = *parent;

	child.plan = *link;
	child.serves_neighbor =
		is_neighbor_node(plan) || (parent->serves_neighbor && !IsA(plan, ModifyTable));
	if (IsA(plan, NestLoop) && child.plan == innerPlan(plan))
	{
		child.runs *= clamp_row_est(parent->share * outerPlan(plan)->plan_rows);
		child.share = 1;
	}
	else if (IsA(plan, RecursiveUnion) && child.plan == innerPlan(plan))
	{
		child.runs *= RECURSION_STEPS;
		child.is_settled = true;
	}
	else if (sends_batches(plan) && child.plan != outerPlan(plan))
		child.is_settled = true;
	else if (IsA(plan, Limit))
		child.share *= Min(plan->plan_rows / clamp_row_est(child.plan->plan_rows), 1);
	else if (plan->startup_cost >= child.plan->total_cost)
		child.share = 1;

	if (child.runs != parent->runs || IsA(plan, Memoize) || IsA(plan, Append))
		child.sure_runs = 0;
	if (keeps_its_rows(parent->caching->edit, plan))
		child.runs = 1;
	else if (IsA(plan, Memoize) && ((Memoize *) plan)->est_entries > 0)
		child.runs = Min(child.runs, ((Memoize *) plan)->est_entries);

	visit_node(link, plan, child);
	return false;
}

static bool
subtract_input_cost(Plan **link, void *cost)
{
	*(Cost *) cost -= (*link)->total_cost;
	return false;
}

static bool
is_in_expression(Node *node, void *subplan)
{
	return node != NULL &&
		   (node == subplan || expression_tree_walker(node, is_in_expression, subplan));
}

static bool
add_call_cost(SubPlan *subplan, void *cost)
{
	*(Cost *) cost += subplan->per_call_cost;
	return false;
}

/* A plan does not record how many rows a condition sees, but its cost counts them. */
static double
estimate_calls(const NodeWork *caller, SubPlan *subplan)
{
	Plan *plan = caller->plan;
	Cost own_cost = plan->total_cost;
	Cost row_cost = cpu_tuple_cost;
	double rows = plan->plan_rows;

	if (IsA(plan, Agg) || !is_in_expression((Node *) plan->targetlist, subplan))
	{
		plan_visit_children(plan, subtract_input_cost, &own_cost);
		plan_visit_subplans(caller->caching->edit->stmt, plan, add_call_cost,
							&row_cost);
		rows = Max(rows, own_cost / row_cost);
	}
	if (plan->startup_cost < own_cost)
		rows *= caller->share;
	return caller->runs * clamp_row_est(rows);
}

static bool
find_table(Plan **link, void *context)
{
	switch (nodeTag(*link))
	{
		case T_BitmapHeapScan:
		case T_ForeignScan:
		case T_IndexOnlyScan:
		case T_IndexScan:
		case T_SampleScan:
		case T_SeqScan:
			*(Scan **) context = (Scan *) *link;
			return true;
		default:
			return plan_visit_children(*link, find_table, context);
	}
}

static const char *
subject_of(PlanEdit *edit, Plan *subquery)
{
	Scan *scan;

	return find_table(&subquery, &scan) ? table_name(edit, scan) : NULL;
}

/* A cache of single rows costs it next to nothing, should the estimates be wrong. */
static bool
is_worth_insuring(PlanEdit *edit, const SubPlan *subplan)
{
	return (subplan->per_call_cost >= 10 * LEAST_GAIN ||
			plan_contains(*subplan_link(edit->stmt, subplan->plan_id), T_ForeignScan,
						  T_ForeignScan)) &&
		   (subplan->subLinkType == EXPR_SUBLINK ||
			subplan->subLinkType == EXISTS_SUBLINK);
}

/* Why a correlated subquery runs for every outer row, or NULL. */
static const Reason *
memoizing_obstacle(PlanEdit *edit, SubPlan *subplan, double calls, double misses)
{
	Cost gain = (calls - misses) * subplan->per_call_cost - calls * CACHE_COST;
	Hazards hazards;

	if (!settings.enable_caching)
		return because_of(REASON_SETTING_OFF, "enable_caching");
	if (!settings.enable_memoize)
		return because_of(REASON_SETTING_OFF, "enable_memoize");
	if (gain < LEAST_GAIN && !is_worth_insuring(edit, subplan) &&
		!settings.debug_ignore_costs)
		return because(REASON_FEW_REPEATS);

	hazards = hazards_of_reuse(edit, *subplan_link(edit->stmt, subplan->plan_id),
							   subplan->testexpr);
	return hazards ? hazard_reason(hazards) : NULL;
}

static void
visit_correlated(const NodeWork *caller, SubPlan *subplan, NodeWork visit)
{
	PlanEdit *edit = caller->caching->edit;
	Plan **link = subplan_link(edit->stmt, subplan->plan_id);
	double calls = estimate_calls(caller, subplan);
	double misses;
	const Reason *obstacle;

	if (calls * subplan->per_call_cost < LEAST_GAIN && !settings.debug_ignore_costs)
	{
		if (edit->planning->wants_refusals &&
			(edit->ctes == NIL || plan_edit_cte_below(edit, *link) == NULL))
			decision_refused(
				edit->planning, subject_of(edit, *link), OPT_CACHING,
				prefaced("a correlated subquery over it is not memoized, since ", NULL,
						 because(REASON_FEW_REPEATS)));
		return;
	}

	misses = estimate_distinct_keys(edit->stmt, caller->plan, subplan->args, calls);
	visit.runs = misses;

	/* memoize_subqueries() sees to this one. */
	if (edit->ctes != NIL && plan_edit_cte_below(edit, *link) != NULL)
	{
		visit_node(link, NULL, visit);
		return;
	}

	obstacle = memoizing_obstacle(edit, subplan, calls, misses);
	if (obstacle != NULL)
	{
		visit.runs = calls;
		visit.sure_runs =
			caller->share < 1 ? 0 : sure_calls(edit->planning, caller->plan, subplan);
	}
	visit_node(link, NULL, visit);

	if (obstacle == NULL)
	{
		plan_edit_save_original(edit);
		memoize_subplan(edit, subplan);
		edit->planning->candidate->table_caches++;
		recost_note_saving(edit, *link, (*link)->total_cost * (1 - misses / calls));
		decision_applied(edit->planning, subject_of(edit, *link), OPT_CACHING,
						 because(REASON_SUBQUERY_MEMOIZED));
	}
	else if (edit->planning->wants_refusals)
		decision_refused(
			edit->planning, subject_of(edit, *link), OPT_CACHING,
			prefaced("a correlated subquery over it is not memoized, since ", NULL,
					 obstacle));
}

static bool
visit_subplan(SubPlan *subplan, void *context)
{
	const NodeWork *caller = context;
	CachingPass *caching = caller->caching;
	Plan **link = subplan_link(caching->edit->stmt, subplan->plan_id);
	NodeWork visit = *caller;

	if (bms_is_member(subplan->plan_id, caching->seen))
		return false;
	caching->seen = bms_add_member(caching->seen, subplan->plan_id);

	visit.plan = *link;
	visit.sure_runs = 0;
	visit.serves_neighbor = visit.is_taken = false;
	visit.share = subplan->subLinkType == EXISTS_SUBLINK
					  ? 1 / clamp_row_est(visit.plan->plan_rows)
					  : 1;
	if (subplan->parParam != NIL)
		visit_correlated(caller, subplan, visit);
	else
	{
		if (bms_is_subset(visit.plan->extParam, caching->edit->constant_params))
			visit.runs = 1;
		visit_node(link, NULL, visit);
	}
	return false;
}

static void
visit_statement(PlanEdit *edit)
{
	CachingPass caching = {.edit = edit};
	Plan **top = &edit->stmt->planTree;

	visit_node(top, NULL,
			   (NodeWork){.caching = &caching, .plan = *top, .runs = 1, .share = 1});
}

void
cache_subqueries(PlanEdit *edit)
{
	if (may_gain_by_caching(edit->stmt))
		visit_statement(edit);
	edit->context = NULL;
}

static List *
refuse_on_copy(Planning *planning, void *stmt)
{
	PlanEdit edit;

	plan_edit_begin(&edit, planning, copyObject((PlannedStmt *) stmt));
	visit_statement(&edit);
	withdraw_decisions(planning, because_of(REASON_PLANNING_BUDGET,
											"is too cheap to repay more planning"));
	return planning->candidate->decisions;
}

List *
explain_skipped_caching(const Planning *planning, PlannedStmt *stmt)
{
	if (stmt->paramExecTypes == NIL || may_gain_by_caching(stmt))
		return NIL;
	return explain_aside(planning, refuse_on_copy, stmt);
}
