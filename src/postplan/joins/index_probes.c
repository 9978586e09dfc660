/*
 * index_probes.c
 *		Joining to an input through the indexes of its tables.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "analysis/equality.h"
#include "analysis/overflow.h"
#include "analysis/replanning.h"
#include "base/plan_walker.h"
#include "postplan/initplans.h"
#include "postplan/joins/index_probes.h"
#include "postplan/joins/join_methods.h"
#include "postplan/lookup/nested_loops.h"
#include "postplan/plan_copy.h"
#include "postplan/plan_tools.h"
#include "postplan/recost.h"
#include "postplan/recursion/gathers.h"
#include "postplan/remaining_work.h"
#include "postplan/single_row.h"

/* Spooling and indexing an input, in multiples of the cost of reading it. */
#define SPOOLING_FACTOR 3

typedef struct ProbeParams
{
	PlanEdit *edit;
	List *params; /* NestLoopParams */
} ProbeParams;

static bool
part_may_raise(PlanEdit *edit, Plan *plan)
{
	return hazards_with_initplans(edit, plan, HAZARD_RAISES) != 0;
}

static bool
any_may_raise(PlanEdit *edit, List *expressions)
{
	return expression_hazards_with_initplans(edit, (Node *) expressions,
											 HAZARD_RAISES) != 0;
}

/* Restates a key as the probe sees it: its own columns are OUTER_VAR. */
static Node *
hand_over(Node *node, void *context)
{
	ProbeParams *probe_params = context;
	NestLoopParam *param;
	Var *var;

	if (node == NULL)
		return NULL;
	if (!IsA(node, Var))
		return expression_tree_mutator(node, hand_over, context);

	var = (Var *) copyObject(node);
	if (var->varno == INNER_VAR)
	{
		var->varno = OUTER_VAR;
		return (Node *) var;
	}

	param = makeNode(NestLoopParam);
	param->paramno = plan_edit_new_param(probe_params->edit, var->vartype);
	param->paramval = var;
	probe_params->params = lappend(probe_params->params, param);
	return (Node *) make_exec_param(param->paramno, node);
}

/*
 * An index's key is computed, and its operator called, ahead of the table's own
 * conditions and row security.
 */
static OpExpr *
condition_for_key(const OpExpr *key, ProbeParams *params)
{
	OpExpr *condition = commuted(key);
	Node *value;

	if (condition == NULL || node_hazards((Node *) condition, HAZARD_RAISES) ||
		(value = null_on_overflow(lsecond(condition->args))) == NULL)
		return NULL;
	condition->args = list_make2(linitial(condition->args), value);
	return (OpExpr *) hand_over((Node *) condition, params);
}

static NestLoop *
probe_by_keys(const JoinSides *sides, Plan *driver, ProbeRequest request, List *keys,
			  bool needs_all_keys)
{
	ProbeParams params = {request.edit};
	NestLoop *loop;
	Plan *probe;
	ListCell *cell;

	foreach(cell, keys)
	{
		OpExpr *condition = condition_for_key(lfirst(cell), &params);

		if (condition != NULL)
			request.conditions = lappend(request.conditions, condition);
		else if (needs_all_keys)
			return NULL;
	}
	probe = request.conditions != NIL ? make_probe(sides->input, request) : NULL;
	if (probe == NULL)
		return NULL;

	loop = make_nested_loop(request.edit, sides, driver, probe);
	loop->nestParams = params.params;
	return loop;
}

/*
 * A merge join leaves its input at the last key, and any join may leave it at a match.
 * A probe by part of the key, or in another order, could get further:
 *
 *		... JOIN (SELECT a, b, 1 / sum(n) FROM t GROUP BY a, b) c USING (a, b)
 */
static bool
may_overshoot(PlanEdit *edit, const JoinSides *sides)
{
	return !IsA(sides->original, HashJoin) &&
		   (hazards_after_first_row(edit, whole_input(sides), HAZARD_RAISES) ||
			(!IsA(whole_input(sides), Sort) &&
			 initplan_hazards(edit, whole_input(sides), HAZARD_RAISES)));
}

/* The join tests its keys again, so any one of them will do. */
NestLoop *
make_probing_join(const JoinSides *sides, Plan *driver, ProbeRequest request)
{
	bool is_exact = request.findings != NULL && may_overshoot(request.edit, sides);
	NestLoop *loop;
	ListCell *cell;

	Assert(request.conditions == NIL);
	if (request.findings != NULL &&
		(sides->jointype == JOIN_SEMI || sides->jointype == JOIN_ANTI) &&
		any_may_raise(request.edit, sides->joinqual))
		return NULL;

	request.keeps_order |= is_exact;
	loop = probe_by_keys(sides, driver, request, sides->keys, is_exact);
	foreach(cell, list_length(sides->keys) > 1 && !is_exact ? sides->keys : NIL)
	{
		if (loop == NULL)
			loop =
				probe_by_keys(sides, driver, request, list_make1(lfirst(cell)), true);
	}
	return loop;
}

