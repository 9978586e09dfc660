/*
 * search.c
 *		One node's passes over a spool, by scanning it or through an index.
 *
 * An index covers a prefix of the spool.  A lookup returns the matches in that
 * prefix and then carries on as a scan would, indexing the rows that it passes.
 * So it never computes a row, or a key, that stock would not have reached.
 *
 * The planner cannot know how many passes there will be, and indexing a row costs
 * as much as scanning it several times.  So each pass earns the right to index a
 * share of the rows that it covered, and scans the rest.  The first pass builds
 * nothing, and after a few the index is whole.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/ruleutils.h"

#include "base/lookup_key.h"
#include "executor/lazy_start.h"
#include "executor/search.h"

/*
 * The credit that indexing a row uses up, where covering one earns 1.  At this
 * rate our scan's lead over core's pays for the index as it grows.
 */
#define INDEXING_COST 6

/* A lookup takes as long as a scan of this many rows, so those earn nothing. */
#define LOOKUP_COST 4

/* The credit that it takes to begin an index. */
#define SETUP_COST 128

typedef enum LookupExpressions
{
	LOOKUP_CLAUSES,
	LOOKUP_FILTER,
	LOOKUP_RANGE_FILTER, /* these two only with a range search */
	LOOKUP_RANGE_ARMS,
} LookupExpressions;

typedef enum LookupField
{
	LOOKUP_INDEX,
	LOOKUP_FILTERED_INDEX,
	LOOKUP_EAGER,
	LOOKUP_RANGE_EXTREME, /* likewise */
	LOOKUP_RANGE_EAGER,
} LookupField;

List *
lookup_plan_expressions(const LookupPlan *lookup)
{
	if (lookup->ranges.arms == NIL)
		return list_make2(lookup->clauses, lookup->filter);
	return list_make4(lookup->clauses, lookup->filter, lookup->ranges.filter,
					  lookup->ranges.arms);
}

List *
lookup_plan_store(const LookupPlan *lookup, CustomScan *node)
{
	if (lookup == NULL)
		return NIL;

	node->custom_exprs = lookup_plan_expressions(lookup);
	if (lookup->ranges.arms == NIL)
		return list_make3_int(lookup->index, lookup->filtered_index, lookup->eager);
	return list_make5_int(lookup->index, lookup->filtered_index, lookup->eager,
						  lookup->ranges.extreme, lookup->ranges.eager);
}

LookupPlan
lookup_plan_load(const CustomScan *node, List *stored)
{
	LookupPlan lookup = {0};

	if (stored == NIL)
		return lookup;

	lookup.clauses = list_nth(node->custom_exprs, LOOKUP_CLAUSES);
	lookup.filter = list_nth(node->custom_exprs, LOOKUP_FILTER);
	lookup.index = list_nth_int(stored, LOOKUP_INDEX);
	lookup.filtered_index = list_nth_int(stored, LOOKUP_FILTERED_INDEX);
	lookup.eager = list_nth_int(stored, LOOKUP_EAGER);
	if (list_length(stored) > LOOKUP_RANGE_EXTREME)
		lookup.ranges = (RangePlan){
			.filter = list_nth(node->custom_exprs, LOOKUP_RANGE_FILTER),
			.arms = list_nth(node->custom_exprs, LOOKUP_RANGE_ARMS),
			.extreme = list_nth_int(stored, LOOKUP_RANGE_EXTREME),
			.eager = list_nth_int(stored, LOOKUP_RANGE_EAGER),
		};
	return lookup;
}

static void
choose_index(SpoolSearch *search, bool filtered)
{
	search->filtering = filtered;
	search->index = spool_index(search->spool, filtered ? search->plan.filtered_index
														: search->plan.index);
}

static void
prepare_expressions(SpoolSearch *search)
{
	MemoryContext previous =
		MemoryContextSwitchTo(search->econtext->ecxt_per_query_memory);

	search->hasher = key_hasher_create(search->plan.clauses);
	search->filter = ExecInitQual(search->plan.filter, NULL);
	search->matches = palloc(sizeof(IndexCursor));
	MemoryContextSwitchTo(previous);
}

void
search_init(SpoolSearch *search, Spool *spool, LookupPlan plan, ScanState *node)
{
	*search = (SpoolSearch){
		.spool = spool,
		.plan = plan,
		.econtext = node->ps.ps_ExprContext,
		.slot = node->ss_ScanTupleSlot,
	};
	row_cursor_init(&search->cursor);
	search->econtext->ecxt_scantuple = search->slot;

	if (plan.clauses != NIL)
	{
		choose_index(search, plan.index == NO_INDEX);
		if (!may_start_lazily((Node *) plan.clauses) ||
			!may_start_lazily((Node *) plan.filter))
			prepare_expressions(search);
	}
	if (plan.ranges.arms != NIL)
		search->ranges = range_search_create(plan.ranges, spool, search->econtext);
}

void
search_rewind(SpoolSearch *search)
{
	if (search->ranges != NULL && search->mode != SEARCH_NOT_STARTED)
		range_search_end_pass(search->ranges,
							  search->rows_covered - search->rows_skipped);
	if (search->index != NULL && search->rows_covered > LOOKUP_COST)
		search->index->credit += search->rows_covered - LOOKUP_COST;
	search->rows_covered = search->rows_skipped = 0;
	search->mode = SEARCH_NOT_STARTED;
}

void
search_end(SpoolSearch *search)
{
	if (search->ranges != NULL)
		range_search_forget(search->ranges);
}

/*
 * An index of all rows can be shared with more readers, but if keys repeat and
 * the filter is strict, most of what it finds is of no use.
 */
