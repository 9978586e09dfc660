/*
 * subquery_fence.h
 *		Putting a subquery boundary where core will not remove it.
 */
#ifndef SHARED_CTE_REWRITE_SUBQUERY_FENCE_H
#define SHARED_CTE_REWRITE_SUBQUERY_FENCE_H

#include "analysis/inventory.h"
#include "context/reason.h"

/* The reader's level must be a SELECT that refers to no outer row. */
typedef struct Fence
{
	CteReader *reader;
	bool around_join; /* the level's whole FROM and WHERE, or the reader alone */
	List *inside;	  /* around the reader alone: the WHERE clause, divided */
	List *outside;

	const char *column;		/* the first of the columns that it is for */
	const Reason *obstacle; /* why it must not be put up, or NULL */
} Fence;

/*
 * No Query or range table entry is copied, so the inventory can still be used to
 * inline.  Returns false if the reader's level has been fenced already.
 */
extern bool put_up_fence(const Fence *fence);

#endif /* SHARED_CTE_REWRITE_SUBQUERY_FENCE_H */
