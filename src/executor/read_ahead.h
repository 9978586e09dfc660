/*
 * read_ahead.h
 *		Rows that a join has taken from its driver before it joins them.
 */
#ifndef SHARED_CTE_EXECUTOR_READ_AHEAD_H
#define SHARED_CTE_EXECUTOR_READ_AHEAD_H

#include "executor/frontier.h"
#include "executor/memory_budget.h"

typedef struct ReadAhead
{
	PlanState *source;
	bool source_ended;
	Frontier *rows;
	TupleTableSlot *slot;
	MemoryClaim claim;
} ReadAhead;

extern ReadAhead *read_ahead_create(PlanState *source);

/*
 * Keeps a row of the source, for which the caller keeps this many bytes of its own in
 * all.  Returns false if there is no room for any more.
 */
extern bool read_ahead_keep(ReadAhead *ahead, TupleTableSlot *row, size_t other_bytes);

/* The source's next row, or NULL. */
extern TupleTableSlot *read_ahead_fetch(ReadAhead *ahead);

/* The next of the rows that were kept, and after those the source's. */
extern TupleTableSlot *read_ahead_next(ReadAhead *ahead);

/* Forgets the rows, and drops any temporary file. */
extern void read_ahead_clear(ReadAhead *ahead);

#endif /* SHARED_CTE_EXECUTOR_READ_AHEAD_H */
