/*
 * infallible.h
 *		Which calls cannot raise an error.
 */
#ifndef SHARED_CTE_ANALYSIS_INFALLIBLE_H
#define SHARED_CTE_ANALYSIS_INFALLIBLE_H

#include "analysis/hazard.h"
#include "context/assumption.h"

/* What is known where a call stands.  All of it may be zero. */
typedef struct CallSite
{
	const QueryLevel *level;
	List *nonzero; /* expressions that the enclosing CASEs have tested */
	List *positive;
	Node *finite_series; /* the call in FROM, if is_finite_series() */
} CallSite;

/* Whatever the call, if it has a collation where it needs one. */
extern bool function_is_infallible(Oid function);

/* call is the node that calls the function: a FuncExpr, an Aggref and so on. */
extern bool call_is_infallible(Oid function, Node *call, const CallSite *context);

/*
 * The context in which a test of a CASE, with this argument if any, has passed or not.
 */
extern CallSite after_test(CallSite context, Expr *test, Expr *argument, bool passed);

/* Is it a call of generate_series that is sure to end without an error? */
extern bool is_finite_series(Node *call);

static inline bool
is_calendar_unit(Node *node)
{
	return value_is(node, IS_CALENDAR_UNIT);
}

#endif /* SHARED_CTE_ANALYSIS_INFALLIBLE_H */
