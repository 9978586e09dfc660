/*
 * key_batch.c
 *		Reading a join's rows ahead, to ask a server for all their keys at once.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "executor/key_batch.h"

struct KeyBatch
{
	ReadAhead *driver;
	ExprState *key;
	Oid key_type;
	Oid element_type; /* the same, unless both are integers */
	ExprContext *econtext;
	ParamExecData *array;
	MemoryContext array_context;
};

KeyBatch *
key_batch_create(PlanState *join, ReadAhead *driver, Expr *key, int array_param)
{
	KeyBatch *batch = palloc0(sizeof(KeyBatch));

	batch->driver = driver;
	batch->key = ExecInitExpr(key, join);
	batch->key_type = exprType((Node *) key);
	batch->element_type = get_element_type(
		list_nth_oid(join->state->es_plannedstmt->paramExecTypes, array_param));
	batch->econtext = join->ps_ExprContext;
	batch->array = &join->state->es_param_exec_vals[array_param];
	batch->array_context = AllocSetContextCreate(CurrentMemoryContext, "SharedCte keys",
												 ALLOCSET_DEFAULT_SIZES);

	return batch;
}

/* Returns false if the key is beyond the range of an element, and so matches none. */
static bool
convert_key(const KeyBatch *batch, Datum *key)
{
	int64 value;

	if (batch->key_type == batch->element_type)
		return true;

	if (batch->key_type == INT2OID)
		value = DatumGetInt16(*key);
	else if (batch->key_type == INT4OID)
		value = DatumGetInt32(*key);
	else
		value = DatumGetInt64(*key);

	switch (batch->element_type)
	{
		case INT2OID:
			*key = Int16GetDatum((int16) value);
			return value >= PG_INT16_MIN && value <= PG_INT16_MAX;
		case INT4OID:
			*key = Int32GetDatum((int32) value);
			return value >= PG_INT32_MIN && value <= PG_INT32_MAX;
		default:
			*key = Int64GetDatum(value);
			return true;
	}
}

bool
key_batch_collect(KeyBatch *batch, TupleTableSlot *first, double limit)
{
	Oid type = batch->element_type;
	ArrayBuildState *keys;

	MemoryContextReset(batch->array_context);
	keys = initArrayResult(type, batch->array_context, false);

	for (TupleTableSlot *row = first; row != NULL;
		 row = read_ahead_fetch(batch->driver))
	{
		size_t bytes = MemoryContextMemAllocated(batch->array_context, false);
		bool isnull;
		Datum key;

		if (!read_ahead_keep(batch->driver, row, bytes) ||
			(double) batch->driver->rows->rows > limit ||
			bytes > (size_t) work_mem * 1024)
			return false;

		ResetExprContext(batch->econtext);
		batch->econtext->ecxt_outertuple = row;
		key = ExecEvalExprSwitchContext(batch->key, batch->econtext, &isnull);
		if (!isnull && convert_key(batch, &key))
			accumArrayResult(keys, key, false, type, batch->array_context);
	}

	batch->array->value = makeMdArrayResult(keys, keys->nelems > 0, &keys->nelems,
											&(int){1}, batch->array_context, false);
	batch->array->isnull = false;
	return true;
}
