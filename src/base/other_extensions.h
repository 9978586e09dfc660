/*
 * other_extensions.h
 *		What we need to know about other extensions.
 */
#ifndef SHARED_CTE_BASE_OTHER_EXTENSIONS_H
#define SHARED_CTE_BASE_OTHER_EXTENSIONS_H

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

/* Does it use a table that makes Citus plan it? */
extern bool uses_citus_table(Query *statement);

/* Could pg_hint_plan have hints for it? */
extern bool may_have_hints(const Query *statement, const char *query_string);

/* Does it compute a distance by which another extension's index could order rows? */
extern bool may_order_approximately(Query *query);

extern bool is_neighbor_node(const Plan *plan);

/* Is such a node known to do nothing but read tables and its children? */
extern bool neighbor_only_reads(const CustomScan *node);

/* Does such a node stand in for the ModifyTable of a data-modifying CTE? */
extern bool neighbor_modifies_for_cte(const PlannedStmt *stmt);

/* Gives a new plan_node_id to each such node that has another node's. */
extern void renumber_neighbor_nodes(PlannedStmt *stmt);

#endif /* SHARED_CTE_BASE_OTHER_EXTENSIONS_H */
