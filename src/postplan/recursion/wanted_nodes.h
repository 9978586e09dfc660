/*
 * wanted_nodes.h
 *		Finding the values of a recursion's column to which its readers confine it.
 */
#ifndef SHARED_CTE_POSTPLAN_WANTED_NODES_H
#define SHARED_CTE_POSTPLAN_WANTED_NODES_H

#include "executor/graph_search_plan.h"
#include "postplan/recursion/reader_route.h"

/*
 * If no reader, given by its ReaderRoute, has any use for a row that lacks one of some
 * values in the branch's column, says in it where those are found, sets *key_plans to
 * the new plans that this takes, and returns true.
 */
extern bool find_wanted_nodes(PlanEdit *edit, List *routes, BranchPlan *branch,
							  List **key_plans);

#endif /* SHARED_CTE_POSTPLAN_WANTED_NODES_H */
