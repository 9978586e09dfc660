/*
 * folding.h
 *		Which parts of an expression core may drop as it folds constants.
 */
#ifndef SHARED_CTE_REWRITE_COALESCING_FOLDING_H
#define SHARED_CTE_REWRITE_COALESCING_FOLDING_H

#include "analysis/inventory.h"

extern bool uses_own_rows(Node *expression);

/* For a FuncExpr or OpExpr: may a body that skips an argument take its place? */
extern bool may_be_expanded(const Node *call);

/* Is it a strict call that a null constant may replace, arguments and all? */
extern bool may_become_null(Node *node, QueryLevel *level);

/* May anything outside its aggregates be dropped, for those reasons or as a branch? */
extern bool may_lose_a_part(Node *expression, QueryLevel *level);

#endif /* SHARED_CTE_REWRITE_COALESCING_FOLDING_H */
