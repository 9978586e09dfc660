/*
 * spool.h
 *		The rows of a producer, computed as readers ask for them.
 */
#ifndef SHARED_CTE_EXECUTOR_SPOOL_H
#define SHARED_CTE_EXECUTOR_SPOOL_H

#include "base/compat.h"

#include "executor/index.h"
#include "executor/row_store.h"

typedef struct Spool
{
	PlanState *producer;
	bool started;
	bool finished;
	uint64 generation; /* how often it has been cleared */
	RowStore store;
	int64 row_count;		   /* in the store */
	TupleTableSlot *left_over; /* the row that an optional store had no room for */
	List *indexes; /* SpoolIndexes, by the number that the planner gave them */

	/* For EXPLAIN */
	int64 executions;
	int64 rows;
	int64 index_builds;
	size_t peak_memory;
	uint64 peak_disk;
} Spool;

/*
 * The spool keeps the producer's first column_count columns.  One that stands in for
 * a tuplestore of stock's has work_mem for them; any other draws on the budget.
 */
extern void spool_init(Spool *spool, PlanState *producer, int column_count,
					   bool stock_stores);

/*
 * Gives back the room that its rows take.  Only spool_produce() may go on from there.
 */
extern void spool_drop_rows(Spool *spool);

/* Forgets all rows.  The caller sees to it that the producer starts again. */
extern void spool_clear(Spool *spool);

/* The producer's next row, or NULL after its last.  The row is not stored. */
extern TupleTableSlot *spool_produce(Spool *spool);

/* Stores the producer's next row; false if it has none, or once one is left over. */
extern bool spool_extend(Spool *spool);

/* Stores rows until the producer has returned this many, or has no more. */
extern void spool_fill(Spool *spool, double rows);

/* Puts the row at the cursor in a minimal tuple slot; false at the producer's end. */
static inline bool
spool_read(Spool *spool, RowCursor *cursor, TupleTableSlot *slot)
{
	if (cursor->next == spool->store.end && !spool_extend(spool))
		return false;

	ExecStoreMinimalTuple(row_store_read(&spool->store, cursor), slot, false);
	return true;
}

extern SpoolIndex *spool_index(Spool *spool, int number);

/* Shows what EXPLAIN ANALYZE has to say about the spool and its indexes. */
extern void spool_explain(Spool *spool, ExplainState *es);

#endif /* SHARED_CTE_EXECUTOR_SPOOL_H */
