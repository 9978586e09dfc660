/*
 * index.c
 *		From a hash value to the rows of a spool that have it, in spool order.
 *
 * The index holds no keys, so its caller must recheck each row.
 *
 * New entries go to a hash table.  When that outgrows its memory it is written out
 * as a sorted run, and runs of like size are merged, so that there are
 * logarithmically many.  A search visits the runs from oldest to newest and
 * then the table, which yields spool order.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "executor/index.h"
#include "executor/large_table.h"

/* Link zero is never used, and ends a chain. */
typedef struct ChainLink
{
	RowId row;
	uint32 next;
} ChainLink;

typedef struct Chain
{
	uint32 hash;
	uint32 first;
	uint32 last;
	char status;
} Chain;

#define SH_PREFIX chains
#define SH_ELEMENT_TYPE Chain
#define SH_KEY_TYPE uint32
#define SH_KEY hash
#define SH_HASH_KEY(table, key) HASH_INTERRUPTIBLY(key)
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_USE_NONDEFAULT_ALLOCATOR
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

DEFINE_INTERRUPTIBLE_ALLOCATOR(chains)

#define ST_SORT sort_chains
#define ST_ELEMENT_TYPE Chain
#define ST_COMPARE(a, b) (((a)->hash > (b)->hash) - ((a)->hash < (b)->hash))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

#define INITIAL_CAPACITY 64

/* A seek in a run takes about as long as merging this many entries. */
#define SEEK_COST 32

void
index_init(SpoolIndex *index, MemoryContext memory, ResourceOwner owner,
		   MemoryBudget *budget)
{
	*index =
		(SpoolIndex){.parent = memory, .owner = owner, .memory_claim.budget = budget};
}

static size_t
table_memory(const SpoolIndex *index)
{
	return index->chains->size * sizeof(Chain) +
		   index->link_capacity * sizeof(ChainLink);
}

void
index_measure(SpoolIndex *index)
{
	size_t memory = index->chains ? table_memory(index) : 0;
	uint64 disk = 0;
	ListCell *cell;

	foreach(cell, index->runs)
	{
		IndexRun *run = lfirst(cell);

		memory += index_run_memory(run);
		disk += run->file->size;
	}
	index->peak_memory = Max(index->peak_memory, memory);
	index->peak_disk = Max(index->peak_disk, disk);
}

void
index_clear(SpoolIndex *index)
{
	ListCell *cell;

	index_measure(index);
	foreach(cell, index->runs)
		index_run_free(lfirst(cell));
	if (index->memory != NULL)
		MemoryContextReset(index->memory);

	*index = (SpoolIndex){
		.layout = index->layout + 1,
		.parent = index->parent,
		.memory = index->memory,
		.memory_claim = index->memory_claim,
		.owner = index->owner,
		.peak_memory = index->peak_memory,
		.peak_disk = index->peak_disk,
	};
}

/* The table may have five eighths of the index's memory.  The rest is for the runs. */
static size_t
table_memory_limit(const SpoolIndex *index, bool optional)
{
	size_t limit =
		Min(get_hash_memory_limit(), memory_claim_limit(&index->memory_claim));

	/* An index that is not optional overdraws the budget, rather than crawl. */
	if (!optional)
		limit = Max(limit, SMALL_CLAIM);
	return Min(limit / 8 * 5, (size_t) PG_INT32_MAX);
}

/* The claim covers the runs in advance, so that a large table can always spill. */
static void
update_claim(SpoolIndex *index)
{
	memory_claim_set(&index->memory_claim,
					 Max(table_memory(index) / 5 * 8, index->memory_claim.bytes));
}

static IndexRun *
create_run(SpoolIndex *index, uint64 count)
{
	return index_run_create(index->memory, index->owner, count,
							index->memory_claim.bytes / 32);
}

static void
merge_newest_runs(SpoolIndex *index)
{
	IndexRun *second = llast(index->runs);
	IndexRun *first;

	index->runs = list_delete_last(index->runs);
	first = llast(index->runs);
	llast(index->runs) = create_run(index, first->count + second->count);
	index_run_merge(llast(index->runs), first, second);

	index_run_free(first);
	index_run_free(second);
	index->layout++;
}

static bool
newest_runs_are_alike(const SpoolIndex *index)
{
	int count = list_length(index->runs);

	return count >= 2 && ((IndexRun *) list_nth(index->runs, count - 2))->count <
							 2 * ((IndexRun *) llast(index->runs))->count;
}

static void
spill_table(SpoolIndex *index)
{
	MemoryContext previous = MemoryContextSwitchTo(index->memory);
	IndexRun *run = create_run(index, index->link_count - 1);
	Chain *chains = index->chains->data;
	size_t count = 0;

	/* The table is about to be emptied, so its array can be sorted in place. */
	for (uint64 i = 0; i < index->chains->size; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (chains[i].status == chains_SH_IN_USE)
			chains[count++] = chains[i];
	}
	sort_chains(chains, count);

	for (size_t i = 0; i < count; i++)
	{
		for (uint32 link = chains[i].first; link != 0; link = index->links[link].next)
			index_run_append(run, (RunEntry){chains[i].hash, index->links[link].row});
	}

	Assert(run->file->size == run->count * sizeof(RunEntry));
	chains_reset(index->chains);
	index->link_count = 1;
	index->runs = lappend(index->runs, run);
	index->layout++;

	index_measure(index);
	while (newest_runs_are_alike(index))
		merge_newest_runs(index);
	MemoryContextSwitchTo(previous);
}

