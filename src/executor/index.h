/*
 * index.h
 *		From a hash value to the rows of a spool that have it, in spool order.
 */
#ifndef SHARED_CTE_EXECUTOR_INDEX_H
#define SHARED_CTE_EXECUTOR_INDEX_H

#include "nodes/pg_list.h"

#include "executor/index_run.h"

typedef struct SpoolIndex
{
	/* Kept by the readers that extend the index */
	RowId end;			/* rows from here on have yet to be considered */
	int64 row_count;	/* of those before it */
	bool filter_passed; /* has any of them passed the index's filter? */
	int64 credit;		/* how much more work on the index has been earned */

	/* The newest entries, chained by hash value */
	struct chains_hash *chains;
	struct ChainLink *links;
	uint32 link_count;
	uint32 link_capacity;

	List *runs;			 /* IndexRuns with the older entries, oldest first */
	TempClaim *claim;	 /* for their files */
	bool is_full;		 /* it has been refused more */
	uint64 wasted_seeks; /* those that a single run would have saved */
	uint64 layout;		 /* changes whenever entries move */

	MemoryContext parent;
	MemoryContext memory; /* NULL before the first entry */
	MemoryClaim memory_claim;
	ResourceOwner owner;
	size_t peak_memory;
	uint64 peak_disk;
} SpoolIndex;

/* One search.  The index may grow or spill while it is under way. */
typedef struct IndexCursor
{
	uint32 hash;
	RowId from; /* earlier rows have been returned */

	/* Where that is, as long as the index has this layout */
	uint64 layout;
	int run_number;
	bool in_run;
	uint32 link; /* the last one returned, or zero */
	RunCursor run;
} IndexCursor;

extern void index_init(SpoolIndex *index, MemoryContext memory, ResourceOwner owner,
					   MemoryBudget *budget);

/*
 * Prepares for one more entry.  If the index is optional, this fails once it would
 * need more than memory_budget.h and temp_space.h grant.
 */
extern bool index_make_room(SpoolIndex *index, bool optional);

/* Likewise, but this fails rather than spill. */
extern bool index_make_room_in_memory(SpoolIndex *index, bool optional);

/* Rows must be added in spool order, each after index_make_room(). */
extern void index_add(SpoolIndex *index, uint32 hash, RowId row);

/* Forgets everything but the peaks. */
extern void index_clear(SpoolIndex *index);

/* Brings the peaks up to date. */
extern void index_measure(SpoolIndex *index);

extern void index_search(SpoolIndex *index, IndexCursor *cursor, uint32 hash);

/* False if there is no further row so far; it may be called again later. */
extern bool index_next(SpoolIndex *index, IndexCursor *cursor, RowId *row);

#endif /* SHARED_CTE_EXECUTOR_INDEX_H */
