/*
 * recost.h
 *		Carrying savings up through a finished plan's costs.
 */
#ifndef SHARED_CTE_POSTPLAN_RECOST_H
#define SHARED_CTE_POSTPLAN_RECOST_H

#include "postplan/plan_edit.h"

/*
 * Says that each execution of the node costs this much less than its total_cost,
 * apart from any saving in its inputs.  A node that takes its place and its
 * plan_node_id inherits this.
 */
extern void recost_note_saving(PlanEdit *edit, const Plan *plan, Cost saving);

/* Likewise, but only for the executions after the first few dozen. */
extern void recost_note_late_saving(PlanEdit *edit, const Plan *plan, Cost saving);

/* The same, given the new total_cost without that of the node's initplans. */
extern void recost_note_cost(PlanEdit *edit, const Plan *plan, Cost cost);

/*
 * Will the hash join try for an outer row before it builds its table?  The executor
 * goes by the costs of its inputs, and if the first side is empty it skips the other.
 * So a change of costs could reach an error that stock does not.
 */
extern bool hash_join_peeks(const Plan *join);
extern void set_hash_join_peeks(Plan *join, bool peeks);

/* Lowers the costs, and calls off as much of JIT as they no longer justify. */
extern void recost_plan(PlanEdit *edit);

/* Calls off as much of JIT as this cost for the statement does not justify. */
extern void reconsider_jit(PlannedStmt *stmt, Cost cost);

#endif /* SHARED_CTE_POSTPLAN_RECOST_H */
