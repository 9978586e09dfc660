/*
 * merge_search.h
 *		Choosing which repeated subqueries to give one producer.
 */
#ifndef SHARED_CTE_SEARCH_MERGE_SEARCH_H
#define SHARED_CTE_SEARCH_MERGE_SEARCH_H

#include "search/strategies.h"

/* A Strategy for Merges: all at once, or else one more at a time.  Asks a policy. */
extern bool search_merges(PlanSearch *search, List *merges);

#endif /* SHARED_CTE_SEARCH_MERGE_SEARCH_H */
