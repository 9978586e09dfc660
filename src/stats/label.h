/*
 * label.h
 *		What a plan carries from the planner to the counters.
 *
 * The label must survive copyObject(), must not show in EXPLAIN, and must cost the
 * executor nothing, which rules out a plan node.  A PlannedStmt has no field for
 * extensions.  So it travels at the head of invalItems, as dependencies on a cache that
 * does not exist, and which therefore never match an invalidation.
 */
#ifndef SHARED_CTE_STATS_LABEL_H
#define SHARED_CTE_STATS_LABEL_H

#include "nodes/plannodes.h"

#define LABEL_CACHE_ID (-0x5C7E)

typedef struct Label
{
	int64 query_id;
	float4 planning_ms;
	uint32 optimizations; /* a bit for each Optimization */
	bool is_observed;	  /* they were not applied, since the plan is to be stock's */
	bool replaces_invalid_plan;
	bool is_fallback;
	bool is_counted; /* has the planning been, by an earlier execution? */
} Label;

/* Every execution of every statement asks this. */
static inline bool
has_label(const PlannedStmt *stmt)
{
	return stmt->invalItems != NIL &&
		   ((PlanInvalItem *) linitial(stmt->invalItems))->cacheId == LABEL_CACHE_ID;
}

extern void label_attach(PlannedStmt *stmt, const Label *label);

/* For a plan that has one. */
extern void label_read(const PlannedStmt *stmt, Label *label);
extern void label_write(PlannedStmt *stmt, const Label *label);

#endif /* SHARED_CTE_STATS_LABEL_H */