/*
 * Does core leave the input alone for as long as each of the driver's rows lacks a key?
 */
static bool
input_waits_for_keys(const JoinSides *sides)
{
	if (sides->flipped)
		return IsA(sides->original, HashJoin) &&
			   (sides->jointype == JOIN_INNER || sides->jointype == JOIN_SEMI);
	return IsA(sides->original, MergeJoin);
}

/*
 * A probe by the other keys would compute a group that stock does not:
 *
 *		... JOIN (SELECT k, 1 / sum(n) AS share FROM t GROUP BY k) c USING (k, share)
 */
void
skip_probes_for_nulls(PlanEdit *edit, const JoinSides *sides, NestLoop *loop)
{
	ProbeParams params = {edit, loop->nestParams};
	List *tests = NIL;
	Result *gate;
	ListCell *cell;

	if (!input_waits_for_keys(sides) || !part_may_raise(edit, sides->input))
		return;

	foreach(cell, key_operands(sides, false))
	{
		NullTest *test = makeNode(NullTest);

		test->arg = (Expr *) hand_over(null_on_overflow(lfirst(cell)), &params);
		test->nulltesttype = IS_NOT_NULL;
		test->location = -1;
		if (test->arg != NULL)
			tests = lappend(tests, test);
	}
	gate = makePlanOver(edit, Result, innerPlan(loop));
	gate->resconstantqual = (Node *) tests;
	plan_add_params(&gate->plan, expression_params((Node *) tests));
	innerPlan(loop) = &gate->plan;
	loop->nestParams = params.params;
}

static bool
uses_side(Node *node, void *varno)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return ((Var *) node)->varno == *(int *) varno;
	return expression_tree_walker(node, uses_side, varno);
}

/*
 * Leaves the request those conditions that use only the join's outer side, and returns
 * the others.  False if that leaves none, or if the others may raise an error.
 */
static bool
divide_conditions(ProbeRequest *request, List *target_list, List **others)
{
	List *conditions = (List *) substitute_columns((Node *) request->conditions,
												   OUTER_VAR, target_list);
	ListCell *cell;

	request->conditions = *others = NIL;
	foreach(cell, conditions)
	{
		List **list =
			uses_side(lfirst(cell), &(int){INNER_VAR}) ? others : &request->conditions;

		*list = lappend(*list, lfirst(cell));
	}
	return request->conditions != NIL && !any_may_raise(request->edit, *others);
}

static Plan *
cost_loop(NestLoop *loop, Cost cost_per_row, double matches_per_row)
{
	Plan *plan = &loop->join.plan;

	plan->startup_cost = 0;
	plan->plan_rows = outerPlan(plan)->plan_rows * matches_per_row;
	plan->total_cost =
		outerPlan(plan)->total_cost + outerPlan(plan)->plan_rows * cost_per_row;
	return plan;
}

/* Each probe of the inner side reads all of the outer, which stock may have left. */
static bool
may_overshoot_outer_side(PlanEdit *edit, Plan *loop)
{
	return part_may_raise(edit, innerPlan(loop)) ||
		   (part_may_raise(edit, outerPlan(loop)) &&
			!handles_single_row(edit, outerPlan(loop)));
}

/* Core's own loop, with a probe for one side and a copy of the other. */
static Plan *
probe_loop(NestLoop *loop, ProbeRequest request, bool from_inner)
{
	PlanEdit *edit = request.edit;
	Plan *plan = &loop->join.plan;
	Node *columns = (Node *) plan->targetlist;
	Plan *other = serial_copy(edit, from_inner ? outerPlan(plan) : innerPlan(plan));
	Plan *probe;
	List *rest;

	if (other == NULL || (from_inner && loop->join.jointype != JOIN_INNER) ||
		!divide_conditions(&request,
						   (List *) (from_inner ? swap_sides(columns, NULL) : columns),
						   &rest) ||
		(from_inner && may_overshoot_outer_side(edit, plan)))
		return NULL;

	probe = make_probe(from_inner ? innerPlan(plan) : outerPlan(plan), request);
	if (probe == NULL)
		return NULL;

	plan = copy_over_probe(edit, plan, from_inner ? other : probe);
	innerPlan(plan) = from_inner ? probe : other;
	plan->qual = list_concat(
		plan->qual, from_inner ? (List *) swap_sides((Node *) rest, NULL) : rest);
	return cost_loop((NestLoop *) plan, innerPlan(plan)->total_cost,
					 innerPlan(plan)->plan_rows);
}

/*
 * A join may leave one side unread, if the other has no rows or none with greater keys.
 *
 *		SELECT t.k, count(*) FROM t JOIN empty USING (id) WHERE 1 / t.n > 0 GROUP BY 1
 */
static bool
driver_may_raise_anew(PlanEdit *edit, const JoinSides *sides)
{
	Plan *join = &sides->original->plan;

	if (sides->jointype == JOIN_LEFT || sides->jointype == JOIN_ANTI ||
		(sides->flipped && IsA(join, HashJoin) && !hash_join_peeks(join)))
		return false;
	return part_may_raise(edit, sides->driver) ||
		   any_may_raise(edit, key_operands(sides, false));
}

