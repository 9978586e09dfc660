/*
 * infallible.h
 *		Which calls cannot raise an error, whatever the values of their arguments.
 */
#ifndef SHARED_CTE_ANALYSIS_INFALLIBLE_H
#define SHARED_CTE_ANALYSIS_INFALLIBLE_H

#include "nodes/primnodes.h"

#include "context/assumption.h"

/* Whatever the call, if it has a collation where it needs one. */
extern bool function_is_infallible(Oid function);

/* call is the node that calls the function: a FuncExpr, an Aggref and so on. */
extern bool call_is_infallible(Oid function, Node *call);

static inline bool
is_calendar_unit(Node *node)
{
	return value_is(node, IS_CALENDAR_UNIT);
}

#endif /* SHARED_CTE_ANALYSIS_INFALLIBLE_H */
