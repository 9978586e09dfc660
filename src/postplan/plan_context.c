/*
 * plan_context.c
 *		What the nodes above each node of a finished plan do with its rows.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "base/aggregates.h"
#include "base/plan_kinds.h"
#include "base/plan_walker.h"
#include "context/assumption.h"
#include "executor/adaptive_join.h"
#include "executor/producer.h"
#include "executor/reader.h"
#include "postplan/plan_context.h"
#include "postplan/recost.h"

/* What one node does with one of its inputs. */
typedef enum InputReading
{
	STOPS_ANYWHERE,
	READS_ON_DEMAND, /* to its end, if the node itself is read to its end */
	READS_ALL,		 /* before the node returns a row */
} InputReading;

typedef struct ContextBuilder
{
	PlannedStmt *stmt;
	Query *statement;
	PlanContext *result;
	int initplan_count;

	/* By plan_id: what all of a subplan's uses so far have in common */
	NodeContext *subplans;
	bool *is_used;

	int plan_id;  /* of the subplan being described; past the last for the main tree */
	Plan *parent; /* of the inputs and subplans being visited */
} ContextBuilder;

static InputReading
input_reading(const Plan *parent, const Plan *child)
{
	const Join *join = (const Join *) parent;

	switch (nodeTag(parent))
	{
		case T_Hash:
		case T_ModifyTable:
		case T_Sort:
			return READS_ALL;

		case T_Agg:
			/* SELECT k, count(*) FROM t GROUP BY k LIMIT 1 may stop after one group. */
			return ((const Agg *) parent)->aggstrategy == AGG_PLAIN ||
						   ((const Agg *) parent)->aggstrategy == AGG_HASHED
					   ? READS_ALL
					   : READS_ON_DEMAND;

		case T_SetOp:
			/* From 18, a sorted "a EXCEPT b" leaves b when a has ended. */
			if (((const SetOp *) parent)->strategy == SETOP_HASHED)
				return READS_ALL;
			return child == outerPlan(parent) ? READS_ON_DEMAND : STOPS_ANYWHERE;

		case T_Limit:
			return ((const Limit *) parent)->limitCount ? STOPS_ANYWHERE
														: READS_ON_DEMAND;

		case T_WindowAgg:
			/* SELECT * FROM (SELECT row_number() OVER () n FROM t) s WHERE n < 3 */
			return ((const WindowAgg *) parent)->runCondition ? STOPS_ANYWHERE
															  : READS_ON_DEMAND;

		case T_NestLoop:
			/* WHERE EXISTS (...) is content with the first match. */
			return child == innerPlan(parent) &&
						   (join->inner_unique || join->jointype == JOIN_SEMI ||
							join->jointype == JOIN_ANTI)
					   ? STOPS_ANYWHERE
					   : READS_ON_DEMAND;

		case T_CustomScan:
			return is_our_node(parent) ? READS_ON_DEMAND : STOPS_ANYWHERE;

		case T_Append:
		case T_Gather:
		case T_GatherMerge:
		case T_Group:
		case T_HashJoin: /* but see may_stop_after_peeking() */
		case T_IncrementalSort:
		case T_LockRows:
		case T_Material:
		case T_Memoize:
		case T_MergeAppend:
		case T_ProjectSet:
		case T_RecursiveUnion:
		case T_Result:
		case T_SubqueryScan:
		case T_Unique:
			return READS_ON_DEMAND;

		case T_MergeJoin: /* ends with either side */
		default:
			return STOPS_ANYWHERE;
	}
}

/* A join that returns unmatched outer rows goes on; one for inner rows never peeks. */
static bool
may_stop_after_peeking(const Plan *join)
{
	JoinType type = ((const Join *) join)->jointype;

	return type != JOIN_LEFT && type != JOIN_ANTI && type != JOIN_FULL &&
		   type != JOIN_RIGHT && hash_join_peeks(join);
}

static void
derive_reading(NodeContext *below, const NodeContext *above, Plan *parent,
			   const Plan *child)
{
	InputReading reading = input_reading(parent, child);

	if (reading != READS_ON_DEMAND)
	{
		below->least_reading = below->fullest_reading =
			reading == READS_ALL ? READ_TO_END : READ_IN_PART;
		return;
	}
	below->least_reading = above->least_reading;
	below->fullest_reading = above->fullest_reading;

	/* A recursion's first row is its anchor's, so a peek at that starts no step. */
	if (IsA(parent, RecursiveUnion) && child == innerPlan(parent) &&
		above->peek_takes_one_row)
		return;

	below->peeking_joins = above->peeking_joins;
	if (IsA(parent, HashJoin) && child == outerPlan(parent) &&
		may_stop_after_peeking(parent))
	{
		below->peek_takes_one_row = above->peeking_joins == NIL;
		below->peeking_joins = lappend(list_copy(above->peeking_joins), parent);
	}
}

