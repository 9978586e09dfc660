/*
 * search.c
 *		One node's passes over a spool, by scanning it or through an index.
 *
 * An index covers a prefix of the spool.  A lookup returns the matches in that
 * prefix and then carries on as a scan would, indexing the rows that it passes.
 * So it never computes a row, or a key, that stock would not have reached.
 *
 * The planner cannot know how many passes there will be, so nothing is indexed
 * until scanning has cost about as much as indexing would.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/ruleutils.h"

#include "executor/search.h"
#include "lookup_key.h"

/* Indexing a row costs about as much as scanning it this many times. */
#define INDEXING_COST 2

/* A scan of fewer rows is as quick as a lookup. */
#define SHORTEST_SLOW_SCAN 4

/* Setting up an index costs about as much as scanning this many rows. */
#define SETUP_COST 64

typedef enum LookupExpressions
{
	LOOKUP_CLAUSES,
	LOOKUP_FILTER,
} LookupExpressions;

typedef enum LookupField
{
	LOOKUP_INDEX,
	LOOKUP_FILTERED_INDEX,
	LOOKUP_EAGER,
} LookupField;

List *
lookup_plan_store(const LookupPlan *lookup, CustomScan *node)
{
	if (lookup == NULL)
		return NIL;

	node->custom_exprs = list_make2(lookup->clauses, lookup->filter);
	return list_make3_int(lookup->index, lookup->filtered_index, lookup->eager);
}

LookupPlan
lookup_plan_load(const CustomScan *node, List *stored)
{
	if (stored == NIL)
		return (LookupPlan){0};

	return (LookupPlan){
		.clauses = list_nth(node->custom_exprs, LOOKUP_CLAUSES),
		.filter = list_nth(node->custom_exprs, LOOKUP_FILTER),
		.index = list_nth_int(stored, LOOKUP_INDEX),
		.filtered_index = list_nth_int(stored, LOOKUP_FILTERED_INDEX),
		.eager = list_nth_int(stored, LOOKUP_EAGER),
	};
}

static void
choose_index(Search *search, bool filtered)
{
	search->filtering = filtered;
	search->index = spool_index(search->spool, filtered ? search->plan.filtered_index
														: search->plan.index);
}

void
search_init(Search *search, Spool *spool, LookupPlan plan, ScanState *node)
{
	*search = (Search){
		.spool = spool,
		.plan = plan,
		.econtext = node->ps.ps_ExprContext,
		.slot = node->ss_ScanTupleSlot,
	};
	row_cursor_init(&search->cursor);
	search->econtext->ecxt_scantuple = search->slot;

	if (plan.clauses != NIL)
		choose_index(search, plan.index == NO_INDEX);
}

void
search_rewind(Search *search)
{
	SpoolIndex *index = search->index;

	if (search->mode == SEARCH_SCANNING && index != NULL)
	{
		index->rows_scanned += search->rows_scanned;
		index->longest_scan = Max(index->longest_scan, search->rows_scanned);
	}
	search->rows_scanned = 0;
	search->mode = SEARCH_NOT_STARTED;
}

static bool
index_is_worthwhile(const Search *search)
{
	const SpoolIndex *index = search->index;

	if (index->end > 0 || search->plan.eager)
		return true;
	return index->longest_scan >= SHORTEST_SLOW_SCAN &&
		   index->rows_scanned >= Max(INDEXING_COST * index->longest_scan, SETUP_COST);
}

/*
 * An index of all rows can be shared with more readers, but if keys repeat and
 * the filter is strict, most of what it finds is of no use.
 */
static bool
filter_is_worthwhile(const Search *search)
{
	return !search->filtering && search->plan.filtered_index != NO_INDEX &&
		   search->rows_rejected >
			   INDEXING_COST * search->index->rows_considered + SETUP_COST;
}

