/*
 * walk_history.h
 *		Which columns of a walk say where a row is, and which say how it got there.
 */
#ifndef SHARED_CTE_REWRITE_WALK_HISTORY_H
#define SHARED_CTE_REWRITE_WALK_HISTORY_H

#include "rewrite/narrowing/path_tests.h"

/* How a row that is left out may differ from one that is kept in its stead. */
typedef struct History
{
	Bitmapset *columns;	 /* it agrees in all others: its place */
	Bitmapset *ranks;	 /* those of them in which it is no less, */
	Bitmapset *paths;	 /* or no shorter; */
	Bitmapset *decisive; /* and those of these in which it is greater, or longer */
	CycleMark mark;		 /* it has one if the kept row has */
} History;

/*
 * The Histories, widest first, for which it holds that if a row is expanded only while
 * no row at its place beats it, each row that goes missing has a kept one as above.  A
 * row beats those that come no earlier and have no less in the column "cost", one of
 * the walk's sums; with zero for that, those that come later.  Nothing is decisive yet.
 *
 * With a path test, that takes weights that are not negative.
 */
extern List *find_histories(const Walk *walk, const PathTest *test, AttrNumber cost);

/* The columns by which rows are told to be at one place, which includes the mark. */
extern List *place_columns(const History *history, int width);

/*
 * The rank or path that the expression grows with, for this entry of its level; or 0.
 */
extern AttrNumber ranked_column(Node *expression, Index rtindex,
								const History *history);

/*
 * The parts of the conditions, for columns_used() to ignore, that let the kept row pass
 * if the other does.
 */
extern List *harmless_uses(List *conditions, Index rtindex, const History *history);

static inline bool
has_history(const History *history)
{
	return history->columns != NULL;
}

#endif /* SHARED_CTE_REWRITE_WALK_HISTORY_H */
