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
	Oid ordering; /* a < or > operator */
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

#endif /* SHARED_CTE_POSTPLAN_RANGE_KEYS_H */
