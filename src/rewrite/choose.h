/*
 * choose.h
 *		Choosing among the rewritten forms of a statement.
 */
#ifndef SHARED_CTE_CHOOSE_H
#define SHARED_CTE_CHOOSE_H

#include "planning.h"

extern PlannedStmt *choose_plan(Planning *planning, Query *query, bool has_cte);

#endif /* SHARED_CTE_CHOOSE_H */
