/*
 * row_flow.c
 *		How many rows pass through each node of a finished plan, if guesses are wrong.
 *
 * A sample may raise the rows of a scan, and a scenario may empty it.  Each node above
 * scales its own estimate by what has become of its inputs.
 */
#include "postgres.h"

#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "base/plan_walker.h"
#include "cost/parallel_cost.h"
#include "cost/guesses/outlook.h"
#include "cost/guesses/row_flow.h"
#include "cost/guesses/scans.h"
#include "cost/guesses/underestimates.h"
#include "executor/adaptive_join.h"
#include "executor/reader.h"

/* Whoever asks for so few rows, such as one by its key, may well find none. */
#define FEW_ROWS 10

typedef struct Parent
{
	StatementFlow *statement;
	Flow *flow;
	const Flow *driver; /* of the nearest adaptive join */
} Parent;

static Flow *trace_node(Parent parent, Plan *plan, double processes);

static bool
add_child(Plan **link, void *context)
{
	Parent *parent = context;
	Plan *plan = parent->flow->plan;
	double processes = parent->flow->processes;
	Flow *child;

	if (IsA(plan, Gather))
		processes = process_count(((Gather *) plan)->num_workers);
	else if (IsA(plan, GatherMerge))
		processes = process_count(((GatherMerge *) plan)->num_workers);
	child = trace_node(*parent, *link, Max(processes, 1));

	if (!is_custom(plan, &adaptive_join_methods))
		parent->flow->is_fed |= child->is_fed;
	else if (parent->flow->children == NIL)
	{
		parent->flow->is_fed = child->is_fed;
		parent->driver = child;
	}
	parent->flow->children = lappend(parent->flow->children, child);
	return false;
}

static Flow *
trace_subplan(StatementFlow *statement, int plan_id)
{
	Plan *plan = *subplan_link(statement->stmt, plan_id);

	if (statement->subplans[plan_id] == NULL && plan != NULL)
		statement->subplans[plan_id] = trace_node((Parent){statement}, plan, 1);
	return statement->subplans[plan_id];
}

static double
share_left(const Flow *flow)
{
	return flow->rows / clamp_row_est(flow->plan->plan_rows);
}

static bool
is_guess(const Flow *flow, Node *condition)
{
	ListCell *cell;

	if (lacks_statistics(condition))
		return true;
	foreach(cell, pull_var_clause(condition,
								  PVC_RECURSE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS))
	{
		if (is_computed_column(flow, lfirst(cell)))
			return true;
	}
	return false;
}

/* A condition on an outer row's value is a join's, which another plan may not show. */
static bool
may_keep_no_row(const StatementFlow *statement, const Flow *flow)
{
	ListCell *cell;

	foreach(cell, list_concat_copy(flow->plan->qual, index_conditions(flow->plan)))
	{
		Node *condition = lfirst(cell);

		if (!contain_subplans(condition) &&
			!bms_overlap(expression_params(condition), statement->varying) &&
			(flow->plan->plan_rows <= FEW_ROWS || is_guess(flow, condition)))
			return true;
	}
	return false;
}

static double
joined_rows(const Flow *flow)
{
	JoinType type = ((const Join *) flow->plan)->jointype;
	double outer = share_left(outer_flow(flow));
	double inner = share_left(inner_flow(flow));

	return flow->plan->plan_rows *
		   Max(outer * inner, Max(keeps_outer_rows(type) ? outer : 0,
								  keeps_inner_rows(type) ? inner : 0));
}

static double
rows_of_strategies(const Flow *join)
{
	double rows = 0;
	ListCell *cell;

	for_each_from(cell, join->children, 1)
	{
		if (((Flow *) lfirst(cell))->is_fed)
			rows = Max(rows, ((Flow *) lfirst(cell))->rows);
	}
	return rows;
}

