/*
 * index_run.h
 *		The part of an index that has spilled: a sorted file of entries.
 */
#ifndef SHARED_CTE_EXECUTOR_INDEX_RUN_H
#define SHARED_CTE_EXECUTOR_INDEX_RUN_H

#include "executor/row_store.h"

/* Sorted by hash, then row.  The hash is widened to leave no padding to write. */
typedef struct RunEntry
{
	uint64 hash;
	RowId row;
} RunEntry;

typedef struct IndexRun
{
	TempFile *file;
	uint64 count;

	/* Every stride'th entry, which narrows a search before it reads the file */
	RunEntry *fences;
	uint64 stride;
} IndexRun;

#define RUN_PAGE_ENTRIES 64

/* A place in a run, with the entries that follow it. */
typedef struct RunCursor
{
	IndexRun *run;
	uint64 page_start;
	int page_count;
	int position; /* in the page */
	RunEntry page[RUN_PAGE_ENTRIES];
} RunCursor;

/* Must be followed by exactly count calls of index_run_append, in order. */
extern IndexRun *index_run_create(MemoryContext memory, ResourceOwner owner,
								  uint64 count, size_t fence_bytes);
extern void index_run_append(IndexRun *run, RunEntry entry);

/* Fills an empty run with the entries of two others. */
extern void index_run_merge(IndexRun *into, IndexRun *first, IndexRun *second);

extern size_t index_run_memory(const IndexRun *run);
extern void index_run_free(IndexRun *run);

/* Positions the cursor at the first entry that is not less than the target. */
extern void run_cursor_seek(RunCursor *cursor, IndexRun *run, RunEntry target);

/* The entry at the cursor, or NULL at the end.  Increment position to move on. */
extern const RunEntry *run_cursor_peek(RunCursor *cursor);

#endif /* SHARED_CTE_EXECUTOR_INDEX_RUN_H */
