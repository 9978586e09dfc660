/*
 * sure_calls.h
 *		How often a subquery is called, where no estimate is needed to tell.
 */
#ifndef SHARED_CTE_POSTPLAN_SURE_CALLS_H
#define SHARED_CTE_POSTPLAN_SURE_CALLS_H

#include "context/planning.h"

/* By a node that is read to its end; zero if there is no telling. */
extern double sure_calls(const Planning *planning, const Plan *caller,
						 SubPlan *subplan);

#endif /* SHARED_CTE_POSTPLAN_SURE_CALLS_H */
