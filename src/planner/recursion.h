/*
 * recursion.h
 *		The passes over a finished plan that concern WITH RECURSIVE.
 */
#ifndef SHARED_CTE_PLANNER_RECURSION_H
#define SHARED_CTE_PLANNER_RECURSION_H

#include "planner/plan_edit.h"

/*
 * Replaces each RecursiveUnion and WorkTableScan with a node of ours.  This
 * comes after the passes that look for core's nodes.
 */
extern void install_recursion_nodes(PlanEdit *edit);

/* The link to a CTE's RecursiveUnion, or NULL if it has none. */
extern Plan **find_recursive_union(PlanEdit *edit, const PlannedCte *cte);

#endif /* SHARED_CTE_PLANNER_RECURSION_H */
