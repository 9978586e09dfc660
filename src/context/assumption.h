/*
 * assumption.h
 *		What is known about a constant, or assumed about an execution.
 *
 * Much is safe only for ordinary values: a LIMIT that is not negative, a divisor that
 * is not zero.  More is safe only if the caller reads all of the result.  A plan may
 * assume such things, since they are checked for each execution; see fallback.h.
 * An assumption belongs to the candidate that was current when the question was asked.
 * So an answer must not be cached where another candidate could find it.
 */
#ifndef SHARED_CTE_CONTEXT_ASSUMPTION_H
#define SHARED_CTE_CONTEXT_ASSUMPTION_H

#include "nodes/params.h"
#include "nodes/pg_list.h"

#define SMALL_STEP 10
#define SMALL_START 1000000000

typedef enum Property
{
	IS_POSITIVE,
	IS_NOT_NEGATIVE, /* or null */
	IS_NOT_ZERO,
	IS_ZERO,
	IS_ONE,
	IS_SMALL_STEP,	  /* within SMALL_STEP of zero */
	IS_SMALL_START,	  /* within SMALL_START of zero */
	IS_CALENDAR_UNIT, /* one that both dates and timestamps have, or null */
	IS_LIKE_PATTERN,  /* one that LIKE accepts, or null */
	IS_COMPUTABLE,	  /* an expression that raises no error */
	IS_ASCII,		  /* a value of any type that is written so, or null */
	IS_READ_TO_END,	  /* the statement's result */
} Property;

typedef enum Boldness
{
	ASSUME_NOTHING,
	ASSUME_THE_USUAL,  /* what few values contradict */
	ASSUME_WHOLE_READ, /* also that the caller wants every row */
	ASSUME_ANYTHING,   /* also that a parameter has one particular value */
} Boldness;

/* Looks through casts to a wider type, in which drivers differ. */
extern Node *without_widening(Node *node);

/* Is it a constant with the property, or a parameter that is hereby assumed to be? */
extern bool value_is(Node *node, Property property);

/* May a candidate rely on the property?  If not, the wish is noted for fallback.c. */
extern bool may_assume(Property property);

/* Relies on it, for an expression that is ready for the executor. */
extern void assume(Node *expression, Property property);

/* Is the statement known to be read to its end, or hereby assumed to be? */
extern bool statement_is_read_to_end(void);

/* Are those that were made true of these values?  The next one is taken to be. */
extern bool assumptions_hold(List *made, ParamListInfo parameters);
extern bool assumes_whole_read(List *made);

#endif /* SHARED_CTE_CONTEXT_ASSUMPTION_H */
