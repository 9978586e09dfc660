/*
 * decorrelation.c
 *		Splitting part of a subquery into a plan that ignores the outer row, and
 *		conditions on that plan's rows.
 *
 * The conditions that use the outer row are pulled up through the joins.  What they
 * guarded then runs for all rows, so it must be harmless.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "analysis/equality.h"
#include "base/plan_walker.h"
#include "base/table_facts.h"
#include "postplan/changeover/decorrelation.h"
#include "postplan/initplans.h"
#include "postplan/joins/probe.h"
#include "postplan/lookup/key_expressions.h"
#include "postplan/plan_copy.h"
#include "postplan/plan_tools.h"
#include "postplan/stability.h"
#include "postplan/table_scans.h"

/* A hash table of groups grows as it must. */
#define EXPECTED_GROUPS 1000

typedef struct PullUp
{
	PlanEdit *edit;
	const Bitmapset *outer_row;
	Decorrelated *result;
	bool order_matters;
	int sources;		  /* nodes that have given up conditions */
	bool sides_may_raise; /* has a condition that may raise come from below a join? */
	bool is_tentative;	  /* might stock test those on only some rows? */
	const Reason *obstacle;
} PullUp;

static List *pull_up(PullUp *pull, Plan **link);

static List *
refuse(PullUp *pull, ReasonCode code)
{
	if (pull->obstacle == NULL)
		pull->obstacle = because(code);
	return NIL;
}

static bool
uses_outer_row(Node *expression, void *pull)
{
	return bms_overlap(expression_params(expression), ((PullUp *) pull)->outer_row);
}

static bool
is_subplan(SubPlan *subplan, void *context)
{
	return true;
}

static bool
is_harmful(Node *expression, void *edit)
{
	return !is_harmless(edit, (Expr *) expression);
}

/*
 * Moves the conditions that use the outer row to *pulled, with those that they may
 * guard.
 *
 *		... WHERE c.n > t.n AND 60 / c.n > 2
 */
static void
take_conditions(PullUp *pull, List **conditions, List **pulled)
{
	List *kept = NIL;
	int before = list_length(*pulled);
	ListCell *cell;

	foreach(cell, *conditions)
	{
		if (uses_outer_row(lfirst(cell), pull) ||
			(*pulled != NIL && !is_harmless(pull->edit, lfirst(cell))))
			*pulled = lappend(*pulled, lfirst(cell));
		else
			kept = lappend(kept, lfirst(cell));
	}
	*conditions = kept;
	pull->sources += list_length(*pulled) > before;
}

static bool
has_harmful_key(PullUp *pull, List *conditions)
{
	ListCell *cell;

	foreach(cell, conditions)
	{
		if (!uses_outer_row(lfirst(cell), pull) && is_harmful(lfirst(cell), pull->edit))
			return true;
	}
	return false;
}

/* An index's conditions are tested on no row that it does not find. */
static void
scan_whole_table(PullUp *pull, Plan **link)
{
	TableScan table;
	SeqScan *scan;

	if (pull->order_matters || !describe_table_scan(*link, &table) ||
		has_harmful_key(pull, table.conditions))
	{
		refuse(pull, REASON_DEEP_CORRELATION);
		return;
	}

	scan = makePlanLike(pull->edit, SeqScan, *link);
	scan->scan.scanrelid = table.relid;
	scan->scan.plan.targetlist = table.targetlist;
	scan->scan.plan.qual = table.conditions;
	pull->result->cost +=
		4 * cpu_tuple_cost *
		table_rows(rt_fetch(table.relid, pull->edit->stmt->rtable)->relid);
	*link = &scan->scan.plan;
}

static bool
input_uses_outer_row(Plan **link, void *pull)
{
	return bms_overlap((*link)->extParam, ((PullUp *) pull)->outer_row);
}

static List *
pull_from_scan(PullUp *pull, Plan *scan)
{
	List *pulled = NIL;

	if (plan_visit_children(scan, input_uses_outer_row, pull) ||
		(IsA(scan, CteScan) &&
		 input_uses_outer_row(
			 subplan_link(pull->edit->stmt, ((CteScan *) scan)->ctePlanId), pull)))
		return refuse(pull, REASON_DEEP_CORRELATION);

	take_conditions(pull, &scan->qual, &pulled);
	if (is_harmful((Node *) scan->targetlist, pull->edit))
		return refuse(pull, REASON_COLUMN_MAY_RAISE);
	return pulled;
}

