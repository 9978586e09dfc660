/*
 * work_meter.h
 *		Counting what the scans in part of a plan have read.
 *
 * Costs are in units of cpu_tuple_cost.
 */
#ifndef SHARED_CTE_EXECUTOR_WORK_METER_H
#define SHARED_CTE_EXECUTOR_WORK_METER_H

#include "nodes/execnodes.h"

/* Descending a table's index, and fetching one row through it. */
#define INDEX_PROBE_COST 25.0
#define INDEX_ROW_COST 3.0

/* Reading one row of a table from start to end, with its share of the page. */
#define SCANNED_ROW_COST 2.0

typedef struct WorkMeter
{
	List *scans; /* PlanStates */
} WorkMeter;

/* For a plan that has been initialized, and has yet to run. */
extern void work_meter_attach(WorkMeter *meter, PlanState *plan);

/* The cost so far.  A row counts whether or not it passes a filter. */
extern double work_meter_read(const WorkMeter *meter);

#endif /* SHARED_CTE_EXECUTOR_WORK_METER_H */
