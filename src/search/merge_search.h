/*
 * merge_search.h
 *		Choosing which repeated subqueries to give one producer.
 */
#ifndef SHARED_CTE_SEARCH_MERGE_SEARCH_H
#define SHARED_CTE_SEARCH_MERGE_SEARCH_H

#include "search/candidate.h"

/*
 * Enters alternatives, without the search's treatments.  If one is now the best, makes
 * it the search's source and returns true.
 */
extern bool merge_repeats(Search *search);

#endif /* SHARED_CTE_SEARCH_MERGE_SEARCH_H */
