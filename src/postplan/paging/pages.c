/*
 * pages.c
 *		Doing less for the rows that a LIMIT or an OFFSET will discard.
 *
 * Both edits keep core's joins, their methods and their inputs, and only give them
 * fewer rows.  So nothing is computed that stock does not compute, whatever may raise
 * an error, and no edit depends on rows coming early.
 */
#include "postgres.h"

#include "analysis/guard_columns.h"
#include "analysis/properties.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "context/decision.h"
#include "postplan/display_names.h"
#include "postplan/paging/late_columns.h"
#include "postplan/paging/limit_pushdown.h"
#include "postplan/paging/pages.h"
#include "postplan/paging/top_n_windows.h"
#include "postplan/recost.h"
#include "postplan/stability.h"

/* A statement that costs less is done before we have looked at it. */
#define LEAST_COST 200

/*
 * A CTE of one row guards the statement by raising an error, even if only a row before
 * the page asks for it:
 *
 *		WITH auth AS (SELECT current_setting('app.user'))
 *		SELECT (TABLE auth) ... OFFSET 9
 */
static const Reason *
guard_row_obstacle(Planning *planning)
{
	ListCell *cell;

	if (planning->original == NULL)
		return NULL;
	foreach(cell, statement_properties(planning)->inventory->ctes)
	{
		if (is_guard_row(lfirst(cell)))
			return said_of("the statement", hazard_reason(HAZARD_GUARDS));
	}
	return NULL;
}

static const Reason *
paging_obstacle(PlanEdit *edit, Limit *limit)
{
	Hazards effects;

	if (!settings.enable_paging)
		return because_of(REASON_SETTING_OFF, "enable_paging");

	/* nextval() is called for the rows that are discarded too. */
	effects = caching_hazards(edit, &limit->plan);
	if (effects != 0)
		return said_of("the statement", hazard_reason(effects));
	return guard_row_obstacle(edit->planning);
}

/* Reports what is about to happen to the Limit, and returns whether that is an edit. */
static bool
decide(PlanEdit *edit, Limit *limit, Plan *input, const Reason *obstacle,
	   ReasonCode gain)
{
	const char *name = input_name(edit, input);

	if (obstacle == NULL)
		obstacle = paging_obstacle(edit, limit);
	if (obstacle != NULL)
	{
		decision_refused(edit->planning, name, OPT_PAGING, obstacle);
		return false;
	}
	plan_edit_save_original(edit);
	decision_applied(edit->planning, name, OPT_PAGING, because(gain));
	return true;
}

/* All of the keys may pass one join, and the first of them another. */
static bool
push_limits(PlanEdit *edit, Limit *top)
{
	Limit *limit = top;
	PagePath *path;

	while (
		(path = find_page_path(edit->stmt, limit)) != NULL &&
		decide(edit, limit, *path->input, page_path_obstacle(path), REASON_PAGE_FIRST))
		limit = push_limit(edit, path);
	return limit != top;
}

static bool
improve_page(Plan **link, void *context)
{
	PlanEdit *edit = context;
	Limit *limit = (Limit *) *link;
	LateColumns *late;

	if (is_top_n_window(*link))
	{
		limit = make_window_limit(edit, (WindowAgg *) *link);
		if (push_limits(edit, limit))
			outerPlan(*link) = &limit->plan;
		return false;
	}
	if (!IsA(limit, Limit))
		return false;

	push_limits(edit, limit);
	late = find_late_columns(edit, limit);
	if (late != NULL && decide(edit, limit, *link, NULL, REASON_COLUMNS_POSTPONED))
		*link = postpone_columns(edit, late);
	return false;
}

static bool
links_to_limit(Plan **link, void *context)
{
	return IsA(*link, Limit) || is_top_n_window(*link);
}

/* An exported plan may be split into tasks, which must agree on every row. */
void
improve_pages(Planning *planning, PlannedStmt *stmt)
{
	PlanEdit edit;

	if ((stmt->planTree->total_cost < LEAST_COST && !settings.debug_ignore_costs) ||
		planning->for_export || !statement_visit_plans(stmt, links_to_limit, NULL))
		return;

	plan_edit_begin(&edit, planning, stmt);
	edit.context = find_plan_context(stmt, NULL);
	statement_visit_plans(stmt, improve_page, &edit);
	recost_plan(&edit);
}
