/*
 * stock_plan.h
 *		The plan that the statement would have without us.
 */
#ifndef SHARED_CTE_SEARCH_STOCK_PLAN_H
#define SHARED_CTE_SEARCH_STOCK_PLAN_H

#include "search/plan_comparison.h"

/*
 * The plan of the statement as written, with none of our estimates or paths; or NULL
 * if planning that raises an error.  It is planned on first use, outside the budget.
 * But the first plan serves if nothing guided it, and that has our plan edits.
 */
extern PlannedStmt *stock_plan(PlanSearch *search);

#endif /* SHARED_CTE_SEARCH_STOCK_PLAN_H */
