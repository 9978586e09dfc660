/*
 * graph_searches.h
 *		Having a recursion leave out the rows that cannot lead to its readers' answer.
 */
#ifndef SHARED_CTE_POSTPLAN_GRAPH_SEARCHES_H
#define SHARED_CTE_POSTPLAN_GRAPH_SEARCHES_H

#include "postplan/plan_edit.h"

/*
 * Sets each PlannedCte's search.  This needs the plan as core left it, and edits none.
 */
extern void plan_graph_searches(PlanEdit *edit);

/* Gives its search, if any, to the SharedCteRecursion that has been made for a CTE. */
extern void install_graph_search(PlanEdit *edit, const PlannedCte *cte,
								 CustomScan *recursion);

#endif /* SHARED_CTE_POSTPLAN_GRAPH_SEARCHES_H */
