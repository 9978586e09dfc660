/*
 * infallible.h
 *		Which calls cannot raise an error, whatever the values of their arguments.
 */
#ifndef SHARED_CTE_INFALLIBLE_H
#define SHARED_CTE_INFALLIBLE_H

#include "nodes/primnodes.h"

/* call is the node that calls the function: a FuncExpr, an Aggref and so on. */
extern bool call_is_infallible(Oid function, Node *call);

#endif /* SHARED_CTE_INFALLIBLE_H */
