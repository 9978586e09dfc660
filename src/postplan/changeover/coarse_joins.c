/*
 * coarse_joins.c
 *		Joins whose keys pair each row with many, which their other conditions then
 *sift.
 *
 *		... JOIN c ON c.depot = p.depot AND (c.code = p.code OR c.code = p.old_code)
 *
 * Whatever core's method, the second plan is a nested loop over the same inputs.
 */
#include "postgres.h"

#include "base/compat.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

#include "base/plan_walker.h"
#include "base/settings.h"
#include "context/decision.h"
#include "executor/tap.h"
#include "postplan/changeover/coarse_joins.h"
#include "postplan/display_names.h"
#include "postplan/initplans.h"
#include "postplan/joins/join_sides.h"
#include "postplan/lookup/nested_loops.h"
#include "postplan/lookup/range_keys.h"
#include "postplan/plan_copy.h"
#include "postplan/plan_tools.h"
#include "postplan/single_row.h"
#include "postplan/stability.h"

static List *
join_keys(const Join *join)
{
	if (IsA(join, HashJoin))
		return ((const HashJoin *) join)->hashclauses;
	return IsA(join, MergeJoin) ? ((const MergeJoin *) join)->mergeclauses : NIL;
}

/* The Sort that a side of a merge join ends with, or NULL. */
static Sort *
sort_of(Plan *side)
{
	if (IsA(side, Material))
		side = outerPlan(side);
	return IsA(side, Sort) ? (Sort *) side : NULL;
}

/* Where the inner side's tap goes: below the node that stores its rows, if any. */
static Plan **
inner_input(Join *join)
{
	Plan *inner = innerPlan(join);

	if (IsA(join, MergeJoin))
		return sort_of(inner) ? &outerPlan(sort_of(inner)) : &innerPlan(join);
	return IsA(inner, Hash) || IsA(inner, Material) ? &outerPlan(inner)
													: &innerPlan(join);
}

static bool
returns_inner_rows(const Join *join)
{
	return join->jointype != JOIN_INNER && !returns_outer_rows(join->jointype);
}

/* The type of the same join with its sides exchanged, for one that may be. */
static JoinType
flipped_type(const Join *join)
{
	if (is_right_anti_join(join->jointype))
		return JOIN_ANTI;
	if (is_right_semi_join(join->jointype))
		return JOIN_SEMI;
	return join->jointype == JOIN_RIGHT ? JOIN_LEFT : JOIN_INNER;
}

bool
may_be_coarse(PlanEdit *edit, Plan *plan)
{
	Join *join = (Join *) plan;

	if (!is_join(plan) || join->joinqual == NIL || join->inner_unique ||
		(IsA(join, NestLoop) && ((NestLoop *) join)->nestParams != NIL))
		return false;
	if (join->jointype == JOIN_FULL)
		return false;
	return !handles_single_row(edit, outerPlan(join)) &&
		   !handles_single_row(edit, *inner_input(join));
}

/* Might its rows come from an ORDER BY, or a recursion? */
static bool
may_have_written_order(PlanEdit *edit, Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_FunctionScan:
		case T_SeqScan:
		case T_ValuesScan:
		case T_BitmapHeapScan:
			return false;
		case T_Agg:
			return ((Agg *) plan)->aggstrategy != AGG_HASHED;
		case T_CteScan:
			return may_have_written_order(
				edit, *subplan_link(edit->stmt, ((CteScan *) plan)->ctePlanId));
		case T_SubqueryScan:
			return may_have_written_order(edit, ((SubqueryScan *) plan)->subplan);
		case T_HashJoin:
		case T_NestLoop:
			return may_have_written_order(edit, outerPlan(plan));
		default:
			return true;
	}
}

/*
 * A join's rows come in the order of its outer side.  Core counts on that for an inner
 * merge join or nested loop, and a user may for any.
 *
 *		SELECT * FROM (SELECT * FROM c ORDER BY k) c JOIN t ON ...
 */
