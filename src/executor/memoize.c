/*
 * memoize.c
 *		SharedCteMemoize: runs a correlated subquery once for each distinct key.
 *
 * Core's Memoize has no use for a result that was not read to its end, as that
 * of IN or EXISTS seldom is, and goes on caching when keys do not repeat.
 *
 * A key is the bytes of the parameters' values, so 1.0 is not 1.00.  When the
 * cache is full it is emptied: that costs nothing per call, and suits keys that
 * arrive in clusters.
 */
#include "postgres.h"

#include "base/compat.h"
#include "common/hashfn.h"
#include "executor/executor.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/ruleutils.h"

#include "executor/large_table.h"
#include "executor/memoize.h"
#include "executor/memory_budget.h"
#include "executor/scan_state.h"

/*
 * After each REVIEW_CALLS calls with next to no hits, the cache stands down: it
 * takes only one key in SAMPLE_RATIO, chosen by hash so that each key is always
 * in or always out.  It resumes if those keys do begin to repeat.
 */
#define REVIEW_CALLS 8192
#define SAMPLE_RATIO 64

typedef struct CachedRow
{
	struct CachedRow *next;
	MinimalTuple tuple;
} CachedRow;

typedef struct CachedResult
{
	CachedRow *rows;
	bool complete;
	StringInfoData key;
} CachedResult;

typedef struct CacheEntry
{
	StringInfo key; /* within the result */
	CachedResult *result;
	uint32 hash;
	char status;
} CacheEntry;

#define SH_PREFIX cache
#define SH_ELEMENT_TYPE CacheEntry
#define SH_KEY_TYPE StringInfo
#define SH_KEY key
#define SH_HASH_KEY(table, key) hash_bytes((unsigned char *) (key)->data, (key)->len)
#define SH_EQUAL(table, a, b)                                                          \
	((a)->len == (b)->len && memcmp((a)->data, (b)->data, (a)->len) == 0)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) HASH_INTERRUPTIBLY((entry)->hash)
#define SH_SCOPE static inline
#define SH_USE_NONDEFAULT_ALLOCATOR
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

DEFINE_INTERRUPTIBLE_ALLOCATOR(cache)

typedef enum CallState
{
	CALL_NEW,
	CALL_REPLAYING,
	CALL_RECORDING,
	CALL_BYPASSING,
} CallState;

typedef struct KeyParam
{
	ParamExecData *value;
	int16 length;
	bool by_value;
} KeyParam;

typedef struct MemoState
{
	CustomScanState css;
	PlanState *child;
	bool seeks_one_row;
	int param_count;
	KeyParam *params;
	Bitmapset *param_ids;

	MemoryContext memory;
	MemoryClaim claim;
	cache_hash *cache; /* NULL when it is empty */

	/* The call in progress */
	CallState call;
	StringInfoData key;
	CachedResult *result;
	CachedRow **next_row;

	int delay; /* what is left of it */
	bool standing_down;
	int recent_calls;
	int recent_hits;
	int recent_misses;

	/* For EXPLAIN */
	int64 hits;
	int64 misses;
	int64 bypasses;
	size_t peak_memory;
} MemoState;

static void
memoize_begin(CustomScanState *node, EState *estate, int eflags)
{
	MemoState *state = (MemoState *) node;
	List *params = ((CustomScan *) node->ss.ps.plan)->custom_exprs;

	use_scan_slot(node, &TTSOpsMinimalTuple);
	state->child = wrapper_init_child(node, eflags);

	state->seeks_one_row = boolVal(private_field(node, MEMOIZE_SEEKS_ONE_ROW));
	state->delay = intVal(private_field(node, MEMOIZE_DELAY));
	state->param_count = list_length(params);
	state->params = palloc(state->param_count * sizeof(KeyParam));
	for (int i = 0; i < state->param_count; i++)
	{
		Param *param = list_nth_node(Param, params, i);

		state->params[i].value = &estate->es_param_exec_vals[param->paramid];
		get_typlenbyval(param->paramtype, &state->params[i].length,
						&state->params[i].by_value);
		state->param_ids = bms_add_member(state->param_ids, param->paramid);
	}

	state->memory = AllocSetContextCreate(CurrentMemoryContext, "shared_cte memoize",
										  ALLOCSET_DEFAULT_SIZES);
	memory_claim_init(&state->claim, memory_budget(estate), state->memory);
	initStringInfo(&state->key);
}

