/*
 * expression_set.h
 *		Lists of expressions as sets, in time that is linear in their length.
 *
 * Core's list_difference() and the like compare all pairs, and cannot be cancelled.
 * Generated SQL has lists of thousands of values or conditions.  These functions
 * compare by equal(), keep the first list's order, and return a new list.
 */
#ifndef SHARED_CTE_BASE_EXPRESSION_SET_H
#define SHARED_CTE_BASE_EXPRESSION_SET_H

#include "nodes/pg_list.h"

/* The first of each set of equal expressions. */
extern List *distinct_expressions(const List *expressions);

/* Those that are among the others, and those that are not. */
extern List *expressions_among(const List *expressions, const List *others);
extern List *expressions_except(const List *expressions, const List *others);

#endif /* SHARED_CTE_BASE_EXPRESSION_SET_H */
