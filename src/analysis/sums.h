/*
 * sums.h
 *		Taking apart the expressions that grow with one of their operands.
 */
#ifndef SHARED_CTE_ANALYSIS_SUMS_H
#define SHARED_CTE_ANALYSIS_SUMS_H

#include "nodes/primnodes.h"

/*
 * The function of an operator or a call, or InvalidOid.  An aggregate sets no
 * arguments.
 */
extern Oid called_function(Node *expression, List **arguments);

/* The terms of a sum of numbers or intervals of one type; else a list of itself. */
extern List *addends_of(Node *expression);

/* x, for the integer "x + c" with a positive constant; or NULL. */
extern Node *incremented_operand(Node *expression);

/* A column, or the length of an array in it, plus a constant. */
typedef struct ShiftedColumn
{
	Var *column;
	bool is_length;
	int shift;
} ShiftedColumn;

/* Its column is NULL if the expression is not of that form. */
extern ShiftedColumn as_shifted_column(Node *expression);

/* x, for "x < y", "x <= y" or the reverse in the order of their type; or NULL. */
extern Node *lesser_operand(Node *condition);

#endif /* SHARED_CTE_ANALYSIS_SUMS_H */
