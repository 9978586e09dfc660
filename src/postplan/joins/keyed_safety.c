/*
 * keyed_safety.c
 *		When a join may read its driver ahead, and compute only some of its input.
 *
 * These rules come on top of those for any change of method, in join_safety.c.  The
 * probe itself computes nothing that stock does not; see probe.h.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "analysis/equality.h"
#include "analysis/replanning.h"
#include "base/plan_walker.h"
#include "postplan/initplans.h"
#include "postplan/joins/census_plans.h"
#include "postplan/joins/keyed_safety.h"
#include "postplan/plan_tools.h"
#include "postplan/remaining_work.h"
#include "postplan/table_scans.h"

/* A driver that may not be wanted is read ahead if it costs this share of the input. */
#define CHEAP_DRIVER 0.2

bool
input_order_matters(const StepScope *scope, const JoinSides *sides)
{
	if (sides->flipped)
		return order_is_needed(scope, sides->original);
	return !IsA(sides->original, HashJoin) && order_is_needed(scope, sides->original) &&
		   counts_on_written_order(statement_properties(scope->edit->planning));
}

static bool
calls_guard(Node *expression, void *edit)
{
	return expression_hazards_with_initplans(edit, expression, HAZARD_GUARDS) != 0;
}

/*
 * A condition on a table's rows is tested on each row that a probe returns.  Any other
 * call may be there to raise an error whichever keys are wanted:
 *
 *		SELECT k, count(*) FROM t, (SELECT check_access()) g GROUP BY k
 */
static bool
has_guard(Plan **link, void *context)
{
	PlanEdit *edit = context;
	TableScan scan;

	if (describe_table_scan(*link, &scan))
		return calls_guard((Node *) scan.targetlist, edit);
	if (IsA(*link, CteScan))
		return hazards_with_initplans(edit, *link, HAZARD_GUARDS);
	return plan_visit_expressions(edit->stmt, *link, calls_guard, edit) ||
		   plan_visit_children(*link, has_guard, edit);
}

/*
 * The census takes rows from the driver that a caller who stops early would not.  They
 * could raise an error, or take longer than all that stock does:
 *
 *		SELECT * FROM t LEFT JOIN totals USING (k) WHERE 1 / t.n > 0 LIMIT 1
 */
static const Reason *
reading_ahead_obstacle(PlanEdit *edit, const JoinSides *sides)
{
	Plan *driver = whole_driver(sides);
	Reading reading = sure_reading(node_context(edit->context, &sides->original->plan));
	Hazards hazards;

	if (IsA(driver, Hash) || IsA(driver, Sort))
		return NULL;

	hazards = hazards_after_first_row(edit, driver, HAZARDS_OF_READING_AHEAD) |
			  initplan_hazards(edit, driver, HAZARDS_OF_READING_AHEAD);
	if (hazards == 0 &&
		(!reads_on_demand(driver) ||
		 (!reads_on_demand(whole_input(sides)) &&
		  driver->total_cost <= CHEAP_DRIVER * whole_input(sides)->total_cost)))
		return NULL;

	/*
	 * A nested loop may leave its inner side at a match, and never come back for more.
	 */
	if (!(sides->flipped && IsA(sides->original, NestLoop)) &&
		reading_reaches_end(reading))
		return NULL;
	return said_of("the other side of its join",
				   hazards ? hazard_reason(hazards) : because(REASON_MAY_STOP_EARLY));
}

static bool
returns_one_row(const Plan *probe, const ProbeFindings *findings)
{
	while (probe != findings->single_row &&
		   (IsA(probe, SubqueryScan) || IsA(probe, Result) || IsA(probe, WindowAgg) ||
			IsA(probe, Sort)))
		probe = sole_input(probe);
	return probe == findings->single_row;
}

