/*
 * estimates.h
 *		Telling core what is known about the rows of a CTE.
 */
#ifndef SHARED_CTE_ESTIMATES_H
#define SHARED_CTE_ESTIMATES_H

#include "planning.h"

extern void estimates_install_hooks(void);

/*
 * Give estimates to the next call of plan_candidate(), or withhold them.  They
 * can change any part of the plan, so the caller must know that this is safe.
 */
extern void estimates_prepare(Planning *planning, bool allowed);

#endif /* SHARED_CTE_ESTIMATES_H */
