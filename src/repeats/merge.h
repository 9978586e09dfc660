/*
 * merge.h
 *		Choosing which repeated subqueries to give one producer.
 */
#ifndef SHARED_CTE_MERGE_H
#define SHARED_CTE_MERGE_H

#include "rewrite/alternatives.h"

/*
 * Enters alternatives, without the search's treatments.  If one is now the best, makes
 * it the search's source and returns true.
 */
extern bool merge_repeats(Search *search);

#endif /* SHARED_CTE_MERGE_H */
