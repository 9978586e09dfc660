/*
 * read_ahead.c
 *		Rows that a join has taken from its driver before it joins them.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "executor/read_ahead.h"

ReadAhead *
read_ahead_create(PlanState *source)
{
	ReadAhead *ahead = palloc0(sizeof(ReadAhead));
	TupleDesc descriptor = ExecGetResultType(source);

	ahead->source = source;
	ahead->rows = frontier_create(descriptor);
	ahead->slot = ExecInitExtraTupleSlot(source->state, descriptor, &TTSOpsVirtual);
	memory_claim_init(&ahead->claim, memory_budget(source->state),
					  CurrentMemoryContext);
	return ahead;
}

bool
read_ahead_keep(ReadAhead *ahead, TupleTableSlot *row, size_t other_bytes)
{
	frontier_add(ahead->rows, row);
	return memory_claim_try(&ahead->claim, frontier_memory(ahead->rows) + other_bytes);
}

TupleTableSlot *
read_ahead_fetch(ReadAhead *ahead)
{
	TupleTableSlot *row = ahead->source_ended ? NULL : ExecProcNode(ahead->source);

	ahead->source_ended = TupIsNull(row);
	return ahead->source_ended ? NULL : row;
}

TupleTableSlot *
read_ahead_next(ReadAhead *ahead)
{
	if (ahead->rows->rows > 0 && frontier_next(ahead->rows, ahead->slot))
		return ahead->slot;
	return read_ahead_fetch(ahead);
}

void
read_ahead_clear(ReadAhead *ahead)
{
	frontier_clear(ahead->rows);
	memory_claim_set(&ahead->claim, 0);
	ahead->source_ended = false;
}
