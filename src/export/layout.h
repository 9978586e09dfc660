/*
 * layout.h
 *		How the arms of an Append correspond to the partitions of a table.
 */
#ifndef SHARED_CTE_EXPORT_LAYOUT_H
#define SHARED_CTE_EXPORT_LAYOUT_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

typedef struct Layout
{
	Oid table;
	List *keys; /* DivisionKeys: the Append's columns that hold the partition key */

	/* For each arm, which of the table's own partitions its keys lie in */
	int *partitions;
	int partition_count;
} Layout;

/* NULL unless the Append returns the whole partition key of some table. */
extern Layout *find_layout(PlannedStmt *stmt, AppendRelInfo **parents, Plan *append);

/* Do equal keys lie in the partitions of the same number? */
extern bool layouts_match(const Layout *a, const Layout *b);

#endif /* SHARED_CTE_EXPORT_LAYOUT_H */
