/*
 * search.h
 *		One node's passes over a spool, by scanning it or through an index.
 */
#ifndef SHARED_CTE_EXECUTOR_SEARCH_H
#define SHARED_CTE_EXECUTOR_SEARCH_H

#include "executor/key_hash.h"
#include "executor/range_search.h"
#include "executor/spool.h"

#define NO_INDEX (-1)

/* What the planner has decided about a node's lookups. */
typedef struct LookupPlan
{
	List *clauses; /* equalities, as for lookup_key_from_clause; NIL for none */
	List *filter;  /* conditions whose value for a row never changes */

	/* The index of all rows, and that of the rows that pass the filter; or NO_INDEX */
	int index;
	int filtered_index;

	bool eager; /* index from the first pass on */

	RangePlan ranges; /* for the conditions that a hash index cannot serve */
} LookupPlan;

/* All of its expressions, in nested lists. */
extern List *lookup_plan_expressions(const LookupPlan *lookup);

/* A LookupPlan fills a node's custom_exprs, and one item of its custom_private. */
extern List *lookup_plan_store(const LookupPlan *lookup, CustomScan *node);
extern LookupPlan lookup_plan_load(const CustomScan *node, List *stored);

typedef enum SearchMode
{
	SEARCH_NOT_STARTED,
	SEARCH_SCANNING,
	SEARCH_AWAITING_ROW, /* the probe may be evaluated once a row passes the filter */
	SEARCH_PROBING,
	SEARCH_DRAINING, /* no row can match, but stock would compute them all */
	SEARCH_LISTING,	 /* the rows that a range search has found */
} SearchMode;

typedef struct SpoolSearch
{
	Spool *spool;
	LookupPlan plan;
	ExprContext *econtext;
	TupleTableSlot *slot;
	RowCursor cursor;
	uint64 generation; /* of the spool, when the cursor was last used */
	SearchMode mode;
	int64 rows_covered;	 /* in this pass, by scanning or by the index */
	int64 rows_skipped;	 /* of those */
	RangeSearch *ranges; /* NULL if there is no plan for one */

	/* Set up when they are first needed */
	SpoolIndex *index;
	bool filtering; /* is that the filtered index? */
	KeyHasher *hasher;
	ExprState *filter;
	IndexCursor *matches;

	int64 rows_rejected; /* of those that the index found */
	int64 lookups;
	int64 scans;
} SpoolSearch;

/* Rows arrive in the node's scan slot, which must be for minimal tuples. */
extern void search_init(SpoolSearch *search, Spool *spool, LookupPlan plan,
						ScanState *node);

/* Ends the pass.  The next one sees the parameters' values at its first row. */
extern void search_rewind(SpoolSearch *search);

/* Closes the files that the search has to itself. */
extern void search_end(SpoolSearch *search);

/* The two halves of search_next. */
extern bool search_advance(SpoolSearch *search);

static inline bool
search_scan(SpoolSearch *search)
{
	search->rows_covered++;
	return spool_read(search->spool, &search->cursor, search->slot);
}

/*
 * Finds the next row that may satisfy the lookup's clauses.  Rows come in spool
 * order, and the producer runs exactly as far as it would for a scan.
 */
static inline bool
search_next(SpoolSearch *search)
{
	return search->mode == SEARCH_SCANNING ? search_scan(search)
										   : search_advance(search);
}

/* Says that the caller had no use for the last row. */
static inline void
search_reject(SpoolSearch *search)
{
	search->rows_rejected += search->mode == SEARCH_PROBING;
}

extern void search_explain(SpoolSearch *search, PlanState *node, List *ancestors,
						   ExplainState *es);

#endif /* SHARED_CTE_EXECUTOR_SEARCH_H */
