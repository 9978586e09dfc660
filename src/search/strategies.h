/*
 * strategies.h
 *		Ways to choose among the sites that a rewrite has found.
 */
#ifndef SHARED_CTE_SEARCH_STRATEGIES_H
#define SHARED_CTE_SEARCH_STRATEGIES_H

#include "search/plan_comparison.h"

/* Tries search->rewrite at some of these sites.  Returns whether it may run again. */
typedef bool (*Strategy)(PlanSearch *search, List *sites);

/* With these, the candidate that wins becomes the base of later rewrites. */

/* Takes all sites, and plans nothing: the rewrite only prepares for others. */
extern bool adopt_unplanned(PlanSearch *search, List *sites);

/* Tries all sites at once. */
extern bool try_together(PlanSearch *search, List *sites);

/* Tries one site after another, each alone, until one wins. */
extern bool try_until_one_wins(PlanSearch *search, List *sites);

/* Tries the base as it stands, unless a candidate has won already. */
extern bool try_base(PlanSearch *search, List *sites);

/* The steps that strategies are made of.  Each returns whether its candidate won. */

/* Tries the rewrite at just these sites, and makes a winner the base. */
extern bool try_sites(PlanSearch *search, List *sites, Bar bar);

/* Likewise, but the base stays.  A policy may impose the base itself. */
extern bool try_sites_over_base(PlanSearch *search, List *sites, Bar bar);

extern Bar highest_bar(List *sites);

#endif /* SHARED_CTE_SEARCH_STRATEGIES_H */