static bool
may_flip(PlanEdit *edit, Join *join, bool is_grouped)
{
	int order_keys = original_context(edit, &join->plan)->order_keys;
	int key_count = list_length(join_keys(join));
	Sort *sort = sort_of(outerPlan(join));

	if (order_keys == 0)
		return true;
	if (IsA(join, MergeJoin))
		return is_grouped ? order_keys <= key_count
						  : sort != NULL && sort->numCols <= key_count;
	return IsA(join, HashJoin) && !may_have_written_order(edit, outerPlan(join));
}

static Plan *
make_replay(PlanEdit *edit, Plan *input, bool is_outer)
{
	CustomScan *replay = makePlanLike(edit, CustomScan, input);

	replay->scan.plan.targetlist =
		passthrough_target_list(input->targetlist, INDEX_VAR);
	replay->custom_scan_tlist = describe_columns(edit, input);
	replay->custom_private = list_make1(makeBoolean(is_outer));
	replay->methods = &replay_methods;
	return &replay->scan.plan;
}

/* A merge join's Sort is repeated if the order of its rows may show. */
static Plan *
replay_inner_side(PlanEdit *edit, Join *join, bool is_driver, bool is_grouped)
{
	Plan *replay = make_replay(edit, *inner_input(join), false);
	Sort *sort = IsA(join, MergeJoin) ? sort_of(innerPlan(join)) : NULL;

	if (sort == NULL || original_context(edit, &join->plan)->order_keys == 0 ||
		(!is_driver && (is_grouped || sort->numCols <= list_length(join_keys(join)))))
		return replay;
	return copy_plan_node(edit, &sort->plan, replay, NULL);
}

static List *
restate(List *expressions, bool flipped)
{
	return flipped ? (List *) swap_sides((Node *) expressions, NULL)
				   : copyObject(expressions);
}

NestLoop *
restate_as_loop(PlanEdit *edit, Join *join, bool flipped, bool is_grouped)
{
	NestLoop *loop;
	Plan *outer;
	Plan *inner;

	if (flipped ? returns_outer_rows(join->jointype) : returns_inner_rows(join))
		return NULL;
	if (flipped && !may_flip(edit, join, is_grouped))
		return NULL;

	outer = make_replay(edit, outerPlan(join), true);
	inner = replay_inner_side(edit, join, flipped, is_grouped);
	loop = makePlanLike(edit, NestLoop, &join->plan);
	plan_add_params(&loop->join.plan, join->plan.allParam);
	outerPlan(loop) = flipped ? inner : outer;
	innerPlan(loop) = flipped ? outer : inner;
	loop->join.jointype = flipped ? flipped_type(join) : join->jointype;
	loop->join.joinqual =
		restate(list_concat_copy(join_keys(join), join->joinqual), flipped);
	loop->join.plan.qual = restate(join->plan.qual, flipped);
	loop->join.plan.targetlist = restate(join->plan.targetlist, flipped);
	return loop;
}

static bool
find_repeating_hazards(Node *expression, void *edit)
{
	return plan_expression_hazards(((PlanEdit *) edit)->stmt, expression,
								   HAZARDS_OF_REPEATING) ||
		   stable_value_may_change(edit, expression);
}

/* The nodes from the top down to the inputs run twice, and are copied. */
static const Reason *
restart_obstacle(PlanEdit *edit, Plan *top, Join *join)
{
	Plan *inner = *inner_input(join);
	Hazards hazards = invariant_caching_hazards(edit, outerPlan(join)) |
					  invariant_caching_hazards(edit, inner);

	if (hazards != 0)
		return hazard_reason(hazards);
	for (Plan *node = top; node != inner;
		 node = node == &join->plan ? innerPlan(node) : outerPlan(node))
	{
		if (plan_visit_expressions(edit->stmt, node, find_repeating_hazards, edit))
			return because(REASON_NOT_REPEATABLE);
		if ((node != top && node->initPlan != NIL) ||
			!expressions_can_be_duplicated(edit, node))
			return because(REASON_HAS_SUBQUERY);
	}
	return may_be_rechecked(edit, top) ? because(REASON_LOCKS_ROWS) : NULL;
}

