/*
 * range_keys.c
 *		Choosing the conditions that sorted indexes serve.
 *
 * An index computes its keys and filter for all rows, so those must be harmless.
 * Probes often are not, as "day - 7" can overflow.  But a search evaluates a probe
 * only if some row passes the tests before it.  So if those are all the conditions
 * that stock tests first, stock evaluates it too.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "analysis/equality.h"
#include "analysis/infallible.h"
#include "base/range_test.h"
#include "base/settings.h"
#include "postplan/lookup/key_expressions.h"
#include "postplan/lookup/range_keys.h"
#include "postplan/stability.h"

/* Each has an index of its own. */
#define MAX_ARMS 8

typedef struct Condition
{
	Expr *clause;
	bool is_taken; /* into the filter or the tests */
	bool is_test;
	bool has_harmless_probe;
	RangeTest test;
} Condition;

/* The search for one conjunction. */
typedef struct Arm
{
	List *conditions;
	int reached; /* stock gets to this many of them, if rows pass those before */

	List *filter;
	List *tests;
	List *equalities;		/* the RangeTests of those among them */
	const RangeTest *bound; /* the first of the bounds among them */
	bool is_narrow;			/* are they likely to pass few rows, equalities aside? */
	bool is_exact;			/* does the index find only rows that pass them? */
} Arm;

/* What the index evaluates for one side of a test. */
static Expr *
evaluated(Expr *side, List *parts)
{
	return parts != NIL ? (Expr *) parts : side;
}

/* An operator on arrays can fail only as the comparison of their elements can. */
static bool
comparison_may_raise(Expr *clause, const RangeTest *test)
{
	if (test->key_parts == NIL)
		return node_hazards((Node *) clause, HAZARD_RAISES) != 0;
	return !function_is_infallible(get_opcode(test->ordering)) ||
		   (type_is_collatable(test->key_type) && !OidIsValid(test->collation)) ||
		   (IsA(clause, ScalarArrayOpExpr) &&
			node_hazards((Node *) clause, HAZARD_RAISES));
}

/* The probe of @> is evaluated whether or not the index has entries. */
static bool
is_usable_test(PlanEdit *edit, Expr *clause, bool has_safe_key, RangeTest *test)
{
	if (!range_test_from_clause(clause, test) || !can_be_probe(edit, test->probe) ||
		(test->kind == RANGE_CONTAINS &&
		 !is_harmless(edit, (Expr *) test->probe_parts)))
		return false;
	return test->kind == RANGE_GATE ||
		   (is_fixed(edit, test->key) &&
			(has_safe_key ||
			 is_harmless(edit, evaluated(test->key, test->key_parts))) &&
			!comparison_may_raise(clause, test) &&
			!stable_call_may_change(edit, (Node *) clause));
}

/* Stock computes the key of safe_clause, if that is one of them, for every row. */
static Arm
begin_arm(PlanEdit *edit, List *clauses, int reached, const Expr *safe_clause)
{
	Arm arm = {.reached = reached, .is_exact = true};
	ListCell *cell;

	foreach(cell, clauses)
	{
		Expr *clause = lfirst(cell);
		Condition *condition = palloc0(sizeof(Condition));

		Assert(clause != NULL);
		condition->clause = clause;
		arm.conditions = lappend(arm.conditions, condition);

		if (is_fixed(edit, clause))
		{
			condition->is_taken = is_harmless(edit, clause);
			if (condition->is_taken)
				arm.filter = lappend(arm.filter, clause);
		}
		else if (is_usable_test(edit, clause, clause == safe_clause, &condition->test))
		{
			condition->is_test = true;
			condition->has_harmless_probe = is_harmless(
				edit, evaluated(condition->test.probe, condition->test.probe_parts));
		}
	}
	return arm;
}

/* The position of the first condition that the index does not test. */
static int
first_untaken(const Arm *arm)
{
	int position = 0;

	while (position < list_length(arm->conditions) &&
		   ((Condition *) list_nth(arm->conditions, position))->is_taken)
		position++;
	return position;
}

static bool
key_is_pinned(const Arm *arm, const RangeTest *test)
{
	ListCell *cell;

	foreach(cell, arm->equalities)
	{
		if (range_tests_share_key(lfirst(cell), test))
			return true;
	}
	return false;
}