static void
empty_cache(MemoState *state)
{
	MemoryContextReset(state->memory);
	state->cache = NULL;
}

/* Leaves room for the next doubling of the context's blocks, or of the table. */
static bool
cache_is_full(MemoState *state)
{
	size_t used = MemoryContextMemAllocated(state->memory, false);

	state->peak_memory = Max(state->peak_memory, used);
	return used > get_hash_memory_limit() / 2 || !memory_claim_try(&state->claim, used);
}

/* Values are not detoasted: equal pointers will do, and unequal ones only miss. */
static bool
build_key(MemoState *state)
{
	resetStringInfo(&state->key);
	for (int i = 0; i < state->param_count; i++)
	{
		const KeyParam *param = &state->params[i];
		Datum value = param->value->value;
		bool isnull = param->value->isnull;
		size_t size = datumEstimateSpace(value, isnull, param->by_value, param->length);
		char *end;

		/* A long value is slow to copy and hash, so its call bypasses the cache. */
		if (size > BLCKSZ)
			return false;

		enlargeStringInfo(&state->key, (int) size);
		end = state->key.data + state->key.len;
		datumSerialize(value, isnull, param->by_value, param->length, &end);
		state->key.len += (int) size;
	}
	return true;
}

static void
review_hit_rate(MemoState *state)
{
	int tries = state->recent_hits + state->recent_misses;

	/* Just after resuming, only the keys that were sampled can hit. */
	if (state->standing_down)
		state->standing_down = state->recent_hits * 4 <= tries;
	else
		state->standing_down = state->recent_hits * SAMPLE_RATIO * 2 < tries;

	state->recent_calls = state->recent_hits = state->recent_misses = 0;
}

static CachedResult *
find_or_add_result(MemoState *state, bool *found)
{
	CacheEntry *entry;

	if (state->cache == NULL)
		state->cache = cache_create(state->memory, 16, NULL);

	entry = cache_insert(state->cache, &state->key, found);
	if (!*found)
	{
		CachedResult *result =
			MemoryContextAlloc(state->memory, sizeof(CachedResult) + state->key.len);

		*result = (CachedResult){
			.key = {.data = (char *) (result + 1), .len = state->key.len}};
		memcpy(result->key.data, state->key.data, state->key.len);
		entry->key = &result->key;
		entry->result = result;
	}
	return entry->result;
}

static void
begin_recording(MemoState *state)
{
	CachedRow *row = state->result->rows;

	while (row != NULL)
	{
		CachedRow *next = row->next;

		CHECK_FOR_INTERRUPTS();
		pfree(row->tuple);
		pfree(row);
		row = next;
	}
	state->result->rows = NULL;
	state->next_row = &state->result->rows;
	state->call = CALL_RECORDING;
	state->misses++;
	state->recent_misses++;
	ensure_rescan(state->child);
}

/* This is all that most calls cost while the cache stands down, so it is crude. */
static bool
key_is_sampled(const MemoState *state)
{
	uint32 hash = 0;

	for (int i = 0; i < state->param_count; i++)
	{
		const KeyParam *param = &state->params[i];
		Datum value = param->value->value;

		if (param->value->isnull)
			continue;
		if (!param->by_value)
			value =
				hash_bytes((unsigned char *) DatumGetPointer(value),
						   (int) Min(datumGetSize(value, false, param->length), 64));
		hash = murmurhash32(hash + (uint32) value + (uint32) ((uint64) value >> 32));
	}
	return hash % SAMPLE_RATIO == 0;
}

static bool
call_uses_cache(MemoState *state)
{
	if (state->delay > 0)
	{
		state->delay--;
		return false;
	}
	if (state->recent_calls++ == REVIEW_CALLS)
		review_hit_rate(state);
	return !state->standing_down || key_is_sampled(state);
}