/* Core counts on no order of a hash join's rows, but an author may. */
static bool
may_lose_order(PlanEdit *edit, const JoinSides *sides)
{
	return sides->flipped &&
		   (!IsA(sides->original, HashJoin) ||
			counts_on_written_order(statement_properties(edit->planning)));
}

/* For an input without an index, which is typically small. */
static NestLoop *
make_spooling_join(const JoinSides *sides, Plan *driver, const ProbeRequest *request)
{
	PlanEdit *edit = request->edit;
	JoinSides own = *sides;
	NestLoop *loop;

	/* A hash join reads all of its inner side if the outer has a row. */
	if (((sides->flipped || !IsA(sides->original, HashJoin)) &&
		 part_may_raise(edit, sides->input)) ||
		any_may_raise(edit, sides->keys) ||
		((sides->jointype == JOIN_SEMI || sides->jointype == JOIN_ANTI) &&
		 any_may_raise(edit, sides->joinqual)) ||
		(own.input = serial_copy(edit, sides->input)) == NULL)
		return NULL;

	narrow_input(&own);
	loop = make_nested_loop(edit, &own, driver,
							(Plan *) makePlanOver(edit, Material, own.input));
	request->findings->setup_cost += SPOOLING_FACTOR * own.input->total_cost;
	return join_add_lookup_quietly(edit, loop, true) ? loop : NULL;
}

/* Does one of the conditions fail if all of the columns are null? */
static bool
rejects_nulls(List *conditions)
{
	ListCell *cell;

	foreach(cell, conditions)
	{
		OpExpr *condition = lfirst(cell);

		if (IsA(condition, OpExpr) && func_strict(condition->opfuncid) &&
			IsA(without_relabeling(linitial(condition->args)), Var))
			return true;
	}
	return false;
}

static Join *
flat_copy_as_inner_join(const Join *join)
{
	Size size = IsA(join, HashJoin) ? sizeof(HashJoin) : sizeof(MergeJoin);
	Join *copy = memcpy(palloc(size), join, size);

	Assert(IsA(join, HashJoin) || IsA(join, MergeJoin));
	copy->jointype = JOIN_INNER;
	return copy;
}

/*
 * The rows that an outer join makes up have no key on its nullable side, so for a probe
 * by such a key it is an inner join.  That is not so for
 *
 *		SELECT coalesce(o.buyer, 0), sum(p.amount) FROM p LEFT JOIN o ... GROUP BY 1
 */
static bool
start_from_side(Join *join, bool from_inner, ProbeRequest *request, JoinSides *sides,
				List **rest)
{
	bool is_nullable = request->findings != NULL &&
					   join->jointype == (from_inner ? JOIN_LEFT : JOIN_RIGHT);
	Join *reduced = is_nullable ? flat_copy_as_inner_join(join) : join;

	if (!take_join_apart(request->edit, reduced, from_inner, request->keeps_order,
						 sides))
		return false;
	sides->original = join;
	return divide_conditions(request, sides->targetlist, rest) &&
		   (!is_nullable || rejects_nulls(request->conditions));
}

/* Probes the side of a join that has the key, and the other side from there. */
static Plan *
probe_from_side(Join *join, ProbeRequest request, bool from_inner)
{
	PlanEdit *edit = request.edit;
	ProbeRequest secondary = {edit, .findings = request.findings, .is_secondary = true};
	JoinSides sides;
	NestLoop *loop;
	Plan *driver;
	List *rest;

	if (request.findings != NULL && IsA(join, NestLoop))
		return probe_loop((NestLoop *) join, request, from_inner);

	if (!start_from_side(join, from_inner, &request, &sides, &rest) ||
		(request.keeps_order && may_lose_order(edit, &sides)) ||
		(request.findings != NULL ? driver_may_raise_anew(edit, &sides)
								  : part_may_raise(edit, &join->plan)) ||
		(driver = make_probe(sides.driver, request)) == NULL)
		return NULL;

	sides.qual = list_concat_copy(sides.qual, rest);
	secondary.keeps_order = request.keeps_order && IsA(join, MergeJoin);
	if ((loop = make_probing_join(&sides, driver, secondary)) != NULL)
	{
		skip_probes_for_nulls(edit, &sides, loop);
		return cost_loop(loop, innerPlan(loop)->total_cost, innerPlan(loop)->plan_rows);
	}

	loop = request.findings ? make_spooling_join(&sides, driver, &request) : NULL;
	return loop ? cost_loop(loop, SPOOLING_FACTOR * cpu_tuple_cost, 1) : NULL;
}

Plan *
probe_join(Join *join, ProbeRequest request)
{
	ProbeFindings before = request.findings ? *request.findings : (ProbeFindings){0};
	Plan *probe = probe_from_side(join, request, false);

	if (probe != NULL)
		return probe;
	if (request.findings != NULL)
		discard_findings(request.findings, before);
	return probe_from_side(join, request, true);
}
