/*
 * steps.h
 *		The passes over a finished plan that concern WITH RECURSIVE.
 */
#ifndef SHARED_CTE_POSTPLAN_STEPS_H
#define SHARED_CTE_POSTPLAN_STEPS_H

#include "postplan/plan_edit.h"

/* Takes repeated work out of recursive terms, and makes joins with them adaptive. */
extern void improve_recursions(PlanEdit *edit);

/* Calls off as much of JIT as only a recursion's estimated size justifies. */
extern void limit_jit_to_certain_costs(PlannedStmt *stmt);

/*
 * Replaces each RecursiveUnion and WorkTableScan with a node of ours.  This
 * comes after the passes that look for core's nodes.
 */
extern void install_recursion_nodes(PlanEdit *edit);

#endif /* SHARED_CTE_POSTPLAN_STEPS_H */
