/*
 * plan_context.h
 *		What the nodes above each node of a finished plan do with its rows.
 *
 * A finished plan no longer says how far its nodes read, or which order they rely
 * on.  Both are inferred here from the kinds of node, and nowhere else.  A kind that
 * we do not know may stop anywhere, rescan its input, and rely on any order.
 */
#ifndef SHARED_CTE_POSTPLAN_PLAN_CONTEXT_H
#define SHARED_CTE_POSTPLAN_PLAN_CONTEXT_H

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

#define ANY_NUMBER_OF_KEYS PG_INT32_MAX

/* How far a scan is read once it has begun, in increasing order of certainty. */
typedef enum Reading
{
	READ_IN_PART,
	READ_LIKE_STATEMENT, /* to its end, if the statement is */
	READ_TO_END,
} Reading;

typedef struct NodeContext
{
	/*
	 * A node in a producer has several consumers, of which any may never start.  So
	 * only the least is sure, and the fullest is reached if all of them do start.
	 */
	Reading least_reading;
	Reading fullest_reading;

	/*
	 * Neither allows for these hash joins, which have the node on their outer side.
	 * Each may take one row, find its hash table empty, and stop.
	 */
	List *peeking_joins;
	bool peek_takes_one_row; /* is that row the node's own first row? */

	int order_keys;	  /* how many keys of the rows' order may be relied on */
	bool marked;	  /* does a merge join mark a row, and go back to it? */
	bool single_pass; /* is the node never rescanned? */
} NodeContext;

/* It describes the plan as it was, and knows no node that has been added since. */
typedef struct PlanContext
{
	NodeContext *nodes; /* by plan_node_id */
	int node_count;
} PlanContext;

/* statement is the Query that was planned, or NULL if that is not at hand. */
extern PlanContext *find_plan_context(PlannedStmt *stmt, Query *statement);

static inline const NodeContext *
node_context(const PlanContext *context, const Plan *plan)
{
	Assert(plan->plan_node_id >= 0 && plan->plan_node_id < context->node_count);
	return &context->nodes[plan->plan_node_id];
}

/* May one of the node's aggregates rely on the order of its input? */
extern bool aggregates_in_order(const Plan *plan);

/* How far the node is sure to be read, whatever the data. */
static inline Reading
sure_reading(const NodeContext *node)
{
	return node->peeking_joins != NIL ? READ_IN_PART : node->least_reading;
}

/*
 * This may assume that the statement is read to its end, which costs a second
 * planning.  So ask it last, and only if the answer decides the matter.
 */
extern bool reading_reaches_end(Reading reading);

#endif /* SHARED_CTE_POSTPLAN_PLAN_CONTEXT_H */
