/*
 * choose.c
 *		Choosing among the rewritten forms of a statement.
 */
#include "postgres.h"

#include "rewrite/choose.h"

PlannedStmt *
choose_plan(Planning *planning, Query *query, bool has_cte)
{
	return plan_candidate(planning, query);
}
