/*
 * function_calls.h
 *		The functions that a statement calls, and the right to call them.
 */
#ifndef SHARED_CTE_BASE_FUNCTION_CALLS_H
#define SHARED_CTE_BASE_FUNCTION_CALLS_H

#include "nodes/plannodes.h"

/* Each returns a sorted list of OIDs, without repeats.  The first takes a Query too. */
extern List *functions_in_expression(Node *expression);
extern List *functions_in_plan(PlannedStmt *stmt);
extern List *functions_in_plan_node(PlannedStmt *stmt, Plan *plan); /* and its inputs */

/* Is there a role that may not execute it? */
extern bool is_restricted_function(Oid function);

/*
 * Has the plan made again if the right to call one of these changes.  That is for calls
 * which it does not check when it starts: core does not watch built-in functions.
 */
extern void depend_on_functions(PlannedStmt *stmt, List *functions);

#endif /* SHARED_CTE_BASE_FUNCTION_CALLS_H */
