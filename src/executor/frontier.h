/*
 * frontier.h
 *		The rows that one step of a recursion hands to the next.
 *
 * A frontier is written, then read any number of times, then cleared.  Its
 * first rows are kept as arrays of Datums, which saves forming and deforming a
 * tuple for each; only a large frontier goes on into a tuplestore.
 */
#ifndef SHARED_CTE_EXECUTOR_FRONTIER_H
#define SHARED_CTE_EXECUTOR_FRONTIER_H

#include "executor/tuptable.h"
#include "utils/tuplestore.h"

typedef struct Frontier
{
	MemoryContext context;
	TupleDesc descriptor;
	int64 rows;

	/* The first rows, one after another */
	Datum *values;
	bool *nulls;
	int array_rows;
	int array_capacity;
	int next_row; /* the read position */
	int64 free_bytes;

	/* The columns that are passed by reference, and their values */
	int *by_reference;
	int by_reference_count;
	MemoryContext value_context;

	/* The other rows, or NULL */
	Tuplestorestate *overflow;
	TupleTableSlot *overflow_slot;
} Frontier;

/* Lives in the current memory context. */
extern Frontier *frontier_create(TupleDesc descriptor);

extern void frontier_add(Frontier *frontier, TupleTableSlot *row);

/* Stores the next row, if any, in a virtual slot. */
extern bool frontier_next(Frontier *frontier, TupleTableSlot *slot);

/* About how much its rows take. */
extern size_t frontier_memory(const Frontier *frontier);

extern void frontier_rewind(Frontier *frontier);

/* Drops the rows, and any temporary file. */
extern void frontier_clear(Frontier *frontier);

#endif /* SHARED_CTE_EXECUTOR_FRONTIER_H */
