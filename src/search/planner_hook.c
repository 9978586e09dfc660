/*
 * planner_hook.c
 *		The planner hook: the order in which a statement meets our passes.
 */
#include "postgres.h"

#include "optimizer/planner.h"
#include "tcop/tcopprot.h"

#include "analysis/constants.h"
#include "search/validation.h"
#include "base/hashing.h"
#include "base/other_extensions.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "context/decision.h"
#include "context/planning.h"
#include "postplan/explain_notes.h"
#include "postplan/lookup/subquery_caching.h"
#include "postplan/passes.h"
#include "search/fallback.h"
#include "search/plan_search.h"
#include "search/survey.h"

/* A caller's wish to hear the decisions about one statement. */
typedef struct Inquiry
{
	const char *query_string; /* compared by address, to skip nested statements */
	bool for_export;
	List *decisions;
} Inquiry;

static planner_hook_type next_planner;
static create_upper_paths_hook_type next_upper_paths_hook;

static Planning *innermost_planning;
static Inquiry *open_inquiry;

static PlannedStmt *shared_cte_planner(Query *query, const char *query_string,
									   int cursor_options, ParamListInfo bound_params);

Planning *
current_planning(void)
{
	return innermost_planning;
}

bool
is_merged_cte(const Planning *planning, const char *name)
{
	ListCell *cell;

	foreach(cell, planning->merged_ctes)
	{
		if (strcmp(lfirst(cell), name) == 0)
			return true;
	}
	return false;
}

static bool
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

bool
may_scroll_by_chance(const Planning *planning)
{
	int options = planning->cursor_options;

	return !(options & (CURSOR_OPT_SCROLL | CURSOR_OPT_NO_SCROLL)) &&
		   ((options & CURSOR_OPT_FAST_PLAN) || !(options & CURSOR_OPT_PARALLEL_OK));
}

static bool
core_may_inline(const CommonTableExpr *cte)
{
	return !cte->cterecursive &&
		   (cte->ctematerialized == CTEMaterializeNever ||
			(cte->ctematerialized == CTEMaterializeDefault && cte->cterefcount == 1));
}

/*
 * Core plans or inlines a copy of a CTE, and edits the CTE itself only to inline an
 * earlier one into it.  So the bulk of a typical statement need not be copied,
 * unless another extension's planner is going to see it, or we may narrow a recursion.
 */
void
keep_original(Planning *planning, Query *query)
{
	Query outline = *query;
	bool is_edited = next_planner != standard_planner ||
					 (planning->has_recursion && planning->original == NULL);
	ListCell *cell;

	outline.cteList = NIL;
	planning->original = copyObject(&outline);

	foreach(cell, query->cteList)
	{
		CommonTableExpr *cte = lfirst(cell);

		planning->original->cteList =
			lappend(planning->original->cteList, is_edited ? copyObject(cte) : cte);
		is_edited |= core_may_inline(cte);
	}
	if (planning->as_written == NULL)
		planning->as_written = planning->original;
}

static PlannedStmt *
call_next_planner(const Planning *planning, Query *query)
{
	return next_planner(query, planning->query_string, planning->cursor_options,
						planning->bound_params);
}

/* This makes our other planner hooks stand aside. */
static PlannedStmt *
plan_without_us(const Planning *planning, Query *query)
{
	innermost_planning = NULL;
	return call_next_planner(planning, query);
}

static void
watch_core(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
		   RelOptInfo *output, void *extra)
{
	Planning *planning = current_planning();

	if (next_upper_paths_hook != NULL)
		next_upper_paths_hook(root, stage, input, output, extra);
	if (planning == NULL || planning->core != NULL)
		return;
	planning->core = root->glob;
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
	if (next_planner == standard_planner)
		return NULL;
	if (planning->core == NULL || stmt->rtable != planning->core->finalrtable)
		return because_of(REASON_OTHER_EXTENSION, "plans the statement");
	if (planning->settings_changed)
		return because_of(REASON_OTHER_EXTENSION,
						  "changes shared_cte's settings for the statement");
	return NULL;
}

