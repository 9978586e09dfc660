/*
 * outlook.h
 *		What the scenarios of guesses.h know about a node, and what they add to that.
 */
#ifndef SHARED_CTE_COST_GUESSES_OUTLOOK_H
#define SHARED_CTE_COST_GUESSES_OUTLOOK_H

#include "base/plan_kinds.h"
#include "base/plan_walker.h"
#include "cost/guesses/guesses.h"

/* Of one run of a node. */
typedef struct Outlook
{
	Guesses costs;
	double yield; /* the share of its run cost that goes into rows that it returns */
	double narrow_share; /* of its rows, with narrow bounds */
	double most_rows;	 /* if all pass the conditions that have no statistics */
} Outlook;

/* A child of a node, or a subplan that it uses. */
typedef struct Input
{
	Plan *plan;
	SubPlan *call; /* NULL for a child */
	double runs;   /* for one run of the node */
	Outlook outlook;
} Input;

typedef struct Visit
{
	PlannedStmt *stmt;
	Plan *plan;
	double share_read;	/* of the node's rows, by the estimates */
	double source_rows; /* the most that its conditions could be tested on, likewise */

	List *children;			 /* Inputs */
	List *inputs;			 /* those, and its subplans */
	const Outlook *producer; /* of a reader */
	Bitmapset *fixed_params; /* those that initplans set */
} Visit;

/* Each fills in its own fields of the node's Outlook. */
extern void weigh_late_rows(const Visit *visit, Outlook *outlook);
extern void weigh_narrow_bounds(const Visit *visit, Outlook *outlook);
extern void weigh_expressions(const Visit *visit, Outlook *outlook);

static inline const Input *
first_child(const Visit *visit)
{
	return linitial(visit->children);
}

static inline bool
is_plain_aggregate(const Plan *plan)
{
	return IsA(plan, Agg) && ((const Agg *) plan)->aggstrategy == AGG_PLAIN;
}

static inline double
ratio(double part, double whole)
{
	return whole > 0 ? Min(part / whole, 1) : 1;
}

/* Does the node take the child's rows only as its own are asked for? */
static inline bool
streams(const Plan *plan, const Plan *child)
{
	if (IsA(plan, Agg))
		return ((const Agg *) plan)->aggstrategy == AGG_SORTED;
	if (IsA(plan, NestLoop) || IsA(plan, HashJoin))
		return child == outerPlan(plan);
	return !IsA(plan, Sort) && !IsA(plan, Hash) && !IsA(plan, BitmapHeapScan);
}

static inline bool
is_repeated(const Plan *plan, const Plan *child)
{
	return IsA(plan, NestLoop) && child == innerPlan(plan) && !IsA(child, Material) &&
		   !is_our_node(child);
}

#endif /* SHARED_CTE_COST_GUESSES_OUTLOOK_H */
