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

#include "executor/frontier.h"
#include "executor/key_batch.h"
#include "executor/memory_budget.h"

struct KeyBatch
{
	PlanState *source;
	bool source_ended;

	Frontier *rows;
	TupleTableSlot *slot;

	ExprState *key;
	Oid key_type;
	Oid element_type; /* the same, unless both are integers */
	ExprContext *econtext;
	ParamExecData *array;
	MemoryContext array_context;
	MemoryClaim claim; /* for the array and the rows */
};

KeyBatch *
key_batch_create(PlanState *join, Expr *key, int array_param)
{
	KeyBatch *batch = palloc0(sizeof(KeyBatch));
	TupleDesc descriptor = ExecGetResultType(outerPlanState(join));

	batch->source = outerPlanState(join);
	batch->rows = frontier_create(descriptor);
	batch->slot = ExecInitExtraTupleSlot(join->state, descriptor, &TTSOpsVirtual);
	batch->key = ExecInitExpr(key, join);
	batch->key_type = exprType((Node *) key);
	batch->element_type = get_element_type(
		list_nth_oid(join->state->es_plannedstmt->paramExecTypes, array_param));
	batch->econtext = join->ps_ExprContext;
	batch->array = &join->state->es_param_exec_vals[array_param];
	batch->array_context = AllocSetContextCreate(CurrentMemoryContext, "SharedCte keys",
												 ALLOCSET_DEFAULT_SIZES);
	memory_claim_init(&batch->claim, memory_budget(join->state), batch->array_context);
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

static bool
is_out_of_memory(KeyBatch *batch)
{
	size_t keys = MemoryContextMemAllocated(batch->array_context, false);

	return keys > (size_t) work_mem * 1024 ||
		   !memory_claim_try(&batch->claim, keys + frontier_memory(batch->rows));
}

bool
key_batch_collect(KeyBatch *batch, TupleTableSlot *first, double limit)
{
	Oid type = batch->element_type;
	ArrayBuildState *keys;

	MemoryContextReset(batch->array_context);
	keys = initArrayResult(type, batch->array_context, false);

	for (TupleTableSlot *row = first; !TupIsNull(row);
		 row = ExecProcNode(batch->source))
	{
		bool isnull;
		Datum key;

		frontier_add(batch->rows, row);
		if ((double) batch->rows->rows > limit || is_out_of_memory(batch))
			return false;

		ResetExprContext(batch->econtext);
		batch->econtext->ecxt_outertuple = row;
		key = ExecEvalExprSwitchContext(batch->key, batch->econtext, &isnull);
		if (!isnull && convert_key(batch, &key))
			accumArrayResult(keys, key, false, type, batch->array_context);
	}

	batch->source_ended = true;
	batch->array->value = makeMdArrayResult(keys, keys->nelems > 0, &keys->nelems,
											&(int){1}, batch->array_context, false);
	batch->array->isnull = false;
	return true;
}

TupleTableSlot *
key_batch_next(KeyBatch *batch)
{
	if (batch->rows->rows > 0 && frontier_next(batch->rows, batch->slot))
		return batch->slot;
	return batch->source_ended ? NULL : ExecProcNode(batch->source);
}

void
key_batch_clear(KeyBatch *batch)
{
	frontier_clear(batch->rows);
	batch->source_ended = false;
}
