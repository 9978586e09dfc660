/*
 * stock_limits.h
 *		Starting neither JIT nor workers merely because our estimates are higher.
 */
#ifndef SHARED_CTE_SEARCH_STOCK_LIMITS_H
#define SHARED_CTE_SEARCH_STOCK_LIMITS_H

#include "search/plan_comparison.h"

/* Edits the best plan.  It may plan the statement as written, whatever the budget. */
extern void apply_stock_limits(PlanSearch *search);

#endif /* SHARED_CTE_SEARCH_STOCK_LIMITS_H */