/* Of the rows that are expected to reach the node. */
static double
input_share(const Flow *flow)
{
	double rows = 0;
	double estimate = 0;
	ListCell *cell;

	if (flow->producer != NULL)
		return share_left(flow->producer);
	foreach(cell, flow->children)
	{
		const Flow *child = lfirst(cell);

		rows += child->rows;
		estimate += clamp_row_est(child->plan->plan_rows);

		/* What follows a recursion's anchor depends on that. */
		if (IsA(flow->plan, CustomScan) || IsA(flow->plan, RecursiveUnion))
			break;
	}
	return estimate > 0 ? rows / estimate : 1;
}

static double
rows_tested(const StatementFlow *statement, const Flow *flow)
{
	Plan *plan = flow->plan;
	double rows = 0;
	ListCell *cell;

	if (flow->producer != NULL)
		return flow->producer->rows;

	/* A plan does not say how many rows an index delivers to the other conditions. */
	if (index_conditions(plan) != NIL)
		return plan->plan_rows;
	if (flow->children == NIL)
		return Max(scanned_table_rows(statement->stmt, plan) /
					   (plan->parallel_aware ? flow->processes : 1),
				   plan->plan_rows);
	foreach(cell, flow->children)
		rows += ((Flow *) lfirst(cell))->rows;
	return rows;
}

static double
rows_returned(const StatementFlow *statement, const Flow *flow)
{
	Plan *plan = flow->plan;

	if (is_join(plan))
		return joined_rows(flow);
	if (is_custom(plan, &adaptive_join_methods))
		return rows_of_strategies(flow);
	if (is_plain_aggregate(plan))
		return plan->plan_rows;
	if (IsA(plan, Limit))
		return Min(plan->plan_rows, flow->tested);
	if (statement->scenario == ROWS_NONE_PASS && may_keep_no_row(statement, flow))
		return 0;
	if (guesses_at_duplicates(statement, flow))
		return flow->tested;
	return rows_by_samples(statement, flow, plan->plan_rows * input_share(flow));
}

static Flow *
trace_node(Parent parent, Plan *plan, double processes)
{
	StatementFlow *statement = parent.statement;
	Flow *flow = palloc(sizeof(Flow));

	*flow = (Flow){.plan = plan, .processes = processes};
	if (is_custom(plan, &feed_methods) && parent.driver != NULL)
	{
		flow->is_fed = true;
		flow->rows = parent.driver->rows;
		return flow;
	}

	parent.flow = flow;
	plan_visit_children(plan, add_child, &parent);
	if (reader_producer_id(plan) != 0)
		flow->producer = trace_subplan(statement, reader_producer_id(plan));
	flow->tested = rows_tested(statement, flow);
	flow->rows = rows_returned(statement, flow);
	if (index_conditions(plan) != NIL)
		flow->tested = Max(flow->tested, flow->rows);
	return flow;
}

static bool
add_arguments(SubPlan *call, void *context)
{
	StatementFlow *statement = context;
	ListCell *cell;

	foreach(cell, call->parParam)
		statement->varying = bms_add_member(statement->varying, lfirst_int(cell));
	return false;
}

static bool
add_varying_params(Plan **link, void *context)
{
	StatementFlow *statement = context;
	ListCell *cell;

	foreach(cell, IsA(*link, NestLoop) ? ((NestLoop *) *link)->nestParams : NIL)
		statement->varying = bms_add_member(statement->varying,
											((NestLoopParam *) lfirst(cell))->paramno);
	return plan_visit_subplans(statement->stmt, *link, add_arguments, statement);
}

StatementFlow *
trace_rows(PlannedStmt *stmt, Scenario scenario, List **samples)
{
	int subplans = list_length(stmt->subplans);
	StatementFlow *statement = palloc(sizeof(StatementFlow));

	*statement = (StatementFlow){.stmt = stmt,
								 .scenario = scenario,
								 .samples = samples,
								 .subplans = palloc0((subplans + 1) * sizeof(Flow *))};
	statement_visit_plans(stmt, add_varying_params, statement);
	for (int id = 1; id <= subplans; id++)
		trace_subplan(statement, id);
	statement->top = trace_node((Parent){statement}, stmt->planTree, 1);
	return statement;
}
