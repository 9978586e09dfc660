/*
 * planning_effort.h
 *		Measuring and limiting the work of planning.
 */
#ifndef SHARED_CTE_COST_PLANNING_EFFORT_H
#define SHARED_CTE_COST_PLANNING_EFFORT_H

#include "nodes/parsenodes.h"

/* Planning again may take this share of the best plan's expected cost. */
#define BUDGET_SHARE 0.05

/* What the length of its expressions adds to each planning, beyond the hooks' count. */
extern Cost size_effort(Query *query);

/*
 * The hooks add to Planning.effort, and raise an error if that passes a nonzero
 * Planning.effort_limit.
 */
extern void effort_install_hooks(void);

#endif /* SHARED_CTE_COST_PLANNING_EFFORT_H */