static bool
is_equality_condition(Node *condition)
{
	return IsA(condition, OpExpr) &&
		   get_oprrest(((OpExpr *) condition)->opno) == F_EQSEL;
}

/* The work of the whole join must show in its rows, which we can count and limit. */
static bool
may_reject_many_pairs(const Join *join)
{
	ListCell *cell;

	foreach(cell, join->joinqual)
	{
		if (!is_equality_condition(lfirst(cell)))
			return true;
	}
	return false;
}

static bool
sorts(const Plan *side)
{
	return IsA(IsA(side, Material) ? outerPlan(side) : side, Sort);
}

static bool
uses_loop_params(const Join *join, List *conditions)
{
	Bitmapset *used = expression_params((Node *) conditions);
	ListCell *cell;

	foreach(cell, IsA(join, NestLoop) ? ((const NestLoop *) join)->nestParams : NIL)
	{
		if (bms_is_member(lfirst_node(NestLoopParam, cell)->paramno, used))
			return true;
	}
	return false;
}

/*
 * Returns the conditions in the join's own terms.  Under "k = t.k", core may take a
 * side that is in the order of k and x for sorted by x, and for unique in x.
 */
static List *
pull_from_side(PullUp *pull, Join *join, bool is_inner)
{
	Plan **side = is_inner ? &innerPlan(join) : &outerPlan(join);
	JoinType type = join->jointype;
	List *pulled = pull_up(pull, side);

	if (pulled == NIL)
		return NIL;
	if (type == JOIN_FULL ||
		(type != JOIN_INNER && is_inner == returns_outer_rows(type)))
		return refuse(pull, REASON_DEEP_CORRELATION);
	if (uses_loop_params(join, pulled) || (IsA(join, MergeJoin) && !sorts(*side)))
		return refuse(pull, REASON_DEEP_CORRELATION);
	if (!is_inner)
		return pulled;

	if (IsA(join, MergeJoin))
		((MergeJoin *) join)->skip_mark_restore = false;
	pull->is_tentative |= IsA(join, NestLoop) && join->inner_unique;
	join->inner_unique = false;
	return (List *) substitute_columns(
		(Node *) pulled, OUTER_VAR,
		passthrough_target_list((*side)->targetlist, INNER_VAR));
}

/*
 * Without some of its conditions, the join may have more than one match for a row.
 *
 *		... JOIN u ON u.key1 = c.a AND u.key2 = c.b + t.n
 */
static void
take_join_conditions(PullUp *pull, Join *join, List **pulled)
{
	int count = list_length(join->joinqual);

	take_conditions(pull, &join->joinqual, pulled);
	if (list_length(join->joinqual) < count)
	{
		pull->is_tentative |= join->inner_unique;
		join->inner_unique = false;
	}
}

static List *
pull_from_join(PullUp *pull, Join *join)
{
	List *pulled;

	pull->result->may_be_skipped = true;
	pulled = pull_from_side(pull, join, false);
	pulled = list_concat(pulled, pull_from_side(pull, join, true));
	pull->sides_may_raise |= is_harmful((Node *) pulled, pull->edit);

	if (join->jointype == JOIN_INNER)
		take_join_conditions(pull, join, &pulled);
	take_conditions(pull, &join->plan.qual, &pulled);

	if (may_reject_many_pairs(join))
		return refuse(pull, REASON_DEEP_CORRELATION);
	return pulled;
}

/* Stock reads nothing below a condition that uses no column, unless that passes. */
static List *
pull_from_gate(PullUp *pull, Result *gate)
{
	List *pulled = (List *) gate->resconstantqual;

	if (outerPlan(gate) == NULL)
		return refuse(pull, REASON_DEEP_CORRELATION);
	pull->result->may_be_skipped = true;
	gate->resconstantqual = NULL;
	return list_concat(pulled, pull_up(pull, &outerPlan(gate)));
}

static bool
groups_by(const Agg *agg, AttrNumber column)
{
	for (int i = 0; i < agg->numCols; i++)
	{
		if (agg->grpColIdx[i] == column)
			return true;
	}
	return false;
}

