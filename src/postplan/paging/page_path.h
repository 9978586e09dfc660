/*
 * page_path.h
 *		How far below a Limit its rows could be chosen.
 */
#ifndef SHARED_CTE_POSTPLAN_PAGE_PATH_H
#define SHARED_CTE_POSTPLAN_PAGE_PATH_H

#include "postplan/sort_keys.h"

/* The way from a Limit down to an input of which no join on the way drops a row. */
typedef struct PagePath
{
	Limit *limit;
	List *nodes; /* those between the two, from the top */
	Plan **input;

	/* SortKeys over the input */
	List *keys;	 /* that choose the page; NIL if its rows come in their order */
	List *order; /* that the nodes rely on */

	/* The columns of the input by which every node on the way groups, if any does */
	bool is_grouped;
	List *group_keys;

	bool needs_ties; /* do other keys, or WITH TIES, choose among rows that tie? */
	bool is_exact;	 /* is the nth row of the input the nth that the Limit gets? */
	bool is_in_workers;
} PagePath;

/* The longest that keeps as many keys as any, or NULL if none passes a join. */
extern PagePath *find_page_path(PlannedStmt *stmt, Limit *limit);

#endif /* SHARED_CTE_POSTPLAN_PAGE_PATH_H */
