/*
 * running_aggregate.h
 *		SharedCteRunningAggregate: aggregates the rows before or after a value.
 */
#ifndef SHARED_CTE_EXECUTOR_RUNNING_AGGREGATE_H
#define SHARED_CTE_EXECUTOR_RUNNING_AGGREGATE_H

#include "nodes/extensible.h"

/*
 * The items of custom_private.  The input is the lefttree, and custom_scan_tlist has
 * partial Aggrefs over its columns.  A pass returns one row, or none if no row of the
 * input passes the conditions.
 */
typedef enum RunningField
{
	/* Integer: the Aggrefs after this many use no column, and ignore duplicates. */
	RUNNING_STORED_COUNT,

	/* Boolean: for lack of a row, aggregate one of nulls, as below a left join. */
	RUNNING_NULL_EXTENDS,
} RunningField;

/* The lists in custom_exprs. */
typedef enum RunningExpressions
{
	RUNNING_CONDITIONS,
	RUNNING_FILTER, /* these two are the same conditions, as for range_index_create */
	RUNNING_TESTS,
} RunningExpressions;

extern const CustomScanMethods running_aggregate_methods;

/* The columns that are kept for these Aggrefs. */
extern List *running_payload(List *calls);

/*
 * Sorts the input, unless it has more rows than this or there is no room.  Until then,
 * and once the input has changed, each pass scans it.
 */
extern bool running_aggregate_prepare(PlanState *node, double most_rows);

#endif /* SHARED_CTE_EXECUTOR_RUNNING_AGGREGATE_H */