static PlannedStmt *
plan_and_improve(Planning *planning, Query *query, const Reason **takeover)
{
	PlannedStmt *stmt;

	planning->core = NULL;
	stmt = call_next_planner(planning, query);
	*takeover = takeover_of(planning, stmt);
	if (*takeover != NULL)
		return stmt;
	if (next_planner != standard_planner)
		renumber_neighbor_nodes(stmt);

	/* TimescaleDB completes such a node after us, if it is still a subplan's top. */
	if (neighbor_modifies_for_cte(stmt))
		decision_refused(
			planning, NULL, OPT_SHARING,
			because_of(REASON_OTHER_EXTENSION, "runs a CTE that modifies data"));
	else if (planning->has_cte || plan_has_cte(stmt))
		improve_plan(planning, stmt);
	else if (may_gain_by_caching(planning, stmt))
		improve_subqueries(planning, stmt);
	return stmt;
}

PlannedStmt *
plan_first(Planning *planning, Query *query)
{
	return plan_and_improve(planning, query, &planning->takeover);
}

/* Without its id, pg_stat_statements does not count the statement as planned again. */
PlannedStmt *
plan_candidate(Planning *planning, Query *query)
{
	const Reason *takeover;
	PlannedStmt *stmt;

	query->queryId = 0;
	stmt = plan_and_improve(planning, query, &takeover);
	if (takeover != NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg_internal("%s", reason_text(takeover)));
	stmt->queryId = planning->original->queryId;
	return stmt;
}

static bool
links_to_our_node(Plan **link, void *context)
{
	return is_our_node(*link);
}

static bool
plan_is_changed(const Planning *planning, PlannedStmt *stmt)
{
	return any_applied(planning->decisions) ||
		   statement_visit_plans(stmt, links_to_our_node, NULL);
}

static void
refuse_everything(Planning *planning, const Reason *reason)
{
	planning->decisions = NIL;
	decision_refused(planning, NULL, OPT_SHARING, reason);
}

static PlannedStmt *
fall_back_to_stock(Planning *planning)
{
	refuse_everything(planning, because(REASON_VALIDATION_FAILED));
	if (planning->as_written == NULL)
		return planning->original_plan;
	return plan_without_us(planning, copyObject(planning->as_written));
}

/* The plan can stay unless it has our rewrites, or may have our paths for readers. */
static PlannedStmt *
yield_to_takeover(Planning *planning, PlannedStmt *stmt)
{
	refuse_everything(planning, planning->takeover);
	if (planning->as_written != NULL &&
		(planning->as_written != planning->original || plan_has_cte(stmt)))
		return plan_without_us(planning, copyObject(planning->as_written));
	return stmt;
}

/*
 * Hints name aliases and joins that a rewrite may dissolve, and leave the rest to
 * estimates that their author has seen.  An approximate index gives other rows than
 * a sort does, so any change of cost could change the result.  So it could if a hash
 * join finds other rows than a nested loop.
 */
static const Reason *
rewriting_obstacle(const Planning *planning, Query *query)
{
	if (planning->has_hints)
		return because(REASON_HINTS);
	if (may_order_approximately(query))
		return because(REASON_APPROXIMATE_DISTANCE);
	if (result_depends_on_hashing(query))
		return because(REASON_HASH_IGNORES_COLLATION);
	return NULL;
}

PlannedStmt *
plan_as_written(Planning *planning, Query *query)
{
	static const Optimization withheld[] = {OPT_PUSHDOWN,  OPT_PRUNING, OPT_INLINING,
											OPT_ESTIMATES, OPT_REUSE,	OPT_FUSION};

	planning->decisions = NIL;
	planning->estimates = NULL;
	for (size_t i = 0; i < lengthof(withheld); i++)
		decision_refused(planning, NULL, withheld[i], planning->pinned);
	keep_original(planning, query);
	return plan_first(planning, query);
}

