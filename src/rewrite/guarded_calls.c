/*
 * guarded_calls.c
 *		Calls that could raise an error in general, but not where they stand.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"

#include "assumption.h"
#include "rewrite/constants.h"
#include "rewrite/guarded_calls.h"
#include "rewrite/walk.h"

typedef struct Tested
{
	List *nonzero; /* expressions that the enclosing CASEs have tested */
	bool in_recursion;
} Tested;

static Node *drop_guarded_calls(Node *node, void *context);

/* The x of "x op 0", as a list, if the test is of that form. */
static List *
compared_with_zero(Expr *condition, Oid comparison, Expr *case_argument)
{
	OpExpr *test = (OpExpr *) condition;

	if (!IsA(test, OpExpr) || test->opfuncid != comparison ||
		!value_is(lsecond(test->args), IS_ZERO))
		return NIL;
	return list_make1(IsA(linitial(test->args), CaseTestExpr) ? case_argument
															  : linitial(test->args));
}

static Node *
drop_from_case(CaseExpr *original, Tested tested)
{
	CaseExpr *choice = makeNode(CaseExpr);
	ListCell *cell;

	*choice = *original;
	choice->arg = (Expr *) drop_guarded_calls((Node *) original->arg, &tested);
	choice->args = NIL;
	foreach(cell, original->args)
	{
		Expr *test = lfirst_node(CaseWhen, cell)->expr;
		Expr *result = lfirst_node(CaseWhen, cell)->result;
		CaseWhen *when = makeNode(CaseWhen);
		Tested inside = tested;

		inside.nonzero = list_concat_copy(
			tested.nonzero,
			list_concat(compared_with_zero(test, F_NUMERIC_GT, original->arg),
						compared_with_zero(test, F_NUMERIC_NE, original->arg)));
		when->expr = (Expr *) drop_guarded_calls((Node *) test, &tested);
		when->result = (Expr *) drop_guarded_calls((Node *) result, &inside);
		choice->args = lappend(choice->args, when);
		tested.nonzero = list_concat_copy(
			tested.nonzero, compared_with_zero(test, F_NUMERIC_EQ, original->arg));
	}
	choice->defresult =
		(Expr *) drop_guarded_calls((Node *) original->defresult, &tested);
	return (Node *) choice;
}

static bool
is_nonzero(Node *divisor, const Tested *tested)
{
	NullIfExpr *nullif = (NullIfExpr *) divisor;

	return list_member(tested->nonzero, divisor) ||
		   (IsA(divisor, NullIfExpr) && nullif->opfuncid == F_NUMERIC_EQ &&
			value_is(lsecond(nullif->args), IS_ZERO));
}

static bool
is_guarded(Oid function, List *arguments, const Tested *tested)
{
	/* A depth takes more steps to overflow than there is space for. */
	if (integer_step_sign(function) != 0)
		return tested->in_recursion && is_constant_expression(lsecond(arguments));

	switch (function)
	{
		case F_NUMERIC_DIV:
			return is_nonzero(lsecond(arguments), tested);

		/* So does a path. */
		case F_INT8INC:
		case F_ARRAY_APPEND:
		case F_ARRAY_PREPEND:
		case F_ARRAY_CAT:
		case F_TEXTANYCAT:
			return tested->in_recursion;

		case F_SUBSTR_TEXT_INT4_INT4:
		case F_SUBSTRING_TEXT_INT4_INT4:
			return value_is(lthird(arguments), IS_NOT_NEGATIVE);
		case F_ROUND_NUMERIC_INT4:
			return value_is(lsecond(arguments), IS_NOT_NEGATIVE);

		/* These fail only at the very ends of the calendar. */
		case F_TIMESTAMP_DATE:
		case F_TIMESTAMPTZ_DATE:
			return true;
		case F_DATE_TRUNC_TEXT_TIMESTAMP:
		case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
			return value_is(linitial(arguments), IS_CALENDAR_UNIT);

		case F_ROUND_NUMERIC:
		case F_ARRAY_LENGTH:
		case F_CARDINALITY:
			return true;
		default:
			return false;
	}
}

static Node *
drop_guarded_calls(Node *node, void *context)
{
	Tested *tested = context;
	Oid function = InvalidOid;
	List *arguments = NIL;
	CoalesceExpr *stand_in;

	check_stack_depth();
	if (node == NULL || IsA(node, Query))
		return node;
	if (IsA(node, CaseExpr))
		return drop_from_case((CaseExpr *) node, *tested);

	/* An aggregate's arguments are computed whichever branch is taken. */
	if (IsA(node, Aggref) || IsA(node, WindowFunc))
		return expression_tree_mutator(node, drop_guarded_calls,
									   &(Tested){.in_recursion = tested->in_recursion});

	if (IsA(node, OpExpr))
	{
		function = ((OpExpr *) node)->opfuncid;
		arguments = ((OpExpr *) node)->args;
	}
	else if (IsA(node, FuncExpr))
	{
		function = ((FuncExpr *) node)->funcid;
		arguments = ((FuncExpr *) node)->args;
	}
	if (!is_guarded(function, arguments, tested))
		return expression_tree_mutator(node, drop_guarded_calls, tested);

	stand_in = makeNode(CoalesceExpr);
	stand_in->coalescetype = exprType(node);
	stand_in->coalescecollid = exprCollation(node);
	stand_in->args = (List *) drop_guarded_calls((Node *) arguments, tested);
	return (Node *) stand_in;
}

Node *
without_guarded_calls(const QueryLevel *level, Node *expression)
{
	Tested tested = {0};

	for (; level != NULL; level = level->parent)
		tested.in_recursion |= level->body_of && level->body_of->expr->cterecursive;
	return drop_guarded_calls(expression, &tested);
}