static void
add_group_key(Agg *agg, const Var *column)
{
	int count = agg->numCols + 1;
	AttrNumber *columns = palloc(count * sizeof(AttrNumber));
	Oid *operators = palloc(count * sizeof(Oid));
	Oid *collations = palloc(count * sizeof(Oid));

	for (int i = 0; i < agg->numCols; i++)
	{
		columns[i] = agg->grpColIdx[i];
		operators[i] = agg->grpOperators[i];
		collations[i] = agg->grpCollations[i];
	}
	columns[agg->numCols] = column->varattno;
	operators[agg->numCols] =
		lookup_type_cache(column->vartype, TYPECACHE_EQ_OPR)->eq_opr;
	collations[agg->numCols] = column->varcollid;

	agg->numCols = count;
	agg->grpColIdx = columns;
	agg->grpOperators = operators;
	agg->grpCollations = collations;
}

/*
 * Core neither sorts nor, from 16, groups by a column that "k = t.k" leaves one value.
 * So such a column becomes a key, and the groups are hashed.  Returns false if they
 * cannot be, or would then lose an order that matters.
 */
static bool
regroup(Agg *agg, List *conditions, bool order_matters)
{
	int pinned = 0;
	ListCell *cell;

	foreach(cell, conditions)
	{
		OpExpr *condition = lfirst(cell);
		Var *column;

		if (!is_equality_condition((Node *) condition))
			continue;
		column = (Var *) without_relabeling(linitial(condition->args));
		if (!IsA(column, Var) || contain_var_clause(lsecond(condition->args)) ||
			!is_pinned(list_make1(condition), (Node *) column))
			return false;
		if (!groups_by(agg, column->varattno))
			add_group_key(agg, column);
		pinned++;
	}
	if (pinned == 0 || agg->aggstrategy == AGG_HASHED)
		return true;

	for (int i = 0; i < agg->numCols; i++)
	{
		Node *key =
			(Node *) get_tle_by_resno(outerPlan(agg)->targetlist, agg->grpColIdx[i])
				->expr;

		if (!op_hashjoinable(agg->grpOperators[i], exprType(key)))
			return false;
	}
	agg->aggstrategy = AGG_HASHED;
	return !order_matters || (pinned == 1 && agg->numCols == 1);
}

/* Every group is computed, whether or not stock is ever asked for it. */
static List *
pull_from_groups(PullUp *pull, Agg *agg)
{
	Plan *plan = &agg->plan;
	bool order_matters = pull->order_matters;
	List *pulled;

	if (agg->aggstrategy == AGG_PLAIN || agg->aggstrategy == AGG_MIXED ||
		agg->groupingSets != NIL || agg->aggsplit != AGGSPLIT_SIMPLE ||
		aggregates_in_order(plan))
		return refuse(pull, REASON_DEEP_CORRELATION);

	pull->order_matters = agg->aggstrategy == AGG_SORTED;
	pulled = pull_up(pull, &plan->lefttree);
	pull->order_matters = order_matters;
	pull->is_tentative = true;
	pull->result->may_be_skipped = true;
	if (pull->obstacle != NULL || !regroup(agg, pulled, order_matters) ||
		!is_same_throughout_groups(pull->edit->stmt, plan, (Node *) pulled))
		return refuse(pull, REASON_DEEP_CORRELATION);

	agg->numGroups = Max(agg->numGroups, EXPECTED_GROUPS);
	return pulled;
}

/* Returns conditions in terms of the node's own input. */
static List *
pull_from_node(PullUp *pull, Plan *plan)
{
	List *pulled;

	switch (nodeTag(plan))
	{
		case T_CteScan:
		case T_FunctionScan:
		case T_SeqScan:
		case T_SubqueryScan:
		case T_ValuesScan:
			return pull_from_scan(pull, plan);
		case T_Hash:
		case T_Material:
		case T_Sort:
			pulled = pull_up(pull, &plan->lefttree);
			plan->targetlist =
				passthrough_target_list(outerPlan(plan)->targetlist, OUTER_VAR);
			return pulled;
		case T_Agg:
			return pull_from_groups(pull, (Agg *) plan);
		case T_Result:
			return pull_from_gate(pull, (Result *) plan);
		case T_HashJoin:
		case T_MergeJoin:
		case T_NestLoop:
			return pull_from_join(pull, (Join *) plan);
		default:
			return refuse(pull, REASON_DEEP_CORRELATION);
	}
}

