/*
 * join_safety.c
 *		When a join with a recursion's rows may use another method than core's.
 *
 * Each of core's methods leaves some rows unread: a hash join skips one side if
 * the other is empty, a merge join stops at the end of either, and any join stops
 * when its caller does.  Another method may read those rows only if that cannot
 * raise an error or fail to end.
 */
#include "postgres.h"

#include "access/genam.h"
#include "analysis/overflow.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/rel.h"

#include "analysis/level_hazards.h"
#include "analysis/replanning.h"
#include "base/compat.h"
#include "postplan/initplans.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "executor/switching.h"
#include "postplan/plan_copy.h"
#include "postplan/plan_tools.h"
#include "postplan/joins/join_safety.h"
#include "postplan/recost.h"
#include "postplan/remaining_work.h"
#include "postplan/stability.h"

#define HAZARDS_OF_READING (HAZARD_RAISES | HAZARD_ENDLESS)

typedef struct HashingCost
{
	PlannedStmt *stmt;
	Cost cost;
} HashingCost;

#define LEAST_COST_TO_ASSUME 10000

static bool
needs_match(const JoinSides *sides)
{
	return sides->jointype == JOIN_INNER || sides->jointype == JOIN_SEMI;
}

static int
index_key_count(Oid index)
{
	Relation relation = index_open(index, NoLock);
	int count = IndexRelationGetNumberOfKeyAttributes(relation);

	index_close(relation, NoLock);
	return count;
}

static bool
is_ordered_by_one_key(const Plan *plan)
{
	if (IsA(plan, Sort))
		return ((const Sort *) plan)->numCols == 1;
	if (IsA(plan, GatherMerge))
		return ((const GatherMerge *) plan)->numCols == 1;
	if (IsA(plan, MergeAppend))
		return ((const MergeAppend *) plan)->numCols == 1;
	if (IsA(plan, IndexScan))
		return index_key_count(((const IndexScan *) plan)->indexid) == 1;
	if (IsA(plan, IndexOnlyScan))
		return index_key_count(((const IndexOnlyScan *) plan)->indexid) == 1;
	return false;
}

/* Does the statement count on an order that core happens to keep through its joins? */
static bool
order_is_counted_on(const StepScope *scope)
{
	return counts_on_written_order(statement_properties(scope->edit->planning));
}

/*
 * Even a Sort keeps the order of a few ties, and a breadcrumb has few:
 *		SELECT leaf, string_agg(name, '>') FROM ancestors JOIN t USING (id)
 *		GROUP BY leaf
 */
int
needed_order_keys(const StepScope *scope, const Plan *join)
{
	int keys = node_context(scope->edit->context, join)->order_keys;

	if (keys != ANY_NUMBER_OF_KEYS && scope->recursion == NULL &&
		order_is_counted_on(scope))
		return ANY_NUMBER_OF_KEYS;
	return keys;
}

/*
 * Core counts on no order from a hash join, or from a join that adds unmatched inner
 * rows.
 */
bool
order_is_needed(const StepScope *scope, const Join *join)
{
	bool is_ordered = !IsA(join, HashJoin) && join->jointype != JOIN_RIGHT &&
					  !is_right_anti_join(join->jointype);

	return needed_order_keys(scope, &join->plan) > 0 &&
		   (is_ordered || order_is_counted_on(scope));
}

/*
 * A join's order is its outer side's.  A merge join's inner side has part of it.
 *
 *		SELECT ... FROM t JOIN r USING (id) ORDER BY t.id, t.day  -- by an index on t
 */
static bool
driver_has_needed_order(const JoinSides *sides, int order_keys)
{
	if (!sides->flipped || sides->loop_keeps_order)
		return true;
	return IsA(sides->original, MergeJoin) &&
		   (order_keys == 1 || is_ordered_by_one_key(whole_input(sides)));
}

/* The column that makes the expression NULL if, and only if, it is; or NULL. */
static Var *
nulling_column(Node *node)
{
	check_stack_depth();
	if (IsA(node, RelabelType))
		return nulling_column((Node *) ((RelabelType *) node)->arg);
	if (is_sum_or_difference(node) && list_length(((OpExpr *) node)->args) == 2 &&
		IsA(lsecond(((OpExpr *) node)->args), Const))
		return nulling_column(linitial(((OpExpr *) node)->args));
	return IsA(node, Var) ? (Var *) node : NULL;
}

