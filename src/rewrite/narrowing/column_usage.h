/*
 * column_usage.h
 *		Which columns of each level's result a statement uses.
 */
#ifndef SHARED_CTE_REWRITE_COLUMN_USAGE_H
#define SHARED_CTE_REWRITE_COLUMN_USAGE_H

#include "context/reason.h"
#include "rewrite/narrowing/narrowing_state.h"

typedef struct LevelUsage
{
	bool reached; /* false if it is a subquery of an expression that is not used */
	Bitmapset *outputs;	 /* the columns that must stay in its result */
	Bitmapset *computed; /* those, and the entries that it needs for itself */
	List *references;	 /* the Vars, in what is used, for columns of its result */
} LevelUsage;

/* Returns an array that is indexed by QueryLevel.index. */
extern LevelUsage *find_usage(Narrowing *narrowing);

/* Why all of a CTE's columns count as used, or NULL. */
extern const Reason *pruning_obstacle(Narrowing *narrowing, Cte *cte);

/* The level that defines what a Var at this level refers to, or NULL for a table's. */
extern QueryLevel *source_of(QueryLevel *level, const Var *column);

/* Can pruning remove any, given the usage of all levels? */
extern bool has_unused_columns(Narrowing *narrowing, Cte *cte, const LevelUsage *usage);

#endif /* SHARED_CTE_REWRITE_COLUMN_USAGE_H */
