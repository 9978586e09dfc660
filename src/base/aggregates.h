/*
 * aggregates.h
 *		What the catalog says about an aggregate.
 */
#ifndef SHARED_CTE_BASE_AGGREGATES_H
#define SHARED_CTE_BASE_AGGREGATES_H

/* If it has one, core may take its result from the first row of an index. */
extern Oid aggregate_sort_operator(Oid aggregate);

/*
 * Built-in min, max, bool_and and bool_or return the first of their input in some
 * order.  This is its operator, or InvalidOid for any other aggregate.
 */
extern Oid extreme_aggregate_order(Oid aggregate);

/*
 * Might it list its input, or pick from it, in the order of arrival?  The last digits
 * of a sum, and which of two equal values is the least, do not count.
 */
extern bool aggregate_shows_order(Oid aggregate);

#endif /* SHARED_CTE_BASE_AGGREGATES_H */
