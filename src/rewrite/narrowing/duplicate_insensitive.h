/*
 * duplicate_insensitive.h
 *		Whether a CTE's readers would notice if some of its rows were missing.
 */
#ifndef SHARED_CTE_REWRITE_DUPLICATE_INSENSITIVE_H
#define SHARED_CTE_REWRITE_DUPLICATE_INSENSITIVE_H

#include "rewrite/narrowing/narrowing_state.h"
#include "rewrite/narrowing/walk_history.h"

/*
 * Is the statement's result the same without each row that repeats an earlier one?
 * A row may differ from that one as the History says.
 */
extern bool readers_ignore_duplicates(Narrowing *narrowing, Cte *cte,
									  const History *history);

/*
 * Likewise if the row that is kept may come later than the other.  Sets *minds_ties if
 * it matters that the two are sure to differ in what is decisive.
 */
extern bool readers_ignore_beaten_rows(Narrowing *narrowing, Cte *cte,
									   const History *history, bool *minds_ties);

#endif /* SHARED_CTE_REWRITE_DUPLICATE_INSENSITIVE_H */
