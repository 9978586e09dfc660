/*
 * join_draft.c
 *		Putting a SharedCteAdaptiveJoin together.
 */
#include "postgres.h"

#include "base/function_calls.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "executor/lazy_start.h"
#include "postplan/display_names.h"
#include "postplan/joins/join_draft.h"
#include "postplan/joins/probe.h"
#include "postplan/plan_tools.h"
#include "postplan/recursion/gathers.h"
#include "postplan/table_scans.h"

/* The share of the input's cost that may go on finding its first row. */
#define MOST_COST_OF_WITNESS 0.1

static JoinStrategy
stock_strategy(const JoinSides *sides)
{
	if (IsA(sides->original, NestLoop) && !sides->flipped)
		return STRATEGY_INDEX;
	if (IsA(sides->original, HashJoin) && !sides->flipped)
		return STRATEGY_HASH;
	return STRATEGY_SCAN;
}

static List *
param_list(const Bitmapset *params)
{
	List *list = NIL;

	for (int id = -1; (id = bms_next_member(params, id)) >= 0;)
		list = lappend_int(list, id);
	return list;
}

void
begin_draft(JoinDraft *draft)
{
	const JoinSides *sides = &draft->sides;
	const RecursiveUnion *recursion = draft->scope->recursion;
	bool reads_work_table =
		recursion != NULL && bms_is_member(recursion->wtParam, sides->driver->extParam);

	draft->plan = (AdaptiveJoinPlan){
		.policy.stock = stock_strategy(sides),
		.policy.scan_is_nested = IsA(sides->original, NestLoop) && sides->flipped,
		.policy.take_turns = settings.debug_ignore_costs,
		.policy.input_cost =
			in_tuple_costs(cost_if_cached(draft->edit->stmt, sides->input)),
		.policy.input_rows = sides->input->plan_rows,
		.policy.input_fits = hash_is_expected_to_fit(sides->input),
		.feed_param = plan_edit_new_param(draft->edit, InvalidOid),
		.work_table_param = reads_work_table ? recursion->wtParam : -1,
		.batch_param = -1,
		.input_params = param_list(
			bms_union(sides->input->extParam,
					  expression_params((Node *) key_operands(sides, true)))),
		.key_columns = draft->safety.key_columns,
		.witness_waits = draft->safety.first_row_is_read,
	};
}

static CustomScan *
make_childless_scan(PlanEdit *edit, Plan *model, List *columns,
					const CustomScanMethods *methods)
{
	CustomScan *scan = makePlanLike(edit, CustomScan, model);

	scan->scan.plan.targetlist = passthrough_target_list(model->targetlist, INDEX_VAR);
	scan->custom_scan_tlist = columns;
	scan->methods = methods;
	return scan;
}

Plan *
make_feed(JoinDraft *draft)
{
	Plan *driver = draft->sides.driver;
	CustomScan *feed;

	if (draft->driver_columns == NIL)
		draft->driver_columns = describe_columns(draft->edit, driver);

	feed =
		make_childless_scan(draft->edit, driver, draft->driver_columns, &feed_methods);
	feed->custom_private = list_make1(makeInteger(draft->plan.feed_param));
	feed->scan.plan.extParam = bms_make_singleton(draft->plan.feed_param);
	feed->scan.plan.allParam = bms_make_singleton(draft->plan.feed_param);
	return &feed->scan.plan;
}

/* Does the node return a row if its input has one? */
static bool
passes_some_row(const Plan *plan)
{
	if (plan->qual != NIL)
		return false;
	return IsA(plan, Sort) || IsA(plan, IncrementalSort) || IsA(plan, Unique) ||
		   IsA(plan, Group) || IsA(plan, SubqueryScan) ||
		   (IsA(plan, Agg) && ((const Agg *) plan)->groupingSets == NIL) ||
		   (IsA(plan, WindowAgg) && ((const WindowAgg *) plan)->runCondition == NIL);
}

