/*
 * work_meter.c
 *		Counting what the scans in part of a plan have read.
 */
#include "postgres.h"

#include "base/compat.h"
#include "nodes/nodeFuncs.h"

#include "executor/work_meter.h"

static bool
attach_to_scans(PlanState *node, void *context)
{
	WorkMeter *meter = context;

	if (!IsA(node, SeqScanState) && !IsA(node, IndexScanState) &&
		!IsA(node, IndexOnlyScanState) && !IsA(node, BitmapHeapScanState))
		return planstate_tree_walker(node, attach_to_scans, meter);

	if (node->instrument == NULL)
		node->instrument = InstrAlloc(1, INSTRUMENT_ROWS, false);
	meter->scans = lappend(meter->scans, node);
	return false;
}

void
work_meter_attach(WorkMeter *meter, PlanState *plan)
{
	attach_to_scans(plan, meter);
}

double
work_meter_read(const WorkMeter *meter)
{
	double cost = 0;
	ListCell *cell;

	foreach(cell, meter->scans)
	{
		Instrumentation *scan = ((PlanState *) lfirst(cell))->instrument;
		double rows = scan->ntuples + scan->tuplecount + scan->nfiltered1;

		if (IsA(lfirst(cell), SeqScanState))
			cost += rows * SCANNED_ROW_COST;
		else
			cost += (scan->nloops + scan->running) * INDEX_PROBE_COST +
					rows * INDEX_ROW_COST;
	}
	return cost;
}
