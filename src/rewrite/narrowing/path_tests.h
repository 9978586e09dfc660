/*
 * path_tests.h
 *		Recognizing the test that keeps a walk from coming to a node twice.
 */
#ifndef SHARED_CTE_REWRITE_PATH_TESTS_H
#define SHARED_CTE_REWRITE_PATH_TESTS_H

#include "rewrite/narrowing/graph_walk.h"

/* A column that says whether a row's node was on its path already. */
typedef struct CycleMark
{
	AttrNumber column; /* or zero */
	Node *marked;
	Node *unmarked;
} CycleMark;

typedef struct PathTest
{
	Node *condition; /* of the term */
	CycleMark mark;	 /* if that tests a mark, and not the path itself */

	/* The columns that the test compares, and those that follow from them */
	Bitmapset *node;
	Bitmapset *dependents;

	/* If the rows are edges and the node is where each begins, where it ends; else 0 */
	AttrNumber link;
} PathTest;

/*
 * A condition that only keeps rows from returning to a node that they have come
 * through, or that all rows with the same copied columns must avoid; or NULL.
 */
extern PathTest *find_path_test(const Walk *walk);

/* Does the condition say that this entry's row has no mark? */
extern bool tests_unmarked(Node *condition, Index rtindex, const CycleMark *mark);

#endif /* SHARED_CTE_REWRITE_PATH_TESTS_H */
