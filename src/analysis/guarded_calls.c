/*
 * guarded_calls.c
 *		Divisions whose divisor a CASE or a NULLIF has tested for zero.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"

#include "analysis/guarded_calls.h"
#include "context/assumption.h"

static Node *drop_divisions(Node *node, void *nonzero);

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

/* nonzero lists the expressions that the enclosing CASEs have tested. */
static Node *
drop_from_case(CaseExpr *original, List *nonzero)
{
	CaseExpr *choice = makeNode(CaseExpr);
	ListCell *cell;

	*choice = *original;
	choice->arg = (Expr *) drop_divisions((Node *) original->arg, nonzero);
	choice->args = NIL;
	foreach(cell, original->args)
	{
		Expr *test = lfirst_node(CaseWhen, cell)->expr;
		Expr *result = lfirst_node(CaseWhen, cell)->result;
		CaseWhen *when = makeNode(CaseWhen);
		List *tested =
			list_concat(compared_with_zero(test, F_NUMERIC_GT, original->arg),
						compared_with_zero(test, F_NUMERIC_NE, original->arg));

		when->expr = (Expr *) drop_divisions((Node *) test, nonzero);
		when->result =
			(Expr *) drop_divisions((Node *) result, list_concat(tested, nonzero));
		choice->args = lappend(choice->args, when);
		nonzero = list_concat_copy(
			nonzero, compared_with_zero(test, F_NUMERIC_EQ, original->arg));
	}
	choice->defresult = (Expr *) drop_divisions((Node *) original->defresult, nonzero);
	return (Node *) choice;
}

static bool
is_nonzero(Node *divisor, List *nonzero)
{
	NullIfExpr *nullif = (NullIfExpr *) divisor;

	return list_member(nonzero, divisor) ||
		   (IsA(divisor, NullIfExpr) && nullif->opfuncid == F_NUMERIC_EQ &&
			value_is(lsecond(nullif->args), IS_ZERO));
}

static Node *
drop_divisions(Node *node, void *nonzero)
{
	OpExpr *division = (OpExpr *) node;
	CoalesceExpr *stand_in;

	check_stack_depth();
	if (node == NULL || IsA(node, Query))
		return node;
	if (IsA(node, CaseExpr))
		return drop_from_case((CaseExpr *) node, nonzero);

	/* An aggregate's arguments are computed whichever branch is taken. */
	if (IsA(node, Aggref) || IsA(node, WindowFunc))
		return expression_tree_mutator(node, drop_divisions, NIL);
	if (!IsA(node, OpExpr) || division->opfuncid != F_NUMERIC_DIV ||
		!is_nonzero(lsecond(division->args), nonzero))
		return expression_tree_mutator(node, drop_divisions, nonzero);

	stand_in = makeNode(CoalesceExpr);
	stand_in->coalescetype = division->opresulttype;
	stand_in->args = (List *) drop_divisions((Node *) division->args, nonzero);
	return (Node *) stand_in;
}

Node *
without_guarded_divisions(Node *expression)
{
	return drop_divisions(expression, NIL);
}
