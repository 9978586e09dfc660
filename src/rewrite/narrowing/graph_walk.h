/*
 * graph_walk.h
 *		What each column of a recursion is for.
 */
#ifndef SHARED_CTE_REWRITE_GRAPH_WALK_H
#define SHARED_CTE_REWRITE_GRAPH_WALK_H

#include "rewrite/narrowing/recursive_term.h"

/* An arm of a recursion, with any subqueries that only project or filter it merged. */
typedef struct WalkArm
{
	QueryLevel *level; /* on whose range table the rest is written */
	List *outputs;
	List *conditions; /* that each of its rows passes */
	List *identities; /* those of them that pass is_identity() */
} WalkArm;

/* A recursion whose term is one SELECT, which makes rows from each row by itself. */
typedef struct Walk
{
	List *starts; /* the WalkArms of the anchor; NIL if there is no telling */
	WalkArm *term;
	Index work_table;
	int width;

	Bitmapset *copied;
	Bitmapset *counters; /* equal in all rows of a step, and greater in the next */
	Bitmapset *paths;	 /* arrays whose length is such a counter */
	Bitmapset *sums;	 /* other columns to which the term adds something */
} Walk;

/* NULL if the recursion is not of that kind. */
extern Walk *analyze_walk(const RecursiveStep *step, Cte *cte);

static inline Node *
arm_output(const WalkArm *arm, int column)
{
	return list_nth(arm->outputs, column - 1);
}

/* Do the arm's conditions give the two expressions the very same value? */
extern bool arm_identifies(const WalkArm *arm, Node *a, Node *b);

/*
 * The element that each step adds to one of the paths, and those that it starts with.
 */
extern Node *added_element(const Walk *walk, int path);
extern List *listed_elements(Node *array);

/* What each step adds to one of the sums.  Sets *is_rounded if a cast follows. */
extern List *added_weights(const Walk *walk, int sum, bool *is_rounded);

/* Is the expression that column of that entry of the range table?  0 if none. */
extern AttrNumber column_of_entry(Node *expression, Index rtindex);

/*
 * The columns of an entry that a query or expression of its level uses, other than
 * within the ignored nodes.  A whole row is column 0.
 */
extern Bitmapset *columns_used(Node *node, Index rtindex, List *ignored);

#endif /* SHARED_CTE_REWRITE_GRAPH_WALK_H */
