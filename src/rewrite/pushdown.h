/*
 * pushdown.h
 *		Applying the filters of a CTE's readers inside the CTE.
 */
#ifndef SHARED_CTE_PUSHDOWN_H
#define SHARED_CTE_PUSHDOWN_H

#include "rewrite/narrowing.h"

/* Says whether it changed the statement. */
extern bool push_down_filters(Narrowing *narrowing);

#endif /* SHARED_CTE_PUSHDOWN_H */
