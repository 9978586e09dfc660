/*
 * filter_pushdown.h
 *		Applying the filters of a CTE's readers inside the CTE.
 */
#ifndef SHARED_CTE_REWRITE_FILTER_PUSHDOWN_H
#define SHARED_CTE_REWRITE_FILTER_PUSHDOWN_H

#include "rewrite/narrowing/narrowing_state.h"

/* Says whether it changed the statement. */
extern bool push_down_filters(Narrowing *narrowing);

#endif /* SHARED_CTE_REWRITE_FILTER_PUSHDOWN_H */
