/*
 * range_search.h
 *		Finding a spool's rows by ranges, lists, arrays' elements and OR.
 */
#ifndef SHARED_CTE_EXECUTOR_RANGE_SEARCH_H
#define SHARED_CTE_EXECUTOR_RANGE_SEARCH_H

#include "executor/arm_index.h"

/* For each index.  This many scans take a few times as long as sorting does. */
#define SCANS_BEFORE_SORTING 32

/* A row is wanted only if it passes the filter, and one of the arms. */
typedef struct RangePlan
{
	List *filter; /* conditions whose value for a row never changes */
	List *arms;	  /* each a pair of a filter and tests; NIL for no range search */
	int extreme;  /* all three as for range_index_create */
	bool eager;	  /* sort and search wherever possible */
} RangePlan;

typedef struct RangeSearch
{
	RangePlan plan;
	Spool *spool;
	ExprContext *econtext; /* rows are read into its scan tuple */

	/* What passes cost without the indexes, in rows */
	double usual_rows;
	int64 credit;

	/* Set up when they are first needed */
	ExprState *filter;
	int scans_to_build;
	List *indexes;		  /* an ArmIndex for each arm */
	MemoryContext memory; /* for the candidates */
	MemoryClaim claim;

	/* The indexes cover the rows before end. */
	RowId end;
	int64 row_count;
	RowId first_row; /* that passes the filter */
	bool out_of_room;

	/* The pass in progress */
	bool is_listing;
	Candidates candidates;
	int64 capacity; /* for them */
	int64 position;

	/* For EXPLAIN */
	int64 lookups;
} RangeSearch;

extern RangeSearch *range_search_create(RangePlan plan, Spool *spool,
										ExprContext *econtext);

/* Must be called when the spool has been cleared, and at the end. */
extern void range_search_forget(RangeSearch *search);

/* Says how many rows a pass has read other than from range_search_next. */
extern void range_search_end_pass(RangeSearch *search, int64 rows);

/*
 * Begins a pass, unless another way is likely to be quicker.  The caller must
 * go on from search->end by itself.  This may move the cursor.
 */
extern bool range_search_begin(RangeSearch *search, RowCursor *cursor);

/* The next row that may be wanted, in spool order. */
static inline bool
range_search_next(RangeSearch *search, RowId *row)
{
	if (search->position == search->candidates.count)
		return false;
	*row = search->candidates.rows[search->position++];
	return true;
}

/* context is for deparse_expression. */
extern void range_search_explain(RangeSearch *search, List *context, ExplainState *es);

#endif /* SHARED_CTE_EXECUTOR_RANGE_SEARCH_H */
