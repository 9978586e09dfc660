/*
 * index_probes.h
 *		Joining to an input through the indexes of its tables.
 */
#ifndef SHARED_CTE_POSTPLAN_INDEX_PROBES_H
#define SHARED_CTE_POSTPLAN_INDEX_PROBES_H

#include "postplan/joins/join_sides.h"

/*
 * The join as a nested loop that reads only the input's matching rows, or NULL
 * if there is no index for that.  The inner side's cost is that of one probe.
 */
extern NestLoop *make_probing_join(PlanEdit *edit, const JoinSides *sides,
								   Plan *driver);

#endif /* SHARED_CTE_POSTPLAN_INDEX_PROBES_H */
