/*
 * split.h
 *		Dividing a plan into tasks whose rows together are the plan's.
 */
#ifndef SHARED_CTE_EXPORT_SPLIT_H
#define SHARED_CTE_EXPORT_SPLIT_H

#include "nodes/pg_list.h"

#include "export/records.h"

/*
 * Returns the bytes of the stage, and then of at most max_tasks parts.  If the
 * plan cannot be divided there is one part, and *reason says why; else it is NULL.
 */
extern List *dag_split(const Dag *dag, int max_tasks, const char **reason);

#endif /* SHARED_CTE_EXPORT_SPLIT_H */
