/*
 * graph.h
 *		Drawing an exported plan.
 */
#ifndef SHARED_CTE_EXPORT_GRAPH_H
#define SHARED_CTE_EXPORT_GRAPH_H

#include "export/records.h"

typedef enum GraphFormat
{
	GRAPH_DOT,
	GRAPH_MERMAID,
} GraphFormat;

/* The result is in UTF-8. */
extern char *dag_draw(const Dag *dag, GraphFormat format);

#endif /* SHARED_CTE_EXPORT_GRAPH_H */