static List *
find_key_columns(const JoinSides *sides)
{
	List *columns = NIL;
	ListCell *cell;

	foreach(cell, needs_match(sides) ? sides->keys : NIL)
	{
		Var *column = nulling_column(linitial(lfirst_node(OpExpr, cell)->args));

		if (column != NULL)
			columns = lappend_int(columns, column->varattno);
	}
	return columns;
}

static Hazards
key_hazards(const JoinSides *sides, bool of_input)
{
	return expression_hazards((Node *) key_operands(sides, of_input), HAZARD_RAISES);
}

/* Probes compute the driver's keys in a form that does not overflow. */
static bool
probes_may_raise(const JoinSides *sides)
{
	ListCell *cell;

	foreach(cell, key_operands(sides, false))
	{
		if (null_on_overflow(lfirst(cell)) == NULL)
			return true;
	}
	return false;
}

/* Core's hash join computes no key of its outer side if it has hashed no row. */
static bool
hashes_input(const JoinSides *sides)
{
	return IsA(sides->original, HashJoin) && !sides->flipped;
}

/* Is the driver's first row that has its keys sure to make core start the input? */
static bool
driver_row_starts_input(const JoinSides *sides, const JoinSafety *safety)
{
	if (needs_match(sides))
		return list_length(safety->key_columns) == list_length(sides->keys);
	return !IsA(sides->original, MergeJoin);
}

/*
 * Hashing or spooling the input computes all of it.  Here stock may probe only the
 * rows that the recursion reaches, and never meet a zero:
 *
 *		... FROM r JOIN t ON t.parent = r.id WHERE 1 / t.weight > 0
 */
static void
judge_reading_input(const StepScope *scope, const JoinSides *sides, JoinSafety *safety)
{
	PlanEdit *edit = scope->edit;
	Join *join = sides->original;
	Hazards in_keys = key_hazards(sides, true);
	bool read_at_once;

	safety->input_is_harmless =
		!in_keys && !plan_hazards(edit->stmt, sides->input, HAZARDS_OF_READING);
	safety->may_build = true;

	/* A lookup computes the driver's keys even if those in the spool are all NULL. */
	safety->build_needs_trial =
		hashes_input(sides) && needs_match(sides) && key_hazards(sides, false);
	if (safety->input_is_harmless || hashes_input(sides))
		return;

	/* Probes never read all of the input. */
	if (IsA(join, NestLoop) && !sides->flipped)
	{
		safety->may_build = false;
		return;
	}

	read_at_once =
		(!in_keys || IsA(whole_input(sides), Sort)) &&
		!hazards_after_first_row(edit, whole_input(sides), HAZARDS_OF_READING);
	if (driver_row_starts_input(sides, safety) &&
		(read_at_once || (safety->is_read_to_end && !IsA(join, MergeJoin))))
		return;

	/* A row from a merge join does not show how far it has read. */
	safety->build_needs_trial = true;
	safety->may_build = !IsA(join, MergeJoin);
}

/* Does core ask the driver for a row even if the input has none? */
static bool
driver_always_starts(const JoinSides *sides)
{
	Plan *join = &sides->original->plan;

	return sides->flipped == (IsA(join, HashJoin) && !hash_join_peeks(join));
}

/*
 * Returns false if there is no telling how much of the driver core would read.
 *
 *		... FROM r JOIN empty_table t ON t.id = r.id WHERE 1 / r.n > 0
 */
static bool
judge_reading_driver(const StepScope *scope, const JoinSides *sides, JoinSafety *safety)
{
	PlanEdit *edit = scope->edit;
	Plan *join = &sides->original->plan;
	bool peeks_at_outer;

	if (!needs_match(sides) || (IsA(join, NestLoop) && !sides->flipped))
		return true;
	if (!plan_hazards(edit->stmt, sides->driver, HAZARDS_OF_READING) &&
		!(hashes_input(sides) && probes_may_raise(sides)) &&
		(driver_always_starts(sides) ||
		 !initplan_hazards(edit, sides->driver, HAZARDS_OF_READING)))
		return true;

	/* These two pass over a row of the input that has a NULL key. */
	safety->input_row_needs_keys = IsA(join, MergeJoin) || hashes_input(sides);

	if (IsA(join, MergeJoin))
	{
		safety->needs_input_row = sides->flipped;
		return !hazards_after_first_row(edit, whole_driver(sides), HAZARDS_OF_READING);
	}

	/* A hash join that can cheaply get an outer row does so before it hashes. */
	peeks_at_outer = IsA(join, NestLoop) ||
					 outerPlan(join)->startup_cost < innerPlan(join)->total_cost;
	safety->needs_input_row = peeks_at_outer || !sides->flipped;
	safety->first_row_is_read = peeks_at_outer && !sides->flipped;
	return true;
}

