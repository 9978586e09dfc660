/*
 * expression_cost.h
 *		What an expression may cost, unless it is known to be cheap.
 */
#ifndef SHARED_CTE_COST_EXPRESSION_COST_H
#define SHARED_CTE_COST_EXPRESSION_COST_H

#include "nodes/plannodes.h"

/* The catalog has these costing as much as a comparison of two integers. */
extern bool is_slow_function(Oid function);
extern bool matches_pattern(Oid function);

/*
 * For one evaluation of an expression of this node, without its SubPlans.  Zero if it
 * only compares and computes with short values.
 */
extern Cost possible_cost(PlannedStmt *stmt, Plan *plan, Node *expression);

#endif /* SHARED_CTE_COST_EXPRESSION_COST_H */
