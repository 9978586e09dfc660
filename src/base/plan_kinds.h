/*
 * plan_kinds.h
 *		Telling the kinds of plan node apart.
 */
#ifndef SHARED_CTE_BASE_PLAN_KINDS_H
#define SHARED_CTE_BASE_PLAN_KINDS_H

#include "nodes/extensible.h"

static inline bool
is_join(const Plan *plan)
{
	return IsA(plan, NestLoop) || IsA(plan, HashJoin) || IsA(plan, MergeJoin);
}

static inline bool
is_gather(const Plan *plan)
{
	return IsA(plan, Gather) || IsA(plan, GatherMerge);
}

static inline bool
is_custom(const Plan *plan, const CustomScanMethods *methods)
{
	return IsA(plan, CustomScan) && ((const CustomScan *) plan)->methods == methods;
}

#endif /* SHARED_CTE_BASE_PLAN_KINDS_H */
