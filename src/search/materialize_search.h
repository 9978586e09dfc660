/*
 * materialize_search.h
 *		Choosing which CTEs to share and which to inline.
 */
#ifndef SHARED_CTE_SEARCH_MATERIALIZE_SEARCH_H
#define SHARED_CTE_SEARCH_MATERIALIZE_SEARCH_H

#include "search/strategies.h"

/* A Strategy for CteChoices.  The base stays, and search->choices has the winners. */
extern bool search_cte_choices(PlanSearch *search, List *choices);

#endif /* SHARED_CTE_SEARCH_MATERIALIZE_SEARCH_H */
