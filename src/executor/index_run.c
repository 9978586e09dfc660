/*
 * index_run.c
 *		The part of an index that has spilled: a sorted file of entries.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "executor/index_run.h"

static inline bool
precedes(const RunEntry *a, const RunEntry *b)
{
	return a->hash != b->hash ? a->hash < b->hash : a->row < b->row;
}

static uint64
fence_count(const IndexRun *run)
{
	return (run->count + run->stride - 1) / run->stride;
}

IndexRun *
index_run_create(MemoryContext memory, ResourceOwner owner, uint64 count,
				 size_t fence_bytes)
{
	IndexRun *run = MemoryContextAlloc(memory, sizeof(IndexRun));
	uint64 most_fences = Max(fence_bytes / sizeof(RunEntry), 1);

	run->file = temp_file_create(memory, owner, 1);
	run->count = count;
	run->stride = Max(count / most_fences + 1, RUN_PAGE_ENTRIES - 1);
	run->fences = MemoryContextAllocHuge(memory, fence_count(run) * sizeof(RunEntry));
	return run;
}

void
index_run_append(IndexRun *run, RunEntry entry)
{
	uint64 position = run->file->size / sizeof(RunEntry);

	Assert(position < run->count);
	Assert(position == 0 ||
		   precedes(&run->fences[(position - 1) / run->stride], &entry));

	if (position % run->stride == 0)
		run->fences[position / run->stride] = entry;
	CHECK_FOR_INTERRUPTS();
	temp_file_append(run->file, &entry, sizeof(RunEntry));
	if (position + 1 == run->count)
		temp_file_seal(run->file);
}

size_t
index_run_memory(const IndexRun *run)
{
	return fence_count(run) * sizeof(RunEntry);
}

void
index_run_free(IndexRun *run)
{
	temp_file_close(run->file);
	pfree(run->fences);
	pfree(run);
}

static void
load_page(RunCursor *cursor, IndexRun *run, uint64 start)
{
	Assert(start <= run->count);
	cursor->run = run;
	cursor->page_start = start;
	cursor->page_count = (int) Min(RUN_PAGE_ENTRIES, run->count - start);
	cursor->position = 0;
	temp_file_read(run->file, start * sizeof(RunEntry), cursor->page,
				   cursor->page_count * sizeof(RunEntry));
}

const RunEntry *
run_cursor_peek(RunCursor *cursor)
{
	if (cursor->position == cursor->page_count)
		load_page(cursor, cursor->run, cursor->page_start + cursor->page_count);
	return cursor->page_count > 0 ? &cursor->page[cursor->position] : NULL;
}

static uint64
count_preceding(const RunEntry *entries, uint64 count, const RunEntry *target)
{
	uint64 low = 0;

	while (low < count)
	{
		uint64 middle = low + (count - low) / 2;

		if (precedes(&entries[middle], target))
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

void
run_cursor_seek(RunCursor *cursor, IndexRun *run, RunEntry target)
{
	uint64 fence = count_preceding(run->fences, fence_count(run), &target);
	uint64 low = fence > 0 ? (fence - 1) * run->stride : 0;
	uint64 high = Min(fence * run->stride, run->count);

	/* Fences are more than a page apart only if memory is very short. */
	while (high - low >= RUN_PAGE_ENTRIES)
	{
		uint64 middle = low + (high - low) / 2;
		RunEntry entry;

		temp_file_read(run->file, middle * sizeof(RunEntry), &entry, sizeof(RunEntry));
		if (precedes(&entry, &target))
			low = middle + 1;
		else
			high = middle;
	}

	load_page(cursor, run, low);
	cursor->position = (int) count_preceding(cursor->page, cursor->page_count, &target);
}

void
index_run_merge(IndexRun *into, IndexRun *first, IndexRun *second)
{
	RunCursor left;
	RunCursor right;

	Assert(into->count == first->count + second->count);
	load_page(&left, first, 0);
	load_page(&right, second, 0);

	for (uint64 i = 0; i < into->count; i++)
	{
		const RunEntry *a = run_cursor_peek(&left);
		const RunEntry *b = run_cursor_peek(&right);
		RunCursor *least = b == NULL || (a != NULL && precedes(a, b)) ? &left : &right;

		index_run_append(into, least->page[least->position++]);
	}
}
