/*
 * key_batch.c
 *		Reading a join's rows ahead, to ask a server for all their keys at once.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/memutils.h"

#include "executor/frontier.h"
#include "executor/key_batch.h"

struct KeyBatch
{
	PlanState *source;
	bool source_ended;

	Frontier *rows;
	TupleTableSlot *slot;

	ExprState *key;
	ExprContext *econtext;
	ParamExecData *array;
	MemoryContext array_context;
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
	batch->econtext = join->ps_ExprContext;
	batch->array = &join->state->es_param_exec_vals[array_param];
	batch->array_context = AllocSetContextCreate(CurrentMemoryContext, "SharedCte keys",
												 ALLOCSET_DEFAULT_SIZES);
	return batch;
}

bool
key_batch_collect(KeyBatch *batch, TupleTableSlot *first, double limit)
{
	Oid type = exprType((Node *) batch->key->expr);
	ArrayBuildState *keys;

	MemoryContextReset(batch->array_context);
	keys = initArrayResult(type, batch->array_context, false);

	for (TupleTableSlot *row = first; !TupIsNull(row);
		 row = ExecProcNode(batch->source))
	{
		bool isnull;
		Datum key;

		frontier_add(batch->rows, row);
		if ((double) batch->rows->rows > limit ||
			MemoryContextMemAllocated(batch->array_context, false) > work_mem * 1024L)
			return false;

		ResetExprContext(batch->econtext);
		batch->econtext->ecxt_outertuple = row;
		key = ExecEvalExprSwitchContext(batch->key, batch->econtext, &isnull);
		if (!isnull)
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
