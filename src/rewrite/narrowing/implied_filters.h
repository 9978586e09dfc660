/*
 * implied_filters.h
 *		The filter that a level's conditions put on one entry of its FROM.
 */
#ifndef SHARED_CTE_REWRITE_IMPLIED_FILTERS_H
#define SHARED_CTE_REWRITE_IMPLIED_FILTERS_H

#include "rewrite/narrowing/narrowing_state.h"

/* A column of the entry, and a column of another that is always equal to it. */
typedef struct EqualColumn
{
	Var *own;
	Var *other; /* may belong to an outer level */
} EqualColumn;

/* The conditions are from conditions_on().  The filter's tests are harmless. */
extern Node *implied_filter(Narrowing *narrowing, Index rtindex, List *conditions);

/* The EqualColumns, by their types' own equality. */
extern List *equal_columns(Index rtindex, List *conditions);

#endif /* SHARED_CTE_REWRITE_IMPLIED_FILTERS_H */
