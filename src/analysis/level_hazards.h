/*
 * level_hazards.h
 *		What could go wrong in one query level if it met other rows.
 */
#ifndef SHARED_CTE_ANALYSIS_LEVEL_HAZARDS_H
#define SHARED_CTE_ANALYSIS_LEVEL_HAZARDS_H

#include "analysis/inventory.h"

typedef struct LevelHazards
{
	Hazards conditions; /* in what decides which rows there are */
	Hazards columns;	/* in what is computed for those rows */
} LevelHazards;

/* Those of its subqueries are not included. */
extern LevelHazards level_hazards(const QueryLevel *level);

extern bool statement_may_raise(const Inventory *inventory);

/* The hazards of one node of an expression of the level, without its arguments'. */
extern Hazards row_hazards(const QueryLevel *level, Node *node);

extern bool has_one_row_at_most(const QueryLevel *level);

/* Is it "SELECT ... FROM item WHERE id = value"?  Each run has one row at most. */
extern bool looks_up_primary_key(const QueryLevel *level);

/* Could an expression of the level, or its subqueries, raise or never end? */
extern bool may_raise(const QueryLevel *level, Node *expression);

/* Likewise for the level's Query, or some of its clauses, with the CTEs it reads. */
extern bool query_may_raise(const QueryLevel *level, Query *query);

#endif /* SHARED_CTE_ANALYSIS_LEVEL_HAZARDS_H */
