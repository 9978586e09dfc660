/*
 * column_origin.h
 *		Tracing a column to its table.
 */
#ifndef SHARED_CTE_ANALYSIS_COLUMN_ORIGIN_H
#define SHARED_CTE_ANALYSIS_COLUMN_ORIGIN_H

#include "analysis/inventory.h"

/* A column of a level's range table that is not just a copy of another. */
typedef struct Origin
{
	Query *query;
	QueryLevel *level;
	RangeTblEntry *rte;
	Var *column;
	bool is_in_producer; /* the way to it leads through a reader of a shared CTE */
} Origin;

/*
 * For estimates only: the first arm of a set operation speaks for all.  The level
 * may be NULL, and then no subquery is entered.
 */
extern Origin find_origin(Query *query, QueryLevel *level, Var *column);

#endif /* SHARED_CTE_ANALYSIS_COLUMN_ORIGIN_H */
