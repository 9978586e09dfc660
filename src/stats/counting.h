/*
 * counting.h
 *		The events that shared_cte_stats counts.
 *
 * Only the executor counts, and only for a plan that has a label.  The planning is
 * counted when its plan first runs, so a plan that is merely shown leaves no trace.
 */
#ifndef SHARED_CTE_STATS_COUNTING_H
#define SHARED_CTE_STATS_COUNTING_H

#include "nodes/execnodes.h"

/* The planner returned the first plan.  The second is that, or one of its fallbacks. */
extern void count_execution(PlannedStmt *planned, const PlannedStmt *running);

/* An execution that has been counted gives up this plan for one of its fallbacks. */
extern void count_late_fallback(const PlannedStmt *abandoned);

/* The node leaves core's method, for the first time in this execution. */
extern void count_switch(const PlanState *node);

/* For what runs only to answer a question.  Returns the previous state. */
extern bool suspend_counting(bool suspend);

#endif /* SHARED_CTE_STATS_COUNTING_H */
