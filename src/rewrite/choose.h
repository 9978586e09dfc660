/*
 * choose.h
 *		Choosing among the rewritten forms of a statement.
 */
#ifndef SHARED_CTE_CHOOSE_H
#define SHARED_CTE_CHOOSE_H

#include "planning.h"

/* Scribbles on query, of which planning->original must be a copy. */
extern PlannedStmt *choose_plan(Planning *planning, Query *query);

#endif /* SHARED_CTE_CHOOSE_H */
