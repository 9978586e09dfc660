/*
 * plan_likeness.h
 *		Telling whether two plans differ.  equal() does not know plans.
 */
#ifndef SHARED_CTE_SEARCH_PLAN_LIKENESS_H
#define SHARED_CTE_SEARCH_PLAN_LIKENESS_H

#include "nodes/plannodes.h"

/*
 * Do they have the same nodes, costs and expressions?  Other fields are not compared,
 * so this shows only that one is no better than the other, not that it is as safe.
 */
extern bool plans_are_alike(PlannedStmt *a, PlannedStmt *b);

#endif /* SHARED_CTE_SEARCH_PLAN_LIKENESS_H */
