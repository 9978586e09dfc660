/*
 * place.h
 *		What the nodes above a part of a plan mean for it.
 */
#ifndef SHARED_CTE_POSTPLAN_PLACE_H
#define SHARED_CTE_POSTPLAN_PLACE_H

#include "analysis/hazard.h"
#include "postplan/plan_edit.h"

#define ANY_NUMBER_OF_KEYS PG_INT32_MAX

typedef struct Place
{
	PlanEdit *edit;

	/* The recursion whose every step runs this part again, or NULL; and its name */
	RecursiveUnion *recursion;
	const char *cte;
	Bitmapset *fixed_params; /* those that keep their values from step to step */

	int order_keys; /* how many keys of the rows' order may be relied on */
	bool drained;	/* if core asks for one row, does it ask for all? */
	bool marked;	/* does a merge join mark a row, and go back to it? */
} Place;

/* The place of a recursion's term; drained says whether it will run to its end. */
extern Place place_of_term(PlanEdit *edit, RecursiveUnion *recursion, const char *cte,
						   bool drained);

/* The place of one of a node's children, given the node's. */
extern Place place_of_child(const Place *place, Plan *parent, const Plan *child);

/* Likewise for one of the node's subplans. */
extern Place place_of_subplan(const Place *place, Plan *parent);

/* Does the plan return the same rows in every step, volatility aside? */
static inline bool
is_invariant(const Place *place, const Plan *plan)
{
	return bms_is_subset(plan->extParam, place->fixed_params);
}

/* Does the statement count on an order that core happens to keep through its joins? */
extern bool order_is_counted_on(const Place *place);

/* May a stable function return something else from one step to the next? */
extern bool settings_may_change(const Place *place);

/* What forbids running an input once instead of in every step; zero if nothing. */
extern Hazards hazards_of_running_once(const Place *place, Plan *input);

#endif /* SHARED_CTE_POSTPLAN_PLACE_H */
