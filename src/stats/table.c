/*
 * table.c
 *		The rows of shared_cte_stats.
 *
 * Entries come and go under the table's lock, held exclusively.  Whoever shares that
 * lock may read or change an entry under the entry's spinlock.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "storage/spin.h"
#include "utils/hsearch.h"
#include "utils/timestamp.h"

#include "base/settings.h"
#include "stats/table.h"

/* Eviction sorts the table, so it makes room for many entries at once. */
#define EVICTED_SHARE 0.05

typedef struct Entry
{
	StatsRow row;	  /* first, since it begins with the key */
	uint64 last_used; /* by the header's clock */
	slock_t mutex;
} Entry;

typedef struct Header
{
	LWLock *lock; /* NULL in a session's own table */
	uint64 clock; /* how many entries have been made */
	int64 evictions;
	TimestampTz reset_time;
} Header;

static Header session_header;
static Header *header = &session_header;
static HTAB *entries;

static shmem_request_hook_type next_shmem_request;
static shmem_startup_hook_type next_shmem_startup;

/* A query id is a hash already. */
static uint32
hash_key(const void *key, Size size)
{
	const StatsKey *k = key;

	return (uint32) k->query_id ^ murmurhash32(hash_combine(k->user, k->database));
}

static HASHCTL entry_layout = {
	.keysize = sizeof(StatsKey),
	.entrysize = sizeof(Entry),
	.hash = hash_key,
};

static void
request_shared_table(void)
{
	if (next_shmem_request != NULL)
		next_shmem_request();
	RequestAddinShmemSpace(
		add_size(CACHELINEALIGN(sizeof(Header)),
				 hash_estimate_size(Max(stats_max, 1), sizeof(Entry))));
	RequestNamedLWLockTranche("shared_cte", 1);
}

static void
attach_shared_table(void)
{
	HASHCTL layout = entry_layout;
	bool found;

	if (next_shmem_startup != NULL)
		next_shmem_startup();

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	header = ShmemInitStruct("shared_cte", sizeof(Header), &found);
	if (!found)
		*header = (Header){.lock = &GetNamedLWLockTranche("shared_cte")->lock,
						   .reset_time = GetCurrentTimestamp()};
	entries = ShmemInitHash("shared_cte stats", Max(stats_max, 1), Max(stats_max, 1),
							&layout, HASH_ELEM | HASH_FUNCTION);
	LWLockRelease(AddinShmemInitLock);
}

void
stats_table_install_hooks(void)
{
	if (!process_shared_preload_libraries_in_progress)
	{
		session_header.reset_time = GetCurrentTimestamp();
		return;
	}
	next_shmem_request = shmem_request_hook;
	shmem_request_hook = request_shared_table;
	next_shmem_startup = shmem_startup_hook;
	shmem_startup_hook = attach_shared_table;
}

static inline void
open_table(LWLockMode mode)
{
	if (header->lock != NULL)
		LWLockAcquire(header->lock, mode);
	else if (entries == NULL)
		entries = hash_create("shared_cte stats", 16, &entry_layout,
							  HASH_ELEM | HASH_FUNCTION);
}

static inline void
close_table(void)
{
	if (header->lock != NULL)
		LWLockRelease(header->lock);
}

static int
count_entries(void)
{
	return (int) hash_get_num_entries(entries);
}

static Entry **
list_entries(void)
{
	Entry **list = palloc(count_entries() * sizeof(Entry *));
	HASH_SEQ_STATUS scan;
	Entry *entry;
	int count = 0;

	hash_seq_init(&scan, entries);
	while ((entry = hash_seq_search(&scan)) != NULL)
		list[count++] = entry;
	return list;
}

static int
compare_last_use(const void *a, const void *b)
{
	uint64 x = (*(Entry *const *) a)->last_used;
	uint64 y = (*(Entry *const *) b)->last_used;

	return (x > y) - (x < y);
}

