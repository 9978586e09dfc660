/*
 * parts.h
 *		Cutting a plan's records into a stage and parts.
 */
#ifndef SHARED_CTE_EXPORT_PARTS_H
#define SHARED_CTE_EXPORT_PARTS_H

#include "export/encode.h"

/* Returns the bytes of the stage, and then those of each task's part. */
extern List *cut_into_parts(const Dag *whole, List *deals, int task_count);

#endif /* SHARED_CTE_EXPORT_PARTS_H */
