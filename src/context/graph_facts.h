/*
 * graph_facts.h
 *		What a recursion's Query allows a graph search to do, for the edits to its plan.
 *
 * rewrite/narrowing/graph_analysis.c finds these just before a candidate is planned,
 * and postplan/recursion/graph_searches.c adds what the readers' plans ask for.
 */
#ifndef SHARED_CTE_CONTEXT_GRAPH_FACTS_H
#define SHARED_CTE_CONTEXT_GRAPH_FACTS_H

#include "nodes/bitmapset.h"

#include "context/reason.h"
#include "executor/graph_search_plan.h"

/* A column to which each step adds a weight. */
typedef struct WalkCost
{
	CostPlan plan;
	Oid type;
	int flaws;				/* that may be there even if the plan's tables have none */
	bool is_exact;			/* does adding the same weight keep two costs apart? */
	bool adds_only_columns; /* is each weight a value from those tables? */
} WalkCost;

/* A column by which the term joins a parent to its children. */
typedef struct WalkBranch
{
	BranchPlan plan;		/* without its keys */
	const Reason *obstacle; /* to finding a node's parents, or NULL */
} WalkBranch;

typedef struct GraphFacts
{
	/* The columns in which each new row has more than its parent; or a longer array */
	Bitmapset *depths;
	Bitmapset *paths;
	List *costs;

	/* It has no place if no row can be dropped as beaten */
	DominancePlan dominance;
	WalkCost *dominance_cost; /* NULL if the earlier step wins */

	List *branches;
} GraphFacts;

#endif /* SHARED_CTE_CONTEXT_GRAPH_FACTS_H */
