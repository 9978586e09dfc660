/*
 * memory_budget.h
 *		One budget for all the memory that stock would not use to run a statement.
 *
 * Whatever grows with the data has a claim, and asks before it grows.  If it is
 * refused, it spills or does without.  Like work_mem, the budget is for one process.
 */
#ifndef SHARED_CTE_EXECUTOR_MEMORY_BUDGET_H
#define SHARED_CTE_EXECUTOR_MEMORY_BUDGET_H

#include "nodes/execnodes.h"

/*
 * Part of the budget is kept for claims of up to this size, so that what has been
 * refused more can still have the buffers with which to spill.
 */
#define SMALL_CLAIM ((size_t) 64 * 1024)

typedef struct MemoryBudget MemoryBudget;

typedef struct MemoryClaim
{
	MemoryBudget *budget;
	size_t bytes;
	MemoryContext memory;
	MemoryContextCallback release; /* its func is NULL unless it is registered */
} MemoryClaim;

/* The budget of the execution, which its EvalPlanQual rechecks share. */
extern MemoryBudget *memory_budget(EState *estate);

/*
 * A claim falls to zero whenever the context is reset or deleted, and must not be
 * moved or overwritten at other times.  The context must be the executor's or below it.
 */
extern void memory_claim_init(MemoryClaim *claim, MemoryBudget *budget,
							  MemoryContext memory);

/* The most that the claim could be raised to now; never less than it has. */
extern size_t memory_claim_limit(const MemoryClaim *claim);

/* Records how much is in use, in all, even if that overdraws the budget. */
extern void memory_claim_set(MemoryClaim *claim, size_t bytes);

/* Likewise, but only within the limit. */
static inline bool
memory_claim_try(MemoryClaim *claim, size_t bytes)
{
	if (bytes == claim->bytes)
		return true;
	if (bytes > memory_claim_limit(claim))
		return false;
	memory_claim_set(claim, bytes);
	return true;
}

#endif /* SHARED_CTE_EXECUTOR_MEMORY_BUDGET_H */
