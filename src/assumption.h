/*
 * assumption.h
 *		What is known about a constant, or assumed about a generic plan's parameter.
 *
 * Much is safe only for ordinary values: a LIMIT that is not negative, a divisor that
 * is not zero.  A generic plan may assume such things, since they are checked before
 * each execution; see generic_plan.h.
 */
#ifndef SHARED_CTE_ASSUMPTION_H
#define SHARED_CTE_ASSUMPTION_H

#include "nodes/params.h"
#include "nodes/pg_list.h"

typedef enum Property
{
	IS_POSITIVE,
	IS_NOT_NEGATIVE, /* or null */
	IS_NOT_ZERO,
	IS_ZERO,
	IS_ONE,
	IS_CALENDAR_UNIT, /* one that both dates and timestamps have, or null */
	IS_LIKE_PATTERN,  /* one that LIKE accepts, or null */
	IS_COMPUTABLE,	  /* an expression that raises no error */
	IS_ASCII,		  /* a value of any type that is written so, or null */
} Property;

typedef enum Boldness
{
	ASSUME_NOTHING,
	ASSUME_THE_USUAL, /* what few values contradict */
	ASSUME_ANYTHING,  /* also that a parameter has one particular value */
} Boldness;

typedef struct Assumptions
{
	Boldness allowed;
	Boldness wanted;	   /* the least that would have allowed more, if any would */
	List *made;			   /* nodes, so that a plan can carry them */
	MemoryContext context; /* of those */
} Assumptions;

/* Is it a constant with the property, or a parameter that is hereby assumed to be? */
extern bool value_is(Node *node, Property property);

/* May the plan that is being made rely on the property? */
extern bool may_assume(Property property);

/* Relies on it, for an expression that is ready for the executor. */
extern void assume(Node *expression, Property property);

/* Are those that were made true of these values? */
extern bool assumptions_hold(List *made, ParamListInfo parameters);

#endif /* SHARED_CTE_ASSUMPTION_H */