static PlannedStmt *
finish_plan(Planning *planning, PlannedStmt *stmt)
{
	if (planning->takeover != NULL)
		return yield_to_takeover(planning, stmt);

	notes_attach(stmt, planning->decisions);
	if (plan_is_changed(planning, stmt) && !plan_passes_validation(stmt))
		return fall_back_to_stock(planning);
	return stmt;
}

static PlannedStmt *
plan_with_rewrites(Planning *planning, Query *query)
{
	return finish_plan(planning, choose_plan(planning, query));
}

/*
 * A plan within a plan is hidden from whoever inspects or edits the one that we
 * return: a cursor, an export, or the hook of a library that was loaded after us.
 */
static bool
may_carry_fallback(const Planning *planning)
{
	return !may_scroll_by_chance(planning) && !planning->for_export &&
		   planner_hook == shared_cte_planner;
}

static PlannedStmt *
plan_statement(Planning *planning, Query *query)
{
	Prospect prospect = survey_statement(query);

	if (prospect == PROSPECT_NONE)
		return plan_without_us(planning, query);

	if (prospect == PROSPECT_ARBITRARY)
	{
		refuse_everything(planning,
						  said_of("a recursion that merges rows whose paths differ",
								  because(REASON_SEARCH_OR_CYCLE)));
		return plan_without_us(planning, query);
	}

	/* A takeover would be noticed too late: Citus turns the Query back into SQL. */
	if (next_planner != standard_planner && uses_citus_table(query))
	{
		refuse_everything(planning,
						  because_of(REASON_OTHER_EXTENSION, "plans the statement"));
		return plan_without_us(planning, query);
	}

	planning->settings = settings;
	planning->has_cte = prospect >= PROSPECT_CTE;
	planning->has_recursion = prospect == PROSPECT_RECURSION;
	planning->has_hints = may_have_hints(query, planning->query_string);
	if (prospect == PROSPECT_CORRELATION)
		return finish_plan(planning, plan_first(planning, query));

	planning->pinned = rewriting_obstacle(planning, query);
	if (planning->pinned)
		return finish_plan(planning, plan_as_written(planning, query));

	if (planning->bound_params != NULL)
		bind_parameters(query, planning->bound_params);
	if (may_carry_fallback(planning))
		return plan_with_fallbacks(planning, query, plan_with_rewrites);
	return plan_with_rewrites(planning, query);
}

static PlannedStmt *
shared_cte_planner(Query *query, const char *query_string, int cursor_options,
				   ParamListInfo bound_params)
{
	Planning *outer = innermost_planning;
	PlannedStmt *stmt;
	Planning planning = {
		.query_string = query_string,
		.cursor_options = cursor_options,
		.bound_params = bound_params,
		.wants_refusals = open_inquiry && open_inquiry->query_string == query_string,
	};

	planning.for_export = planning.wants_refusals && open_inquiry->for_export;
	innermost_planning = settings.enabled ? &planning : NULL;
	PG_TRY();
	{
		if (settings.enabled)
			stmt = plan_statement(&planning, query);
		else
			stmt = next_planner(query, query_string, cursor_options, bound_params);
	}
	PG_FINALLY();
	{
		innermost_planning = outer;
	}
	PG_END_TRY();

	if (planning.wants_refusals)
		open_inquiry->decisions = planning.decisions;
	return stmt;
}

PlannedStmt *
plan_with_decisions(Query *query, const char *query_string, bool for_export,
					List **decisions)
{
	Inquiry *outer = open_inquiry;
	Inquiry inquiry = {.query_string = query_string, .for_export = for_export};
	PlannedStmt *stmt;

	open_inquiry = &inquiry;
	PG_TRY();
	{
		stmt = pg_plan_query(query, query_string, CURSOR_OPT_PARALLEL_OK, NULL);
	}
	PG_FINALLY();
	{
		open_inquiry = outer;
	}
	PG_END_TRY();

	*decisions = inquiry.decisions;
	return stmt;
}

void
planning_install_hook(void)
{
	next_planner = planner_hook ? planner_hook : standard_planner;
	planner_hook = shared_cte_planner;
	next_upper_paths_hook = create_upper_paths_hook;
	create_upper_paths_hook = watch_core;
}
