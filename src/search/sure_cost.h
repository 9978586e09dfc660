/*
 * sure_cost.h
 *		How much of a plan's estimated cost can be counted on to repay planning.
 */
#ifndef SHARED_CTE_SEARCH_SURE_COST_H
#define SHARED_CTE_SEARCH_SURE_COST_H

#include "nodes/plannodes.h"

/*
 * Between 0 and 1.  It is for budgets only, and says nothing of which plan is better.
 */
extern double sure_share(PlannedStmt *stmt);

#endif /* SHARED_CTE_SEARCH_SURE_COST_H */
