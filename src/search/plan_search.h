/*
 * plan_search.h
 *		Choosing among the rewritten forms of a statement.
 */
#ifndef SHARED_CTE_SEARCH_PLAN_SEARCH_H
#define SHARED_CTE_SEARCH_PLAN_SEARCH_H

#include "context/planning.h"

/* Leaves the best candidate as the current one.  Scribbles on the Query. */
extern void choose_plan(Planning *planning, Query *query);

#endif /* SHARED_CTE_SEARCH_PLAN_SEARCH_H */
