/*
 * function_inlining.h
 *		CTEs within set-returning SQL functions.
 */
#ifndef SHARED_CTE_REWRITE_FUNCTION_INLINING_H
#define SHARED_CTE_REWRITE_FUNCTION_INLINING_H

#include "rewrite/rewrite.h"

/* Is the entry a call that core may replace with the function's query? */
extern bool may_expand_function(const RangeTblEntry *rte);

/*
 * Replaces such calls as core will replace them.  The plan of the result lacks the
 * dependencies on the functions, which keep_checks() supplies.
 */
extern const Rewrite function_inlining;

#endif /* SHARED_CTE_REWRITE_FUNCTION_INLINING_H */