typedef bool (*TestWanted)(const Arm *arm, const RangeTest *test);

/* Makes a test of the first condition that is wanted and safe, and returns it. */
static const RangeTest *
take_test(Arm *arm, TestWanted wanted)
{
	int next = first_untaken(arm);
	ListCell *cell;

	foreach(cell, list_length(arm->tests) < MAX_SORT_KEYS ? arm->conditions : NIL)
	{
		Condition *condition = lfirst(cell);

		if (condition->is_test && !condition->is_taken &&
			(condition->has_harmless_probe ||
			 (foreach_current_index(cell) == next && next < arm->reached)) &&
			!key_is_pinned(arm, &condition->test) && wanted(arm, &condition->test))
		{
			condition->is_taken = true;
			arm->tests = lappend(arm->tests, condition->clause);
			return &condition->test;
		}
	}
	return NULL;
}

static bool
is_gate_or_equality(const Arm *arm, const RangeTest *test)
{
	return test->kind == RANGE_GATE || test->kind == RANGE_EQUAL;
}

static bool
is_list(const Arm *arm, const RangeTest *test)
{
	return test->probe_parts != NIL;
}

static bool
is_bound(const Arm *arm, const RangeTest *test)
{
	return range_test_is_bound(test);
}

static bool
is_one_of_two_bounds(const Arm *arm, const RangeTest *test)
{
	ListCell *cell;

	foreach(cell, range_test_is_bound(test) ? arm->conditions : NIL)
	{
		const Condition *other = lfirst(cell);

		if (other->is_test && range_test_is_bound(&other->test) &&
			other->test.kind != test->kind && range_tests_share_key(&other->test, test))
			return true;
	}
	return false;
}

static bool
bounds_same_key(const Arm *arm, const RangeTest *test)
{
	return range_test_is_bound(test) && range_tests_share_key(arm->bound, test);
}

/* As in "x BETWEEN start AND stop". */
static bool
bounds_other_end(const Arm *arm, const RangeTest *test)
{
	return range_test_is_bound(test) && test->kind != arm->bound->kind &&
		   !range_tests_share_key(arm->bound, test);
}

static void
take_tests(Arm *arm)
{
	const RangeTest *test;

	while ((test = take_test(arm, is_gate_or_equality)) != NULL)
	{
		if (test->kind == RANGE_EQUAL)
			arm->equalities = lappend(arm->equalities, unconstify(RangeTest *, test));
	}

	arm->is_narrow = take_test(arm, is_list) != NULL;
	if (arm->is_narrow)
		return;

	arm->bound = take_test(arm, is_one_of_two_bounds);
	if (arm->bound == NULL && (arm->bound = take_test(arm, is_bound)) == NULL)
		return;
	while ((test = take_test(arm, bounds_same_key)) != NULL)
		arm->is_narrow |= test->kind != arm->bound->kind;

	if (!arm->is_narrow && take_test(arm, bounds_other_end) != NULL)
	{
		arm->is_narrow = true;
		arm->is_exact = false;
	}
}

/* RangePlan.extreme, which is zero unless the index knows just which rows pass. */
static int
signed_extreme(const Arm *arm, const Extreme *extreme)
{
	if (extreme == NULL || arm->bound == NULL || !arm->is_exact ||
		first_untaken(arm) < list_length(arm->conditions) ||
		extreme->collation != arm->bound->collation ||
		!equal(without_relabeling((Node *) extreme->key),
			   without_relabeling((Node *) arm->bound->key)))
		return 0;

	if (extreme->ordering == arm->bound->ordering)
		return extreme->count;
	return get_commutator(extreme->ordering) == arm->bound->ordering ? -extreme->count
																	 : 0;
}

/* The equalities among the conditions that any arm of an OR could test as well. */
static List *
common_equalities(const Arm *outer)
{
	List *clauses = NIL;
	ListCell *cell;

	foreach(cell, outer->conditions)
	{
		const Condition *condition = lfirst(cell);

		if (condition->is_test && condition->test.kind == RANGE_EQUAL &&
			condition->has_harmless_probe)
			clauses = lappend(clauses, condition->clause);
	}
	return clauses;
}

