/*
 * min_max.h
 *		Readers of whose rows only the least or the greatest matter.
 */
#ifndef SHARED_CTE_POSTPLAN_MIN_MAX_H
#define SHARED_CTE_POSTPLAN_MIN_MAX_H

#include "postplan/lookup/range_keys.h"

/* What a min, a max or a sort with a LIMIT just above the reader wants; or NULL. */
extern const Extreme *find_extreme(PlanEdit *edit, Plan *plan);

#endif /* SHARED_CTE_POSTPLAN_MIN_MAX_H */
