/*
 * extremes.h
 *		Readers of whose rows only the least or the greatest matter.
 */
#ifndef SHARED_CTE_EXTREMES_H
#define SHARED_CTE_EXTREMES_H

#include "planner/ranges.h"

/* What a min, a max or a sort with a LIMIT just above the reader wants; or NULL. */
extern const Extreme *find_extreme(PlanEdit *edit, CteScan *reader);

#endif /* SHARED_CTE_EXTREMES_H */
