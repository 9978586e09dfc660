/*
 * plan_likeness.c
 *		Telling whether two plans differ.  equal() does not know plans.
 *
 * Comparing their texts would take several times as long as making them did.
 */
#include "postgres.h"

#include "nodes/extensible.h"

#include "base/plan_walker.h"
#include "search/plan_likeness.h"

static bool
list_node(Plan **link, void *context)
{
	List **nodes = context;

	*nodes = lappend(*nodes, *link);
	return false;
}

static bool
list_expression(Node *expression, void *context)
{
	List **expressions = context;

	*expressions = lappend(*expressions, expression);
	return false;
}

/* equal() does not know the steps by which an Append prunes, either. */
static List *
expressions_of(PlannedStmt *stmt, Plan *plan)
{
	List *expressions = NIL;

	if (!IsA(plan, Append) && !IsA(plan, MergeAppend))
		plan_visit_expressions(stmt, plan, list_expression, &expressions);
	return expressions;
}

static bool
custom_scans_are_alike(const CustomScan *a, const CustomScan *b)
{
	return a->methods == b->methods && (!is_our_node(&a->scan.plan) ||
										strcmp(nodeToString(a->custom_private),
											   nodeToString(b->custom_private)) == 0);
}

bool
plans_are_alike(PlannedStmt *a, PlannedStmt *b)
{
	List *a_nodes = NIL;
	List *b_nodes = NIL;
	ListCell *a_cell;
	ListCell *b_cell;

	statement_visit_plans(a, list_node, &a_nodes);
	statement_visit_plans(b, list_node, &b_nodes);
	if (list_length(a_nodes) != list_length(b_nodes))
		return false;

	forboth(a_cell, a_nodes, b_cell, b_nodes)
	{
		Plan *x = lfirst(a_cell);
		Plan *y = lfirst(b_cell);

		if (nodeTag(x) != nodeTag(y) || x->total_cost != y->total_cost ||
			x->plan_rows != y->plan_rows ||
			(IsA(x, CustomScan) &&
			 !custom_scans_are_alike((CustomScan *) x, (CustomScan *) y)) ||
			!equal(expressions_of(a, x), expressions_of(b, y)))
			return false;
	}
	return true;
}
