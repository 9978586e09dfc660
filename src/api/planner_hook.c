/*
 * planner_hook.c
 *		The planner hook.
 */
#include "postgres.h"

#include "optimizer/planner.h"
#include "tcop/tcopprot.h"

#include "api/planner_hook.h"
#include "search/plan_once.h"
#include "search/statement.h"
#include "stats/counting.h"

/* A caller's wish to hear the decisions about one statement. */
typedef struct DecisionRequest
{
	const char *query_string; /* compared by address, to skip nested statements */
	bool for_export;
	List *decisions;
} DecisionRequest;

static DecisionRequest *open_request;

static PlannedStmt *
shared_cte_planner(Query *query, const char *query_string, int cursor_options,
				   ParamListInfo bound_params)
{
	Planning planning = {
		.query_string = query_string,
		.cursor_options = cursor_options,
		.bound_params = bound_params,
		.has_planner_above = planner_hook != shared_cte_planner,
		.wants_refusals = open_request && open_request->query_string == query_string,
	};
	Planning *outer = set_current_planning(&planning);
	PlannedStmt *stmt;

	planning.for_export = planning.wants_refusals && open_request->for_export;
	PG_TRY();
	{
		if (settings.enabled)
			stmt = plan_statement(&planning, query);
		else
			stmt = plan_without_us(&planning, query);
	}
	PG_FINALLY();
	{
		set_current_planning(outer);
	}
	PG_END_TRY();

	if (planning.wants_refusals && planning.candidate != NULL)
		open_request->decisions = planning.candidate->decisions;
	return stmt;
}

PlannedStmt *
plan_with_decisions(Query *query, const char *query_string, int cursor_options,
					bool for_export, List **decisions)
{
	DecisionRequest *outer = open_request;
	DecisionRequest request = {.query_string = query_string, .for_export = for_export};
	bool was_suspended = suspend_counting(true); /* folding can run statements */
	PlannedStmt *stmt;

	open_request = &request;
	PG_TRY();
	{
		stmt = pg_plan_query(query, query_string, cursor_options, NULL);
	}
	PG_FINALLY();
	{
		open_request = outer;
		suspend_counting(was_suspended);
	}
	PG_END_TRY();

	*decisions = request.decisions;
	return stmt;
}

void
planner_install_hook(void)
{
	plan_once_install_hook(planner_hook ? planner_hook : standard_planner);
	planner_hook = shared_cte_planner;
}
