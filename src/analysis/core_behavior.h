/*
 * core_behavior.h
 *		Every prediction of what core will do with a Query.
 *
 * These restate rules of core's planner and executor, and so are what to check first
 * against a new major version.
 */
#ifndef SHARED_CTE_ANALYSIS_CORE_BEHAVIOR_H
#define SHARED_CTE_ANALYSIS_CORE_BEHAVIOR_H

#include "analysis/inventory.h"

/* A column of a FROM item. */
typedef struct ItemColumn
{
	const QueryLevel *level;
	Index rtindex;
	AttrNumber attno;
} ItemColumn;

/* How far down into a level core may push the conditions above it. */
typedef enum Restriction
{
	RESTRICTS_NOTHING,
	RESTRICTS_GROUPS, /* they are tested once its aggregates are known */
	RESTRICTS_INPUT,
} Restriction;

/* Will core turn each reader into a subquery, if we leave the CTE as it is? */
extern bool core_inlines(const Cte *cte);

/* Is it the body of a CTE that core computes into a store? */
extern bool is_producer(const QueryLevel *level);

/* Finds the FROM item that core will turn the level into, if there is just one. */
extern bool find_consumer(const QueryLevel *level, ItemColumn *item);

/* Has it none of the clauses that keep core from merging it into its consumer? */
extern bool is_flat_query(const Query *query);

/* Finds the FROM item whose place the level's own FROM will take, if core merges it. */
extern bool core_merges(const QueryLevel *level, ItemColumn *item);

/*
 * Has it an IN or EXISTS condition, or is it a MERGE?  FROM does not show those joins.
 */
extern bool has_hidden_join(const Query *query);

/* Will core leave this conjunct of HAVING there, and not move it into WHERE? */
extern bool stays_in_having(Query *query, Node *condition);

/* Has it a condition on none of its columns, which may keep it from reading any row? */
extern bool is_gated(Query *query);

extern Restriction restriction_on(const QueryLevel *level);

/* Is the column sure to survive core's pruning? */
extern bool core_keeps_column(const QueryLevel *level, AttrNumber column);

/* Will a run of this tree of set operations start the arm, whatever the others hold? */
extern bool always_starts_arm(Node *tree, Index rtindex);

/* May core take the level's min or max from the first row of an index that passes? */
extern bool may_stop_at_first_row(const QueryLevel *level);

/* May it end the level's input early for that or another reason, with no LIMIT? */
extern bool may_stop_early(const QueryLevel *level);

/* Will core sort all rows of a shared CTE before this reader's level returns one? */
extern bool sorts_all_rows(const CteReader *reader);

/* May core compute a column that has hazards only as the sorted rows are fetched? */
extern bool may_compute_after_sort(const Query *query);

/* Is it a call that core may replace with the body of its function? */
extern bool core_may_expand(Node *node);

/* Of two conditions in one node of a plan, is the first sure to be tested first? */
extern bool is_tested_before(Node *first, Node *second);

/* Could the cost of a subquery in the other decide which of them is tested first? */
extern bool may_change_places(Node *condition, Node *other);

/* Can core compute this expression of constants while it plans? */
extern bool core_can_fold(Node *constant);

/*
 * The constants within a condition that core computes for its estimate, stable or not.
 */
extern List *estimated_constants(Node *condition);

/* Could core leave out a table's check if a column or a row were not needed? */
extern bool checks_depend_on_plan(const Inventory *inventory);

#endif /* SHARED_CTE_ANALYSIS_CORE_BEHAVIOR_H */
