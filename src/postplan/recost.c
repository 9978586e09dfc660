/*
 * recost.c
 *		Carrying savings up through a finished plan's costs.
 *
 * The total decides whether to compile expressions, which can take longer than
 * the improved plan does, and which candidate for the statement wins.  A plan
 * does not record how its costs came about, so how often a node runs its inputs
 * is inferred.
 */
#include "postgres.h"

#include "jit/jit.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "base/plan_walker.h"
#include "executor/column_picker.h"
#include "executor/reader.h"
#include "executor/search.h"
#include "postplan/recost.h"

/* A plan that costs less has no rivals, and is not compiled. */
#define LEAST_COST_TO_REVISE 100

typedef struct Recost
{
	PlanEdit *edit;
	int delays_seen;	   /* nodes so far for which saves_late() */
	Cost *subplan_savings; /* by plan_id; negative if not yet known */
} Recost;

/* Sums over the inputs of one node. */
typedef struct InputCosts
{
	Recost *recost;
	Plan *plan;
	Cost input_cost; /* before savings */
	Cost input_saving;
	Cost call_cost; /* of one call of each SubPlan */
	Cost call_saving;
	Cost sharing_saving; /* the part of that which begins with the first call */
	bool calls_save_late;
} InputCosts;

static Cost recost_node(Recost *recost, Plan *plan);

void
recost_note_saving(PlanEdit *edit, const Plan *plan, Cost saving)
{
	if (saving <= 0)
		return;

	if (plan->plan_node_id >= edit->savings_length)
	{
		Cost *savings = palloc0(2 * sizeof(Cost) * edit->next_node_id);

		if (edit->savings != NULL)
			memcpy(savings, edit->savings, edit->savings_length * sizeof(Cost));
		edit->savings = savings;
		edit->savings_length = 2 * edit->next_node_id;
	}
	edit->savings[plan->plan_node_id] += saving;
}

void
recost_note_late_saving(PlanEdit *edit, const Plan *plan, Cost saving)
{
	edit->late_savings = bms_add_member(edit->late_savings, plan->plan_node_id);
	recost_note_saving(edit, plan, saving);
}

void
recost_note_cost(PlanEdit *edit, const Plan *plan, Cost cost)
{
	ListCell *cell;

	foreach(cell, plan->initPlan)
	{
		SubPlan *initplan = lfirst(cell);

		cost += initplan->startup_cost + initplan->per_call_cost;
	}
	recost_note_saving(edit, plan, plan->total_cost - cost);
}

/* A reader that looks up only by range scans until that has paid for sorting. */
static bool
saves_late(const PlanEdit *edit, const Plan *plan)
{
	const CustomScan *reader = (const CustomScan *) plan;
	LookupPlan lookup;

	if (bms_is_member(plan->plan_node_id, edit->late_savings))
		return true;
	if (!IsA(plan, CustomScan) || reader->methods != &reader_methods)
		return false;
	lookup = lookup_plan_load(reader, list_nth(reader->custom_private, READER_LOOKUP));
	return lookup.clauses == NIL && lookup.ranges.arms != NIL;
}

static double
runs_that_save(double runs, bool is_delayed)
{
	return is_delayed ? Max(runs - SCANS_BEFORE_SORTING, 0) : runs;
}

static Cost
own_saving(const PlanEdit *edit, const Plan *plan)
{
	return plan->plan_node_id < edit->savings_length ? edit->savings[plan->plan_node_id]
													 : 0;
}

/* How often core's cost for the parent, less its own saving, counts the child's. */
static double
run_count(const PlanEdit *edit, const Plan *parent, const Plan *child)
{
	if (child != innerPlan(parent))
		return 1;

	/* Core takes a recursion to have ten steps. */
	if (IsA(parent, RecursiveUnion))
		return 10;

	/* A nested loop has a saving of its own if it no longer repeats its inner side. */
	if (IsA(parent, NestLoop) && !IsA(child, Material) && own_saving(edit, parent) == 0)
		return Max(outerPlan(parent)->plan_rows, 1);
	return 1;
}

static bool
add_child_cost(Plan **link, void *context)
{
	InputCosts *inputs = context;
	double runs = run_count(inputs->recost->edit, inputs->plan, *link);
	bool repeats =
		runs > 1 || (IsA(inputs->plan, NestLoop) && *link == innerPlan(inputs->plan) &&
					 ((NestLoop *) inputs->plan)->nestParams != NIL);
	int delays = inputs->recost->delays_seen;
	Cost saving;

	inputs->input_cost += runs * (*link)->total_cost;
	saving = recost_node(inputs->recost, *link);
	inputs->input_saving +=
		saving * runs_that_save(runs, repeats && inputs->recost->delays_seen > delays);
	return false;
}

