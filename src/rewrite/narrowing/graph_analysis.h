/*
 * graph_analysis.h
 *		Finding which rows each recursion could leave out as it runs.
 */
#ifndef SHARED_CTE_REWRITE_GRAPH_ANALYSIS_H
#define SHARED_CTE_REWRITE_GRAPH_ANALYSIS_H

#include "analysis/inventory.h"
#include "context/planning.h"

/* A quick look: might analyze_graphs() find anything? */
extern bool may_search_graphs(const Inventory *inventory);

/*
 * Sets the current candidate's graph_facts, for the query that is about to be planned.
 */
extern void analyze_graphs(Planning *planning, Query *query);

#endif /* SHARED_CTE_REWRITE_GRAPH_ANALYSIS_H */
