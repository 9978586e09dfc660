/*
 * result_bounds.h
 *		The comparisons with constants that core tests as soon as a subquery has a row.
 */
#ifndef SHARED_CTE_REWRITE_RESULT_BOUNDS_H
#define SHARED_CTE_REWRITE_RESULT_BOUNDS_H

#include "access/stratnum.h"

#include "analysis/inventory.h"

/* "column op value", by the default B-tree family of the column's type. */
typedef struct ResultBound
{
	AttrNumber column;
	Oid family;
	StrategyNumber strategy;
	Oid column_type; /* as the operator takes it */
	Oid value_type;	 /* likewise */
	Node *value;
} ResultBound;

/* No row of the level that fails one of these gets any further. */
extern List *result_bounds(const QueryLevel *level);

/* The bound as a test on this expression, or NULL if there is no such operator. */
extern Node *bound_as_test(const ResultBound *bound, Node *operand);

#endif /* SHARED_CTE_REWRITE_RESULT_BOUNDS_H */
