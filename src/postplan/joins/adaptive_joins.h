/*
 * adaptive_joins.h
 *		Joins between the rows of a recursion and an input that does not change.
 */
#ifndef SHARED_CTE_POSTPLAN_ADAPTIVE_JOINS_H
#define SHARED_CTE_POSTPLAN_ADAPTIVE_JOINS_H

#include "postplan/recursion/step_scope.h"

/*
 * Improves a join whose inner side, if from_inner, or else outer side has rows
 * of the named recursion.  If it does, it returns the link to the part of that
 * side that is left; otherwise NULL.
 */
extern Plan **improve_recursive_join(Plan **link, bool from_inner, const char *cte,
									 const StepScope *scope);

#endif /* SHARED_CTE_POSTPLAN_ADAPTIVE_JOINS_H */
