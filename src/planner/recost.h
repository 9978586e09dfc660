/*
 * recost.h
 *		Carrying savings up through a finished plan's costs.
 */
#ifndef SHARED_CTE_RECOST_H
#define SHARED_CTE_RECOST_H

#include "planner/plan_edit.h"

/*
 * Says that each execution of the node costs this much less than its total_cost,
 * apart from any saving in its inputs.  A node that takes its place and its
 * plan_node_id inherits this.
 */
extern void recost_note_saving(PlanEdit *edit, const Plan *plan, Cost saving);

/* The same, given the new total_cost without that of the node's initplans. */
extern void recost_note_cost(PlanEdit *edit, const Plan *plan, Cost cost);

/* Lowers the costs, and calls off as much of JIT as they no longer justify. */
extern void recost_plan(PlanEdit *edit);

/* Calls off as much of JIT as this cost for the statement does not justify. */
extern void reconsider_jit(PlannedStmt *stmt, Cost cost);

#endif /* SHARED_CTE_RECOST_H */