/* A session's table is over its limit if that has been lowered. */
static void
evict_least_recently_used(void)
{
	int count = count_entries();
	int kept = stats_max - Max((int) (stats_max * EVICTED_SHARE), 1);
	Entry **list = list_entries();

	Assert(kept >= 0 && kept < count);
	qsort(list, count, sizeof(Entry *), compare_last_use);
	for (int i = 0; i < count - kept; i++)
		hash_search(entries, &list[i]->row.key, HASH_REMOVE, NULL);
	header->evictions += count - kept;
	pfree(list);
}

/* Another process may have made it while we held no lock. */
static Entry *
make_entry(const StatsKey *key)
{
	Entry *entry = hash_search(entries, key, HASH_FIND, NULL);

	if (entry != NULL)
		return entry;
	if (count_entries() >= stats_max)
		evict_least_recently_used();

	/* A shared table has had room for all its entries from the start. */
	entry = hash_search(entries, key, HASH_ENTER, NULL);
	entry->row.counters = (Counters){0};
	SpinLockInit(&entry->mutex);
	header->clock++;
	return entry;
}

static inline void
add_counters(Counters *sum, const Counters *more)
{
	sum->plans_changed += more->plans_changed;
	sum->plans_unchanged += more->plans_unchanged;
	sum->plans_observed += more->plans_observed;
	sum->invalid_plans += more->invalid_plans;
	sum->planning_ms += more->planning_ms;
	sum->executions += more->executions;
	sum->switches += more->switches;
	sum->fallbacks += more->fallbacks;
	sum->observed_executions += more->observed_executions;
	sum->optimizations |= more->optimizations;
	sum->would_apply |= more->would_apply;
}

void
stats_table_add(int64 query_id, const Counters *counters)
{
	StatsKey key = {GetUserId(), MyDatabaseId, query_id};
	Entry *entry;

	Assert(stats_max > 0);
	open_table(LW_SHARED);
	entry = hash_search(entries, &key, HASH_FIND, NULL);
	if (entry == NULL)
	{
		close_table();
		open_table(LW_EXCLUSIVE);
		entry = make_entry(&key);
	}
	SpinLockAcquire(&entry->mutex);
	add_counters(&entry->row.counters, counters);
	entry->last_used = header->clock;
	SpinLockRelease(&entry->mutex);
	close_table();
}

StatsRow *
stats_table_rows(int *count)
{
	StatsRow *rows;
	Entry **list;

	open_table(LW_SHARED);
	*count = count_entries();
	rows = palloc(*count * sizeof(StatsRow));
	list = list_entries();
	for (int i = 0; i < *count; i++)
	{
		SpinLockAcquire(&list[i]->mutex);
		rows[i] = list[i]->row;
		SpinLockRelease(&list[i]->mutex);
	}
	close_table();
	return rows;
}

StatsInfo
stats_table_info(void)
{
	StatsInfo info;

	open_table(LW_SHARED);
	info = (StatsInfo){header->lock != NULL, header->evictions, header->reset_time};
	close_table();
	return info;
}

static bool
key_matches(const StatsKey *key, const StatsKey *pattern)
{
	return (pattern->user == 0 || pattern->user == key->user) &&
		   (pattern->database == 0 || pattern->database == key->database) &&
		   (pattern->query_id == 0 || pattern->query_id == key->query_id);
}

void
stats_table_reset(StatsKey pattern)
{
	HASH_SEQ_STATUS scan;
	Entry *entry;

	open_table(LW_EXCLUSIVE);
	hash_seq_init(&scan, entries);
	while ((entry = hash_seq_search(&scan)) != NULL)
	{
		if (key_matches(&entry->row.key, &pattern))
			hash_search(entries, &entry->row.key, HASH_REMOVE, NULL);
	}
	if (pattern.user == 0 && pattern.database == 0 && pattern.query_id == 0)
	{
		header->evictions = 0;
		header->reset_time = GetCurrentTimestamp();
	}
	close_table();
}
