/*
 * reading.h
 *		How far the nodes of a finished plan are read.
 */
#ifndef SHARED_CTE_POSTPLAN_READING_H
#define SHARED_CTE_POSTPLAN_READING_H

#include "nodes/plannodes.h"

/* In increasing order of certainty.  Each speaks of a node that has been started. */
typedef enum Reading
{
	READ_IN_PART,
	READ_LIKE_STATEMENT, /* to its end, if the statement is */
	READ_TO_END,
} Reading;

/* Returns an array that is indexed by plan_node_id, which is below node_count. */
extern Reading *find_readings(PlannedStmt *stmt, int node_count);

#endif /* SHARED_CTE_POSTPLAN_READING_H */
