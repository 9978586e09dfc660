/*
 * sums.c
 *		Taking apart the expressions that grow with one of their operands.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "analysis/sums.h"
#include "analysis/value_limits.h"
#include "base/integers.h"
#include "context/assumption.h"

Oid
called_function(Node *expression, List **arguments)
{
	if (IsA(expression, OpExpr))
	{
		set_opfuncid((OpExpr *) expression);
		*arguments = ((OpExpr *) expression)->args;
		return ((OpExpr *) expression)->opfuncid;
	}
	if (IsA(expression, FuncExpr))
	{
		*arguments = ((FuncExpr *) expression)->args;
		return ((FuncExpr *) expression)->funcid;
	}
	if (IsA(expression, Aggref))
		return ((Aggref *) expression)->aggfnoid;
	return IsA(expression, WindowFunc) ? ((WindowFunc *) expression)->winfnoid
									   : InvalidOid;
}

/* 1 for a function that adds integers, -1 for one that subtracts them, or else 0. */
static int
integer_sign(Oid function)
{
	switch (function)
	{
		INTEGER_OPERATOR(PL) : return 1;
		INTEGER_OPERATOR(MI) : return -1;
		default:
			return 0;
	}
}

static bool
is_addition(Oid function)
{
	return integer_sign(function) > 0 || function == F_NUMERIC_ADD ||
		   function == F_FLOAT4PL || function == F_FLOAT8PL ||
		   function == F_FLOAT48PL || function == F_FLOAT84PL ||
		   function == F_INTERVAL_PL;
}

List *
addends_of(Node *expression)
{
	List *arguments = NIL;

	check_stack_depth();
	if (!is_addition(called_function(expression, &arguments)))
		return list_make1(expression);
	return list_concat(addends_of(linitial(arguments)), addends_of(lsecond(arguments)));
}

Node *
incremented_operand(Node *expression)
{
	List *arguments = NIL;

	if (integer_sign(called_function(expression, &arguments)) <= 0)
		return NULL;
	if (value_is(lsecond(arguments), IS_POSITIVE))
		return linitial(arguments);
	return value_is(linitial(arguments), IS_POSITIVE) ? lsecond(arguments) : NULL;
}

/* The value of a small integer constant, or 0. */
static int
small_integer(Node *expression)
{
	Const *constant = (Const *) expression;
	int64 value;

	if (!IsA(expression, Const) || constant->constisnull ||
		widened_type(constant->consttype) != INT8OID)
		return 0;
	value = DatumGetInt64(widened_value(constant->consttype, constant->constvalue));
	return value >= PG_INT16_MIN && value <= PG_INT16_MAX ? (int) value : 0;
}

ShiftedColumn
as_shifted_column(Node *expression)
{
	ShiftedColumn result = {0};
	List *arguments = NIL;
	Oid function = called_function(expression, &arguments);

	check_stack_depth();
	if (integer_sign(function) != 0 && small_integer(lsecond(arguments)) != 0)
	{
		result = as_shifted_column(linitial(arguments));
		result.shift += integer_sign(function) * small_integer(lsecond(arguments));
		return result;
	}

	result.is_length =
		function == F_CARDINALITY ||
		(function == F_ARRAY_LENGTH && small_integer(lsecond(arguments)) == 1);
	if (result.is_length)
		expression = linitial(arguments);
	if (IsA(expression, Var) && ((Var *) expression)->varlevelsup == 0)
		result.column = (Var *) expression;
	return result;
}

Node *
lesser_operand(Node *condition)
{
	OpExpr *comparison = (OpExpr *) condition;
	TypeCacheEntry *type;

	if (!IsA(condition, OpExpr) || list_length(comparison->args) != 2)
		return NULL;
	type = lookup_type_cache(exprType(linitial(comparison->args)),
							 TYPECACHE_BTREE_OPFAMILY);
	switch (get_op_opfamily_strategy(comparison->opno, type->btree_opf))
	{
		case BTLessStrategyNumber:
		case BTLessEqualStrategyNumber:
			return linitial(comparison->args);
		case BTGreaterStrategyNumber:
		case BTGreaterEqualStrategyNumber:
			return lsecond(comparison->args);
		default:
			return NULL;
	}
}
