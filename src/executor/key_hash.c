/*
 * key_hash.c
 *		Hashing the two sides of a lookup's equalities, so that equal values agree.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "common/int.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/date.h"
#include "utils/lsyscache.h"

#include "base/lookup_key.h"
#include "executor/key_hash.h"

/* One side of one equality. */
typedef struct Operand
{
	ExprState *expression;
	bool nulls_match;

	/* For an integer or a date */
	Oid integer_type;
	int64 own_offset;	/* what the clause adds to this side */
	int64 other_offset; /* and what it adds to the other */

	/* For any other type */
	FmgrInfo function;
	Oid collation;
} Operand;

struct KeyHasher
{
	int count;
	Operand *keys;
	Operand *probes;
};

static void
init_operand(Operand *operand, const LookupKey *key, Expr *expression, Oid function)
{
	/* With no parent node there is no JIT, whose start-up we could not repay. */
	operand->expression = ExecInitExpr(expression, NULL);
	operand->nulls_match = key->nulls_match;
	operand->collation = key->collation;
	if (OidIsValid(function))
		fmgr_info(function, &operand->function);
	else
		operand->integer_type = getBaseType(exprType((Node *) expression));
}

KeyHasher *
key_hasher_create(List *clauses)
{
	KeyHasher *hasher = palloc(sizeof(KeyHasher));

	hasher->count = list_length(clauses);
	hasher->keys = palloc0(hasher->count * sizeof(Operand));
	hasher->probes = palloc0(hasher->count * sizeof(Operand));

	for (int i = 0; i < hasher->count; i++)
	{
		const char *obstacle;
		LookupKey key;

		if (!lookup_key_from_clause(list_nth(clauses, i), &key, &obstacle))
			elog(ERROR, "lookup condition cannot be hashed");

		/* Rows are indexed without their offset, so that readers can share them. */
		init_operand(&hasher->keys[i], &key, key.key, key.key_hash);
		init_operand(&hasher->probes[i], &key, key.probe, key.probe_hash);
		hasher->probes[i].own_offset = key.probe_offset;
		hasher->probes[i].other_offset = key.key_offset;
	}
	return hasher;
}

/* Turns a probe's value into the value that the key must have. */
static bool
apply_offsets(const Operand *probe, int64 *value)
{
	int64 sum;

	/* Adding to an infinite date leaves it as it is. */
	if (probe->integer_type == DATEOID && DATE_NOT_FINITE(*value))
		return true;

	if (pg_add_s64_overflow(*value, probe->own_offset, &sum) ||
		(probe->integer_type == INT4OID && sum != (int32) sum) ||
		(probe->integer_type == DATEOID && !IS_VALID_DATE(sum)))
		return false;
	return !pg_sub_s64_overflow(sum, probe->other_offset, value);
}

static inline int64
integer_value(Oid type, Datum datum)
{
	if (type == INT8OID)
		return DatumGetInt64(datum);
	return type == INT2OID ? DatumGetInt16(datum) : DatumGetInt32(datum);
}

static inline KeyOutcome
hash_operands(Operand *operands, int count, ExprContext *econtext, uint32 *result)
{
	MemoryContext previous = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	KeyOutcome outcome = KEY_HASHED;
	uint32 hash = 0;

	for (int i = 0; i < count && outcome == KEY_HASHED; i++)
	{
		Operand *operand = &operands[i];
		bool isnull;
		Datum datum = ExecEvalExpr(operand->expression, econtext, &isnull);

		if (isnull)
			outcome = operand->nulls_match ? KEY_HASHED : KEY_IS_NULL;
		else if (OidIsValid(operand->integer_type))
		{
			int64 value = integer_value(operand->integer_type, datum);

			if ((operand->own_offset != 0 || operand->other_offset != 0) &&
				!apply_offsets(operand, &value))
				outcome = KEY_OUT_OF_RANGE;
			hash ^= (uint32) value ^ murmurhash32((uint32) (value >> 32));
		}
		else
			hash ^= DatumGetUInt32(
				FunctionCall1Coll(&operand->function, operand->collation, datum));

		hash = murmurhash32(hash + 1);
	}

	MemoryContextSwitchTo(previous);
	*result = hash;
	return outcome;
}

KeyOutcome
hash_row_keys(KeyHasher *hasher, ExprContext *econtext, uint32 *hash)
{
	return hash_operands(hasher->keys, hasher->count, econtext, hash);
}

KeyOutcome
hash_probe(KeyHasher *hasher, ExprContext *econtext, uint32 *hash)
{
	return hash_operands(hasher->probes, hasher->count, econtext, hash);
}
