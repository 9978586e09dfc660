/*
 * work_meter.c
 *		Counting what the scans in part of a plan have read.
 */
#include "postgres.h"

#include "base/compat.h"
#include "nodes/nodeFuncs.h"

#include "executor/row_meter.h"
#include "executor/work_meter.h"

static bool
attach_to_scans(PlanState *node, void *context)
{
	WorkMeter *meter = context;

	if (!IsA(node, SeqScanState) && !IsA(node, IndexScanState) &&
		!IsA(node, IndexOnlyScanState) && !IsA(node, BitmapHeapScanState))
		return planstate_tree_walker(node, attach_to_scans, meter);

	meter_node(node);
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
		PlanState *scan = lfirst(cell);
		double rows = rows_returned(scan) + rows_rejected(scan);

		if (IsA(scan, SeqScanState))
			cost += rows * SCANNED_ROW_COST;
		else
			cost += (scan->instrument->nloops + scan->instrument->running) *
						INDEX_PROBE_COST +
					rows * INDEX_ROW_COST;
	}
	return cost;
}
