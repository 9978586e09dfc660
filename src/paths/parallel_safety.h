/*
 * parallel_safety.h
 *		When a reader may run below a Gather.
 */
#ifndef SHARED_CTE_PATHS_PARALLEL_SAFETY_H
#define SHARED_CTE_PATHS_PARALLEL_SAFETY_H

#include "nodes/pathnodes.h"

#include "context/planning.h"
#include "context/reason.h"

/*
 * Why this FROM item must stay serial, or NULL.  It is a reader, or a UNION ALL
 * that has these readers among its arms.
 */
extern const Reason *parallel_obstacle(Planning *planning, PlannerInfo *root,
									   RelOptInfo *item, List *readers);

/* Could the reader have a Gather of its own, if the plan reads all of its rows? */
extern bool reader_may_have_gather(Planning *planning, PlannerInfo *root,
								   RelOptInfo *reader);

/* The CTE that a reader reads, and its plan so far. */
extern CommonTableExpr *reader_cte(PlannerInfo *root, const RelOptInfo *reader,
								   Plan **producer);

/* Can a worker evaluate the relation's filter and columns? */
extern bool rel_is_parallel_safe(PlannerInfo *root, RelOptInfo *rel);

/* Is this level, or one around it, a CTE or a subquery in an expression? */
extern bool within_subplan(const PlannerInfo *root);

/* Has the level a join, or is it in the FROM of one that has, at any depth? */
extern bool is_in_join(const PlannerInfo *root);

static inline bool
level_has_joins(const PlannerInfo *root)
{
	return bms_membership(root->all_baserels) == BMS_MULTIPLE;
}

#endif /* SHARED_CTE_PATHS_PARALLEL_SAFETY_H */