/*
 * An assumption has the statement planned twice.  Where core probes an index, another
 * method is at best a few times quicker, and the walk is most often a short one.
 */
static bool
is_worth_assuming(PlanEdit *edit, const JoinSides *sides)
{
	return !IsA(sides->original, NestLoop) || sides->flipped ||
		   edit->stmt->planTree->total_cost >= LEAST_COST_TO_ASSUME ||
		   edit->planning->boldness >= ASSUME_WHOLE_READ ||
		   edit->planning->for_export || settings.debug_ignore_costs;
}

/*
 * Another method gives the rows in another order.  So whoever stops midway gets other
 * rows than on stock, and one of them may raise an error in the term or further up.
 *
 *		SELECT 1 / t.weight FROM r JOIN t USING (id) LIMIT 1
 */
static bool
may_reach_other_errors(PlanEdit *edit, const JoinSides *sides, Reading reading)
{
	if (reading == READ_TO_END ||
		(!sides->flipped && sides->original->inner_unique &&
		 (IsA(sides->original, NestLoop) || sides->loop_keeps_order)))
		return false;
	return statement_may_raise(statement_properties(edit->planning)->inventory) &&
		   !(is_worth_assuming(edit, sides) && reading_reaches_end(reading));
}

static bool
add_hashing_cost(SubPlan *subplan, void *context)
{
	((HashingCost *) context)->cost +=
		subplan->useHashTable ? subplan->startup_cost : 0;
	return false;
}

static bool
add_hashing_costs(Plan **link, void *context)
{
	plan_visit_subplans(((HashingCost *) context)->stmt, *link, add_hashing_cost,
						context);
	return plan_visit_children(*link, add_hashing_costs, context);
}

/* Each copy of "k IN (SELECT ...)" would fill a hash table of its own. */
static bool
copies_repeat_much(PlanEdit *edit, Plan *input)
{
	HashingCost hashing = {edit->stmt};

	if (edit->has_expression_subplans && !settings.debug_ignore_costs)
		add_hashing_costs(&input, &hashing);
	return hashing.cost > affordable_waste(input->total_cost);
}

const Reason *
rejoining_obstacle(const StepScope *scope, const JoinSides *sides, JoinSafety *safety)
{
	PlanEdit *edit = scope->edit;
	Plan *join = &sides->original->plan;
	Hazards hazards = invariant_caching_hazards(edit, sides->input);
	Reading reading = sure_reading(node_context(edit->context, join));
	int order_keys = needed_order_keys(scope, join);

	*safety = (JoinSafety){
		.keeps_order = order_is_needed(scope, sides->original),

		/* What depends on this is not worth an assumption about the statement. */
		.is_read_to_end = reading == READ_TO_END,
		.key_columns = find_key_columns(sides),
	};

	if (hazards)
		return hazard_reason(hazards);
	if (plan_expression_hazards(
			edit->stmt, (Node *) list_make3(sides->keys, sides->joinqual, sides->qual),
			HAZARDS_OF_REPEATING))
		return blame_in_plan(
			said_of("a join condition", because(REASON_VOLATILE)), edit->stmt, join,
			(Node *) list_concat(list_concat_copy(sides->keys, sides->joinqual),
								 sides->qual));
	if (stable_value_may_change(edit, (Node *) sides->keys))
		return blame_in_plan(said_of("a key", because(REASON_STABLE)), edit->stmt, join,
							 (Node *) sides->keys);
	if (plan_hazards(edit->stmt, sides->driver, HAZARDS_OF_REPEATING))
		return said_of("the other side of the join", because(REASON_NOT_REPEATABLE));
	if (safety->keeps_order && !driver_has_needed_order(sides, order_keys))
		return because(REASON_WRITTEN_ORDER);
	if (may_reach_other_errors(edit, sides, reading))
		return because(REASON_INPUT_MAY_RAISE);
	if (!judge_reading_driver(scope, sides, safety))
		return because(REASON_INPUT_MAY_RAISE);

	judge_reading_input(scope, sides, safety);
	safety->may_hash_driver =
		scope->recursion != NULL &&
		(safety->is_read_to_end ||
		 (!key_hazards(sides, false) &&
		  !plan_hazards(edit->stmt, sides->driver, HAZARDS_OF_READING)));
	safety->may_duplicate = plan_can_be_duplicated(edit, sides->input) &&
							expressions_can_be_duplicated(edit, join) &&
							!copies_repeat_much(edit, sides->input);
	return NULL;
}
