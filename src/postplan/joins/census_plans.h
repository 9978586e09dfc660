/*
 * census_plans.h
 *		What a keyed join needs to count its two ways; see executor/key_census.h.
 */
#ifndef SHARED_CTE_POSTPLAN_CENSUS_PLANS_H
#define SHARED_CTE_POSTPLAN_CENSUS_PLANS_H

#include "executor/key_census.h"
#include "postplan/joins/join_sides.h"
#include "postplan/joins/probe.h"

/* Is none of the plan's tables read further than its rows are asked for? */
extern bool reads_on_demand(Plan *plan);

/* For the join and its probing form.  Sets *gauges. */
extern CensusPlan plan_census(PlanEdit *edit, const JoinSides *sides,
							  const NestLoop *by_key, const ProbeFindings *findings,
							  List **gauges);

#endif /* SHARED_CTE_POSTPLAN_CENSUS_PLANS_H */
