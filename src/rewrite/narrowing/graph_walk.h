/*
 * graph_walk.h
 *		Recognizing a walk through a graph that counts its steps or records its path.
 */
#ifndef SHARED_CTE_REWRITE_GRAPH_WALK_H
#define SHARED_CTE_REWRITE_GRAPH_WALK_H

#include "rewrite/narrowing/recursive_term.h"

/* The columns that say how a row was reached, rather than where it is. */
typedef struct HistoryColumns
{
	Bitmapset *counters; /* equal in all rows of a step, and greater in the next */
	Bitmapset *paths;	 /* arrays whose length is such a counter */
} HistoryColumns;

/*
 * The columns, if any, such that expanding only the first row to reach a place
 * reaches every place, and in the same step, that expanding all rows does.
 */
extern HistoryColumns find_history(const RecursiveStep *step, Cte *cte);

/* 1 for a function that adds integers, -1 for one that subtracts them, or else 0. */
extern int integer_step_sign(Oid function);

/* Given step_direct_reader(): does the step add a positive constant to this column? */
extern bool step_increments(const CteReader *work_table, AttrNumber column);

/* Does the expression grow only with the step that made this entry's row? */
extern bool is_step_count(Node *expression, Index rtindex,
						  const HistoryColumns *history);

/* How often a query or expression refers to the history of an entry of its level. */
extern int count_history_uses(Node *node, Index rtindex, const HistoryColumns *history);

static inline bool
has_history(const HistoryColumns *history)
{
	return history->counters != NULL || history->paths != NULL;
}

#endif /* SHARED_CTE_REWRITE_GRAPH_WALK_H */