/* What a row of the input must pass to count, as INNER_VAR. */
static List *
witness_conditions(JoinDraft *draft)
{
	List *conditions = NIL;
	ListCell *cell;

	foreach(cell, draft->safety.input_row_needs_keys ? key_operands(&draft->sides, true)
													 : NIL)
	{
		NullTest *test = makeNode(NullTest);

		test->arg = (Expr *) copyObjectImpl(lfirst(cell));
		test->nulltesttype = IS_NOT_NULL;
		test->location = -1;
		conditions = lappend(conditions, test);
	}
	return conditions;
}

void
set_witness(JoinDraft *draft, Plan *witness)
{
	draft->witness = witness;
	draft->witness_conditions = witness_conditions(draft);
}

/* Leaves out the nodes at the witness's top that would only delay its first row. */
static void
shorten_witness(JoinDraft *draft)
{
	while (passes_some_row(draft->witness))
	{
		Plan *top = draft->witness;
		Node *conditions = swap_sides((Node *) draft->witness_conditions, NULL);

		/* Of a DISTINCT ON, only the keys are those of every row that it stands for. */
		if (conditions != NULL &&
			((conditions = restate_for_input(conditions, top)) == NULL ||
			 expression_hazards(conditions, HAZARD_RAISES) ||
			 !is_same_throughout_groups(draft->edit->stmt, top, conditions)))
			return;
		draft->witness = sole_input(top);
		draft->witness_conditions = (List *) swap_sides(conditions, NULL);
	}
}

bool
add_witness(JoinDraft *draft)
{
	Plan *copy = serial_copy(draft->edit, draft->sides.input);

	if (copy == NULL)
		return false;
	set_witness(draft, copy);
	shorten_witness(draft);
	if (draft->witness->startup_cost > MOST_COST_OF_WITNESS * copy->total_cost)
	{
		draft->witness = NULL;
		draft->witness_conditions = NIL;
	}
	return draft->witness != NULL;
}

static bool
expression_must_start(Node *expression, void *context)
{
	return !may_start_lazily(expression);
}

/* Readers of a CTE, and subplans, expect to meet when the statement starts. */
static bool
plan_must_start(Plan **link, void *stmt)
{
	Plan *plan = *link;

	if (plan->initPlan != NIL || IsA(plan, CteScan) || IsA(plan, ForeignScan) ||
		IsA(plan, CustomScan) ||
		plan_visit_expressions(stmt, plan, expression_must_start, NULL))
		return true;
	depend_on_functions(stmt, functions_in_plan_node(stmt, plan));
	return plan_visit_children(plan, plan_must_start, stmt);
}

bool
may_start_strategies_lazily(JoinDraft *draft)
{
	PlannedStmt *stmt = draft->edit->stmt;
	Plan *original = &draft->sides.original->plan;
	Plan *input = whole_input(&draft->sides);

	if (plan_must_start(&input, stmt) ||
		plan_visit_expressions(stmt, original, expression_must_start, NULL))
		return false;
	depend_on_functions(stmt, functions_in_plan_node(stmt, original));
	return true;
}

Plan *
make_adaptive_join(JoinDraft *draft)
{
	Plan *original = &draft->sides.original->plan;
	CustomScan *join = make_childless_scan(draft->edit, original,
										   describe_columns(draft->edit, original),
										   &adaptive_join_methods);

	for (int strategy = 0; strategy < STRATEGY_COUNT; strategy++)
	{
		/* The executor finds a strategy's plan by counting the available ones. */
		Assert(draft->plan.policy.available[strategy] ==
			   (draft->strategies[strategy] != NULL));
		if (draft->strategies[strategy] != NULL)
			join->custom_plans =
				lappend(join->custom_plans, draft->strategies[strategy]);
	}

	join->custom_plans = list_concat(join->custom_plans, draft->gauges);
	join->scan.plan.lefttree = draft->sides.driver;
	join->scan.plan.righttree = draft->witness;
	join->custom_exprs = draft->witness_conditions;
	if (draft->batch_key != NULL)
		join->custom_exprs = lappend(join->custom_exprs, draft->batch_key);
	join->custom_private = adaptive_join_plan_store(&draft->plan);
	join->scan.plan.parallel_safe = original->parallel_safe;
	join->scan.plan.initPlan = original->initPlan;
	join->scan.plan.extParam = original->extParam;
	join->scan.plan.allParam = original->allParam;
	return &join->scan.plan;
}
