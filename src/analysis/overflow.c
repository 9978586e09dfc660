/*
 * overflow.c
 *		Keys like "n + 1", computed where stock might not compute them.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/date.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "analysis/hazard.h"
#include "analysis/overflow.h"

/* Is it "value + constant" or "value - constant"?  Sets what it adds. */
static bool
adds_constant(Node *node, int64 *addend)
{
	OpExpr *sum = (OpExpr *) node;
	Const *constant = IsA(node, OpExpr) ? llast(sum->args) : NULL;

	if (constant == NULL || !IsA(constant, Const) || constant->consttype != INT4OID)
		return false;

	*addend = constant->constisnull ? 0 : DatumGetInt32(constant->constvalue);
	if (sum->opfuncid == F_INT4MI || sum->opfuncid == F_INT84MI ||
		sum->opfuncid == F_DATE_MII)
		*addend = -*addend;
	else if (sum->opfuncid != F_INT4PL && sum->opfuncid != F_INT84PL &&
			 sum->opfuncid != F_DATE_PLI)
		return false;
	return true;
}

static Expr *
compare(Expr *value, int16 strategy, int64 bound)
{
	Oid type = exprType((Node *) value);
	TypeCacheEntry *entry = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY);
	Const *constant =
		makeConst(type, -1, InvalidOid, entry->typlen,
				  type == INT8OID ? Int64GetDatum(bound) : Int32GetDatum((int32) bound),
				  false, entry->typbyval);
	Expr *test = make_opclause(
		get_opfamily_member(entry->btree_opf, type, type, strategy), BOOLOID, false,
		copyObject(value), (Expr *) constant, InvalidOid, InvalidOid);

	set_opfuncid((OpExpr *) test);
	return test;
}

/* An infinite date stays as it is, whatever is added. */
static Expr *
test_for_room(Expr *value, int64 addend)
{
	Oid type = exprType((Node *) value);
	int64 least = type == INT8OID ? PG_INT64_MIN : PG_INT32_MIN;
	int64 most = type == INT8OID ? PG_INT64_MAX : PG_INT32_MAX;
	Expr *test;

	if (type == DATEOID)
	{
		least = DATETIME_MIN_JULIAN - POSTGRES_EPOCH_JDATE;
		most = DATE_END_JULIAN - POSTGRES_EPOCH_JDATE - 1;
	}
	test = addend >= 0 ? compare(value, BTLessEqualStrategyNumber, most - addend)
					   : compare(value, BTGreaterEqualStrategyNumber, least - addend);
	if (type != DATEOID)
		return test;
	return make_orclause(
		list_make2(test, compare(value, BTEqualStrategyNumber,
								 addend >= 0 ? DATEVAL_NOEND : DATEVAL_NOBEGIN)));
}

/* CASE WHEN value <= 2147483646 THEN value END */
static Expr *
value_if_room(Expr *value, int64 addend)
{
	CaseExpr *choice = makeNode(CaseExpr);
	CaseWhen *when = makeNode(CaseWhen);

	when->expr = test_for_room(value, addend);
	when->result = value;
	when->location = -1;

	choice->casetype = exprType((Node *) value);
	choice->args = list_make1(when);
	choice->defresult = (Expr *) makeNullConst(choice->casetype, -1, InvalidOid);
	choice->location = -1;
	return (Expr *) choice;
}

bool
is_null_on_overflow(Node *call)
{
	CaseExpr *choice;
	int64 addend;

	if (!adds_constant(call, &addend))
		return false;
	choice = linitial(((OpExpr *) call)->args);
	return IsA(choice, CaseExpr) &&
		   equal(choice,
				 value_if_room(linitial_node(CaseWhen, choice->args)->result, addend));
}

Node *
null_on_overflow(Node *key)
{
	OpExpr *sum;
	int64 addend;

	if (!expression_hazards(key, HAZARD_RAISES))
		return key;

	/* The value will be computed twice. */
	if (!adds_constant(key, &addend) ||
		expression_hazards(linitial(((OpExpr *) key)->args),
						   HAZARD_RAISES | HAZARD_VOLATILE | HAZARD_SUBQUERY))
		return NULL;

	sum = (OpExpr *) copyObjectImpl(key);
	linitial(sum->args) = value_if_room(linitial(sum->args), addend);
	return (Node *) sum;
}
