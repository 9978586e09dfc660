/*
 * value_limits.h
 *		What values an integer or an array can have.
 *
 * The level is that of the expression.  If it is NULL, only the types of columns count.
 */
#ifndef SHARED_CTE_ANALYSIS_VALUE_LIMITS_H
#define SHARED_CTE_ANALYSIS_VALUE_LIMITS_H

#include "analysis/inventory.h"

/* The case labels for an operator on any two integer types, such as PL or DIV. */
#define INTEGER_OPERATOR(name)                                                         \
	case F_INT2##name:                                                                 \
	case F_INT24##name:                                                                \
	case F_INT28##name:                                                                \
	case F_INT4##name:                                                                 \
	case F_INT42##name:                                                                \
	case F_INT48##name:                                                                \
	case F_INT8##name:                                                                 \
	case F_INT82##name:                                                                \
	case F_INT84##name

/* Is it integer arithmetic that cannot overflow, or an append to a flat array? */
extern bool stays_within_limits(const QueryLevel *level, Node *call);

extern bool is_never_negative(const QueryLevel *level, Node *integer);
extern bool may_be_least_integer(const QueryLevel *level, Node *integer);

#endif /* SHARED_CTE_ANALYSIS_VALUE_LIMITS_H */