static bool
add_subplan_cost(SubPlan *subplan, void *context)
{
	InputCosts *inputs = context;
	Plan *plan = *subplan_link(inputs->recost->edit->stmt, subplan->plan_id);
	Cost *saving = &inputs->recost->subplan_savings[subplan->plan_id];
	int delays = inputs->recost->delays_seen;
	Cost cost;

	if (*saving < 0)
		*saving = recost_node(inputs->recost, plan);
	cost = plan->total_cost + *saving;

	if (subplan->parParam == NIL)
	{
		inputs->input_cost += cost;
		inputs->input_saving += *saving;
	}
	else if (cost > 0)
	{
		inputs->call_cost += subplan->per_call_cost;
		inputs->call_saving += subplan->per_call_cost * *saving / cost;
		if (IsA(plan, CustomScan) &&
			((CustomScan *) plan)->methods == &column_picker_methods)
			inputs->sharing_saving +=
				subplan->per_call_cost * own_saving(inputs->recost->edit, plan) / cost;
		inputs->calls_save_late |= inputs->recost->delays_seen > delays;
	}
	return false;
}

/* How often the node calls its SubPlans. */
static double
call_count(const InputCosts *inputs)
{
	const Plan *plan = inputs->plan;
	Cost own_cost = Max(plan->total_cost - inputs->input_cost, 0);
	double affordable = own_cost / (inputs->call_cost + cpu_tuple_cost);

	/* The number of rows that a condition sees is not recorded. */
	if (plan->qual != NIL || outerPlan(plan) == NULL || innerPlan(plan) != NULL)
		return affordable;
	return Min(affordable, Max(plan->plan_rows, outerPlan(plan)->plan_rows));
}

bool
hash_join_peeks(const Plan *join)
{
	return outerPlan(join)->startup_cost < innerPlan(join)->total_cost;
}

void
set_hash_join_peeks(Plan *join, bool peeks)
{
	Plan *outer = outerPlan(join);
	Plan *table = innerPlan(join);

	if (hash_join_peeks(join) == peeks)
		return;

	if (peeks)
	{
		outer->startup_cost = 0;
		table->total_cost = Max(table->total_cost, DEFAULT_CPU_TUPLE_COST);
	}
	else
	{
		outer->startup_cost = table->total_cost;
		outer->total_cost = Max(outer->total_cost, outer->startup_cost);
	}
}

/* Returns how much the node's total cost fell. */
static Cost
recost_node(Recost *recost, Plan *plan)
{
	PlanEdit *edit = recost->edit;
	InputCosts inputs = {.recost = recost, .plan = plan};
	Cost saving = own_saving(edit, plan);
	bool peeks = IsA(plan, HashJoin) && hash_join_peeks(plan);

	recost->delays_seen += saves_late(edit, plan);
	plan_visit_children(plan, add_child_cost, &inputs);
	if (IsA(plan, HashJoin))
		set_hash_join_peeks(plan, peeks);
	plan_visit_subplans(edit->stmt, plan, add_subplan_cost, &inputs);

	/* A node that costs less than its inputs, such as a Limit, reads only a share. */
	if (inputs.input_saving > 0)
		saving += inputs.input_saving *
				  Min((plan->total_cost - saving) / inputs.input_cost, 1);
	if (inputs.call_saving > 0)
		saving += inputs.sharing_saving * call_count(&inputs) +
				  (inputs.call_saving - inputs.sharing_saving) *
					  runs_that_save(call_count(&inputs), inputs.calls_save_late);

	saving = Min(saving, plan->total_cost);
	if (saving <= 0)
		return 0;

	plan->startup_cost *= 1 - saving / plan->total_cost;
	plan->total_cost -= saving;
	return saving;
}

void
reconsider_jit(PlannedStmt *stmt, Cost cost)
{
	if (cost <= jit_above_cost)
		stmt->jitFlags = PGJIT_NONE;
	if (cost <= jit_optimize_above_cost)
		stmt->jitFlags &= ~PGJIT_OPT3;
	if (cost <= jit_inline_above_cost)
		stmt->jitFlags &= ~PGJIT_INLINE;
}

void
recost_plan(PlanEdit *edit)
{
	int count = list_length(edit->stmt->subplans) + 1;
	Recost recost = {.edit = edit};

	if (edit->savings == NULL ||
		edit->stmt->planTree->total_cost < LEAST_COST_TO_REVISE)
		return;

	recost.subplan_savings = palloc(count * sizeof(Cost));
	for (int i = 0; i < count; i++)
		recost.subplan_savings[i] = -1;

	recost_node(&recost, edit->stmt->planTree);
	reconsider_jit(edit->stmt, edit->stmt->planTree->total_cost);
}