static void
create_table(SpoolIndex *index)
{
	if (index->memory == NULL)
	{
		index->memory = AllocSetContextCreate(index->parent, "shared_cte index",
											  ALLOCSET_DEFAULT_SIZES);
		memory_claim_init(&index->memory_claim, index->memory_claim.budget,
						  index->memory);
	}
	index->chains = chains_create(index->memory, INITIAL_CAPACITY / 2, NULL);
	index->links =
		MemoryContextAlloc(index->memory, INITIAL_CAPACITY * sizeof(ChainLink));
	index->link_capacity = INITIAL_CAPACITY;
	index->link_count = 1;
	update_claim(index);
}

/* Makes room for one more link and one more chain, if memory allows. */
static bool
grow_table(SpoolIndex *index, bool optional)
{
	size_t limit = table_memory_limit(index, optional);
	size_t left = limit - Min(limit, table_memory(index));

	if (index->chains->members >= index->chains->grow_threshold)
	{
		size_t growth = index->chains->size * sizeof(Chain);

		if (growth > left)
			return false;
		chains_grow(index->chains, index->chains->size * 2);
		left -= growth;
		update_claim(index);
	}

	if (index->link_count == index->link_capacity)
	{
		size_t extra = Min(index->link_capacity, left / sizeof(ChainLink));

		if (extra == 0)
			return false;
		index->link_capacity += extra;
		index->links =
			repalloc_huge(index->links, index->link_capacity * sizeof(ChainLink));
		update_claim(index);
	}
	return true;
}

/* While runs are merged, their entries are on disk twice. */
static bool
claim_space_to_spill(SpoolIndex *index)
{
	uint64 entries = index->link_count - 1;
	ListCell *cell;

	foreach(cell, index->runs)
		entries += ((IndexRun *) lfirst(cell))->count;
	return temp_space_claim(&index->claim, index->memory,
							2 * entries * sizeof(RunEntry), true);
}

bool
index_make_room_in_memory(SpoolIndex *index, bool optional)
{
	if (unlikely(index->chains == NULL))
		create_table(index);
	return likely(index->link_count < index->link_capacity &&
				  index->chains->members < index->chains->grow_threshold) ||
		   grow_table(index, optional);
}

bool
index_make_room(SpoolIndex *index, bool optional)
{
	MemoryClaim *claim = &index->memory_claim;

	if (index_make_room_in_memory(index, optional))
		return true;

	/* With less than this, the runs would be too short to be worth their files. */
	if (optional && memory_claim_limit(claim) < SMALL_CLAIM)
		return false;
	memory_claim_set(claim, Max(claim->bytes, SMALL_CLAIM));

	index->is_full = index->is_full || !claim_space_to_spill(index);
	if (index->is_full && optional)
		return false;
	spill_table(index);
	return true;
}

void
index_add(SpoolIndex *index, uint32 hash, RowId row)
{
	uint32 link;
	Chain *chain;
	bool found;

	Assert(index->link_count > 0 && index->link_count < index->link_capacity);
	Assert(index->link_count == 1 || index->links[index->link_count - 1].row < row);

	link = index->link_count++;
	index->links[link] = (ChainLink){.row = row};

	chain = chains_insert(index->chains, hash, &found);
	if (found)
		index->links[chain->last].next = link;
	else
		chain->first = link;
	chain->last = link;
}

/* Once searching several runs has cost as much as merging them would, merge them. */
static void
consider_merging(SpoolIndex *index)
{
	index->wasted_seeks += list_length(index->runs) - 1;
	if (index->wasted_seeks * SEEK_COST < ((IndexRun *) linitial(index->runs))->count)
		return;

	while (list_length(index->runs) > 1)
		merge_newest_runs(index);
	index->wasted_seeks = 0;
}

static void
find_place_again(const SpoolIndex *index, IndexCursor *cursor)
{
	cursor->layout = index->layout;
	cursor->run_number = 0;
	cursor->in_run = false;
	cursor->link = 0;
}

void
index_search(SpoolIndex *index, IndexCursor *cursor, uint32 hash)
{
	if (list_length(index->runs) > 1)
		consider_merging(index);

	cursor->hash = hash;
	cursor->from = 0;
	find_place_again(index, cursor);
}

static bool
next_in_runs(SpoolIndex *index, IndexCursor *cursor, RowId *row)
{
	for (; cursor->run_number < list_length(index->runs); cursor->run_number++)
	{
		const RunEntry *entry;

		if (!cursor->in_run)
			run_cursor_seek(&cursor->run, list_nth(index->runs, cursor->run_number),
							(RunEntry){cursor->hash, cursor->from});

		entry = run_cursor_peek(&cursor->run);
		cursor->in_run = entry != NULL && entry->hash == cursor->hash;
		if (cursor->in_run)
		{
			*row = entry->row;
			cursor->run.position++;
			return true;
		}
	}
	return false;
}

static bool
next_in_table(SpoolIndex *index, IndexCursor *cursor, RowId *row)
{
	uint32 link;

	if (cursor->link != 0)
		link = index->links[cursor->link].next;
	else
	{
		Chain *chain =
			index->chains ? chains_lookup(index->chains, cursor->hash) : NULL;

		link = chain ? chain->first : 0;
		while (link != 0 && index->links[link].row < cursor->from)
			link = index->links[link].next;
	}
	if (link == 0)
		return false;

	cursor->link = link;
	*row = index->links[link].row;
	return true;
}

bool
index_next(SpoolIndex *index, IndexCursor *cursor, RowId *row)
{
	if (cursor->layout != index->layout)
		find_place_again(index, cursor);

	if (!next_in_runs(index, cursor, row) && !next_in_table(index, cursor, row))
		return false;

	Assert(*row >= cursor->from);
	cursor->from = *row + 1;
	return true;
}
