/*
 * row_digest.c
 *		A few numbers by which two results can be compared, whatever their size.
 *
 * A value is hashed as the text that a client would get.  Every type has that, even one
 * without equality, and it tells 1.0 from 1.00 but not a compressed value from a plain
 * one.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "executor/tuptable.h"
#include "fmgr.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/float.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "api/compare/row_digest.h"

/*
 * A sum of floats depends on the order of its terms, on stock too, so about half of the
 * bits are ignored.  Two sums may still fall on either side of a step, and be reported.
 */
#define FLOAT8_KEPT_BITS 27
#define FLOAT4_KEPT_BITS 12

#define HASH_OF_NULL 0

typedef struct Column
{
	Oid base_type;
	FmgrInfo output;
} Column;

/* Rows that tie may come in any order, so values that are equal must hash alike. */
typedef struct SortKey
{
	int column;
	Oid collation;
	FmgrInfo hash;
} SortKey;

typedef struct DigestReceiver
{
	DestReceiver base;
	RowDigest *digest;
	Column *columns;
	List *keys;
	bool has_other_keys;
	MemoryContext row_context;
} DigestReceiver;

static uint64
chain(uint64 so_far, uint64 hash)
{
	return hash_bytes_extended((const unsigned char *) &hash, sizeof(hash), so_far);
}

static uint64
hash_float(double value)
{
	if (isnan(value))
		value = get_float8_nan();
	return hash_bytes_extended((const unsigned char *) &value, sizeof(value), 0);
}

static double
round_to_bits(double value, int bits)
{
	int exponent;
	double fraction;

	if (value == 0)
		return 0;
	if (!isfinite(value))
		return value;
	fraction = frexp(value, &exponent);
	return ldexp(rint(ldexp(fraction, bits)), exponent - bits);
}

/* Returns the exact hash. */
static uint64
hash_value(Column *column, Datum value, uint64 *rounded)
{
	const char *text;

	if (column->base_type == FLOAT8OID)
	{
		*rounded = hash_float(round_to_bits(DatumGetFloat8(value), FLOAT8_KEPT_BITS));
		return hash_float(DatumGetFloat8(value));
	}
	if (column->base_type == FLOAT4OID)
	{
		*rounded = hash_float(round_to_bits(DatumGetFloat4(value), FLOAT4_KEPT_BITS));
		return hash_float(DatumGetFloat4(value));
	}
	text = OutputFunctionCall(&column->output, value);
	*rounded = hash_bytes_extended((const unsigned char *) text, (int) strlen(text), 0);
	return *rounded;
}

static void
add_values(DigestReceiver *receiver, const TupleTableSlot *slot)
{
	RowDigest *digest = receiver->digest;
	uint64 exact_row = 0;
	uint64 rounded_row = 0;

	for (int i = 0; i < slot->tts_tupleDescriptor->natts; i++)
	{
		uint64 exact = HASH_OF_NULL;
		uint64 rounded = HASH_OF_NULL;

		if (!slot->tts_isnull[i])
			exact = hash_value(&receiver->columns[i], slot->tts_values[i], &rounded);
		exact_row = chain(exact_row, exact);
		rounded_row = chain(rounded_row, rounded);
	}
	digest->rows++;
	digest->exact += exact_row;
	digest->rounded += rounded_row;
	if (receiver->has_other_keys)
		digest->sorted_rows = chain(digest->sorted_rows, exact_row);
}

static void
add_sort_keys(DigestReceiver *receiver, const TupleTableSlot *slot)
{
	ListCell *cell;

	foreach(cell, receiver->keys)
	{
		SortKey *key = lfirst(cell);
		uint64 hash = HASH_OF_NULL;

		if (!slot->tts_isnull[key->column])
			hash = DatumGetUInt32(FunctionCall1Coll(&key->hash, key->collation,
													slot->tts_values[key->column]));
		receiver->digest->sort_keys = chain(receiver->digest->sort_keys, hash);
	}
}

static bool
receive_row(TupleTableSlot *slot, DestReceiver *self)
{
	DigestReceiver *receiver = (DigestReceiver *) self;
	MemoryContext caller;

	slot_getallattrs(slot);
	caller = MemoryContextSwitchTo(receiver->row_context);
	add_values(receiver, slot);
	add_sort_keys(receiver, slot);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(receiver->row_context);
	return true;
}

static void
start_receiving(DestReceiver *self, int operation, TupleDesc descriptor)
{
	Column *columns = palloc(descriptor->natts * sizeof(Column));

	for (int i = 0; i < descriptor->natts; i++)
	{
		Oid type = TupleDescAttr(descriptor, i)->atttypid;
		Oid output;
		bool is_varlena;

		columns[i].base_type = getBaseType(type);
		getTypeOutputInfo(type, &output, &is_varlena);
		fmgr_info(output, &columns[i].output);
	}
	((DigestReceiver *) self)->columns = columns;
}

static void
do_nothing(DestReceiver *self)
{
}

static List *
leading_sort_keys(const Query *query)
{
	List *keys = NIL;
	ListCell *cell;

	foreach(cell, query->sortClause)
	{
		SortGroupClause *clause = lfirst_node(SortGroupClause, cell);
		TargetEntry *entry = get_sortgroupclause_tle(clause, query->targetList);
		SortKey *key;
		Oid hash;

		if (entry->resjunk || !clause->hashable ||
			!get_op_hash_functions(clause->eqop, &hash, NULL))
			break;
		key = palloc(sizeof(SortKey));
		key->column = entry->resno - 1;
		key->collation = exprCollation((Node *) entry->expr);
		fmgr_info(hash, &key->hash);
		keys = lappend(keys, key);
	}
	return keys;
}

DestReceiver *
row_digest_receiver(RowDigest *digest, const Query *query)
{
	DigestReceiver *receiver = palloc0(sizeof(DigestReceiver));

	*digest = (RowDigest){0};
	receiver->base = (DestReceiver){
		.receiveSlot = receive_row,
		.rStartup = start_receiving,
		.rShutdown = do_nothing,
		.rDestroy = do_nothing,
		.mydest = DestNone,
	};
	receiver->digest = digest;
	receiver->keys = leading_sort_keys(query);
	receiver->has_other_keys =
		list_length(receiver->keys) < list_length(query->sortClause);
	receiver->row_context = AllocSetContextCreate(
		CurrentMemoryContext, "shared_cte digest", ALLOCSET_DEFAULT_SIZES);
	return &receiver->base;
}

static const char *
difference(const RowDigest *stock, const RowDigest *ours)
{
	if (stock->rows != ours->rows)
		return psprintf("the number of rows is " UINT64_FORMAT
						" instead of " UINT64_FORMAT,
						ours->rows, stock->rows);
	if (stock->rounded != ours->rounded)
		return "some values differ";

	/* Floats that differ by rounding may rightly sort otherwise. */
	if (stock->exact == ours->exact && stock->sort_keys != ours->sort_keys)
		return "the order differs";
	return NULL;
}

bool
row_digests_agree(const RowDigest *stock, const RowDigest *ours, const char **note)
{
	if ((*note = difference(stock, ours)) != NULL)
		return false;
	if (stock->exact != ours->exact)
		*note = "floats differ in their last digits";
	else if (stock->sorted_rows != ours->sorted_rows)
		*note = "the order differs, perhaps only among rows that tie";
	return true;
}