static void
prepare_expressions(Search *search)
{
	MemoryContext previous =
		MemoryContextSwitchTo(search->econtext->ecxt_per_query_memory);

	search->hasher = key_hasher_create(search->plan.clauses);
	search->filter = ExecInitQual(search->plan.filter, NULL);
	search->matches = palloc(sizeof(IndexCursor));
	MemoryContextSwitchTo(previous);
}

static void
begin_scan(Search *search)
{
	search->cursor.next = 0;
	search->mode = SEARCH_SCANNING;
	search->scans++;
}

static void
begin_probe(Search *search)
{
	uint32 hash;
	KeyOutcome outcome = hash_probe(search->hasher, search->econtext, &hash);

	if (outcome == KEY_OUT_OF_RANGE)
	{
		search->lookups--;
		begin_scan(search);
	}
	else if (outcome == KEY_IS_NULL)
		search->mode = SEARCH_DRAINING;
	else
	{
		index_search(search->index, search->matches, hash);
		search->mode = SEARCH_PROBING;
	}
}

static void
begin_pass(Search *search)
{
	if (search->generation != search->spool->generation)
	{
		search->generation = search->spool->generation;
		search->rows_rejected = 0;
		row_cursor_rewind(&search->cursor);
	}

	if (search->index == NULL || !index_is_worthwhile(search))
	{
		begin_scan(search);
		return;
	}

	if (filter_is_worthwhile(search))
		choose_index(search, true);
	if (search->hasher == NULL)
		prepare_expressions(search);
	search->lookups++;
	search->mode = SEARCH_AWAITING_ROW;
}

/* Considers the first row that the index does not cover; false if there is none. */
static bool
extend_index(Search *search, KeyOutcome *outcome, uint32 *hash)
{
	SpoolIndex *index = search->index;
	RowId row = index->end;

	CHECK_FOR_INTERRUPTS();
	search->cursor.next = row;
	if (!spool_read(search->spool, &search->cursor, search->slot))
		return false;

	if (row == 0)
		search->spool->index_builds++;

	ResetExprContext(search->econtext);
	*outcome = KEY_IS_NULL;
	if (!search->filtering || ExecQual(search->filter, search->econtext))
	{
		index->filter_passed = true;
		*outcome = hash_row_keys(search->hasher, search->econtext, hash);
		if (*outcome == KEY_HASHED)
			index_add(index, *hash, row);
	}
	index->end = search->cursor.next;
	index->rows_considered++;
	return true;
}

static bool
next_match(Search *search)
{
	KeyOutcome outcome;
	uint32 hash;

	while (!index_next(search->index, search->matches, &search->cursor.next))
	{
		do
		{
			if (!extend_index(search, &outcome, &hash))
				return false;
		} while (outcome != KEY_HASHED || hash != search->matches->hash);
	}
	return spool_read(search->spool, &search->cursor, search->slot);
}

bool
search_advance(Search *search)
{
	KeyOutcome outcome;
	uint32 hash;

	if (search->mode == SEARCH_NOT_STARTED)
		begin_pass(search);

	if (search->mode == SEARCH_AWAITING_ROW)
	{
		while (!search->index->filter_passed)
		{
			if (!extend_index(search, &outcome, &hash))
				return false;
		}
		begin_probe(search);
	}

	if (search->mode == SEARCH_PROBING)
		return next_match(search);
	if (search->mode == SEARCH_SCANNING)
		return search_next(search);

	while (extend_index(search, &outcome, &hash))
		continue;
	return false;
}

void
search_explain(Search *search, PlanState *node, List *ancestors, ExplainState *es)
{
	List *names = NIL;
	List *context;
	ListCell *cell;

	if (search->plan.clauses == NIL)
		return;

	context = set_deparse_context_plan(es->deparse_cxt, node->plan, ancestors);
	foreach(cell, search->plan.clauses)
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
		deparse_expression((Node *) make_ands_explicit(search->plan.clauses), context,
						   true, false),
		es);

	if (es->analyze)
	{
		ExplainPropertyInteger("Lookups", NULL, search->lookups, es);
		ExplainPropertyInteger("Scans", NULL, search->scans, es);
	}
}
