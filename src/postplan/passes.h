/*
 * passes.h
 *		The passes over a finished plan.
 */
#ifndef SHARED_CTE_POSTPLAN_PASSES_H
#define SHARED_CTE_POSTPLAN_PASSES_H

#include "context/planning.h"

extern void improve_plan(Planning *planning, PlannedStmt *stmt);

/* Just the passes that concern a statement without a CTE. */
extern void improve_subqueries(Planning *planning, PlannedStmt *stmt);

/*
 * The one pass that no plan can do without.  A UNION that we have made of a UNION ALL
 * must keep to the memory budget, and core's node would remember every row.
 */
extern void improve_only_recursive_unions(Planning *planning, PlannedStmt *stmt);

#endif /* SHARED_CTE_POSTPLAN_PASSES_H */
