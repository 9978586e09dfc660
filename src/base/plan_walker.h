/*
 * plan_walker.h
 *		Walking a finished plan.
 *
 * As with core's walkers, a visitor returns true to end the walk, and the walk
 * then returns true.
 */
#ifndef SHARED_CTE_BASE_PLAN_WALKER_H
#define SHARED_CTE_BASE_PLAN_WALKER_H

#include "nodes/plannodes.h"

/* Gets the address of the link to a node, so that it can replace the node. */
typedef bool (*PlanVisitor)(Plan **link, void *context);
typedef bool (*ExpressionVisitor)(Node *expression, void *context);
typedef bool (*SubPlanVisitor)(SubPlan *subplan, void *context);

/* The node's direct inputs, which do not include its subplans. */
extern bool plan_visit_children(Plan *plan, PlanVisitor visit, void *context);

/* The root of each expression, or list of them, in the node; never NULL. */
extern bool plan_visit_expressions(PlannedStmt *stmt, Plan *plan,
								   ExpressionVisitor visit, void *context);

/* The node's initplans, and the SubPlans in its expressions. */
extern bool plan_visit_subplans(PlannedStmt *stmt, Plan *plan, SubPlanVisitor visit,
								void *context);

/* Every node of the main tree and of all subplans, children before parents. */
extern bool statement_visit_plans(PlannedStmt *stmt, PlanVisitor visit, void *context);

/* Is this a CustomScan of ours?  Their names all begin with "SharedCte". */
extern bool is_our_node(const Plan *plan);

/* The link to a subplan.  Producers are subplans too. */
static inline Plan **
subplan_link(PlannedStmt *stmt, int plan_id)
{
	return (Plan **) &lfirst(list_nth_cell(stmt->subplans, plan_id - 1));
}

/* The PARAM_EXEC slots that an expression without SubPlans reads. */
extern Bitmapset *expression_params(Node *expression);

#endif /* SHARED_CTE_BASE_PLAN_WALKER_H */
