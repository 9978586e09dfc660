/*
 * range_test.c
 *		A condition that a sorted index over a spool can serve.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/range_test.h"

/*
 * Local times are not in the order of the moments that they stand for: where clocks
 * skip an hour, 02:30 comes after 03:00.  Dates are, but where a day is skipped two
 * are equal, and the rows that have those are not sorted by the next key.
 */
static bool
is_in_probe_order(Oid key_type, Oid probe_type, RangeTestKind kind)
{
	return probe_type != TIMESTAMPTZOID ||
		   (key_type != TIMESTAMPOID && (key_type != DATEOID || kind != RANGE_EQUAL));
}

/* Fills in the rest of a test for "key operator probe". */
static bool
interpret_operator(RangeTest *test, Oid operator_id)
{
	TypeCacheEntry *type =
		lookup_type_cache(test->key_type, TYPECACHE_BTREE_OPFAMILY | TYPECACHE_LT_OPR);
	int strategy;
	Oid key_type;
	Oid probe_type;

	if (!OidIsValid(type->lt_opr) || !op_in_opfamily(operator_id, type->btree_opf) ||
		!op_strict(operator_id))
		return false;
	get_op_opfamily_properties(operator_id, type->btree_opf, false, &strategy,
							   &key_type, &probe_type);

	test->ordering = type->lt_opr;
	test->comparison =
		get_opfamily_proc(type->btree_opf, key_type, probe_type, BTORDER_PROC);
	test->inclusive =
		strategy != BTLessStrategyNumber && strategy != BTGreaterStrategyNumber;
	if (strategy == BTEqualStrategyNumber)
		test->kind = RANGE_EQUAL;
	else
		test->kind = strategy < BTEqualStrategyNumber ? RANGE_UP_TO : RANGE_FROM;
	return OidIsValid(test->comparison) &&
		   is_in_probe_order(key_type, probe_type, test->kind);
}

/* ARRAY[element], or NULL if there is no such array. */
static Expr *
array_of(Expr *element)
{
	ArrayExpr *array = makeNode(ArrayExpr);

	array->element_typeid = exprType((Node *) element);
	array->array_typeid = get_array_type(array->element_typeid);
	array->array_collid = exprCollation((Node *) element);
	array->elements = list_make1(element);
	array->location = -1;
	return OidIsValid(array->array_typeid) ? (Expr *) array : NULL;
}

static List *
array_parts(Expr *array)
{
	Oid function = InvalidOid;
	List *arguments = NIL;
	Expr *element;

	check_stack_depth();
	if (IsA(array, FuncExpr) || IsA(array, OpExpr))
	{
		function = IsA(array, OpExpr) ? ((OpExpr *) array)->opfuncid
									  : ((FuncExpr *) array)->funcid;
		arguments =
			IsA(array, OpExpr) ? ((OpExpr *) array)->args : ((FuncExpr *) array)->args;
	}

	if (function == F_ARRAY_CAT)
		return list_concat(array_parts(linitial(arguments)),
						   array_parts(lsecond(arguments)));
	if (function == F_ARRAY_APPEND && (element = array_of(lsecond(arguments))) != NULL)
		return lappend(array_parts(linitial(arguments)), element);
	if (function == F_ARRAY_PREPEND &&
		(element = array_of(linitial(arguments))) != NULL)
		return lappend(array_parts(lsecond(arguments)), element);
	return list_make1(array);
}

static Oid
element_type(Expr *array)
{
	return get_base_element_type(exprType((Node *) array));
}

static bool
compares_arrays(Oid operator_id)
{
	return operator_id == OID_ARRAY_OVERLAP_OP ||
		   operator_id == OID_ARRAY_CONTAINS_OP ||
		   operator_id == OID_ARRAY_CONTAINED_OP;
}

/* These operators compare elements by their type's own equality. */
static bool
interpret_array_operator(RangeTest *test, Oid operator_id)
{
	test->key_type = test->probe_type = element_type(test->key);
	if (!OidIsValid(test->key_type) ||
		!interpret_operator(
			test, lookup_type_cache(test->key_type, TYPECACHE_EQ_OPR)->eq_opr))
		return false;

	test->key_parts = array_parts(test->key);
	test->probe_parts = array_parts(test->probe);
	if (operator_id == OID_ARRAY_OVERLAP_OP)
		test->kind = RANGE_LIST;
	else
		test->kind =
			operator_id == OID_ARRAY_CONTAINS_OP ? RANGE_CONTAINS : RANGE_CONTAINED;
	return true;
}

