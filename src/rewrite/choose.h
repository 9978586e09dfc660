/*
 * choose.h
 *		Choosing among the rewritten forms of a statement.
 */
#ifndef SHARED_CTE_CHOOSE_H
#define SHARED_CTE_CHOOSE_H

#include "planning.h"

/* Sets planning->original, and scribbles on the Query. */
extern PlannedStmt *choose_plan(Planning *planning, Query *query);

#endif /* SHARED_CTE_CHOOSE_H */
