/*
 * membership.c
 *		Lookups for IN and NOT IN.
 *
 * Core hashes the subquery of "x NOT IN (SELECT ...)" only if it expects the rows
 * to fit in memory.  Otherwise it compares x with each of them, for every x.  We
 * pass x to the subquery as a parameter, and look it up.  The SubPlan still
 * compares it with the rows that come back, and so works out true, false or NULL.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "analysis/hazard.h"
#include "base/plan_walker.h"
#include "context/decision.h"
#include "executor/lookup.h"
#include "postplan/lookup/key_expressions.h"
#include "postplan/lookup/lookup_keys.h"
#include "postplan/lookup/membership.h"
#include "postplan/recost.h"
#include "postplan/stability.h"

static bool
collect_test(SubPlan *subplan, void *context)
{
	List **tests = context; /* by plan_id, since an expression may be copied */

	if (subplan->subLinkType == ANY_SUBLINK && !subplan->useHashTable &&
		subplan->parParam == NIL)
		tests[subplan->plan_id] =
			list_append_unique_ptr(tests[subplan->plan_id], subplan);
	return false;
}

typedef struct InTests
{
	PlannedStmt *stmt;
	List **tests;
} InTests;

static bool
collect_tests_in_node(Plan **link, void *context)
{
	InTests *found = context;

	return plan_visit_subplans(found->stmt, *link, collect_test, found->tests);
}

/* The Param for the subquery's column, if the test compares that and nothing else. */
static Param *
compared_column(const SubPlan *test)
{
	Node *column = is_opclause(test->testexpr) ? get_rightop(test->testexpr) : NULL;

	if (column != NULL && IsA(column, RelabelType))
		column = (Node *) ((RelabelType *) column)->arg;
	if (column == NULL || !IsA(column, Param) || list_length(test->paramIds) != 1 ||
		((Param *) column)->paramid != linitial_int(test->paramIds))
		return NULL;
	return (Param *) column;
}

/*
 * The value is computed once more than on stock, where these are harmless:
 *
 *		SELECT * FROM t WHERE 1 / t.k NOT IN (SELECT k FROM empty_cte)
 *		SELECT * FROM t WHERE nextval('s') NOT IN (SELECT k FROM c)
 */
static const Reason *
membership_obstacle(PlanEdit *edit, List *tests, Plan *subquery)
{
	ListCell *cell;

	foreach(cell, tests)
	{
		SubPlan *test = lfirst(cell);
		Expr *value;

		if (compared_column(test) == NULL)
			return because(REASON_COMPLEX_IN);

		/* It will be evaluated once more, and even if the subquery has no rows. */
		value = (Expr *) get_leftop(test->testexpr);
		if (!is_harmless(edit, value) ||
			expression_hazards(test->testexpr, HAZARD_VOLATILE | HAZARD_SUBQUERY))
			return blame_in_plan(
				said_of("the value that IN looks for",
						because(is_harmless(edit, value) ? REASON_NOT_REPEATABLE
														 : REASON_MAY_RAISE)),
				edit->stmt, NULL, (Node *) value);
	}

	if (!IsA(subquery, Material) && invariant_caching_hazards(edit, subquery))
		return said_of("the subquery of IN", because(REASON_NOT_REPEATABLE));
	return NULL;
}

/* The test as a condition on the subquery's rows, with the value in a parameter. */
static Expr *
make_condition(const SubPlan *test, int param_id)
{
	OpExpr *condition = copyObject((OpExpr *) test->testexpr);
	Param *column = compared_column(test);
	Node **right = (Node **) &lsecond(condition->args);

	if (IsA(*right, RelabelType))
		right = (Node **) &((RelabelType *) *right)->arg;
	*right = (Node *) makeVar(INDEX_VAR, 1, column->paramtype, column->paramtypmod,
							  column->paramcollid, 0);
	linitial(condition->args) = make_exec_param(param_id, linitial(condition->args));
	return (Expr *) condition;
}

static const Reason *
add_lookup(PlanEdit *edit, const char *cte, List *tests, Plan **link)
{
	SubPlan *first = linitial(tests);
	int param_id = plan_edit_new_param(edit, exprType(get_leftop(first->testexpr)));
	const Reason *obstacle = because(REASON_NO_KEY);
	List *indexes = NIL;
	LookupPlan *lookup = plan_lookup(edit, list_make1(make_condition(first, param_id)),
									 NULL, &indexes, &obstacle);
	ListCell *cell;

	if (lookup == NULL)
		return obstacle;

	*link = make_lookup_node(edit, *link, lookup, LOOKUP_FOR_MEMBERSHIP,
							 IsA(*link, Material) ? NO_TRIAL : UNLIMITED_TRIAL);
	(*link)->extParam = bms_add_member((*link)->extParam, param_id);
	(*link)->allParam = bms_add_member((*link)->allParam, param_id);
	recost_note_cost(edit, *link, lookup_cost(lookup, 2));

	foreach(cell, tests)
	{
		SubPlan *test = lfirst(cell);

		test->parParam = list_make1_int(param_id);
		test->args = list_make1(copyObject(get_leftop(test->testexpr)));
	}
	decision_applied(edit->planning, cte, OPT_LOOKUP, because(REASON_IN_LOOKUP));
	return NULL;
}

void
add_membership_lookups(PlanEdit *edit)
{
	int count = list_length(edit->stmt->subplans);
	InTests found = {.stmt = edit->stmt};

	if (!edit->has_expression_subplans)
		return;

	found.tests = palloc0((count + 1) * sizeof(List *));
	statement_visit_plans(edit->stmt, collect_tests_in_node, &found);

	for (int plan_id = 1; plan_id <= count; plan_id++)
	{
		List *tests = found.tests[plan_id];
		Plan **link = subplan_link(edit->stmt, plan_id);
		const char *cte;
		const Reason *obstacle;

		if (tests == NIL)
			continue;
		cte = plan_edit_cte_below(edit, *link);
		obstacle = membership_obstacle(edit, tests, *link);
		if (obstacle == NULL)
			obstacle = add_lookup(edit, cte, tests, link);
		if (obstacle != NULL)
			decision_refused(edit->planning, cte, OPT_LOOKUP, obstacle);
	}
}
