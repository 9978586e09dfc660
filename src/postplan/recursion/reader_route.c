/*
 * reader_route.c
 *		The nodes through which a reader's rows go up a plan, each row by itself.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "parser/parsetree.h"

#include "analysis/filter.h"
#include "base/compat.h"
#include "base/plan_walker.h"
#include "postplan/recursion/reader_route.h"

/* Readers of readers multiply down a chain of CTEs. */
#define MAX_ROUTES 16

typedef struct RouteSearch
{
	Plan *reader;
	List *nodes;
} RouteSearch;

typedef struct RouteStep
{
	Plan *input;
	int varno; /* by which its parent refers to it */
} RouteStep;

static bool
descend(Plan **link, void *context)
{
	RouteSearch *search = context;

	if (*link == NULL ||
		(*link != search->reader && !plan_visit_children(*link, descend, search)))
		return false;
	search->nodes = lappend(search->nodes, *link);
	return true;
}

List *
join_conditions(Plan *plan)
{
	List *keys = NIL;

	if (IsA(plan, HashJoin))
		keys = ((HashJoin *) plan)->hashclauses;
	else if (IsA(plan, MergeJoin))
		keys = ((MergeJoin *) plan)->mergeclauses;
	else if (!IsA(plan, NestLoop))
		return NIL;
	return list_concat_copy(keys, ((Join *) plan)->joinqual);
}

bool
drops_unmatched_rows(const Join *join, bool of_inner_side)
{
	JoinType type = join->jointype;

	if (type == JOIN_INNER || type == JOIN_SEMI || is_right_semi_join(type))
		return true;
	return of_inner_side ? type == JOIN_LEFT || type == JOIN_ANTI
						 : type == JOIN_RIGHT || is_right_anti_join(type);
}

/* Without a row of its nullable side, an outer join would make up another. */
static bool
passes_rows(const Plan *parent, const Plan *input)
{
	JoinType type;

	switch (nodeTag(parent))
	{
		case T_Hash:
		case T_Material:
		case T_Result:
		case T_Sort:
		case T_SubqueryScan:
			return true;
		case T_HashJoin:
		case T_MergeJoin:
		case T_NestLoop:
			type = ((const Join *) parent)->jointype;
			if (input == innerPlan(parent) && is_right_anti_join(type))
				return true;
			if (input == innerPlan(parent))
				return type == JOIN_INNER || type == JOIN_RIGHT ||
					   is_right_semi_join(type);
			return type == JOIN_INNER || type == JOIN_LEFT || type == JOIN_SEMI ||
				   type == JOIN_ANTI;
		default:
			return false;
	}
}

/*
 * Appends the routes that go on from the nodes "below" through one of the CTE's
 * readers.
 */
static List *
add_routes(List *routes, PlanEdit *edit, const PlannedCte *cte, List *below)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, cte->readers)
	{
		RouteSearch search = {.reader = lfirst(cell), .nodes = list_copy(below)};
		ReaderRoute *route = palloc(sizeof(ReaderRoute));
		int plan_id = 0;

		while (!descend(plan_id ? subplan_link(edit->stmt, plan_id)
								: &edit->stmt->planTree,
						&search))
			plan_id++;

		*route = (ReaderRoute){search.nodes, list_length(below)};
		while (route->reach + 1 < list_length(route->nodes) &&
			   passes_rows(route_node(route, route->reach + 1),
						   route_node(route, route->reach)))
			route->reach++;

		if (route->reach + 1 == list_length(route->nodes) &&
			edit->ctes_by_plan_id[plan_id] != NULL && list_length(routes) < MAX_ROUTES)
			routes =
				add_routes(routes, edit, edit->ctes_by_plan_id[plan_id], route->nodes);
		else
			routes = lappend(routes, route);
	}
	return routes;
}

List *
find_routes(PlanEdit *edit, const PlannedCte *cte)
{
	return add_routes(NIL, edit, cte, NIL);
}

static Node *
input_value(Var *column, void *context)
{
	RouteStep *step = context;

	if (column->varno != step->varno || column->varattno <= 0)
		return NULL;
	return (Node *) get_tle_by_resno(step->input->targetlist, column->varattno)->expr;
}

Node *
on_cte_columns(const ReaderRoute *route, int position, Node *expression)
{
	Assert(position <= route->reach + 1);
	for (; expression != NULL && position > 0; position--)
	{
		Plan *parent = route_node(route, position);
		RouteStep step = {route_node(route, position - 1), OUTER_VAR};

		if (IsA(parent, SubqueryScan) || IsA(parent, CteScan))
			step.varno = (int) ((Scan *) parent)->scanrelid;
		else if (step.input == innerPlan(parent))
			step.varno = INNER_VAR;
		expression = contain_subplans(expression)
						 ? NULL
						 : replace_columns(expression, input_value, &step);
	}
	return expression;
}