static bool
may_harm(Node *expression, void *edit)
{
	return expression_hazards_with_initplans(edit, expression,
											 HAZARDS_OF_READING_AHEAD) != 0;
}

/* May it be unsafe to ask for the rest of its rows, once it has returned the first? */
static bool
rest_may_harm(PlanEdit *edit, Plan *plan)
{
	Plan *input = outerPlan(plan);

	if (IsA(plan, Sort))
		return false;
	if (IsA(plan, CteScan))
		input = *subplan_link(edit->stmt, ((CteScan *) plan)->ctePlanId);
	else if (IsA(plan, SubqueryScan))
		input = ((SubqueryScan *) plan)->subplan;
	else if (!IsA(plan, Agg) && !IsA(plan, Material) && !IsA(plan, Unique) &&
			 !(IsA(plan, WindowAgg) && ((WindowAgg *) plan)->startOffset == NULL &&
			   ((WindowAgg *) plan)->endOffset == NULL))
		return hazards_with_initplans(edit, plan, HAZARDS_OF_READING_AHEAD) != 0;
	return plan_visit_expressions(edit->stmt, plan, may_harm, edit) ||
		   rest_may_harm(edit, input);
}

/* A merge join ends with either side, and a loop that seeks a match with that. */
static bool
may_leave_rows_unread(PlanEdit *edit, Join *join, Plan *side)
{
	JoinType type = join->jointype;
	bool may_stop;

	if (IsA(join, MergeJoin))
		may_stop = side == innerPlan(join) || (type != JOIN_LEFT && type != JOIN_ANTI);
	else
		may_stop = IsA(join, NestLoop) && side == innerPlan(join) &&
				   (type == JOIN_SEMI || type == JOIN_ANTI);
	return may_stop && rest_may_harm(edit, side);
}

/*
 * A trial reads ahead in the join, and an index reads all of its input.
 *
 *		SELECT 1 / c.n FROM t JOIN c ON c.g = t.g AND (c.a = t.a OR c.b = t.b) LIMIT 1
 */
static const Reason *
reading_obstacle(PlanEdit *edit, Plan *top, Join *join)
{
	const NodeContext *context = original_context(edit, &join->plan);

	if (context->least_reading == READ_IN_PART ||
		may_leave_rows_unread(edit, join, outerPlan(join)) ||
		may_leave_rows_unread(edit, join, innerPlan(join)))
		return because(REASON_MAY_STOP_EARLY);

	/* A trial takes just one row from a node that reads all of its input first. */
	if (sure_reading(context) != READ_TO_END &&
		hazards_with_initplans(edit, top, HAZARDS_OF_READING_AHEAD) &&
		!reading_reaches_end(sure_reading(context)))
		return because(REASON_MAY_STOP_EARLY);
	return NULL;
}

/*
 * A right join that is cut short takes its inner rows for unmatched.
 *
 *		SELECT 1 / coalesce(c.n, 0) FROM t LEFT JOIN c ON ...  -- every row has a match
 */
static bool
may_raise_if_cut_short(PlanEdit *edit, Join *join, List *arguments)
{
	Node *expressions =
		(Node *) list_make3(join->plan.targetlist, join->plan.qual, arguments);

	return returns_inner_rows(join) &&
		   (join->jointype != JOIN_RIGHT || contain_nonstrict_functions(expressions)) &&
		   expression_hazards_with_initplans(edit, expressions, HAZARD_RAISES);
}

/*
 * A join that seeks one match tests the pairs before it, in an order of its own.
 *
 *		... WHERE EXISTS (SELECT FROM c WHERE c.g = t.g AND (...) AND t.n / c.n > 0)
 */
