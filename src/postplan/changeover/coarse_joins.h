/*
 * coarse_joins.h
 *		Joins whose keys pair each row with many, which their other conditions then
 *sift.
 */
#ifndef SHARED_CTE_POSTPLAN_CHANGEOVER_COARSE_JOINS_H
#define SHARED_CTE_POSTPLAN_CHANGEOVER_COARSE_JOINS_H

#include "postplan/changeover/changeover_plan.h"

/* Puts a changeover to a lookup in the join's place, if it can. */
extern bool offer_join_lookup(Surroundings *around, Plan **link);

/* Is it a join of which the rest of these can be asked? */
extern bool may_be_coarse(PlanEdit *edit, Plan *plan);

/*
 * A nested loop over replays of the join's inputs, perhaps with the two exchanged; or
 * NULL.  is_grouped says that an Agg reads the join, and only groups by the loop's
 * outer side.
 */
extern NestLoop *restate_as_loop(PlanEdit *edit, Join *join, bool flipped,
								 bool is_grouped);

/*
 * Why the join may not be cut short and run again, or NULL.  top is the join, or an Agg
 * over it whose aggregates have these arguments.
 */
extern const Reason *trial_obstacle(PlanEdit *edit, Plan *top, Join *join,
									List *arguments);

/* Returns a changeover from top to a plan that is built on restate_as_loop(). */
extern Plan *put_on_trial(PlanEdit *edit, Plan *top, Join *join, Plan *indexed);

#endif /* SHARED_CTE_POSTPLAN_CHANGEOVER_COARSE_JOINS_H */
