/*
 * rewrite.h
 *		What a rewrite is given, and what it returns.
 *
 * A rewrite finds the sites in a statement at which it is safe, and builds a candidate
 * for any subset of them.  It plans nothing: search/plan_search.c lists the rewrites,
 * and chooses among their candidates.
 */
#ifndef SHARED_CTE_REWRITE_REWRITE_H
#define SHARED_CTE_REWRITE_REWRITE_H

#include "analysis/replanning.h"
#include "context/planning.h"

/* What a candidate must show to replace the best plan so far. */
typedef enum Bar
{
	BAR_IMPOSED,	 /* a policy wants it, whatever it costs to plan or to run */
	BAR_NONE,		 /* it is better whatever its estimate, which is just more honest */
	BAR_NEAR,		 /* it saves work that core underprices, and costs a little more */
	BAR_NO_WORSE,	 /* it only removes work */
	BAR_NO_DEARER,	 /* it goes back towards stock */
	BAR_CHEAPER,	 /* it moves work around, so a close call goes to stock */
	BAR_FAR_CHEAPER, /* it repeats work that core underprices */
} Bar;

/*
 * The first member of a rewrite's own description of a site.  That must name CTEs,
 * levels and readers by their positions, which hold for a copy of the query too.
 */
typedef struct Site
{
	Bar bar;
} Site;

typedef struct Estimate
{
	Cost cost;
	double rows;
	int width;
} Estimate;

#define NO_ESTIMATE ((Estimate){-1, -1, -1})

typedef struct RewriteContext
{
	Planning *planning;
	Candidate *base; /* the form to rewrite, which must not be edited */

	/* What the search has learned so far */
	PlannedStmt *first_plan;
	bool readers_matter; /* could a plan that computes every producer in full gain? */

	/* Has the search plan some other query, if it has one and the budget for it. */
	Estimate (*estimate)(struct RewriteContext *context, Query *query);
} RewriteContext;

typedef struct Rewrite
{
	/* Returns Sites that do not overlap, and records why it passed over others. */
	List *(*find_sites)(RewriteContext *context);

	/* Returns an edited copy_candidate() of the base, or NULL if nothing changed. */
	Candidate *(*apply)(RewriteContext *context, List *sites);

	/* Is the result as safe to plan anew as the base, even if it does not look so? */
	bool keeps_safety;

	/* Does it do the same work, but show core values that it had to guess at? */
	bool reveals_values;
} Rewrite;

/*
 * Analyses of a candidate that is neither edited any more nor planned.  What they
 * assume goes to the current candidate, which must be that one or derive from it.
 */
extern Inventory *candidate_inventory(Planning *planning, Candidate *candidate);
extern Properties *candidate_properties(Planning *planning, Candidate *candidate);

/* A site that needs no description. */
extern Site *make_site(Bar bar);

#endif /* SHARED_CTE_REWRITE_REWRITE_H */