/* Returns conditions whose Vars are OUTER_VAR, for the node's output. */
static List *
pull_up(PullUp *pull, Plan **link)
{
	Plan *plan = *link;
	List *pulled;

	if (!bms_overlap(plan->extParam, pull->outer_row))
		return NIL;
	if (plan_visit_subplans(pull->edit->stmt, plan, is_subplan, NULL))
		return refuse(pull, REASON_HAS_SUBQUERY);

	if (IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) || IsA(plan, BitmapHeapScan))
	{
		scan_whole_table(pull, link);
		pull->is_tentative = true;
		plan = *link;
	}
	pulled = pull_from_node(pull, plan);
	if (plan_visit_expressions(pull->edit->stmt, plan, uses_outer_row, pull))
		return refuse(pull, REASON_DEEP_CORRELATION);

	plan->extParam = bms_difference(plan->extParam, pull->outer_row);
	plan->allParam = bms_difference(plan->allParam, pull->outer_row);
	return (List *) refer_to_output((Node *) pulled, plan, OUTER_VAR);
}

/*
 * Stock may skip a side of a join, for any outer row or for all.  So each must be
 * harmless, apart from CTEs that have been read to their ends.
 */
static bool
may_harm(Plan **link, void *context)
{
	PullUp *pull = context;
	PlanEdit *edit = pull->edit;
	Plan *plan = *link;
	PlannedCte *cte = IsA(plan, CteScan)
						  ? plan_edit_find_cte(edit, ((CteScan *) plan)->ctePlanId)
						  : NULL;

	if (cte != NULL && !cte->single_row)
		pull->result->ctes = list_append_unique_int(pull->result->ctes, cte->param_id);
	else if (!is_join(plan) && !IsA(plan, Hash) && !IsA(plan, Material) &&
			 !IsA(plan, Sort) && !IsA(plan, Result) && !IsA(plan, Agg))
		return hazards_with_initplans(edit, plan, HAZARDS_OF_READING_AHEAD) != 0 ||
			   plan_visit_expressions(edit->stmt, plan, is_harmful, edit);

	return plan_visit_expressions(edit->stmt, plan, is_harmful, edit) ||
		   plan_visit_children(plan, may_harm, pull);
}

/* Where core knows that a.k = t.k and b.k = t.k, it does not compare a.k with b.k. */
static bool
may_be_cross_join(const PullUp *pull)
{
	int equalities = 0;
	ListCell *cell;

	foreach(cell, pull->result->conditions)
		equalities += is_equality_condition(lfirst(cell));
	return pull->sources > 1 && equalities > 1;
}

const Reason *
decorrelate(Surroundings *around, Plan *plan, Decorrelated *result)
{
	PlanEdit *edit = around->edit;
	const NodeContext *context = original_context(edit, plan);
	PullUp pull = {edit, around->outer_row, result, context->order_keys > 0};
	List *initplans = plan->initPlan;
	Hazards hazards = invariant_caching_hazards(edit, plan);
	bool can_be_copied;

	if (hazards != 0)
		return hazard_reason(hazards);
	if (may_be_rechecked(edit, plan))
		return because(REASON_LOCKS_ROWS);

	plan->initPlan = NIL;
	can_be_copied = plan_can_be_duplicated(edit, plan);
	*result = (Decorrelated){.plan = can_be_copied ? copy_plan(edit, plan) : NULL,
							 .cost = plan->total_cost};
	plan->initPlan = initplans;
	if (!can_be_copied)
		return because(REASON_HAS_SUBQUERY);

	result->plan->extParam = bms_copy(result->plan->allParam);
	result->conditions = pull_up(&pull, &result->plan);
	if (pull.obstacle != NULL)
		return pull.obstacle;
	if (may_be_cross_join(&pull))
		return because(REASON_DEEP_CORRELATION);
	if (result->may_be_skipped && may_harm(&result->plan, &pull))
		return because(REASON_INPUT_MAY_RAISE);

	result->is_tested_in_full = sure_reading(context) == READ_TO_END &&
								!pull.is_tentative &&
								(pull.sources == 1 || !pull.sides_may_raise);
	return NULL;
}
