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

typedef struct Certainty
{
	bool known;
	bool guessed; /* does the plan's cost depend on a recursion's size? */
	Cost cost;	  /* the part of it that does not */
} Certainty;

typedef struct Tally
{
	PlannedStmt *stmt;
	Certainty *subplans; /* by plan_id */
	Certainty sum;
} Tally;

static Certainty weigh(const Tally *context, Plan *plan);

static void
add(Tally *tally, Certainty part)
{
	tally->sum.guessed |= part.guessed;
	tally->sum.cost += part.cost;
}

static Certainty
weigh_subplan(const Tally *tally, int plan_id)
{
	if (!tally->subplans[plan_id].known)
		tally->subplans[plan_id] = weigh(tally, *subplan_link(tally->stmt, plan_id));
	return tally->subplans[plan_id];
}

static bool
add_child(Plan **link, void *tally)
{
	add(tally, weigh(tally, *link));
	return false;
}

static bool
add_subplan(SubPlan *subplan, void *tally)
{
	add(tally, weigh_subplan(tally, subplan->plan_id));
	return false;
}

static Certainty
weigh(const Tally *context, Plan *plan)
{
	Tally tally = {context->stmt, context->subplans, {.known = true}};
	CustomScan *custom = (CustomScan *) plan;

	check_stack_depth();
	if (IsA(plan, CustomScan) && custom->methods == &adaptive_join_methods)
	{
		/* The first strategy is the one for few rows. */
		add_child(&plan->lefttree, &tally);
		add(&tally, weigh(&tally, linitial(custom->custom_plans)));
	}
	else
		plan_visit_children(plan, add_child, &tally);
	plan_visit_subplans(tally.stmt, plan, add_subplan, &tally);

	if (IsA(plan, CteScan))
		tally.sum.guessed |=
			weigh_subplan(&tally, ((CteScan *) plan)->ctePlanId).guessed;
	if (IsA(plan, WorkTableScan) ||
		(IsA(plan, CustomScan) && custom->methods == &feed_methods))
		tally.sum.guessed = true;

	tally.sum.cost =
		tally.sum.guessed ? Min(tally.sum.cost, plan->total_cost) : plan->total_cost;
	return tally.sum;
}

void
limit_jit_to_certain_costs(PlannedStmt *stmt)
{
	Tally tally = {stmt};

	if (stmt->jitFlags == PGJIT_NONE)
		return;

	tally.subplans = palloc0((list_length(stmt->subplans) + 1) * sizeof(Certainty));
	reconsider_jit(stmt, weigh(&tally, stmt->planTree).cost);
}
