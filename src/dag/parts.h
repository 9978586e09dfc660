/*
 * parts.h
 *		Cutting a plan's records into a stage and parts, and joining them again.
 */
#ifndef SHARED_CTE_DAG_PARTS_H
#define SHARED_CTE_DAG_PARTS_H

#include "dag/encode.h"

/* Returns the bytes of the stage, and then those of each task's part. */
extern List *cut_into_parts(const Dag *whole, List *deals, int task_count);

/* The plan of one task.  Both arguments must have had their native fields expanded. */
extern Dag *join_part(const Dag *stage, const Dag *part);

#endif /* SHARED_CTE_DAG_PARTS_H */
