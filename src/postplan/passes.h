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

#endif /* SHARED_CTE_POSTPLAN_PASSES_H */
