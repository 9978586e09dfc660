/*
 * planning.c
 *		The planner hook: the order in which a statement meets our passes.
 */
#include "postgres.h"

#include "optimizer/planner.h"
#include "tcop/tcopprot.h"

#include "decision.h"
#include "executor/notes.h"
#include "plan_walk.h"
#include "planner/caching.h"
#include "planner/improve.h"
#include "planning.h"
#include "rewrite/choose.h"
#include "settings.h"
#include "survey.h"
#include "verify/report.h"

/* A caller's wish to hear the decisions about one statement. */
typedef struct Inquiry
{
	const char *query_string; /* compared by address, to skip nested statements */
	List *decisions;
} Inquiry;

static planner_hook_type next_planner;
static Planning *innermost_planning;
static Inquiry *open_inquiry;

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
 * unless another extension's planner is going to see it.
 */
void
keep_original(Planning *planning, Query *query)
{
	Query outline = *query;
	bool is_edited = next_planner != standard_planner;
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
}

PlannedStmt *
plan_candidate(Planning *planning, Query *query)
{
	PlannedStmt *stmt = next_planner(query, planning->query_string,
									 planning->cursor_options, planning->bound_params);

	if (planning->has_cte || plan_has_cte(stmt))
		improve_plan(planning, stmt);
	else if (may_gain_by_caching(planning, stmt))
		improve_subqueries(planning, stmt);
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
		   (plan_has_cte(stmt) && statement_visit_plans(stmt, links_to_our_node, NULL));
}

static PlannedStmt *
fall_back_to_stock(Planning *planning)
{
	planning->decisions = NIL;
	decision_refused(planning, NULL, OPT_SHARING, "the changed plan failed validation");

	if (planning->original == NULL)
		return planning->original_plan;

	/* This makes our other planner hooks stand aside. */
	innermost_planning = NULL;
	return next_planner(copyObject(planning->original), planning->query_string,
						planning->cursor_options, planning->bound_params);
}

static PlannedStmt *
plan_statement(Planning *planning, Query *query)
{
	Prospect prospect = survey_statement(query);
	PlannedStmt *stmt;

	if (prospect == PROSPECT_NONE)
		return next_planner(query, planning->query_string, planning->cursor_options,
							planning->bound_params);

	planning->has_cte = prospect == PROSPECT_CTE;
	if (prospect == PROSPECT_CORRELATION)
		stmt = plan_candidate(planning, query);
	else
	{
		stmt = choose_plan(planning, query);
		notes_attach(stmt, planning->decisions);
	}

	if (plan_is_changed(planning, stmt) && !plan_passes_validation(stmt))
		return fall_back_to_stock(planning);
	return stmt;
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
plan_with_decisions(Query *query, const char *query_string, List **decisions)
{
	Inquiry *outer = open_inquiry;
	Inquiry inquiry = {.query_string = query_string};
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
}