static bool
from_comparison(OpExpr *comparison, RangeTest *test)
{
	bool key_is_left = contain_var_clause(linitial(comparison->args));

	if (key_is_left == contain_var_clause(lsecond(comparison->args)))
		return false;

	*test = (RangeTest){
		.key = list_nth(comparison->args, key_is_left ? 0 : 1),
		.probe = list_nth(comparison->args, key_is_left ? 1 : 0),
		.collation = comparison->inputcollid,
	};
	if (compares_arrays(comparison->opno))
		return interpret_array_operator(
			test, key_is_left ? comparison->opno : get_commutator(comparison->opno));

	test->key_type = exprType((Node *) test->key);
	return interpret_operator(test, key_is_left ? comparison->opno
												: get_commutator(comparison->opno));
}

static bool
from_list(ScalarArrayOpExpr *list, RangeTest *test)
{
	Expr *value = linitial(list->args);
	Expr *array = lsecond(list->args);
	bool key_is_array = contain_var_clause((Node *) array);

	if (!list->useOr || key_is_array == contain_var_clause((Node *) value))
		return false;

	*test = (RangeTest){
		.key = key_is_array ? array : value,
		.probe = key_is_array ? value : array,
		.collation = list->inputcollid,
		.key_parts = key_is_array ? array_parts(array) : NIL,
		.probe_parts = key_is_array ? list_make1(array_of(value)) : array_parts(array),
		.key_type = key_is_array ? element_type(array) : exprType((Node *) value),
		.probe_type = key_is_array ? exprType((Node *) value) : element_type(array),
	};
	if (linitial(test->probe_parts) == NULL ||
		!interpret_operator(test,
							key_is_array ? get_commutator(list->opno) : list->opno) ||
		test->kind != RANGE_EQUAL)
		return false;

	test->kind = RANGE_LIST;
	return true;
}

bool
range_test_from_clause(Expr *clause, RangeTest *test)
{
	if (!contain_var_clause((Node *) clause))
	{
		*test = (RangeTest){.kind = RANGE_GATE, .probe = clause};
		return true;
	}
	if (IsA(clause, ScalarArrayOpExpr))
		return from_list((ScalarArrayOpExpr *) clause, test);
	return is_opclause(clause) && list_length(((OpExpr *) clause)->args) == 2 &&
		   from_comparison((OpExpr *) clause, test);
}

/* Adds a comparison of one column to a bound on a row, which is all zeros at first. */
static bool
add_row_column(RangeTest *row, Expr *comparison)
{
	RangeTest *column = row->key == NULL ? row : palloc(sizeof(RangeTest));

	if (!range_test_from_clause(comparison, column) || !range_test_is_bound(column) ||
		column->kind != row->kind ||
		!is_in_probe_order(column->key_type,
						   getBaseType(exprType((Node *) column->probe)), RANGE_EQUAL))
		return false;
	if (column != row)
		row->tie_breakers = lappend(row->tie_breakers, column);
	return true;
}

static bool
from_row_comparison(RowCompareExpr *comparison, RangeTest *test)
{
	for (int i = 0; i < list_length(comparison->opnos); i++)
	{
		if (!add_row_column(test,
							make_opclause(list_nth_oid(comparison->opnos, i), BOOLOID,
										  false, list_nth(comparison->largs, i),
										  list_nth(comparison->rargs, i), InvalidOid,
										  list_nth_oid(comparison->inputcollids, i))))
			return false;
	}
	return true;
}

static bool
from_tie_breaking(Expr *before, Expr *tie, RangeTest *test)
{
	List *conditions = make_ands_implicit(tie);
	RangeTest equality;

	return list_length(conditions) == 2 && add_row_column(test, before) &&
		   !test->inclusive &&
		   range_test_from_clause(linitial(conditions), &equality) &&
		   equality.kind == RANGE_EQUAL && range_tests_share_key(test, &equality) &&
		   equal(test->probe, equality.probe) &&
		   add_row_column(test, lsecond(conditions));
}

bool
row_bound_from_clause(Expr *clause, RangeTest *test)
{
	List *arms = is_orclause(clause) ? ((BoolExpr *) clause)->args : NIL;

	*test = (RangeTest){0};
	if (IsA(clause, RowCompareExpr))
		return from_row_comparison((RowCompareExpr *) clause, test);
	if (list_length(arms) != 2)
		return false;
	return is_andclause(linitial(arms))
			   ? from_tie_breaking(lsecond(arms), linitial(arms), test)
			   : from_tie_breaking(linitial(arms), lsecond(arms), test);
}

bool
range_tests_share_key(const RangeTest *a, const RangeTest *b)
{
	return a->collation == b->collation && a->key_type == b->key_type &&
		   equal(a->key, b->key);
}
