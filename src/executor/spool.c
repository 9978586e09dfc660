/*
 * spool.c
 *		The rows of a producer, computed as readers ask for them.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/memutils.h"

#include "executor/explain_keys.h"
#include "executor/spool.h"

void
spool_init(Spool *spool, PlanState *producer, int column_count, bool stock_stores)
{
	*spool = (Spool){.producer = producer};
	row_store_init(&spool->store, column_count, memory_budget(producer->state),
				   !stock_stores);
}

static void
measure_store(Spool *spool)
{
	spool->peak_memory = Max(spool->peak_memory, spool->store.bytes_in_memory);
	if (spool->store.file != NULL)
		spool->peak_disk = Max(spool->peak_disk, spool->store.file->size);
}

void
spool_drop_rows(Spool *spool)
{
	ListCell *cell;

	measure_store(spool);
	row_store_clear(&spool->store);
	foreach(cell, spool->indexes)
		index_clear(lfirst(cell));
	spool->generation++;
	spool->row_count = 0;
}

void
spool_clear(Spool *spool)
{
	spool_drop_rows(spool);
	spool->started = false;
	spool->finished = false;
	spool->left_over = NULL;
}

TupleTableSlot *
spool_produce(Spool *spool)
{
	TupleTableSlot *slot;

	/* Not every kind of node may be called again after its last row. */
	if (spool->finished)
		return NULL;

	if (!spool->started)
	{
		spool->started = true;
		spool->executions++;
	}

	slot = ExecProcNode(spool->producer);
	if (TupIsNull(slot))
	{
		spool->finished = true;
		return NULL;
	}
	spool->rows++;
	return slot;
}

bool
spool_extend(Spool *spool)
{
	TupleTableSlot *slot = spool->left_over ? NULL : spool_produce(spool);

	if (slot == NULL)
		return false;
	if (row_store_append(&spool->store, slot))
		spool->row_count++;
	else
	{
		Assert(spool->store.optional);
		spool->left_over = slot;
	}
	return spool->left_over == NULL;
}

void
spool_fill(Spool *spool, double rows)
{
	while ((double) spool->rows < rows && spool_extend(spool))
		continue;
}

SpoolIndex *
spool_index(Spool *spool, int number)
{
	MemoryContext memory = spool->producer->state->es_query_cxt;
	MemoryContext previous = MemoryContextSwitchTo(memory);

	while (list_length(spool->indexes) <= number)
	{
		SpoolIndex *index = palloc(sizeof(SpoolIndex));

		index_init(index, memory, spool->store.owner, spool->store.row_claim.budget);
		spool->indexes = lappend(spool->indexes, index);
	}
	MemoryContextSwitchTo(previous);
	return list_nth(spool->indexes, number);
}

void
spool_explain(Spool *spool, ExplainState *es)
{
	uint64 index_memory = 0;
	uint64 index_disk = 0;
	ListCell *cell;

	if (!es->analyze)
		return;

	measure_store(spool);
	foreach(cell, spool->indexes)
	{
		SpoolIndex *index = lfirst(cell);

		index_measure(index);
		index_memory += index->peak_memory;
		index_disk += index->peak_disk;
	}

	ExplainPropertyInteger("Producer Executions", NULL, spool->executions, es);
	ExplainPropertyInteger("Producer Rows", NULL, spool->rows, es);
	explain_size("Spool Memory", spool->peak_memory, es);
	explain_size("Spool Disk", spool->peak_disk, es);
	if (spool->indexes != NIL || es->format != EXPLAIN_FORMAT_TEXT)
		ExplainPropertyInteger("Index Builds", NULL, spool->index_builds, es);
	explain_size("Index Memory", index_memory, es);
	explain_size("Index Disk", index_disk, es);
}
