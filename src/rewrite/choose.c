/*
 * choose.c
 *		Choosing among the rewritten forms of a statement.
 */
#include "postgres.h"

#include "rewrite/checks.h"
#include "rewrite/choose.h"
#include "rewrite/narrow.h"
#include "settings.h"

/* Below this estimated cost, planning again would take more than it could save. */
#define COST_WORTH_REPLANNING 200

PlannedStmt *
choose_plan(Planning *planning, Query *query, bool has_cte)
{
	PlannedStmt *stock;
	PlannedStmt *narrowed;
	List *stock_decisions;

	if (has_cte)
		narrow_recursions(planning, query);
	stock = plan_candidate(planning, query);
	if (!has_cte || (stock->planTree->total_cost < COST_WORTH_REPLANNING &&
					 !settings.debug_ignore_costs))
		return stock;

	stock_decisions = planning->decisions;
	planning->decisions = NIL;
	query = copyObject(planning->original);
	if (!narrow_ctes(planning, query))
	{
		planning->decisions = list_concat(planning->decisions, stock_decisions);
		return stock;
	}

	narrowed = plan_candidate(planning, query);
	if (keep_checks(narrowed, stock))
		return narrowed;
	planning->decisions = stock_decisions;
	return stock;
}
