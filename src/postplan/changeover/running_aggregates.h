/*
 * running_aggregates.h
 *		Aggregates over the rows before or after each outer row.
 */
#ifndef SHARED_CTE_POSTPLAN_CHANGEOVER_RUNNING_AGGREGATES_H
#define SHARED_CTE_POSTPLAN_CHANGEOVER_RUNNING_AGGREGATES_H

#include "postplan/changeover/changeover_plan.h"

/* Puts a changeover to a SharedCteRunningAggregate in the Agg's place, if it can. */
extern bool offer_running_aggregate(Surroundings *around, Plan **link);

#endif /* SHARED_CTE_POSTPLAN_CHANGEOVER_RUNNING_AGGREGATES_H */
