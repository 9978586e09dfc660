/*
 * row_meter.c
 *		Counting the rows that core's nodes handle, as EXPLAIN ANALYZE would.
 */
#include "postgres.h"

#include "executor/instrument.h"

#include "executor/row_meter.h"

void
meter_node(PlanState *node)
{
	if (node->instrument == NULL)
		node->instrument = InstrAlloc(1, INSTRUMENT_ROWS, node->async_capable);
}

static void
meter_leaves_and_joins(PlanState *node, List **nodes)
{
	if (outerPlan(node->plan) == NULL || innerPlan(node->plan) != NULL)
	{
		meter_node(node);
		*nodes = lappend(*nodes, node);
	}

	/* A worker's rows are not the leader's to count. */
	if (IsA(node, GatherState) || IsA(node, GatherMergeState))
		return;
	if (outerPlanState(node) != NULL)
		meter_leaves_and_joins(outerPlanState(node), nodes);
	if (innerPlanState(node) != NULL)
		meter_leaves_and_joins(innerPlanState(node), nodes);
	if (IsA(node, CustomScanState) && ((CustomScanState *) node)->custom_ps != NIL)
		meter_leaves_and_joins(linitial(((CustomScanState *) node)->custom_ps), nodes);
}

List *
meter_plan(PlanState *top)
{
	List *nodes = NIL;

	meter_leaves_and_joins(top, &nodes);
	return nodes;
}

double
rows_handled(List *nodes)
{
	double rows = 0;
	ListCell *cell;

	foreach(cell, nodes)
		rows += rows_returned(lfirst(cell)) + rows_rejected(lfirst(cell));
	return rows;
}
