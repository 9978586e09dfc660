/*
 * implied_filters.c
 *		The filter that a level's conditions put on one entry of its FROM.
 *
 * Besides the tests on the entry's own columns, there are those on the columns
 * that it is joined to: "a.k = b.k AND b.k < 5" implies "a.k < 5".
 */
#include "postgres.h"

#include "catalog/pg_opfamily.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "analysis/conditions.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/key_tests.h"
#include "rewrite/narrowing/implied_filters.h"
#include "rewrite/narrowing/semijoin_reduction.h"

typedef struct Implication
{
	Narrowing *narrowing;
	Index rtindex;
	List *conditions;
	bool equal_columns_known;
	List *equal_columns;
} Implication;

static TypeCacheEntry *
ordering_of(Var *column)
{
	return lookup_type_cache(column->vartype,
							 TYPECACHE_BTREE_OPFAMILY | TYPECACHE_EQ_OPR);
}

/*
 * Only the integers compare exactly with other types, whatever the settings.  Here a
 * test on b says nothing exact about a, since the conversion rounds:
 *
 *		... WHERE a_bigint = b_float AND b_float = 9007199254740992
 */
static bool
equates_like_columns(Node *condition)
{
	OpExpr *equality = (OpExpr *) condition;
	Var *left;
	Var *right;
	Oid family;

	if (!IsA(condition, OpExpr) || list_length(equality->args) != 2)
		return false;
	left = (Var *) without_relabeling(linitial(equality->args));
	right = (Var *) without_relabeling(lsecond(equality->args));
	if (!IsA(left, Var) || !IsA(right, Var) || left->varattno <= 0 ||
		right->varattno <= 0 || left->varcollid != equality->inputcollid ||
		right->varcollid != equality->inputcollid)
		return false;

	family = ordering_of(left)->btree_opf;
	if (family != ordering_of(right)->btree_opf)
		return false;
	if (family == INTEGER_BTREE_FAM_OID)
		return get_op_opfamily_strategy(equality->opno, family) ==
			   BTEqualStrategyNumber;
	return equality->opno == ordering_of(left)->eq_opr &&
		   equality->opno == ordering_of(right)->eq_opr &&
		   (left->vartype == right->vartype ||
			!IsPolymorphicType(ordering_of(left)->btree_opintype));
}

List *
equal_columns(Index rtindex, List *conditions)
{
	List *equalities = NIL;
	List *pairs = NIL;
	ListCell *cell;

	foreach(cell, conditions)
	{
		if (equates_like_columns(lfirst(cell)))
			equalities = lappend(equalities, lfirst(cell));
	}
	foreach(cell, filter_columns((Node *) equalities))
	{
		Var *own = lfirst(cell);
		ListCell *other;

		if (own->varno != rtindex || own->varlevelsup != 0)
			continue;
		foreach(other, equated_with((Node *) own, equalities))
		{
			EqualColumn *pair = palloc(sizeof(EqualColumn));

			pair->own = own;
			pair->other = lfirst_node(Var, other);
			pairs = lappend(pairs, pair);
		}
	}
	return pairs;
}

/* The comparison of an integer column with constants, for another width of column. */
static Node *
compare_other_integer(Node *test, Var *column, Oid type)
{
	Oid *opno;
	Oid *opfuncid;
	List *arguments;
	Oid left;
	Oid right;
	int strategy;

	test = copyObject(test);
	if (IsA(test, OpExpr))
	{
		opno = &((OpExpr *) test)->opno;
		opfuncid = &((OpExpr *) test)->opfuncid;
		arguments = ((OpExpr *) test)->args;
	}
	else if (IsA(test, ScalarArrayOpExpr))
	{
		opno = &((ScalarArrayOpExpr *) test)->opno;
		opfuncid = &((ScalarArrayOpExpr *) test)->opfuncid;
		arguments = ((ScalarArrayOpExpr *) test)->args;
	}
	else
		return NULL;

	strategy = get_op_opfamily_strategy(*opno, INTEGER_BTREE_FAM_OID);
	if (strategy == InvalidStrategy ||
		!IsA(without_relabeling(linitial(arguments)), Var) ||
		sole_relation(lsecond(arguments)) != 0)
		return NULL;

	op_input_types(*opno, &left, &right);
	*opno = get_opfamily_member(INTEGER_BTREE_FAM_OID, type, right, strategy);
	Assert(OidIsValid(*opno));
	*opfuncid = get_opcode(*opno);
	linitial(arguments) = canonicalize_ec_expression((Expr *) column, type, InvalidOid);
	return test;
}

static Node *
column_in_place_of(Var *other, void *own)
{
	return (Node *) canonicalize_ec_expression(own, other->vartype, other->varcollid);
}

/* The same test on the entry's own column, or NULL. */
static Node *
transfer_test(Node *test, EqualColumn *pair)
{
	TypeCacheEntry *own = ordering_of(pair->own);
	Var *value = copyObject(pair->other);

	if (own->btree_opintype != ordering_of(pair->other)->btree_opintype)
		return compare_other_integer(test, pair->own, own->btree_opintype);

	/*
	 * Two columns need not have the same scale or length, so c.n may be 1.00:
	 *
	 *		... WHERE c.n = t.n AND t.n::text = '1.0'
	 */
	value->vartypmod = -1;
	if (!test_respects_equality(test, (Node *) value, own->eq_opr, value->varcollid))
		return NULL;
	return replace_columns(test, column_in_place_of, pair->own);
}

static EqualColumn *
find_own_column(Implication *implication, Var *other)
{
	ListCell *cell;

	if (!implication->equal_columns_known)
		implication->equal_columns =
			equal_columns(implication->rtindex, implication->conditions);
	implication->equal_columns_known = true;

	foreach(cell, implication->equal_columns)
	{
		if (same_value((Node *) ((EqualColumn *) lfirst(cell))->other, (Node *) other))
			return lfirst(cell);
	}
	return NULL;
}

static Node *
test_on_entry(Node *test, void *context)
{
	Implication *implication = context;
	Narrowing *narrowing = implication->narrowing;
	int relation = sole_relation(test);
	EqualColumn *pair = NULL;

	if (relation < 0)
		return NULL;
	if (relation != 0 && relation != implication->rtindex)
	{
		List *columns = filter_columns(test);

		if (list_length(columns) == 1)
			pair = find_own_column(implication, linitial(columns));
		if (pair == NULL)
			return NULL;
	}

	if (!IsA(test, SubLink))
		test = harmless_form(narrowing->planning, test);
	else if (narrowing->unconditional || !is_harmless_key_test((SubLink *) test))
		return NULL;

	if (test != NULL && pair != NULL)
		test = transfer_test(test, pair);
	return as_column_test(test);
}

Node *
implied_filter(Narrowing *narrowing, Index rtindex, List *conditions)
{
	Implication implication = {
		.narrowing = narrowing, .rtindex = rtindex, .conditions = conditions};

	return filter_map((Node *) make_ands_explicit(conditions), test_on_entry,
					  &implication);
}
