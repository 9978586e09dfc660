/*
 * range_search.c
 *		Finding a spool's rows by ranges, lists, arrays' elements and OR.
 *
 * The indexes are built in one go, over the rows that the spool has by then, once
 * other passes have cost many times as much as that.  If the spool grows, its
 * newer rows are scanned until they in turn have paid for sorting again.
 *
 * An index tells how many rows it would find before any is read.  So each pass
 * decides for itself, and one with a wide range is a scan as on stock.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "lib/qunique.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/memutils.h"
#include "utils/ruleutils.h"

#include "base/compat.h"
#include "executor/explain_keys.h"
#include "executor/lazy_start.h"
#include "executor/range_search.h"

/* All in units of one row of a scan */
#define SETUP_COST 2000
#define SEARCH_COST 12 /* for each index */
#define CANDIDATE_COST 3

#define SCANS_BEFORE_HASHING 8

#define NO_ROW PG_UINT64_MAX

#define ST_SORT sort_rows
#define ST_ELEMENT_TYPE RowId
#define ST_COMPARE(a, b) ((*(a) > *(b)) - (*(a) < *(b)))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static int
compare_rows(const void *a, const void *b)
{
	return *(const RowId *) a != *(const RowId *) b;
}

static void
prepare_indexes(RangeSearch *search)
{
	MemoryContext previous =
		MemoryContextSwitchTo(search->econtext->ecxt_per_query_memory);
	ListCell *cell;

	search->filter = ExecInitQual(search->plan.filter, NULL);
	foreach(cell, search->plan.arms)
		search->indexes = lappend(
			search->indexes, arm_index_create(search->plan.arms, lfirst(cell),
											  search->plan.extreme, search->spool));
	search->memory = AllocSetContextCreate(
		CurrentMemoryContext, "shared_cte candidates", ALLOCSET_SMALL_SIZES);
	memory_claim_init(&search->claim, memory_budget(search->econtext->ecxt_estate),
					  search->memory);
	MemoryContextSwitchTo(previous);
}

RangeSearch *
range_search_create(RangePlan plan, Spool *spool, ExprContext *econtext)
{
	RangeSearch *search = palloc(sizeof(RangeSearch));

	*search = (RangeSearch){.plan = plan, .spool = spool, .econtext = econtext};
	if (!may_start_lazily((Node *) plan.filter) ||
		!may_start_lazily((Node *) plan.arms))
		prepare_indexes(search);
	return search;
}

void
range_search_forget(RangeSearch *search)
{
	ListCell *cell;

	foreach(cell, search->indexes)
		arm_index_clear(lfirst(cell));
	if (search->memory != NULL)
		MemoryContextReset(search->memory);
	search->credit = 0;
	search->end = 0;
	search->row_count = 0;
	search->out_of_room = false;
}

static int64
search_cost(const RangeSearch *search)
{
	return (int64) SEARCH_COST * list_length(search->plan.arms);
}

void
range_search_end_pass(RangeSearch *search, int64 rows)
{
	search->credit += Max(rows - search_cost(search), 0);
	if (!search->is_listing)
		search->usual_rows += ((double) rows - search->usual_rows) / 8;
	search->is_listing = false;
}

/* A pass that finds more rows than fit is not worth sorting them for. */
static void
allocate_candidates(RangeSearch *search)
{
	size_t limit = Min(get_hash_memory_limit(), memory_claim_limit(&search->claim)) / 4;

	search->capacity = Min(search->row_count, (int64) (limit / sizeof(RowId)));
	search->candidates.rows =
		MemoryContextAllocHuge(search->memory, search->capacity * sizeof(RowId));
	memory_claim_set(&search->claim, search->capacity * sizeof(RowId));
}

static bool
index_row(RangeSearch *search, RowCursor *cursor)
{
	ExprContext *econtext = search->econtext;
	RowId row = cursor->next;
	ListCell *cell;

	ResetExprContext(econtext);
	spool_read(search->spool, cursor, econtext->ecxt_scantuple);
	if (!ExecQual(search->filter, econtext))
		return true;

	search->first_row = Min(search->first_row, row);
	foreach(cell, search->indexes)
	{
		if (!arm_index_add(lfirst(cell), econtext, row))
			return false;
	}
	return true;
}

static bool
for_each_index(RangeSearch *search, bool (*step)(ArmIndex *index))
{
	ListCell *cell;

	foreach(cell, search->indexes)
	{
		if (!step(lfirst(cell)))
			return false;
	}
	return true;
}

