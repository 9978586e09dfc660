/*
 * streaming.h
 *		Finding the recursions whose rows need not be stored.
 */
#ifndef SHARED_CTE_POSTPLAN_STREAMING_H
#define SHARED_CTE_POSTPLAN_STREAMING_H

#include "postplan/plan_edit.h"

/* Is the CTE recursive, with one reader that asks for each row once at most? */
extern bool can_stream(PlanEdit *edit, const PlannedCte *cte);

#endif /* SHARED_CTE_POSTPLAN_STREAMING_H */
