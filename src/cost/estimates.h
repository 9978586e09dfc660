/*
 * estimates.h
 *		Telling core what is known about the rows of a CTE.
 */
#ifndef SHARED_CTE_COST_ESTIMATES_H
#define SHARED_CTE_COST_ESTIMATES_H

#include "context/planning.h"

extern void estimates_install_hooks(void);

/* Says whether a CTE's readers, or the joins within it, can safely get other plans. */
typedef bool (*EstimatesGuard)(Planning *planning, void *argument, const char *cte,
							   bool within);

/*
 * Offer estimates to the planning of the current candidate, if they are enabled.
 * The guard is asked only if there is an estimate to give.
 */
extern void estimates_prepare(Planning *planning, EstimatesGuard guard, void *argument);

#endif /* SHARED_CTE_COST_ESTIMATES_H */
