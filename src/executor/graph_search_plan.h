/*
 * graph_search_plan.h
 *		Which rows a recursion may leave out, as the planner tells the executor.
 */
#ifndef SHARED_CTE_EXECUTOR_GRAPH_SEARCH_PLAN_H
#define SHARED_CTE_EXECUTOR_GRAPH_SEARCH_PLAN_H

#include "access/attnum.h"
#include "nodes/pg_list.h"

/* What may be wrong with the weight of an edge.  A set of bits. */
#define WEIGHT_NEGATIVE 0x1
#define WEIGHT_NOT_FINITE 0x2 /* or NULL */
#define WEIGHT_FLAWS (WEIGHT_NEGATIVE | WEIGHT_NOT_FINITE)

/* A column to which each step adds a weight. */
typedef struct CostPlan
{
	AttrNumber column; /* or zero: steps are counted instead */

	/* Where the weights come from, and the flaws that nothing rules out for each */
	List *tables;
	List *columns;
	List *flaws;
} CostPlan;

/* Dropping a row that another at the same place beats; see executor/dominance.h. */
typedef struct DominancePlan
{
	List *place; /* its columns, or NIL */
	bool keeps_ties;
	bool allows_for_rounding; /* of floats, which could turn a difference into a tie */
	int fatal_flaws;
} DominancePlan;

/* Ending at the measure that a reader has settled for; see executor/cutoff.h. */
typedef struct CutoffPlan
{
	AttrNumber column; /* the cost, one that grows in each step, or zero */
	bool is_length;
	int param;
} CutoffPlan;

/* Walking only to the nodes that readers name; see executor/ancestors.h. */
typedef struct BranchPlan
{
	AttrNumber column; /* the node, or zero */

	/* For each table of edges, an index on the child, and the parent's column */
	List *indexes;
	List *parents;
	int most_nodes;

	/* Expressions for wanted nodes, or arrays of them */
	List *keys;

	/* For each of the recursion's custom_plans, the column that has wanted nodes */
	List *key_columns;
	int key_cost; /* of those plans, estimated */
} BranchPlan;

typedef struct GraphSearchPlan
{
	CostPlan cost;
	DominancePlan dominance;
	CutoffPlan cutoff;
	BranchPlan branch;
} GraphSearchPlan;

/* To and from an item of custom_private. */
extern List *graph_search_plan_store(const GraphSearchPlan *plan);
extern GraphSearchPlan graph_search_plan_load(const List *fields);

#endif /* SHARED_CTE_EXECUTOR_GRAPH_SEARCH_PLAN_H */