static bool
may_raise_before_match(PlanEdit *edit, Join *join)
{
	return (join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI) &&
		   expression_hazards_with_initplans(edit, (Node *) join->joinqual,
											 HAZARD_RAISES);
}

const Reason *
trial_obstacle(PlanEdit *edit, Plan *top, Join *join, List *arguments)
{
	const Reason *obstacle;

	if (edit->planning->has_hints)
		return because(REASON_HINTS);
	if ((obstacle = restart_obstacle(edit, top, join)) != NULL)
		return obstacle;
	if (may_raise_if_cut_short(edit, join, arguments) ||
		may_raise_before_match(edit, join))
		return because(REASON_MAY_RAISE);
	return reading_obstacle(edit, top, join);
}

/* A hashed aggregate keeps its table for a replay. */
static Cost
kept_cost(const Plan *input)
{
	while (IsA(input, Sort) || IsA(input, SubqueryScan))
		input = IsA(input, Sort) ? outerPlan(input)
								 : ((const SubqueryScan *) input)->subplan;
	return IsA(input, Agg) && ((const Agg *) input)->aggstrategy == AGG_HASHED
			   ? input->startup_cost
			   : 0;
}

Plan *
put_on_trial(PlanEdit *edit, Plan *top, Join *join, Plan *indexed)
{
	Plan **inner = inner_input(join);
	ChangeoverPlan draft = {
		.kind = top == &join->plan ? CHANGEOVER_JOIN : CHANGEOVER_AGGREGATION,
		.indexed = indexed,
		.input_cost = outerPlan(join)->total_cost + (*inner)->total_cost,
		.kept_cost = kept_cost(outerPlan(join)) + kept_cost(*inner),
	};

	outerPlan(join) = &plan_edit_wrap(edit, outerPlan(join), &tap_methods)->scan.plan;
	*inner = &plan_edit_wrap(edit, *inner, &tap_methods)->scan.plan;

	/*
	 * Those who would spare a loop the reading of its inner side cannot see past a tap.
	 */
	if (IsA(join, NestLoop) && inner == &innerPlan(join) &&
		!IsA(outerPlan(*inner), CteScan))
		*inner = make_trial_spool(edit, *inner);
	return make_changeover(edit, top, &draft);
}

static bool
is_constant(PlanEdit *edit, const Plan *plan)
{
	return bms_is_subset(plan->extParam, edit->constant_params);
}

/* A table in a recursion is better served by the strategies of an adaptive join. */
bool
offer_join_lookup(Surroundings *around, Plan **link)
{
	PlanEdit *edit = around->edit;
	Join *join = (Join *) *link;
	NestLoop *loop = NULL;
	const Reason *obstacle;
	const char *cte;

	if (IsA(join, NestLoop) || !settings.enable_lookup || !may_be_coarse(edit, *link) ||
		!may_narrow_by_range(join->joinqual))
		return false;

	if (is_constant(edit, outerPlan(join)) && !is_constant(edit, innerPlan(join)))
		loop = restate_as_loop(edit, join, true, false);
	if (loop == NULL)
		loop = restate_as_loop(edit, join, returns_inner_rows(join), false);
	if (loop == NULL || !join_add_range_lookup(edit, loop))
		return false;

	if (around->in_recursion && !plan_contains(*link, T_CteScan, T_Agg))
		return false;

	cte = plan_edit_cte_below(edit, *link);
	obstacle = trial_obstacle(edit, *link, join, NIL);
	if (obstacle != NULL)
	{
		decision_refused(edit->planning, cte, OPT_LOOKUP, said_of("a join", obstacle));
		return false;
	}
	*link = put_on_trial(edit, *link, join, &loop->join.plan);
	decision_applied(edit->planning, cte, OPT_LOOKUP, because(REASON_COARSE_JOIN));
	return true;
}
