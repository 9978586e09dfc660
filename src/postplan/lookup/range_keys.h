/*
 * range_keys.h
 *		Choosing the conditions that sorted indexes serve.
 */
#ifndef SHARED_CTE_POSTPLAN_RANGE_KEYS_H
#define SHARED_CTE_POSTPLAN_RANGE_KEYS_H

#include "executor/range_search.h"
#include "postplan/plan_edit.h"

/* Says that only the first rows in some order matter, and their ties. */
typedef struct Extreme
{
	Expr *key;
	AttrNumber column; /* of the rows, which that is */
	Oid ordering;	   /* a < or > operator */
	Oid collation;
	int count;
} Extreme;

/*
 * Plans a range search for the conditions that are tested, in this order, on each
 * row of a spool.  None may have side effects.  extreme may be NULL.  The plan has
 * no arms if there can be no search, or none that beats a hash index that it has.
 */
extern RangePlan plan_ranges(PlanEdit *edit, List *conditions, bool has_hash_index,
							 const Extreme *extreme);

/* A quick test that conditions must pass for there to be a search by more than keys. */
extern bool may_narrow_by_range(List *conditions);

/* How a sorted index finds just the rows that pass some conditions, as one span. */
typedef struct SpanPlan
{
	List *filter;
	List *tests;	/* NIL if it cannot */
	bool has_bound; /* is any of the conditions a bound? */
} SpanPlan;

/*
 * Stock tests the first "reached" of them in this order, and the very first on all
 * rows.
 */
extern SpanPlan plan_span(PlanEdit *edit, List *conditions, int reached);

#endif /* SHARED_CTE_POSTPLAN_RANGE_KEYS_H */
