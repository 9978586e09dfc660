/*
 * index_probes.h
 *		Joining to an input through the indexes of its tables.
 */
#ifndef SHARED_CTE_POSTPLAN_INDEX_PROBES_H
#define SHARED_CTE_POSTPLAN_INDEX_PROBES_H

#include "postplan/joins/join_sides.h"
#include "postplan/joins/probe.h"

/*
 * The join as a nested loop that reads only the input's matching rows, or NULL if there
 * is no index for that.  The inner side's cost is that of one probe.  The request has
 * no conditions yet.
 */
extern NestLoop *make_probing_join(const JoinSides *sides, Plan *driver,
								   ProbeRequest request);

/* Keeps such a loop from probing for a row that has a NULL key, if that could raise. */
extern void skip_probes_for_nulls(PlanEdit *edit, const JoinSides *sides,
								  NestLoop *loop);

/* Likewise for a probe of one of the input's own joins; see probe.h. */
extern Plan *probe_join(Join *join, ProbeRequest request);

#endif /* SHARED_CTE_POSTPLAN_INDEX_PROBES_H */
