/*
 * listing.h
 *		An exported plan's nodes, as the rows of shared_cte_nodes.
 */
#ifndef SHARED_CTE_EXPORT_LISTING_H
#define SHARED_CTE_EXPORT_LISTING_H

#include "nodes/execnodes.h"

#include "export/records.h"

extern void dag_list_nodes(const Dag *dag, ReturnSetInfo *result);

#endif /* SHARED_CTE_EXPORT_LISTING_H */
