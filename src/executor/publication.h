/*
 * publication.h
 *		A copy of a CTE's rows that workers can read.
 *
 * The leader writes all of it before any worker starts, and it never changes
 * afterwards.  So no process waits for another.
 */
#ifndef SHARED_CTE_EXECUTOR_PUBLICATION_H
#define SHARED_CTE_EXECUTOR_PUBLICATION_H

#include "access/htup_details.h"
#include "executor/tuptable.h"
#include "lib/stringinfo.h"
#include "storage/buffile.h"
#include "storage/dsm.h"

#include "base/temp_space.h"
#include "executor/memory_budget.h"

/* The part in the Gather's shared memory. */
typedef struct Publication Publication;

/* The leader's state.  Its files last until publisher_destroy(). */
typedef struct Publisher
{
	MemoryContext memory;
	MemoryContext row_memory;
	StringInfoData bytes;	   /* the first rows, until they are published */
	StringInfoData chunk_ends; /* a uint64 for each closed chunk, likewise */
	dsm_segment *file_owner;   /* holds a SharedFileSet, once the rows spill */
	BufFile *file;
	bool optional; /* may it refuse rows?  See temp_space.h. */
	TempClaim *claim;
	MemoryClaim memory_claim; /* for the first rows, here or in shared memory */
	uint64 size;			  /* of all rows */
	uint64 file_size;		  /* of those in the file */
	int64 rows;
	uint64 chunk_start; /* the open chunk's offset, */
	int64 chunk_rows;	/* and its number of rows */
} Publisher;

extern Publisher *publisher_create(MemoryBudget *budget, bool optional);

/* False if there is no room for the row on disk. */
extern bool publisher_add(Publisher *publisher, TupleTableSlot *slot);

/* Ends the rows, and returns the amount of shared memory that they need. */
extern Size publisher_finish(Publisher *publisher);
extern Publication *publisher_publish(Publisher *publisher, void *shared_memory);
extern void publisher_destroy(Publisher *publisher);

/* Makes every row available to partial subscriptions again. */
extern void publication_restart(Publication *publication);

/* One process's place in a publication. */
typedef struct Subscription
{
	Publication *publication; /* NULL if it is closed */
	bool partial;			  /* does it get only rows that no other has taken? */
	uint64 next_chunk;		  /* if not */
	char *next;				  /* the unread rows of the current chunk */
	char *end;

	MemoryContext memory;
	BufFile *file;
	char *buffer;
	Size buffer_size;
} Subscription;

extern void subscription_open(Subscription *subscription, Publication *publication,
							  bool partial, MemoryContext memory);
extern void subscription_rewind(Subscription *subscription);
extern void subscription_close(Subscription *subscription);
extern bool subscription_next_chunk(Subscription *subscription);

/* The next row, which is good until the next call; NULL after the last. */
static inline MinimalTuple
subscription_read(Subscription *subscription)
{
	MinimalTuple row;

	if (subscription->next == subscription->end &&
		!subscription_next_chunk(subscription))
		return NULL;

	row = (MinimalTuple) subscription->next;
	subscription->next += MAXALIGN(row->t_len);
	return row;
}

#endif /* SHARED_CTE_EXECUTOR_PUBLICATION_H */