/* The first key of the plan's order, if that is this expression over its output. */
static SortKey *
leading_sort_key(PlanEdit *edit, Plan *plan, Node *value)
{
	SortKey *key;

	while (IsA(plan, SubqueryScan) || IsA(plan, Unique) || IsA(plan, WindowAgg) ||
		   IsA(plan, GatherMerge) || IsA(plan, Group) ||
		   (IsA(plan, Agg) && ((Agg *) plan)->aggstrategy == AGG_SORTED))
	{
		if ((value = restate_for_input(value, plan)) == NULL)
			return NULL;
		plan = sole_input(plan);
	}
	key = first_sort_key(edit, plan, &value);
	return key != NULL && same_value(key->value, value) ? key : NULL;
}

static Plan *
sort_like_input(PlanEdit *edit, const JoinSides *sides, Plan *driver)
{
	OpExpr *join_key = linitial(sides->keys);
	Node *column = without_relabeling(linitial(join_key->args));
	Node *operand = without_relabeling(swap_sides(lsecond(join_key->args), NULL));
	SortKey *key;

	if (list_length(sides->keys) > 1 || !IsA(column, Var) ||
		exprType(column) != exprType(operand) ||
		!is_pinned(list_make1(commuted(join_key)), lsecond(join_key->args)) ||
		(key = leading_sort_key(edit, sides->input, operand)) == NULL)
		return NULL;
	key->value = column;
	return sort_probe(&(ProbeRequest){edit}, driver, list_make1(key), 0);
}

static bool
has_no_order(const Plan *plan)
{
	while (IsA(plan, SubqueryScan))
		plan = sole_input(plan);
	return IsA(plan, Agg) && ((const Agg *) plan)->aggstrategy == AGG_HASHED;
}

/*
 * Core's proof that a row has one match may rest on an equality that is no key:
 *
 *		... JOIN pairs p ON p.a = c.a AND p.b = c.b  -- merged by a alone
 */
static bool
driver_has_unique_keys(const JoinSides *sides)
{
	ListCell *cell;

	foreach(cell, sides->joinqual)
	{
		if (is_equality(lfirst(cell)))
			return false;
	}
	return sides->original->inner_unique;
}

/*
 * Where the input is the outer side, stock's rows come in its order.  So do the loop's,
 * if the driver is sorted as the input is, and one of the two has no key twice.
 */
static void
follow_input_order(JoinDraft *draft, NestLoop *by_key, const ProbeFindings *findings)
{
	JoinSides *sides = &draft->sides;
	Plan *sorted;

	sides->loop_keeps_order = !sides->flipped || has_no_order(whole_input(sides));
	if (sides->loop_keeps_order || (!driver_has_unique_keys(sides) &&
									!returns_one_row(innerPlan(by_key), findings)))
		return;
	if (IsA(sides->original, MergeJoin))
		sides->loop_keeps_order = true;
	else if (order_is_needed(draft->scope, sides->original) &&
			 (sorted = sort_like_input(draft->edit, sides, outerPlan(by_key))) != NULL)
	{
		outerPlan(by_key) = sorted;
		sides->loop_keeps_order = true;
		draft->plan.census.may_switch = false;
	}
}

const Reason *
keyed_join_obstacle(JoinDraft *draft, NestLoop *by_key, const ProbeFindings *findings)
{
	PlanEdit *edit = draft->edit;
	JoinSides *sides = &draft->sides;
	Hazards hazards = initplan_hazards(edit, sides->input, HAZARDS_OF_REPEATING);
	const Reason *obstacle;

	/* The probes may never need the value: ... WHERE id > (SELECT nextval('s')) */
	if (hazards != 0)
		return hazard_reason(hazards);
	if (has_guard(&sides->input, edit))
		return hazard_reason(HAZARD_GUARDS);

	follow_input_order(draft, by_key, findings);
	obstacle = rejoining_obstacle(draft->scope, sides, &draft->safety);
	if (obstacle != NULL)
		return obstacle;
	if (!draft->safety.may_duplicate)
		return because(REASON_CANNOT_COPY);

	draft->plan.key_columns = draft->safety.key_columns;
	draft->plan.witness_waits = draft->safety.first_row_is_read;
	if (draft->safety.needs_input_row && !add_witness(draft))
		return said_of("the other side of its join", because(REASON_MAY_RAISE));
	return reading_ahead_obstacle(edit, sides);
}
