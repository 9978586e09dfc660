/*
 * improve.c
 *		The passes over a finished plan, in order.
 */
#include "postgres.h"

#include "parallel/parallel.h"
#include "planner/caching.h"
#include "planner/improve.h"
#include "planner/joins.h"
#include "planner/membership.h"
#include "planner/plan_edit.h"
#include "planner/recost.h"
#include "planner/repeated_probes.h"
#include "planner/share.h"
#include "planner/subqueries.h"
#include "recursion/recursion.h"

void
improve_plan(Planning *planning, PlannedStmt *stmt)
{
	PlanEdit edit;

	plan_edit_begin(&edit, planning, stmt);

	install_parallel_readers(&edit);
	improve_recursions(&edit);
	add_join_lookups(&edit);
	cache_subqueries(&edit);
	memoize_subqueries(&edit);
	cache_repeated_probes(&edit);
	add_membership_lookups(&edit);
	share_ctes(&edit);
	recost_plan(&edit);
	install_recursion_nodes(&edit);
}

void
improve_subqueries(Planning *planning, PlannedStmt *stmt)
{
	PlanEdit edit;

	plan_edit_begin(&edit, planning, stmt);

	cache_subqueries(&edit);
	recost_plan(&edit);
}
