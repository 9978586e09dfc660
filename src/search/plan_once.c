/*
 * plan_once.c
 *		Having the next planner in the chain plan one form of a statement.
 */
#include "postgres.h"

#include "base/attempt.h"
#include "base/other_extensions.h"
#include "context/decision.h"
#include "cost/planning_effort.h"
#include "postplan/joins/keyed_joins.h"
#include "postplan/lookup/subquery_caching.h"
#include "postplan/paging/pages.h"
#include "postplan/passes.h"
#include "postplan/small_plans.h"
#include "search/original.h"
#include "rewrite/narrowing/graph_analysis.h"
#include "search/plan_once.h"

static planner_hook_type next_planner;
static create_upper_paths_hook_type next_upper_paths_hook;

bool
has_planner_below(void)
{
	return next_planner != standard_planner;
}

bool
plan_has_cte(const PlannedStmt *stmt)
{
	ListCell *cell;

	foreach(cell, stmt->subplans != NIL ? stmt->rtable : NIL)
	{
		if (lfirst_node(RangeTblEntry, cell)->rtekind == RTE_CTE)
			return true;
	}
	return false;
}

static PlannedStmt *
call_next_planner(const Planning *planning, Query *query)
{
	PlannedStmt *stmt = next_planner(query, planning->query_string,
									 planning->cursor_options, planning->bound_params);

	if (planning->tally != NULL && planning->tally->plans++ == 0)
		INSTR_TIME_SET_CURRENT(planning->tally->first_plan_time);
	return stmt;
}

PlannedStmt *
plan_without_us(const Planning *planning, Query *query)
{
	Planning *previous = set_current_planning(NULL);
	PlannedStmt *stmt = call_next_planner(planning, query);

	set_current_planning(previous);
	return stmt;
}

static void
watch_core(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
		   RelOptInfo *output, void *extra)
{
	Planning *planning = current_planning();

	if (next_upper_paths_hook != NULL)
		next_upper_paths_hook(root, stage, input, output, extra);
	if (planning == NULL || planning->candidate->core != NULL)
		return;
	planning->candidate->core = root->glob;
	planning->settings_changed =
		memcmp(&planning->settings, &settings, sizeof(Settings)) != 0;
}

/*
 * A planner that only watches core, guides it or edits its plan returns core's own
 * range table.  Any other has a plan whose parts and costs we cannot judge.
 */
static const Reason *
takeover_of(const Planning *planning, const PlannedStmt *stmt)
{
	if (!has_planner_below())
		return NULL;
	if (planning->candidate->core == NULL ||
		stmt->rtable != planning->candidate->core->finalrtable)
		return because_of(REASON_OTHER_EXTENSION, "plans the statement");
	if (planning->settings_changed)
		return because_of(REASON_OTHER_EXTENSION,
						  "changes shared_cte's settings for the statement");
	return NULL;
}

static void
refuse_sharing(Planning *planning, const PlannedStmt *stmt)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, stmt->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind != RTE_CTE || has_name(names, rte->ctename))
			continue;
		names = lappend(names, rte->ctename);
		decision_refused(planning, rte->ctename, OPT_SHARING,
						 because_of(REASON_FEW_ROWS, "the statement handles"));
	}
}

/* A rewrite may count on an edit to complete it.  An export is planned once for all. */
static bool
is_too_small_to_edit(Planning *planning)
{
	Candidate *candidate = planning->candidate;

	if (candidate->plan->subplans == NIL || candidate->is_rewritten ||
		planning->for_export || settings.debug_ignore_costs ||
		!plan_is_small(candidate->plan))
		return false;
	candidate->is_small = true;
	if (planning->wants_refusals)
		refuse_sharing(planning, candidate->plan);
	return true;
}

static void
edit_plan(Planning *planning, PlannedStmt *stmt)
{
	Candidate *candidate = planning->candidate;

	if (planning->wants_refusals)
		candidate->decisions =
			list_concat(candidate->decisions, explain_skipped_caching(planning, stmt));
	if (planning->has_cte || plan_has_cte(stmt))
	{
		if (!is_too_small_to_edit(planning))
			improve_plan(planning, stmt);
	}
	else if (may_gain_by_caching(stmt) || may_gain_by_keys(planning, stmt) ||
			 planning->candidate->has_coalesced)
		improve_subqueries(planning, stmt);
}

void
keep_stock_plan(Planning *planning, PlannedStmt *stock)
{
	Tally *tally = planning->tally;

	if (tally->is_observing && tally->stock_plan == NULL)
		tally->stock_plan = copyObject(stock);
}

/* Returns why the plan is not ours to edit, or NULL. */
static const Reason *
plan_and_edit(Planning *planning)
{
	Candidate *candidate = planning->candidate;
	Query *query = candidate->query;
	const Reason *takeover;
	PlannedStmt *stmt;

	Assert(current_planning() == planning && candidate->plan == NULL);
	if (planning->has_recursion || candidate->has_narrowed_recursion)
		analyze_graphs(planning, query);
	candidate->query = NULL;
	candidate->plan = stmt = call_next_planner(planning, query);
	if (planning->tally->plans == 1 && !candidate->is_rewritten &&
		!candidate->is_guided)
		keep_stock_plan(planning, stmt);
	if ((takeover = takeover_of(planning, stmt)) != NULL)
		return takeover;
	if (has_planner_below())
		renumber_neighbor_nodes(stmt);

	/* TimescaleDB completes such a node after us, if it is still a subplan's top. */
	if (neighbor_modifies_for_cte(stmt))
	{
		decision_refused(
			planning, NULL, OPT_SHARING,
			because_of(REASON_OTHER_EXTENSION, "runs a CTE that modifies data"));
		improve_only_recursive_unions(planning, stmt);
		return NULL;
	}

	improve_pages(planning, stmt);
	edit_plan(planning, stmt);
	return NULL;
}

void
plan_first(Planning *planning)
{
#ifdef USE_ASSERT_CHECKING
	Query *original = copyObject(planning->original);
#endif

	planning->takeover = plan_and_edit(planning);
	Assert(equal(planning->original, original));
}

void
refuse_rewrites(Planning *planning)
{
	static const Optimization withheld[] = {OPT_PUSHDOWN,	OPT_PRUNING,   OPT_INLINING,
											OPT_FLATTENING, OPT_ESTIMATES, OPT_REUSE,
											OPT_FUSION,		OPT_FRAMING};

	for (size_t i = 0; i < lengthof(withheld); i++)
		decision_refused(planning, NULL, withheld[i], pinning_reason(planning));
}

void
plan_as_written(Planning *planning, const Reason *reason)
{
	Query *query = copyObject(planning->as_written);

	planning->pin = reason;
	planning->knows_pin = true;
	begin_candidate(planning, query);
	refuse_rewrites(planning);
	keep_original(planning, query);
	plan_first(planning);
}

static void
plan_or_raise(void *planning)
{
	const Reason *takeover = plan_and_edit(planning);

	if (takeover != NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg_internal("%s", reason_text(takeover)));
}

/* Without its id, pg_stat_statements does not count the statement as planned again. */
bool
plan_alternative(Planning *planning)
{
	planning->effort += size_effort(planning->candidate->query);
	planning->candidate->query->queryId = 0;
	if (!attempt(plan_or_raise, planning))
		return false;
	planning->candidate->plan->queryId = planning->original->queryId;
	return true;
}

void
plan_once_install_hook(planner_hook_type next)
{
	next_planner = next;
	next_upper_paths_hook = create_upper_paths_hook;
	create_upper_paths_hook = watch_core;
}