static void
begin_call(MemoState *state)
{
	bool found;

	if (!call_uses_cache(state) || !build_key(state))
	{
		state->call = CALL_BYPASSING;
		state->bypasses++;
		ensure_rescan(state->child);
		return;
	}

	state->result = find_or_add_result(state, &found);
	if (found && (state->result->complete || state->seeks_one_row))
	{
		state->next_row = &state->result->rows;
		state->call = CALL_REPLAYING;
		state->hits++;
		state->recent_hits++;
	}
	else
		begin_recording(state);
}

static void
record_row(MemoState *state, TupleTableSlot *slot)
{
	if (TupIsNull(slot))
		state->result->complete = true;
	else
	{
		MemoryContext previous = MemoryContextSwitchTo(state->memory);
		CachedRow *row = palloc(sizeof(CachedRow));

		*row = (CachedRow){.tuple = ExecCopySlotMinimalTuple(slot)};
		*state->next_row = row;
		state->next_row = &row->next;
		MemoryContextSwitchTo(previous);
	}

	if (cache_is_full(state))
	{
		empty_cache(state);
		state->call = CALL_BYPASSING;
	}
}

static TupleTableSlot *
memoize_exec(CustomScanState *node)
{
	MemoState *state = (MemoState *) node;
	TupleTableSlot *slot;

	if (state->call == CALL_NEW)
		begin_call(state);

	if (state->call == CALL_REPLAYING)
	{
		CachedRow *row = *state->next_row;

		if (row != NULL)
		{
			state->next_row = &row->next;
			return ExecStoreMinimalTuple(row->tuple, node->ss.ss_ScanTupleSlot, false);
		}
		if (state->result->complete)
			return NULL;

		/* This caller wants more rows than the last one did. */
		state->hits--;
		state->recent_hits--;
		begin_recording(state);
	}

	slot = ExecProcNode(state->child);
	if (state->call == CALL_RECORDING)
		record_row(state, slot);
	return slot;
}

static void
memoize_end(CustomScanState *node)
{
	ExecEndNode(((MemoState *) node)->child);
}

static void
memoize_rescan(CustomScanState *node)
{
	MemoState *state = (MemoState *) node;

	/* An outer query's value, or a recursion's work table, is not in the key. */
	if (bms_nonempty_difference(node->ss.ps.chgParam, state->param_ids))
		empty_cache(state);
	wrapper_pass_changes(node, state->child);
	state->call = CALL_NEW;
}

static void
memoize_explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
	MemoState *state = (MemoState *) node;
	List *context =
		set_deparse_context_plan(es->deparse_cxt, node->ss.ps.plan, ancestors);
	List *names = NIL;
	ListCell *cell;

	foreach(cell, ((CustomScan *) node->ss.ps.plan)->custom_exprs)
		names = lappend(names, deparse_expression(lfirst(cell), context, true, false));
	ExplainPropertyList("Cache Keys", names, es);

	if (!es->analyze)
		return;
	ExplainPropertyInteger("Cache Hits", NULL, state->hits, es);
	ExplainPropertyInteger("Cache Misses", NULL, state->misses, es);
	if (state->bypasses > 0 || es->format != EXPLAIN_FORMAT_TEXT)
		ExplainPropertyInteger("Cache Bypasses", NULL, state->bypasses, es);
	ExplainPropertyUInteger("Cache Memory", "kB", (state->peak_memory + 1023) / 1024,
							es);
}

static const CustomExecMethods memoize_exec_methods = {
	.CustomName = "SharedCteMemoize",
	.BeginCustomScan = memoize_begin,
	.ExecCustomScan = memoize_exec,
	.EndCustomScan = memoize_end,
	.ReScanCustomScan = memoize_rescan,
	.ExplainCustomScan = memoize_explain,
};

static Node *
memoize_create_state(CustomScan *scan)
{
	return create_scan_state(sizeof(MemoState), &memoize_exec_methods,
							 &TTSOpsMinimalTuple);
}

const CustomScanMethods memoize_methods = {
	.CustomName = "SharedCteMemoize",
	.CreateCustomScanState = memoize_create_state,
};
