/*
 * aggregate_states.h
 *		Advancing and combining the states of aggregates, outside an Agg node.
 */
#ifndef SHARED_CTE_EXECUTOR_AGGREGATE_STATES_H
#define SHARED_CTE_EXECUTOR_AGGREGATE_STATES_H

#include "nodes/execnodes.h"

#include "executor/sorted_rows.h"

typedef struct AggregateSet AggregateSet;

/* One state for each aggregate of a set.  It is all zeros until it is first reset. */
typedef struct AggregateStates
{
	AggregateSet *set;
	MemoryContext memory;
	Datum *values;
	bool *nulls;
	Datum *partials; /* the values as an Agg expects them from a worker */
} AggregateStates;

/* The Aggrefs must be built in, and able to combine. */
extern AggregateSet *aggregate_set_create(List *calls);

extern void states_reset(AggregateStates *states, AggregateSet *set);

/* The rest leave garbage in the current memory context. */

/*
 * Adds the context's row to some of the aggregates.  If it is one of reordered_rows
 *that come in another order than on stock, this refuses values so large that a sum
 *might overflow in only one of the orders, and the states are then of no use.
 *
 *		SELECT sum(x) FROM (VALUES (1e308::float8), (-1e308), (1e308)) v (x)
 */
extern bool states_add_row(AggregateStates *states, ExprContext *econtext, Span which,
						   int64 reordered_rows);

/* The partial state must not be null. */
extern void states_add_partial(AggregateStates *states, int number, Datum partial);

/* They last until the states change. */
extern void states_compute_partials(AggregateStates *states);

#endif /* SHARED_CTE_EXECUTOR_AGGREGATE_STATES_H */
