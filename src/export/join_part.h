/*
 * join_part.h
 *		Joining a stage and a part into the plan of one task.
 */
#ifndef SHARED_CTE_EXPORT_JOIN_PART_H
#define SHARED_CTE_EXPORT_JOIN_PART_H

#include "export/records.h"

/* Both arguments must have had their native fields expanded. */
extern Dag *join_part(const Dag *stage, const Dag *part);

#endif /* SHARED_CTE_EXPORT_JOIN_PART_H */
