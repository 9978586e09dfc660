/*
 * ancestors.h
 *		The nodes of a graph from which one that a reader wants can be reached.
 */
#ifndef SHARED_CTE_EXECUTOR_ANCESTORS_H
#define SHARED_CTE_EXECUTOR_ANCESTORS_H

#include "nodes/execnodes.h"

#include "executor/graph_search_plan.h"

typedef struct Ancestors Ancestors;

/* Adds the plans that give the wanted nodes to the recursion's custom_ps. */
extern Ancestors *ancestors_create(CustomScanState *recursion, const BranchPlan *plan,
								   int eflags);

/* For each row that the recursion makes: goes on looking, as far as those pay for. */
extern void ancestors_advance(Ancestors *ancestors);

/* The number of nodes, the wanted ones included, once all are known; or else -1. */
extern int64 ancestors_count(const Ancestors *ancestors);

/* Is the row's node known not to be among them?  This may leave garbage. */
extern bool ancestors_exclude(Ancestors *ancestors, TupleTableSlot *row);

extern void ancestors_end(Ancestors *ancestors);

#endif /* SHARED_CTE_EXECUTOR_ANCESTORS_H */
