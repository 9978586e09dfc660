/*
 * guarded_calls.h
 *		Divisions whose divisor a CASE or a NULLIF has tested for zero.
 */
#ifndef SHARED_CTE_ANALYSIS_GUARDED_CALLS_H
#define SHARED_CTE_ANALYSIS_GUARDED_CALLS_H

#include "nodes/nodes.h"

/*
 * A copy of an expression in which each such division is a COALESCE of its
 * arguments.  It is fit only to be searched for hazards, and shares its subqueries.
 */
extern Node *without_guarded_divisions(Node *expression);

#endif /* SHARED_CTE_ANALYSIS_GUARDED_CALLS_H */
