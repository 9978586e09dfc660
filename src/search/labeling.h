/*
 * labeling.h
 *		Telling shared_cte_stats what came of planning a statement.
 */
#ifndef SHARED_CTE_SEARCH_LABELING_H
#define SHARED_CTE_SEARCH_LABELING_H

#include "context/planning.h"

/*
 * Gives the plan a label (stats/label.h), unless we left the statement alone: it has no
 * optimization, and was planned only once.
 */
extern void label_plan(const Planning *planning, PlannedStmt *stmt, int64 query_id);

/* A bit for each Optimization that one of these Decisions applies. */
extern uint32 applied_optimizations(List *decisions);

#endif /* SHARED_CTE_SEARCH_LABELING_H */
