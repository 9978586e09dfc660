/*
 * function_inlining.h
 *		CTEs within set-returning SQL functions.
 */
#ifndef SHARED_CTE_REWRITE_FUNCTION_INLINING_H
#define SHARED_CTE_REWRITE_FUNCTION_INLINING_H

#include "context/planning.h"

/* Is the entry a call that core may replace with the function's query? */
extern bool may_expand_function(const RangeTblEntry *rte);

/*
 * Returns a copy of the statement in which such calls are replaced as core will
 * replace them; or the statement itself, if there are none or that raises an error.
 * The plan of the copy lacks the dependencies on the functions, which keep_checks()
 * supplies.
 */
extern Query *expand_functions(Planning *planning, Query *statement);

#endif /* SHARED_CTE_REWRITE_FUNCTION_INLINING_H */
