/*
 * edge_tables.h
 *		Tracing a walk's edges and their weights to the tables that they come from.
 */
#ifndef SHARED_CTE_REWRITE_EDGE_TABLES_H
#define SHARED_CTE_REWRITE_EDGE_TABLES_H

#include "context/graph_facts.h"
#include "rewrite/narrowing/graph_walk.h"

/* For one of the walk's sums. */
extern WalkCost *trace_weights(const Walk *walk, AttrNumber sum);

/* NULL if the column is not such a one. */
extern WalkBranch *trace_edges(const Walk *walk, AttrNumber column);

#endif /* SHARED_CTE_REWRITE_EDGE_TABLES_H */
