/*
 * equality.c
 *		When equal values can stand in for each other.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "analysis/constants.h"
#include "analysis/equality.h"
#include "base/integers.h"
#include "context/assumption.h"

/*
 * extract(year FROM x) is a numeric with no declared scale, but never has a fraction.
 */
static bool
is_calendar_field(const Node *expression)
{
	const FuncExpr *call = (const FuncExpr *) expression;

	return IsA(expression, FuncExpr) &&
		   (call->funcid == F_EXTRACT_TEXT_DATE ||
			call->funcid == F_EXTRACT_TEXT_TIMESTAMP ||
			call->funcid == F_EXTRACT_TEXT_TIMESTAMPTZ) &&
		   value_is(linitial(call->args), IS_CALENDAR_UNIT);
}

bool
equal_means_identical(Oid type, int32 typmod, Oid collation)
{
	TypeCacheEntry *entry;
	Oid support;

	type = getBaseTypeAndTypmod(type, &typmod);

	/* A declared scale fixes the trailing zeros, and a length the trailing blanks. */
	if (type == NUMERICOID)
		return typmod >= 0;
	if (type == BPCHAROID && typmod < 0)
		return false;

	/* Catalogs from older minor releases overlook that '1 day' = '24 hours'. */
	if (type == INTERVALOID)
		return false;
	if (type_is_collatable(type) && !OidIsValid(collation))
		return false;

	/* B-tree deduplication asks the same question. */
	entry = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY);
	if (!OidIsValid(entry->btree_opf))
		return false;
	support = get_opfamily_proc(entry->btree_opf, entry->btree_opintype,
								entry->btree_opintype, BTEQUALIMAGE_PROC);
	return OidIsValid(support) &&
		   DatumGetBool(OidFunctionCall1Coll(support, collation,
											 ObjectIdGetDatum(entry->btree_opintype)));
}

Node *
without_relabeling(Node *expression)
{
	while (IsA(expression, RelabelType))
		expression = (Node *) ((RelabelType *) expression)->arg;
	return expression;
}

static bool
compares_with_constant(List *arguments)
{
	Node *left;
	Node *right;

	if (list_length(arguments) != 2)
		return false;
	left = without_relabeling(linitial(arguments));
	right = without_relabeling(lsecond(arguments));
	return (IsA(left, Var) && is_constant_expression(right)) ||
		   (IsA(right, Var) && is_constant_expression(left));
}

/* <> is in no operator family, but its negator is. */
static bool
shares_family(Oid comparison, Oid equality)
{
	ListCell *cell;

	foreach(cell, get_mergejoin_opfamilies(equality))
	{
		if (op_in_opfamily(comparison, lfirst_oid(cell)) ||
			op_in_opfamily(get_negator(comparison), lfirst_oid(cell)))
			return true;
	}
	return false;
}

bool
is_default_equality(Oid equality, Oid type)
{
	return op_in_opfamily(equality,
						  lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf);
}

bool
is_equality_of(Oid comparison, Oid type)
{
	Oid family = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;

	return get_op_opfamily_strategy(comparison, family) == BTEqualStrategyNumber;
}

bool
test_respects_equality(Node *test, Node *column, Oid equality, Oid collation)
{
	OpExpr *comparison = (OpExpr *) test;
	ScalarArrayOpExpr *membership = (ScalarArrayOpExpr *) test;

	if (is_default_equality(equality, exprType(column)) &&
		(is_calendar_field(column) ||
		 equal_means_identical(exprType(column), exprTypmod(column), collation)))
		return true;

	switch (nodeTag(test))
	{
		case T_NullTest:
			return IsA(without_relabeling((Node *) ((NullTest *) test)->arg), Var);
		case T_OpExpr:
			return compares_with_constant(comparison->args) &&
				   comparison->inputcollid == collation &&
				   shares_family(comparison->opno, equality);
		case T_ScalarArrayOpExpr:
			return compares_with_constant(membership->args) &&
				   membership->inputcollid == collation &&
				   shares_family(membership->opno, equality);
		default:
			return false;
	}
}

bool
is_equality(Node *condition)
{
	OpExpr *comparison = (OpExpr *) condition;

	return IsA(condition, OpExpr) && list_length(comparison->args) == 2 &&
		   op_mergejoinable(comparison->opno, exprType(linitial(comparison->args)));
}

static Oid
type_of_values(Oid type)
{
	type = getBaseType(type);
	return type == VARCHAROID ? TEXTOID : widened_type(type);
}

bool
have_same_values(Oid type, Oid other)
{
	return type == other || type_of_values(type) == type_of_values(other);
}

/* A column's declared scale or length says nothing of what it is compared with. */
static bool
identifies(Oid equality, Oid collation, Oid left, Oid right)
{
	if (!OidIsValid(right) || !have_same_values(left, right))
		return false;
	left = type_of_values(left);
	return is_equality_of(equality, left) && equal_means_identical(left, -1, collation);
}

bool
is_identity(Node *condition)
{
	OpExpr *test = (OpExpr *) condition;

	return IsA(condition, OpExpr) && list_length(test->args) == 2 &&
		   identifies(test->opno, test->inputcollid, exprType(linitial(test->args)),
					  exprType(lsecond(test->args)));
}

bool
is_identity_with_any(Node *condition)
{
	ScalarArrayOpExpr *test = (ScalarArrayOpExpr *) condition;

	return IsA(condition, ScalarArrayOpExpr) && test->useOr &&
		   identifies(test->opno, test->inputcollid, exprType(linitial(test->args)),
					  get_base_element_type(exprType(lsecond(test->args))));
}

bool
is_less_than(Oid comparison, Node *operand)
{
	return OidIsValid(comparison) &&
		   comparison == lookup_type_cache(exprType(operand), TYPECACHE_LT_OPR)->lt_opr;
}

bool
same_value(Node *a, Node *b)
{
	a = without_relabeling(a);
	b = without_relabeling(b);
	if (IsA(a, Var) && IsA(b, Var))
		return ((Var *) a)->varno == ((Var *) b)->varno &&
			   ((Var *) a)->varattno == ((Var *) b)->varattno &&
			   ((Var *) a)->varlevelsup == ((Var *) b)->varlevelsup;
	return equal(a, b);
}

bool
equals_are_identical(const Node *expression)
{
	return is_calendar_field(expression) ||
		   equal_means_identical(exprType(expression), exprTypmod(expression),
								 exprCollation(expression));
}
