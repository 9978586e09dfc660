/*
 * guarded_calls.h
 *		Calls that could raise an error in general, but not where they stand.
 */
#ifndef SHARED_CTE_GUARDED_CALLS_H
#define SHARED_CTE_GUARDED_CALLS_H

#include "rewrite/readers.h"

/*
 * A copy of an expression of the level in which each such call is a COALESCE of its
 * arguments.  It is fit only to be searched for hazards, and shares its subqueries.
 */
extern Node *without_guarded_calls(const QueryLevel *level, Node *expression);

#endif /* SHARED_CTE_GUARDED_CALLS_H */