static bool
fill_indexes(RangeSearch *search, RowCursor *cursor)
{
	if (!for_each_index(search, arm_index_begin))
		return false;

	search->first_row = NO_ROW;
	for (cursor->next = 0; search->row_count < search->spool->row_count;
		 search->row_count++)
	{
		if (!index_row(search, cursor))
			return false;
		CHECK_FOR_INTERRUPTS();
	}
	search->end = cursor->next;
	return for_each_index(search, arm_index_finish);
}

static void
build_indexes(RangeSearch *search, RowCursor *cursor)
{
	if (search->indexes == NIL)
		prepare_indexes(search);
	range_search_forget(search);

	if (fill_indexes(search, cursor))
		allocate_candidates(search);
	else
	{
		range_search_forget(search);
		search->out_of_room = true;
	}
}

static int
scans_before_building(RangeSearch *search)
{
	ListCell *cell;

	if (search->scans_to_build > 0)
		return search->scans_to_build;
	foreach(cell, search->plan.arms)
		search->scans_to_build += arm_is_hashed(search->plan.arms, lfirst(cell))
									  ? SCANS_BEFORE_HASHING
									  : SCANS_BEFORE_SORTING;
	return search->scans_to_build;
}

static bool
should_build(RangeSearch *search)
{
	int64 rows = search->spool->row_count;

	if (rows == search->row_count || search->out_of_room)
		return false;
	if (search->plan.eager)
		return rows >= 2 * search->row_count;
	return search->credit >= SETUP_COST &&
		   search->credit >= SETUP_COST + rows * scans_before_building(search);
}

static bool
has_first_row(const RangeSearch *search, int64 from)
{
	for (int64 i = from; i < search->candidates.count; i++)
	{
		if (search->candidates.rows[i] == search->first_row)
			return true;
	}
	return false;
}

/*
 * Stock tests an arm of an OR only on rows that the earlier arms reject, and may
 * stop at the first that they accept.  So a later arm, whose probe may raise an
 * error, is safe to search only if they have rejected the first row.
 */
static bool
search_arms(RangeSearch *search)
{
	int64 checked = 0;
	ListCell *cell;

	search->candidates.count = 0;
	foreach(cell, search->indexes)
	{
		if (has_first_row(search, checked))
			return false;
		checked = search->candidates.count;
		if (!arm_index_search(lfirst(cell), search->econtext, &search->candidates))
			return false;
	}
	return true;
}

bool
range_search_begin(RangeSearch *search, RowCursor *cursor)
{
	Candidates *candidates = &search->candidates;
	MemoryContext previous;
	int64 spare_rows;
	bool found;

	if (should_build(search))
		build_indexes(search, cursor);

	spare_rows = (int64) search->usual_rows - search_cost(search) -
				 (search->spool->row_count - search->row_count);
	if (search->row_count == 0 || (spare_rows <= 0 && !search->plan.eager))
		return false;

	candidates->most = search->capacity;
	if (!search->plan.eager)
		candidates->most = Min(candidates->most, spare_rows / CANDIDATE_COST);

	previous = MemoryContextSwitchTo(search->econtext->ecxt_per_tuple_memory);
	found = search_arms(search);
	MemoryContextSwitchTo(previous);
	if (!found)
		return false;

	sort_rows(candidates->rows, candidates->count);
	candidates->count = (int64) qunique(candidates->rows, candidates->count,
										sizeof(RowId), compare_rows);
	search->is_listing = true;
	search->position = 0;
	search->lookups++;
	return true;
}

static Expr *
condition_of(const RangePlan *plan)
{
	List *arms = NIL;
	ListCell *cell;

	foreach(cell, plan->arms)
	{
		List *arm = lfirst(cell);

		arms = lappend(
			arms, make_ands_explicit(list_concat_copy(linitial(arm), lsecond(arm))));
	}
	return list_length(arms) == 1 ? linitial(arms) : make_orclause(arms);
}

void
range_search_explain(RangeSearch *search, List *context, ExplainState *es)
{
	Node *condition = (Node *) condition_of(&search->plan);
	uint64 memory = 0;
	uint64 disk = 0;
	ListCell *cell;

	ExplainPropertyText("Range Cond",
						deparse_expression(condition, context, true, false), es);
	if (!es->analyze)
		return;
	ExplainPropertyInteger("Range Lookups", NULL, search->lookups, es);
	foreach(cell, search->indexes)
		arm_index_measure(lfirst(cell), &memory, &disk);
	explain_size("Range Index Memory", memory, es);
	explain_size("Range Index Disk", disk, es);
}
