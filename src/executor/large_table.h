/*
 * large_table.h
 *		Parts for a simplehash table whose growth can be cancelled.
 *
 * With a large work_mem, doubling a table takes seconds, and simplehash never checks
 * for interrupts.  It does ask for the hash of each entry that it moves.  The table
 * is unusable after an error, so it must belong to the statement that has failed.
 */
#ifndef SHARED_CTE_EXECUTOR_LARGE_TABLE_H
#define SHARED_CTE_EXECUTOR_LARGE_TABLE_H

#include "miscadmin.h"

/* For SH_HASH_KEY, or for SH_GET_HASH, which must be assignable. */
#define HASH_INTERRUPTIBLY(hash) (*check_for_interrupts_before(&(hash)))

static inline uint32 *
check_for_interrupts_before(uint32 *hash)
{
	CHECK_FOR_INTERRUPTS();
	return hash;
}

/* The first use of much memory is slow too. */
static inline void *
allocate_interruptibly(MemoryContext memory, Size size)
{
	const Size step = (Size) 1024 * 1024;
	char *data = MemoryContextAllocHuge(memory, size);

	for (Size done = 0; done < size; done += step)
	{
		CHECK_FOR_INTERRUPTS();
		memset(data + done, 0, Min(size - done, step));
	}
	return data;
}

/* The functions that SH_USE_NONDEFAULT_ALLOCATOR asks for. */
#define DEFINE_INTERRUPTIBLE_ALLOCATOR(prefix)                                         \
	static inline void *prefix##_allocate(prefix##_hash *type, Size size)              \
	{                                                                                  \
		return allocate_interruptibly(type->ctx, size);                                \
	}                                                                                  \
	static inline void prefix##_free(prefix##_hash *type, void *pointer)               \
	{                                                                                  \
		pfree(pointer);                                                                \
	}

#endif /* SHARED_CTE_EXECUTOR_LARGE_TABLE_H */
