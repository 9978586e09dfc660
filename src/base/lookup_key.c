/*
 * lookup_key.c
 *		An equality that an index over a spool can serve.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/hashing.h"
#include "base/lookup_key.h"

static bool
compares_integers(Oid function)
{
	switch (function)
	{
		case F_INT2EQ:
		case F_INT24EQ:
		case F_INT28EQ:
		case F_INT42EQ:
		case F_INT4EQ:
		case F_INT48EQ:
		case F_INT82EQ:
		case F_INT84EQ:
		case F_INT8EQ:
		case F_DATE_EQ:
			return true;
		default:
			return false;
	}
}

/* The sign with which the function adds an int4 to a value, keeping its type; or 0. */
static int
offset_sign(Oid function)
{
	if (function == F_INT4PL || function == F_INT84PL || function == F_DATE_PLI)
		return 1;
	if (function == F_INT4MI || function == F_INT84MI || function == F_DATE_MII)
		return -1;
	return 0;
}

/* Reduces "x + 1" or "x - 1" to x, and returns the offset. */
static int64
take_offset(Expr **expression)
{
	OpExpr *sum = (OpExpr *) *expression;
	Const *addend;

	if (!IsA(sum, OpExpr) || offset_sign(sum->opfuncid) == 0)
		return 0;
	addend = lsecond(sum->args);
	if (!IsA(addend, Const) || addend->constisnull)
		return 0;

	*expression = linitial(sum->args);
	return (int64) offset_sign(sum->opfuncid) * DatumGetInt32(addend->constvalue);
}

/* The operator for arrays, ranges or records hashes only if their parts do. */
static bool
type_is_hashable(Node *expression)
{
	return OidIsValid(
		lookup_type_cache(exprType(expression), TYPECACHE_HASH_PROC)->hash_proc);
}

static const char *
hashing_obstacle(OpExpr *equality, Oid *left_hash, Oid *right_hash)
{
	Node *left = linitial(equality->args);
	Node *right = lsecond(equality->args);

	if (!op_hashjoinable(equality->opno, exprType(left)) ||
		!get_op_hash_functions(equality->opno, left_hash, right_hash) ||
		!type_is_hashable(left) || !type_is_hashable(right))
		return "the compared types have no hash function in common";
	if (!hash_agrees_with_equality(equality->args, equality->inputcollid))
		return "the hash function of the compared type ignores its collation";
	if (!func_strict(equality->opfuncid))
		return "the equality operator is not strict";
	if (!OidIsValid(equality->inputcollid) && type_is_collatable(exprType(left)))
		return "the collations of the compared values conflict";
	return NULL;
}

/* The operator call in "a = b" or "a IS NOT DISTINCT FROM b", or NULL. */
static OpExpr *
find_comparison(Expr *clause)
{
	if (is_notclause(clause) && IsA(get_notclausearg(clause), DistinctExpr))
		return (OpExpr *) get_notclausearg(clause);
	if (is_opclause(clause) && list_length(((OpExpr *) clause)->args) == 2)
		return (OpExpr *) clause;
	return NULL;
}

bool
lookup_key_from_clause(Expr *clause, LookupKey *key, const char **obstacle)
{
	OpExpr *comparison = find_comparison(clause);
	bool key_is_left;
	const char *reason;

	if (comparison == NULL)
		return false;
	key_is_left = contain_var_clause(linitial(comparison->args));
	if (key_is_left == contain_var_clause(lsecond(comparison->args)))
		return false;

	*key = (LookupKey){
		.key = list_nth(comparison->args, key_is_left ? 0 : 1),
		.probe = list_nth(comparison->args, key_is_left ? 1 : 0),
		.collation = comparison->inputcollid,
		.nulls_match = IsA(comparison, DistinctExpr),
	};

	if (compares_integers(comparison->opfuncid))
	{
		key->key_offset = take_offset(&key->key);
		key->probe_offset = take_offset(&key->probe);
		return true;
	}

	reason = key_is_left
				 ? hashing_obstacle(comparison, &key->key_hash, &key->probe_hash)
				 : hashing_obstacle(comparison, &key->probe_hash, &key->key_hash);
	if (reason != NULL && get_oprrest(comparison->opno) == F_EQSEL)
		*obstacle = reason;
	return reason == NULL;
}
