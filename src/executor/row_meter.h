/*
 * row_meter.h
 *		Counting the rows that core's nodes handle, as EXPLAIN ANALYZE would.
 */
#ifndef SHARED_CTE_EXECUTOR_ROW_METER_H
#define SHARED_CTE_EXECUTOR_ROW_METER_H

#include "nodes/execnodes.h"

/* The node must not have run yet. */
extern void meter_node(PlanState *node);

/* Likewise for the scans and joins of a plan, which it returns. */
extern List *meter_plan(PlanState *top);

/* These count all passes so far. */
static inline double
rows_returned(const PlanState *node)
{
	return node->instrument->ntuples + node->instrument->tuplecount;
}

static inline double
rows_rejected(const PlanState *node)
{
	return node->instrument->nfiltered1 + node->instrument->nfiltered2;
}

/* Both, for the nodes from meter_plan(). */
extern double rows_handled(List *nodes);

#endif /* SHARED_CTE_EXECUTOR_ROW_METER_H */
