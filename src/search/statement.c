/*
 * statement.c
 *		The order in which a statement meets our passes.
 */
#include "postgres.h"

#include "analysis/constants.h"
#include "base/heap_trimming.h"
#include "base/other_extensions.h"
#include "base/plan_walker.h"
#include "base/query_ids.h"
#include "context/decision.h"
#include "postplan/explain_notes.h"
#include "search/fallback.h"
#include "search/labeling.h"
#include "search/observation.h"
#include "search/plan_once.h"
#include "search/plan_search.h"
#include "search/prescan.h"
#include "search/statement.h"
#include "search/validation.h"

static bool
links_to_our_node(Plan **link, void *context)
{
	return is_our_node(*link);
}

/* The one edit that leaves none of our nodes behind puts a Gather over a reader. */
static bool
plan_is_changed(const Candidate *chosen)
{
	return chosen->is_rewritten || chosen->is_guided ||
		   (chosen->plan->parallelModeNeeded && plan_has_cte(chosen->plan)) ||
		   (!chosen->is_small &&
			statement_visit_plans(chosen->plan, links_to_our_node, NULL));
}

/* Makes stock's plan the chosen one.  It is planned from the Query if it is NULL. */
static PlannedStmt *
stand_aside(Planning *planning, const Reason *reason, PlannedStmt *stock, Query *query)
{
	Candidate *candidate = begin_candidate(planning, NULL);

	decision_refused(planning, NULL, OPT_SHARING, reason);
	candidate->plan = stock ? stock : plan_without_us(planning, query);
	planning->takeover = reason;
	return candidate->plan;
}

/* The plan can stay unless it has our rewrites, or may have our paths for readers. */
static PlannedStmt *
yield_to_takeover(Planning *planning)
{
	PlannedStmt *stmt = planning->candidate->plan;

	if (planning->as_written != NULL &&
		(planning->as_written != planning->original || plan_has_cte(stmt)))
		return stand_aside(planning, planning->takeover, NULL,
						   copyObject(planning->as_written));
	return stand_aside(planning, planning->takeover, stmt, NULL);
}

static PlannedStmt *
finish_plan(Planning *planning)
{
	Candidate *chosen = planning->candidate;

	if (planning->takeover != NULL)
		return yield_to_takeover(planning);

	notes_attach(chosen->plan, chosen->decisions);
	if (plan_is_changed(chosen) && !plan_passes_validation(chosen->plan))
		return stand_aside(planning, because(REASON_VALIDATION_FAILED),
						   planning->original_plan, copyObject(planning->as_written));
	return chosen->plan;
}

static PlannedStmt *
plan_with_rewrites(Planning *planning, Query *query)
{
	choose_plan(planning, query);
	return finish_plan(planning);
}

static PlannedStmt *
plan_our_way(Planning *planning, Query *query)
{
	if (!planning->may_rewrite)
	{
		begin_candidate(planning, query);
		plan_first(planning);
		return finish_plan(planning);
	}

	if (planning->bound_params != NULL)
		bind_parameters(query, planning->bound_params);

	/*
	 * A plan within a plan is hidden from whoever inspects or edits the one that we
	 * return: a cursor, an export, or the hook of a library that was loaded after us.
	 */
	if (may_scroll_by_chance(planning) || planning->for_export ||
		planning->has_planner_above)
		return plan_with_rewrites(planning, query);
	return plan_with_fallbacks(planning, query, plan_with_rewrites);
}

/* Why the statement is not for us, although it has something for us; or NULL. */
static const Reason *
statement_obstacle(const Planning *planning, Query *query, Prospect prospect)
{
	if (statement_is_skipped(query, planning->query_string))
		return because(REASON_QUERY_SKIPPED);
	if (prospect == PROSPECT_ARBITRARY)
		return said_of("a recursion that merges rows whose paths differ",
					   because(REASON_SEARCH_OR_CYCLE));

	/* A takeover would be noticed too late: Citus turns the Query back into SQL. */
	if (has_planner_below() && uses_citus_table(query))
		return because_of(REASON_OTHER_EXTENSION, "plans the statement");

	/* An export is made to be run. */
	if (settings.observe_only && planning->for_export)
		return because(REASON_OBSERVE_ONLY);
	return NULL;
}

/* Whoever asks what we would do gets our plan, even if we only observe. */
static PlannedStmt *
plan_for_inquiry(Planning *planning, Query *query)
{
	PlannedStmt *stmt = plan_our_way(planning, query);

	if (settings.observe_only && applied_decisions(planning->candidate->decisions))
		decision_refused(planning, NULL, OPT_SHARING, because(REASON_OBSERVE_ONLY));
	return stmt;
}

static PlannedStmt *
plan_for_execution(Planning *planning, Query *query)
{
	int64 query_id = statement_id(query, planning->query_string);
	PlannedStmt *stmt = settings.observe_only
							? plan_and_only_observe(planning, query, plan_our_way)
							: plan_our_way(planning, query);

	label_plan(planning, stmt, query_id);
	return stmt;
}

PlannedStmt *
plan_statement(Planning *planning, Query *query)
{
	Prospect prospect = prescan_statement(query);
	const Reason *obstacle;
	Tally tally;
	PlannedStmt *stmt;

	if (prospect == PROSPECT_NONE)
		return plan_without_us(planning, query);
	if ((obstacle = statement_obstacle(planning, query, prospect)) != NULL)
		return stand_aside(planning, obstacle, NULL, query);

	relax_heap_trimming();
	planning->settings = settings;
	planning->has_cte = prospect >= PROSPECT_CTE;
	planning->has_recursion = prospect == PROSPECT_RECURSION;
	planning->may_rewrite = prospect > PROSPECT_CORRELATION;
	planning->has_hints = (has_planner_below() || planning->has_planner_above) &&
						  may_have_hints(query, planning->query_string);

	tally = (Tally){0};
	planning->tally = &tally;
	stmt = planning->wants_refusals ? plan_for_inquiry(planning, query)
									: plan_for_execution(planning, query);
	planning->tally = NULL;
	return stmt;
}
