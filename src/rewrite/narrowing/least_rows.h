/*
 * least_rows.h
 *		The ways in which a query keeps only the best of the rows at each place.
 *
 * Each function is given the History of one entry of a level's range table.
 */
#ifndef SHARED_CTE_REWRITE_LEAST_ROWS_H
#define SHARED_CTE_REWRITE_LEAST_ROWS_H

#include "rewrite/narrowing/walk_history.h"

typedef enum SortsLater
{
	MAY_SORT_EARLIER,
	SORTS_NO_EARLIER,  /* and if it ties, its select list is the same */
	SORTS_LATER,	   /* by a decisive key, on which any other row could tie */
	SORTS_LATER_UNTIED /* likewise, but further keys would settle such a tie */
} SortsLater;

/*
 * Where a row that is left out comes, by these SortGroupClauses, beside the kept one.
 */
extern SortsLater compare_by_keys(Query *query, List *keys, Index rtindex,
								  const History *history);

/* Does the expression tell those two apart in any way? */
extern bool uses_history(Node *node, Index rtindex, const History *history,
						 List *ignored);

/* Is it min() of a rank? */
extern bool is_least_rank(Aggref *call, Index rtindex, const History *history);

/* Does the level have "cost = (SELECT min(cost) ...)", which only a kept row passes? */
extern bool demands_least(QueryLevel *level, Index rtindex, const History *history);

/* Do its readers want only a window's first rank, or its least value, likewise? */
extern bool demands_best_of_window(QueryLevel *level, Index rtindex,
								   const History *history);

#endif /* SHARED_CTE_REWRITE_LEAST_ROWS_H */
