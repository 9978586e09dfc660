/*
 * range_search.c
 *		Finding a spool's rows by ranges, lists and OR, through sorted indexes.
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
	{
		List *arm = lfirst(cell);

		search->indexes =
			lappend(search->indexes, range_index_create(linitial(arm), lsecond(arm),
														search->plan.extreme));
	}
	search->memory = AllocSetContextCreate(
		CurrentMemoryContext, "shared_cte range indexes", ALLOCSET_DEFAULT_SIZES);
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
	if (search->memory != NULL)
		MemoryContextReset(search->memory);
	search->credit = 0;
	search->end = 0;
	search->row_count = 0;
	search->out_of_memory = false;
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

/* Makes room for as many rows as leave some memory for their keys' values. */
static int64
allocate_indexes(RangeSearch *search, size_t limit)
{
	size_t row_size = sizeof(RowId);
	int64 capacity;
	ListCell *cell;

	foreach(cell, search->indexes)
		row_size += range_index_entry_size(lfirst(cell));
	capacity = Min(search->spool->row_count, (int64) (limit / 4 * 3 / row_size));

	foreach(cell, search->indexes)
		range_index_begin(lfirst(cell), search->memory, capacity);
	search->candidates.rows =
		MemoryContextAllocHuge(search->memory, capacity * sizeof(RowId));
	return capacity;
}

static void
index_row(RangeSearch *search, RowCursor *cursor)
{
	ExprContext *econtext = search->econtext;
	RowId row = cursor->next;
	ListCell *cell;

	ResetExprContext(econtext);
	spool_read(search->spool, cursor, econtext->ecxt_scantuple);
	if (!ExecQual(search->filter, econtext))
		return;

	search->first_row = Min(search->first_row, row);
	foreach(cell, search->indexes)
		range_index_add(lfirst(cell), econtext, row);
}

static void
build_indexes(RangeSearch *search, RowCursor *cursor)
{
	size_t limit;
	size_t used = 0;
	int64 capacity;
	ListCell *cell;

	if (search->indexes == NIL)
		prepare_indexes(search);
	range_search_forget(search);
	limit = Min(get_hash_memory_limit(), memory_claim_limit(&search->claim));
	capacity = allocate_indexes(search, limit);

	search->first_row = NO_ROW;
	for (cursor->next = 0; search->row_count < capacity && used < limit;
		 search->row_count++)
	{
		index_row(search, cursor);
		used = MemoryContextMemAllocated(search->memory, false);
		CHECK_FOR_INTERRUPTS();
	}
	search->end = cursor->next;
	search->out_of_memory = search->row_count < search->spool->row_count;
	search->peak_memory = Max(search->peak_memory, used);
	memory_claim_set(&search->claim, used);

	foreach(cell, search->indexes)
		range_index_sort(lfirst(cell));
}

static bool
should_build(const RangeSearch *search)
{
	int64 rows = search->spool->row_count;

	if (rows == search->row_count || search->out_of_memory)
		return false;
	if (search->plan.eager)
		return rows >= 2 * search->row_count;
	return search->credit >=
		   SETUP_COST + SCANS_BEFORE_SORTING * rows * list_length(search->plan.arms);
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
		if (!range_index_search(lfirst(cell), search->econtext, &search->candidates))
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

	candidates->most = search->row_count;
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

	ExplainPropertyText("Range Cond",
						deparse_expression(condition, context, true, false), es);
	if (!es->analyze)
		return;
	ExplainPropertyInteger("Range Lookups", NULL, search->lookups, es);
	explain_size("Range Index Memory", search->peak_memory, es);
}
