/*
 * prescan.h
 *		A first look at a statement, to see whether it has anything for us.
 */
#ifndef SHARED_CTE_SEARCH_PRESCAN_H
#define SHARED_CTE_SEARCH_PRESCAN_H

#include "nodes/parsenodes.h"

typedef enum Prospect
{
	PROSPECT_NONE,
	PROSPECT_CORRELATION, /* a subquery may run for each row, or for a page */
	PROSPECT_GROUPING,	  /* a join may want only some groups of a subquery */
	PROSPECT_WINDOW,	  /* a condition may go below the windows of a subquery */
	PROSPECT_REPEATS,	  /* two subqueries may do the same work */
	PROSPECT_CTE,		  /* it has a CTE, or a function that may bring one in */
	PROSPECT_RECURSION,	  /* a CTE that is recursive */
	PROSPECT_ARBITRARY,	  /* and the order of rows picks a recursion's paths */
} Prospect;

/* The greatest of the statement's prospects. */
extern Prospect prescan_statement(Query *statement);

#endif /* SHARED_CTE_SEARCH_PRESCAN_H */