static void
consider_filtering(SpoolSearch *search)
{
	int64 cost = INDEXING_COST * search->index->row_count + SETUP_COST;

	if (search->filtering || search->plan.filtered_index == NO_INDEX ||
		search->rows_rejected < cost)
		return;

	choose_index(search, true);
	search->index->credit += cost;
}

static void
scan_from(SpoolSearch *search, RowId row)
{
	search->cursor.next = row;
	search->mode = SEARCH_SCANNING;
}

static void
begin_pass(SpoolSearch *search)
{
	SpoolIndex *index = search->index;

	if (search->generation != search->spool->generation)
	{
		search->generation = search->spool->generation;
		search->rows_rejected = 0;
		row_cursor_rewind(&search->cursor);
		if (search->ranges != NULL)
			range_search_forget(search->ranges);
	}

	if (search->ranges != NULL && range_search_begin(search->ranges, &search->cursor))
	{
		search->mode = SEARCH_LISTING;
		return;
	}

	if (index == NULL ||
		(index->row_count == 0 && index->credit < SETUP_COST && !search->plan.eager))
	{
		search->scans++;
		scan_from(search, 0);
		return;
	}

	consider_filtering(search);
	if (search->hasher == NULL)
		prepare_expressions(search);
	search->lookups++;
	search->rows_covered = search->rows_skipped = search->index->row_count;
	search->mode = SEARCH_AWAITING_ROW;
}

static void
begin_probe(SpoolSearch *search)
{
	uint32 hash;

	switch (hash_probe(search->hasher, search->econtext, &hash))
	{
		case KEY_HASHED:
			index_search(search->index, search->matches, hash);
			search->mode = SEARCH_PROBING;
			break;
		case KEY_IS_NULL:
			search->mode = SEARCH_DRAINING;
			break;
		case KEY_OUT_OF_RANGE:
			scan_from(search, 0);
			break;
	}
}

/* Adds the row in the slot to the index.  Returns true if the search may move on. */
static bool
index_row(SpoolSearch *search, RowId row)
{
	SpoolIndex *index = search->index;
	bool progress = false;
	uint32 hash;

	if (row == 0)
		search->spool->index_builds++;

	ResetExprContext(search->econtext);
	if (!search->filtering || ExecQual(search->filter, search->econtext))
	{
		index->filter_passed = true;
		progress = search->mode == SEARCH_AWAITING_ROW;
		if (hash_row_keys(search->hasher, search->econtext, &hash) == KEY_HASHED)
		{
			index_add(index, hash, row);
			progress |= search->mode == SEARCH_PROBING && hash == search->matches->hash;
		}
	}

	index->end = search->cursor.next;
	index->row_count++;
	index->credit -= INDEXING_COST;
	search->rows_covered++;
	return progress;
}

/*
 * The index has no more to offer, so go on past its end until it has, or until
 * credit or room runs out and a scan must take over.  False after the last row.
 *
 * An eager index stands in for a hash join, and scanning would be far worse.
 */
static bool
extend_index(SpoolSearch *search)
{
	SpoolIndex *index = search->index;

	for (;;)
	{
		RowId row = index->end;

		if ((index->credit < INDEXING_COST && !search->plan.eager) ||
			!index_make_room(index, !search->plan.eager))
		{
			scan_from(search, row);
			return true;
		}

		search->cursor.next = row;
		if (!spool_read(search->spool, &search->cursor, search->slot))
			return false;
		if (index_row(search, row))
			return true;
		CHECK_FOR_INTERRUPTS();
	}
}

bool
search_advance(SpoolSearch *search)
{
	for (;;)
	{
		switch (search->mode)
		{
			case SEARCH_NOT_STARTED:
				begin_pass(search);
				continue;
			case SEARCH_SCANNING:
				return search_scan(search);
			case SEARCH_AWAITING_ROW:
				if (!search->index->filter_passed)
					break;
				begin_probe(search);
				continue;
			case SEARCH_PROBING:
				if (index_next(search->index, search->matches, &search->cursor.next))
				{
					search->rows_skipped--;
					return spool_read(search->spool, &search->cursor, search->slot);
				}
				break;
			case SEARCH_DRAINING:
				break;
			case SEARCH_LISTING:
				if (range_search_next(search->ranges, &search->cursor.next))
					return spool_read(search->spool, &search->cursor, search->slot);
				scan_from(search, search->ranges->end);
				continue;
		}
		if (!extend_index(search))
			return false;
	}
}

static void
explain_keys(List *clauses, List *context, ExplainState *es)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, clauses)
	{
		const char *obstacle;
		LookupKey key;

		if (lookup_key_from_clause(lfirst(cell), &key, &obstacle))
			names = lappend(names,
							deparse_expression((Node *) key.key, context, true, false));
	}
	ExplainPropertyList("Lookup Keys", names, es);
	ExplainPropertyText(
		"Lookup Cond",
		deparse_expression((Node *) make_ands_explicit(clauses), context, true, false),
		es);
}

void
search_explain(SpoolSearch *search, PlanState *node, List *ancestors, ExplainState *es)
{
	List *context;

	if (search->plan.clauses == NIL && search->ranges == NULL)
		return;

	context = set_deparse_context_plan(es->deparse_cxt, node->plan, ancestors);
	if (search->plan.clauses != NIL)
		explain_keys(search->plan.clauses, context, es);
	if (search->plan.clauses != NIL && es->analyze)
		ExplainPropertyInteger("Lookups", NULL, search->lookups, es);
	if (search->ranges != NULL)
		range_search_explain(search->ranges, context, es);
	if (es->analyze)
		ExplainPropertyInteger("Scans", NULL, search->scans, es);
}