/* The arms for an OR, or NIL.  is_reached says that only the filter precedes it. */
static List *
plan_arms(PlanEdit *edit, BoolExpr *disjunction, List *common, bool is_reached)
{
	List *arms = NIL;
	bool is_keyed = false;
	ListCell *cell;

	if (list_length(disjunction->args) > MAX_ARMS)
		return NIL;

	foreach(cell, disjunction->args)
	{
		/* Another arm may accept a row, and end the scan, before any gets further. */
		List *clauses = make_ands_implicit(lfirst(cell));
		Arm arm = begin_arm(edit, clauses, is_reached ? 1 : 0, NULL);

		take_tests(&arm);
		if (arm.filter == NIL && arm.tests == NIL)
			return NIL;
		is_keyed |= arm.is_narrow || arm.equalities != NIL;

		if (common != NIL)
		{
			arm = begin_arm(edit, list_concat_copy(clauses, common), is_reached ? 1 : 0,
							NULL);
			take_tests(&arm);
		}
		arms = lappend(arms, list_make2(arm.filter, arm.tests));
	}
	return is_keyed ? arms : NIL;
}

RangePlan
plan_ranges(PlanEdit *edit, List *conditions, bool has_hash_index,
			const Extreme *extreme)
{
	Arm arm = begin_arm(edit, conditions, list_length(conditions), NULL);
	int after_filter = first_untaken(&arm);
	RangePlan plan = {.filter = arm.filter, .eager = settings.debug_ignore_costs};
	ListCell *cell;

	take_tests(&arm);
	plan.extreme = signed_extreme(&arm, extreme);

	if (!arm.is_narrow && plan.extreme == 0)
	{
		foreach(cell, conditions)
		{
			if (plan.arms == NIL && is_orclause(lfirst(cell)))
				plan.arms = plan_arms(edit, lfirst(cell), common_equalities(&arm),
									  foreach_current_index(cell) == after_filter);
		}
		if (plan.arms != NIL || arm.equalities == NIL || has_hash_index)
			return plan;
	}
	plan.arms = list_make1(list_make2(NIL, arm.tests));
	return plan;
}

bool
may_narrow_by_range(List *conditions)
{
	ListCell *cell;

	foreach(cell, conditions)
	{
		Node *condition = lfirst(cell);

		if (is_orclause(condition) || IsA(condition, ScalarArrayOpExpr) ||
			(IsA(condition, OpExpr) && type_is_array(exprType(get_leftop(condition)))))
			return true;
	}
	return list_length(conditions) > 1;
}

/* Stock looks at a later column only for a tie, so all must be harmless. */
static bool
is_usable_row_bound(PlanEdit *edit, Expr *clause, const Arm *arm)
{
	RangeTest row;
	ListCell *cell;

	if (!row_bound_from_clause(clause, &row) || !is_harmless(edit, clause) ||
		!can_be_probe(edit, clause) ||
		list_length(arm->tests) + list_length(row.tie_breakers) >= MAX_SORT_KEYS)
		return false;
	foreach(cell, lcons(&row, row.tie_breakers))
	{
		const RangeTest *column = lfirst(cell);

		if (!is_fixed(edit, column->key) || key_is_pinned(arm, column))
			return false;
	}
	return true;
}

static bool
is_changing_bound(PlanEdit *edit, Expr *clause)
{
	RangeTest test;

	return !is_fixed(edit, clause) &&
		   (range_test_from_clause(clause, &test) ||
			row_bound_from_clause(clause, &test)) &&
		   range_test_is_bound(&test);
}

SpanPlan
plan_span(PlanEdit *edit, List *conditions, int reached)
{
	Arm arm =
		begin_arm(edit, conditions, reached, reached > 0 ? linitial(conditions) : NULL);
	SpanPlan plan = {.filter = arm.filter};
	List *rest;
	ListCell *cell;

	foreach(cell, conditions)
		plan.has_bound |= is_changing_bound(edit, lfirst(cell));

	take_tests(&arm);
	rest = list_difference_ptr(list_difference_ptr(conditions, arm.filter), arm.tests);
	if (arm.bound != NULL && arm.is_exact && rest == NIL)
		plan.tests = arm.tests;
	else if (arm.bound == NULL && !arm.is_narrow && list_length(rest) == 1 &&
			 is_usable_row_bound(edit, linitial(rest), &arm))
		plan.tests = list_concat(arm.tests, rest);
	return plan;
}
