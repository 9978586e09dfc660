/*
 * improve.c
 *		The passes over a finished plan, in order.
 */
#include "postgres.h"

#include "planner/improve.h"
#include "planner/plan_edit.h"
#include "planner/recursion.h"

void
improve_plan(Planning *planning, PlannedStmt *stmt)
{
	PlanEdit edit;

	/* Every producer is a subplan. */
	if (stmt->subplans == NIL)
		return;

	plan_edit_begin(&edit, planning, stmt);
	install_recursion_nodes(&edit);
}
