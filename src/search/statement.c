/*
 * statement.c
 *		The order in which a statement meets our passes.
 */
#include "postgres.h"

#include "analysis/constants.h"
#include "base/other_extensions.h"
#include "base/plan_walker.h"
#include "context/decision.h"
#include "postplan/explain_notes.h"
#include "search/fallback.h"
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

PlannedStmt *
plan_statement(Planning *planning, Query *query, bool is_outermost)
{
	Prospect prospect = prescan_statement(query);

	if (prospect == PROSPECT_NONE)
		return plan_without_us(planning, query);

	if (prospect == PROSPECT_ARBITRARY)
		return stand_aside(planning,
						   said_of("a recursion that merges rows whose paths differ",
								   because(REASON_SEARCH_OR_CYCLE)),
						   NULL, query);

	/* A takeover would be noticed too late: Citus turns the Query back into SQL. */
	if (has_planner_below() && uses_citus_table(query))
		return stand_aside(planning,
						   because_of(REASON_OTHER_EXTENSION, "plans the statement"),
						   NULL, query);

	planning->settings = settings;
	planning->has_cte = prospect >= PROSPECT_CTE;
	planning->has_recursion = prospect == PROSPECT_RECURSION;
	planning->has_hints = (has_planner_below() || !is_outermost) &&
						  may_have_hints(query, planning->query_string);
	if (prospect == PROSPECT_CORRELATION)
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
	if (may_scroll_by_chance(planning) || planning->for_export || !is_outermost)
		return plan_with_rewrites(planning, query);
	return plan_with_fallbacks(planning, query, plan_with_rewrites);
}
