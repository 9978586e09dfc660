/*
 * properties.h
 *		What holds of each level of a statement, whatever its plan.
 *
 * One table answers for every rewrite: does the level run, how far is it read, and does
 * anybody notice the order of its rows?  Its hazards and its number of rows are in
 * level_hazards.h and row_count.h.
 */
#ifndef SHARED_CTE_ANALYSIS_PROPERTIES_H
#define SHARED_CTE_ANALYSIS_PROPERTIES_H

#include "analysis/level_hazards.h"
#include "context/planning.h"

/* In increasing order of certainty. */
typedef enum Runs
{
	RUNS_BY_PLAN, /* some plans skip it, or run it more often than others */
	RUNS_ALIKE,	  /* equally often in every plan, which may be never */
	RUNS_ALWAYS,  /* once, unless the statement fails first */
} Runs;

typedef struct Consumption
{
	Runs runs;
	bool result_is_drained; /* each run returns all its rows */
	bool input_is_drained;	/* each run takes in all rows that pass its conditions */
} Consumption;

/* Does the client want every row?  That can only be assumed; see assumption.h. */
typedef enum Caller
{
	CALLER_MAY_STOP,
	CALLER_READS_ALL,
	CALLER_KINDS,
} Caller;

/* The orders that rows may have, or that something may notice.  A set of bits. */
#define ORDER_OF_SORT 0x1  /* an ORDER BY below */
#define ORDER_OF_STEPS 0x2 /* a recursion below, breadth first */
#define ORDER_OF_PLAN 0x4  /* any at all */

/* An expression that notices an order, or NULL for the client and for a table. */
typedef struct Observer
{
	const QueryLevel *level;
	Node *expression;
} Observer;

typedef struct LevelProperties
{
	Consumption consumption[CALLER_KINDS];
	bits8 input_orders;		   /* that its input may have; never ORDER_OF_PLAN */
	bits8 result_orders;	   /* likewise */
	bits8 noticed_orders;	   /* of its input, by itself or further up */
	Observer of_written_order; /* the nearest for a sort or a recursion's steps */
	Observer of_plan_order;	   /* the nearest for ORDER_OF_PLAN */

	/* Private to properties.c */
	bits8 known;
	LevelHazards hazards;
} LevelProperties;

typedef struct Properties
{
	Inventory *inventory;
	LevelProperties *levels; /* by QueryLevel.index */

	/* The one that has taken on what the answers assume; see assumption.h. */
	const Candidate *candidate;

	/* What stock's plan has shown; see Planning. */
	bool sorts_last;
	bool sorts_to_merge;
	bool has_dead_part;

	/* Private to replanning.c */
	struct Verdicts *verdicts[2];
} Properties;

/* This is cheap: each property is worked out when it is first asked for. */
extern Properties *find_properties(Inventory *inventory, const Planning *planning);

/* Likewise, but uses those in *cache if they hold for the current candidate. */
extern Properties *cached_properties(Properties **cache, Query *query,
									 const Planning *planning);

/* Those of planning->original. */
extern Properties *statement_properties(Planning *planning);

extern const Consumption *consumption_of(Properties *properties,
										 const QueryLevel *level, Caller caller);
extern const LevelHazards *hazards_of(Properties *properties, const QueryLevel *level);

/* Does each run of the level start this FROM item? */
extern Runs runs_with_level(Properties *properties, const QueryLevel *level,
							Index rtindex, Caller caller);

/* The entry, with its fields about order filled in. */
extern const LevelProperties *orders_of(Properties *properties,
										const QueryLevel *level);

/* Do its own LIMIT or its consumers depend on an order that it does not ask for? */
extern bool result_order_shows(Properties *properties, const QueryLevel *level);

/* Why a level's input must keep a written order, or any.  These blame the observer. */
extern const Reason *written_order_reason(const LevelProperties *orders);
extern const Reason *plan_order_reason(const LevelProperties *orders);

/*
 * Does every plan compute the same rows of the level, and all of them?  Unlike
 * Consumption, this sees that a CTE which is joined only to itself is read in full.
 */
extern bool is_read_in_full(Properties *properties, const QueryLevel *level,
							Caller caller);

/* Each of these assumes that the caller reads all rows, if that alone is in the way. */
extern bool is_sure_to_run(Properties *properties, const QueryLevel *level);
extern bool result_is_drained(Properties *properties, const QueryLevel *level);
extern bool is_sure_to_drain_input(Properties *properties, const QueryLevel *level);

/* May core join, group or sort the level's input in a way that changes its order? */
extern bool may_reorder(const Query *query);

/* The hazards of those stable calls whose results the statement itself may change. */
extern Hazards changeable_values(Inventory *inventory);

#endif /* SHARED_CTE_ANALYSIS_PROPERTIES_H */
