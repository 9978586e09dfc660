/*
 * plan_comparison.h
 *		Planning candidates, within a budget, and keeping the best.
 */
#ifndef SHARED_CTE_SEARCH_PLAN_COMPARISON_H
#define SHARED_CTE_SEARCH_PLAN_COMPARISON_H

#include "rewrite/rewrite.h"
#include "search/plan_cost.h"

typedef struct PlanSearch
{
	/* What the rewrite in progress is given.  First, for the sake of its callback. */
	RewriteContext context;
	const Rewrite *rewrite;

	Candidate *first; /* planning->original, with our estimates, paths and edits */
	Cost first_effort;
	PlannedStmt *stock; /* see stock_plan() */
	List *samples;		/* see cost/guesses/sampling.h */

	int plans_left;
	const Reason *closed; /* why nothing may be planned, whatever the budget */

	Candidate *base; /* the unplanned form that the next rewrite builds on */
	List *choices;	 /* the CteChoices that best has in addition to the base */
	Candidate *best;
	Appraisal appraisal; /* of best */
	List *refusals;		 /* of all other candidates */
} PlanSearch;

/* Begins with the plan of the current candidate, which derives from the base. */
extern void search_begin(PlanSearch *search, Planning *planning, Candidate *base);

/* Lowers the number of candidates for a statement with this many CTEs. */
extern void search_allow_for_size(PlanSearch *search, int ctes);

/* Why no further candidate may be planned, or NULL. */
extern const Reason *budget_obstacle(const PlanSearch *search);

static inline bool
has_budget(const PlanSearch *search)
{
	return budget_obstacle(search) == NULL;
}

/*
 * Plans the current candidate, and returns whether it is now the best.  If not, its
 * decisions become refusals.
 */
extern bool search_consider(PlanSearch *search, Bar bar);

/* Keeps the refusals of the current candidate, whichever one wins. */
extern void search_keep_refusals(PlanSearch *search);

/* Plans a query that is no candidate, and scribbles on it.  This adds to the effort. */
extern Estimate estimate_query(Planning *planning, Query *query);

#endif /* SHARED_CTE_SEARCH_PLAN_COMPARISON_H */
