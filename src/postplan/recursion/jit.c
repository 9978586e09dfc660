/*
 * jit.c
 *		Keeping a guess at a recursion's size from starting the JIT compiler.
 *
 * Core takes every recursion to run ten steps over ten times its anchor's rows.
 * Compiling takes far longer than a short walk does, and gains little for a long
 * one, whose time goes into probes and rescans.  So only the work that does not
 * depend on that guess counts toward the thresholds.
 */
#include "postgres.h"

#include "jit/jit.h"
#include "miscadmin.h"

#include "base/plan_walker.h"
#include "executor/adaptive_join.h"
#include "postplan/recost.h"
#include "postplan/recursion/steps.h"

typedef struct CertainCost
{
	bool known;
	bool guessed; /* does the plan's cost depend on a recursion's size? */
	Cost cost;	  /* the part of it that does not */
} CertainCost;

typedef struct CostSum
{
	PlannedStmt *stmt;
	CertainCost *subplans; /* by plan_id */
	CertainCost sum;
} CostSum;

static CertainCost certain_cost(const CostSum *context, Plan *plan);

static void
add(CostSum *total, CertainCost part)
{
	total->sum.guessed |= part.guessed;
	total->sum.cost += part.cost;
}

static CertainCost
certain_cost_of_subplan(const CostSum *total, int plan_id)
{
	if (!total->subplans[plan_id].known)
		total->subplans[plan_id] =
			certain_cost(total, *subplan_link(total->stmt, plan_id));
	return total->subplans[plan_id];
}

static bool
add_child(Plan **link, void *total)
{
	add(total, certain_cost(total, *link));
	return false;
}

static bool
add_subplan(SubPlan *subplan, void *total)
{
	add(total, certain_cost_of_subplan(total, subplan->plan_id));
	return false;
}

static CertainCost
certain_cost(const CostSum *context, Plan *plan)
{
	CostSum total = {context->stmt, context->subplans, {.known = true}};
	CustomScan *custom = (CustomScan *) plan;

	check_stack_depth();
	if (IsA(plan, CustomScan) && custom->methods == &adaptive_join_methods)
	{
		/* The first strategy is the one for few rows. */
		add_child(&plan->lefttree, &total);
		add(&total, certain_cost(&total, linitial(custom->custom_plans)));
	}
	else
		plan_visit_children(plan, add_child, &total);
	plan_visit_subplans(total.stmt, plan, add_subplan, &total);

	if (IsA(plan, CteScan))
		total.sum.guessed |=
			certain_cost_of_subplan(&total, ((CteScan *) plan)->ctePlanId).guessed;
	if (IsA(plan, WorkTableScan) ||
		(IsA(plan, CustomScan) && custom->methods == &feed_methods))
		total.sum.guessed = true;

	total.sum.cost =
		total.sum.guessed ? Min(total.sum.cost, plan->total_cost) : plan->total_cost;
	return total.sum;
}

void
limit_jit_to_certain_costs(PlannedStmt *stmt)
{
	CostSum total = {stmt};

	if (stmt->jitFlags == PGJIT_NONE)
		return;

	total.subplans = palloc0((list_length(stmt->subplans) + 1) * sizeof(CertainCost));
	reconsider_jit(stmt, certain_cost(&total, stmt->planTree).cost);
}
