/*
 * duplicate_insensitive.h
 *		Whether a CTE's readers would notice if some of its rows were missing.
 */
#ifndef SHARED_CTE_REWRITE_DUPLICATE_INSENSITIVE_H
#define SHARED_CTE_REWRITE_DUPLICATE_INSENSITIVE_H

#include "rewrite/narrowing/graph_walk.h"
#include "rewrite/narrowing/narrowing_state.h"

/*
 * Is the statement's result the same without each row that repeats an earlier one?
 * A row may differ from that one in its history: by a greater count or another path.
 */
extern bool readers_ignore_duplicates(Narrowing *narrowing, Cte *cte,
									  const HistoryColumns *history);

#endif /* SHARED_CTE_REWRITE_DUPLICATE_INSENSITIVE_H */
