/*
 * jit_limit.h
 *		Giving a statement no more JIT than it would get without us.
 */
#ifndef SHARED_CTE_SEARCH_JIT_LIMIT_H
#define SHARED_CTE_SEARCH_JIT_LIMIT_H

#include "search/plan_comparison.h"

/* Edits the best plan.  It may plan the statement as written, whatever the budget. */
extern void limit_jit_to_stock(PlanSearch *search);

#endif /* SHARED_CTE_SEARCH_JIT_LIMIT_H */
