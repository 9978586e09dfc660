/*
 * range_test.c
 *		A condition that a sorted index over a spool can serve.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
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
	TypeCacheEntry *type = lookup_type_cache(
		exprType((Node *) test->key), TYPECACHE_BTREE_OPFAMILY | TYPECACHE_LT_OPR);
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
	return interpret_operator(test, key_is_left ? comparison->opno
												: get_commutator(comparison->opno));
}

static bool
from_list(ScalarArrayOpExpr *list, RangeTest *test)
{
	*test = (RangeTest){
		.key = linitial(list->args),
		.probe = lsecond(list->args),
		.collation = list->inputcollid,
	};
	if (!list->useOr || contain_var_clause((Node *) test->probe) ||
		!interpret_operator(test, list->opno) || test->kind != RANGE_EQUAL)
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

bool
range_tests_share_key(const RangeTest *a, const RangeTest *b)
{
	return a->collation == b->collation && equal(a->key, b->key);
}