static bool
has_ordered_aggregate(Node *node, void *context)
{
	Aggref *call = (Aggref *) node;

	if (node == NULL)
		return false;
	if (!IsA(node, Aggref))
		return expression_tree_walker(node, has_ordered_aggregate, context);

	/* From 16, count(DISTINCT x) may count on its input being sorted by x. */
	return call->aggdistinct != NIL || call->aggorder != NIL ||
		   aggregate_shows_order(call->aggfnoid);
}

bool
aggregates_in_order(const Plan *plan)
{
	return has_ordered_aggregate((Node *) plan->targetlist, NULL) ||
		   has_ordered_aggregate((Node *) plan->qual, NULL);
}

/* SELECT string_agg(name, '>') FROM (SELECT ... ORDER BY depth) s */
static int
order_keys_of_aggregation(const Agg *agg)
{
	if (agg->groupingSets != NIL || agg->chain != NIL ||
		aggregates_in_order(&agg->plan))
		return ANY_NUMBER_OF_KEYS;
	return agg->aggstrategy == AGG_HASHED ? 0 : agg->numCols;
}

/* in_recursion is non-NULL below a recursive CTE. */
static bool
recursion_has_order_by(Node *node, void *in_recursion)
{
	if (node == NULL)
		return false;
	if (IsA(node, CommonTableExpr) && ((CommonTableExpr *) node)->cterecursive)
		in_recursion = node;
	if (!IsA(node, Query))
		return expression_tree_walker(node, recursion_has_order_by, in_recursion);

	/* With a LIMIT, the order has a node above it that vouches for it. */
	if (in_recursion != NULL && ((Query *) node)->sortClause != NIL &&
		((Query *) node)->limitCount == NULL)
		return true;
	return query_tree_walker((Query *) node, recursion_has_order_by, in_recursion, 0);
}

/*
 * Any order within a step is breadth first, unless the term asks for one:
 *		... UNION ALL (SELECT ... FROM r JOIN t ON ... ORDER BY t.name)
 */
static bool
term_may_be_ordered(Query *statement, const Plan *term)
{
	while (IsA(term, NestLoop))
		term = outerPlan(term);
	if (IsA(term, WorkTableScan) || IsA(term, HashJoin) || IsA(term, SeqScan))
		return false;
	return statement == NULL || recursion_has_order_by((Node *) statement, NULL);
}

static int
input_order_keys(Query *statement, const NodeContext *above, const Plan *parent,
				 const Plan *child)
{
	bool is_outer = child == outerPlan(parent);

	switch (nodeTag(parent))
	{
		case T_Hash:
		case T_Sort:
			return 0;
		case T_Agg:
			return order_keys_of_aggregation((const Agg *) parent);
		case T_Append:
		case T_HashJoin: /* core does not count on this order, but a user may */
		case T_Material:
		case T_Result:
		case T_SubqueryScan:
			return above->order_keys;
		case T_NestLoop:
			return is_outer ? above->order_keys : ANY_NUMBER_OF_KEYS;
		case T_MergeJoin:
			return Max(list_length(((const MergeJoin *) parent)->mergeclauses),
					   is_outer ? above->order_keys : 0);
		case T_RecursiveUnion:
			return is_outer || term_may_be_ordered(statement, child)
					   ? ANY_NUMBER_OF_KEYS
					   : 0;
		default:
			return ANY_NUMBER_OF_KEYS;
	}
}

static bool
input_is_marked(const NodeContext *above, const Plan *parent, const Plan *child)
{
	if (IsA(parent, MergeJoin))
		return child == innerPlan(parent) &&
			   !((const MergeJoin *) parent)->skip_mark_restore;
	return IsA(parent, Result) && above->marked;
}

static bool
may_rescan_input(const Plan *parent, const Plan *child)
{
	if (IsA(parent, NestLoop) || IsA(parent, RecursiveUnion))
		return child == innerPlan(parent);
	if (is_custom(parent, &adaptive_join_methods))
		return child != outerPlan(parent);
	if (IsA(parent, CustomScan))
		return !is_custom(parent, &producer_methods);
	return IsA(parent, ForeignScan);
}

/* Of a subplan that nothing has been seen to use.  Each use takes from this. */
static const NodeContext unused_subplan = {
	.least_reading = READ_TO_END,
	.fullest_reading = READ_IN_PART,
	.peek_takes_one_row = true,
	.order_keys = ANY_NUMBER_OF_KEYS,
};

static void
add_use(ContextBuilder *builder, int plan_id, const NodeContext *use)
{
	NodeContext *subplan = &builder->subplans[plan_id];

	/* Otherwise the subplan would have been described without this use. */
	Assert(plan_id < builder->plan_id);

	builder->is_used[plan_id] = true;
	subplan->least_reading = Min(subplan->least_reading, use->least_reading);
	subplan->fullest_reading = Max(subplan->fullest_reading, use->fullest_reading);
	if (use->peeking_joins != NIL)
	{
		subplan->peeking_joins =
			list_concat_unique_ptr(subplan->peeking_joins, use->peeking_joins);
		subplan->peek_takes_one_row &= use->peek_takes_one_row;
	}
}

