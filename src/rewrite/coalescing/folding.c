/*
 * folding.c
 *		Which parts of an expression core may drop as it folds constants.
 *
 * What it drops raises no error, so it must not be computed for another's sake.
 *
 *		SELECT $1 + (SELECT sum(1 / n) FROM k WHERE k.t = t.id) FROM t
 *		SELECT (SELECT CASE WHEN $1 THEN sum(1 / n) / 2 END FROM k WHERE ...) FROM t
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analysis/column_use.h"
#include "rewrite/coalescing/folding.h"

bool
uses_own_rows(Node *expression)
{
	return contain_vars_of_level(expression, 0) || contain_aggs_of_level(expression, 0);
}

static Oid
called_function(const Node *node)
{
	if (IsA(node, OpExpr))
		return get_opcode(((const OpExpr *) node)->opno);
	return IsA(node, FuncExpr) ? ((const FuncExpr *) node)->funcid : InvalidOid;
}

bool
may_be_expanded(const Node *call)
{
	return !takes_all_arguments(called_function(call));
}

static bool
is_cast(const Node *node)
{
	return IsA(node, RelabelType) ||
		   (IsA(node, FuncExpr) &&
			(((const FuncExpr *) node)->funcformat == COERCE_EXPLICIT_CAST ||
			 ((const FuncExpr *) node)->funcformat == COERCE_IMPLICIT_CAST));
}

/* Any other may turn out to be a constant, once core has merged its subquery. */
static bool
is_table_column(const Var *column, const QueryLevel *level)
{
	for (Index up = 0; up < column->varlevelsup; up++)
		level = level->parent;
	return rt_fetch(column->varno, level->query->rtable)->rtekind == RTE_RELATION;
}

static bool
may_hold_null_constant(Node *node, void *level)
{
	if (node == NULL || IsA(node, SubLink) || IsA(node, Aggref))
		return false;
	if (IsA(node, Const))
		return ((Const *) node)->constisnull;
	if (IsA(node, Var))
		return !is_table_column((Var *) node, level);
	if (!IsA(node, List) && !is_cast(node) && !uses_own_rows(node) &&
		!checkExprHasSubLink(node))
		return true;
	return expression_tree_walker(node, may_hold_null_constant, level);
}

bool
may_become_null(Node *node, QueryLevel *level)
{
	Oid function = called_function(node);

	return OidIsValid(function) && func_strict(function) &&
		   may_hold_null_constant(node, level);
}

/* The arguments that decide whether others are evaluated. */
static List *
tests_of(Node *node)
{
	List *tests = NIL;
	ListCell *cell;

	if (IsA(node, BoolExpr))
		return ((BoolExpr *) node)->args;
	if (IsA(node, CoalesceExpr))
		return list_delete_last(list_copy(((CoalesceExpr *) node)->args));
	if (!IsA(node, CaseExpr))
		return NIL;
	if (((CaseExpr *) node)->arg != NULL)
		return list_make1(((CaseExpr *) node)->arg);

	foreach(cell, ((CaseExpr *) node)->args)
		tests = lappend(tests, lfirst_node(CaseWhen, cell)->expr);
	return tests;
}

static bool
find_loss(Node *node, void *level)
{
	ListCell *cell;

	if (node == NULL || IsA(node, Aggref) || !uses_own_rows(node))
		return false;
	if (OidIsValid(called_function(node)) &&
		(may_be_expanded(node) || may_become_null(node, level)))
		return true;
	foreach(cell, tests_of(node))
	{
		if (!uses_own_rows(lfirst(cell)))
			return true;
	}
	return expression_tree_walker(node, find_loss, level);
}

bool
may_lose_a_part(Node *expression, QueryLevel *level)
{
	return find_loss(expression, level);
}
