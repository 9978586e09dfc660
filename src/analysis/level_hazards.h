/*
 * level_hazards.h
 *		The hazards of one query level, by the part of it that has them.
 */
#ifndef SHARED_CTE_ANALYSIS_LEVEL_HAZARDS_H
#define SHARED_CTE_ANALYSIS_LEVEL_HAZARDS_H

#include "analysis/inventory.h"

/* What can make one plan's outcome differ from another's. */
#define HAZARDS_OF_REPLANNING                                                          \
	(HAZARD_VOLATILE | HAZARD_UNREPEATABLE | HAZARD_LOCKS | HAZARD_RAISES |            \
	 HAZARD_ENDLESS)

/* Those of its subqueries, and of the CTEs that it reads, are not included. */
typedef struct LevelHazards
{
	HazardFinding inputs;	  /* functions, VALUES and foreign tables in FROM */
	HazardFinding scans;	  /* row security and row locks, which no join waits for */
	HazardFinding conditions; /* WHERE, ON, and what core moves there */
	HazardFinding columns;	  /* what is computed for the rows that pass them */
	List *raising_conditions;
} LevelHazards;

/* If computed is not NULL, it points to the resnos of the select list that count. */
extern LevelHazards level_hazards(const QueryLevel *level, Bitmapset *const *computed);

/* The conjuncts that LevelHazards.conditions is about. */
extern List *level_conditions(Query *query);

/*
 * Could this, its subqueries or the CTEs that they read raise, never end or have
 * effects?
 */
extern bool may_raise(const QueryLevel *level, Node *expression);

/* Likewise for the level's Query, or a copy of it with only some of its clauses. */
extern bool query_may_raise(const QueryLevel *level, Query *query);

extern bool statement_may_raise(const Inventory *inventory);

static inline Hazards
all_hazards_of(const LevelHazards *found)
{
	return found->inputs.hazards | found->scans.hazards | found->conditions.hazards |
		   found->columns.hazards;
}

#endif /* SHARED_CTE_ANALYSIS_LEVEL_HAZARDS_H */