static bool
add_subplan_call(SubPlan *subplan, void *context)
{
	SubLinkType type = subplan->subLinkType;
	bool seeks_one_row =
		!subplan->useHashTable &&
		(type == EXISTS_SUBLINK || type == ANY_SUBLINK || type == ALL_SUBLINK);

	/* A scalar subquery that stops before its end does so with an error. */
	Reading reading = seeks_one_row ? READ_IN_PART : READ_TO_END;

	/* A producer is used where it is read, not where it is listed. */
	if (type != CTE_SUBLINK)
		add_use(context, subplan->plan_id,
				&(NodeContext){.least_reading = reading, .fullest_reading = reading});
	return false;
}

static bool describe_input(Plan **link, void *context);

static void
describe_node(ContextBuilder builder, Plan *plan, NodeContext node)
{
	ListCell *cell;

	builder.result->nodes[plan->plan_node_id] = node;
	builder.parent = plan;

	if (reader_producer_id(plan) != 0)
	{
		node.peek_takes_one_row &= IsA(plan, CteScan) && plan->qual == NIL;
		add_use(&builder, reader_producer_id(plan), &node);
	}

	foreach(cell, plan->initPlan)
	{
		SubPlan *initplan = lfirst_node(SubPlan, cell);

		/* It runs again only when the node that has it is rescanned. */
		builder.subplans[initplan->plan_id].single_pass = node.single_pass;
		add_subplan_call(initplan, &builder);
	}
	if (builder.initplan_count != list_length(builder.stmt->subplans))
		plan_visit_subplans(builder.stmt, plan, add_subplan_call, &builder);

	plan_visit_children(plan, describe_input, &builder);
}

static bool
describe_input(Plan **link, void *context)
{
	ContextBuilder *builder = context;
	Plan *parent = builder->parent;
	const NodeContext *above = node_context(builder->result, parent);
	NodeContext below = {
		.order_keys = input_order_keys(builder->statement, above, parent, *link),
		.marked = input_is_marked(above, parent, *link),
		.single_pass = above->single_pass && !may_rescan_input(parent, *link),
	};

	derive_reading(&below, above, parent, *link);
	describe_node(*builder, *link, below);
	return false;
}

static bool
count_node(Plan **link, void *context)
{
	ContextBuilder *builder = context;

	builder->result->node_count =
		Max(builder->result->node_count, (*link)->plan_node_id + 1);
	builder->initplan_count += list_length((*link)->initPlan);
	return false;
}

static bool
forget_fullest_reading(Plan **link, void *result)
{
	((PlanContext *) result)->nodes[(*link)->plan_node_id].fullest_reading =
		READ_IN_PART;
	return plan_visit_children(*link, forget_fullest_reading, result);
}

PlanContext *
find_plan_context(PlannedStmt *stmt, Query *statement)
{
	int count = list_length(stmt->subplans);
	PlanContext *result = palloc0(sizeof(PlanContext));
	ContextBuilder builder = {
		.stmt = stmt,
		.statement = statement,
		.result = result,
		.plan_id = count + 1,
		.subplans = palloc((count + 1) * sizeof(NodeContext)),
		.is_used = palloc0((count + 1) * sizeof(bool)),
	};

	statement_visit_plans(stmt, count_node, &builder);
	result->nodes = palloc0(result->node_count * sizeof(NodeContext));
	for (int plan_id = 1; plan_id <= count; plan_id++)
		builder.subplans[plan_id] = unused_subplan;

	describe_node(builder, stmt->planTree,
				  (NodeContext){.least_reading = READ_LIKE_STATEMENT,
								.fullest_reading = READ_LIKE_STATEMENT,
								.order_keys = ANY_NUMBER_OF_KEYS,
								.single_pass = true});

	/* A subplan comes after the ones that it uses, so this meets all uses first. */
	for (int plan_id = count; plan_id > 0; plan_id--)
	{
		Plan **link = subplan_link(stmt, plan_id);

		if (*link == NULL)
			continue;
		builder.plan_id = plan_id;
		describe_node(builder, *link, builder.subplans[plan_id]);

		/* Of the subplans that nothing uses, only a data-modifying CTE is run. */
		if (!builder.is_used[plan_id] && !IsA(*link, ModifyTable))
			forget_fullest_reading(link, result);
	}
	return result;
}

bool
reading_reaches_end(Reading reading)
{
	return reading == READ_TO_END ||
		   (reading == READ_LIKE_STATEMENT && statement_is_read_to_end());
}
