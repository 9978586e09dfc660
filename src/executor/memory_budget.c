/*
 * memory_budget.c
 *		One budget for all the memory that stock would not use to run a statement.
 *
 * Core gives work_mem to each node, but it also weighs each node's cost.  We add
 * nodes afterwards, and may add one for each of a thousand partitions.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "miscadmin.h"

#include "executor/memory_budget.h"

/* The budget, in units of work_mem times hash_mem_multiplier, and at least. */
#define BUDGET_IN_HASH_TABLES 4
#define LEAST_BUDGET ((size_t) 1024 * 1024)

/* One part in this many is only for small claims. */
#define RESERVE_RATIO 4

struct MemoryBudget
{
	EState *estate;
	size_t size;
	size_t used;
	dlist_node link;
	MemoryContextCallback removal;
};

/* An EState has no field for an extension.  The newest execution comes first. */
static dlist_head budgets = DLIST_STATIC_INIT(budgets);

static void
remove_budget(void *argument)
{
	MemoryBudget *budget = argument;

	/* Child contexts go first, and later callbacks run first: no claim is left. */
	Assert(budget->used == 0);
	dlist_delete(&budget->link);
}

static MemoryBudget *
create_budget(EState *estate)
{
	MemoryBudget *budget =
		MemoryContextAlloc(estate->es_query_cxt, sizeof(MemoryBudget));
	size_t unit = Min(get_hash_memory_limit(), SIZE_MAX / 2 / BUDGET_IN_HASH_TABLES);

	*budget = (MemoryBudget){
		.estate = estate,
		.size = Max(unit * BUDGET_IN_HASH_TABLES, LEAST_BUDGET),
		.removal = {.func = remove_budget, .arg = budget},
	};
	MemoryContextRegisterResetCallback(estate->es_query_cxt, &budget->removal);
	dlist_push_head(&budgets, &budget->link);
	return budget;
}

MemoryBudget *
memory_budget(EState *estate)
{
	dlist_iter position;

	while (estate->es_epq_active != NULL)
		estate = estate->es_epq_active->parentestate;

	dlist_foreach(position, &budgets)
	{
		MemoryBudget *budget = dlist_container(MemoryBudget, link, position.cur);

		if (budget->estate == estate)
			return budget;
	}
	return create_budget(estate);
}

void
memory_claim_init(MemoryClaim *claim, MemoryBudget *budget, MemoryContext memory)
{
	Assert(budget != NULL && memory != NULL);
	*claim = (MemoryClaim){.budget = budget, .memory = memory};
}

/* What the claim may have, if all claims together may have this much. */
static size_t
share_of(const MemoryClaim *claim, size_t total)
{
	return claim->bytes + (total - Min(total, claim->budget->used));
}

size_t
memory_claim_limit(const MemoryClaim *claim)
{
	size_t size = claim->budget->size;
	size_t if_small = Min(share_of(claim, size), SMALL_CLAIM);
	size_t if_large = share_of(claim, size - size / RESERVE_RATIO);

	return Max(if_small, if_large);
}

static void
release_claim(void *argument)
{
	MemoryClaim *claim = argument;

	memory_claim_set(claim, 0);
	claim->release.func = NULL;
}

void
memory_claim_set(MemoryClaim *claim, size_t bytes)
{
	Assert(claim->budget->used >= claim->bytes);
	claim->budget->used += bytes - claim->bytes;
	claim->bytes = bytes;

	if (bytes > 0 && claim->release.func == NULL)
	{
		claim->release = (MemoryContextCallback){.func = release_claim, .arg = claim};
		MemoryContextRegisterResetCallback(claim->memory, &claim->release);
	}
}
