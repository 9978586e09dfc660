/*
 * key_batch.h
 *		Reading a join's rows ahead, to ask a server for all their keys at once.
 */
#ifndef SHARED_CTE_EXECUTOR_KEY_BATCH_H
#define SHARED_CTE_EXECUTOR_KEY_BATCH_H

#include "nodes/execnodes.h"

typedef struct KeyBatch KeyBatch;

/* The rows are those of the join's lefttree, which is OUTER_VAR in the key. */
extern KeyBatch *key_batch_create(PlanState *join, Expr *key, int array_param);

/*
 * Reads the rows that follow the first.  If there are no more than limit in all,
 * sets the parameter to an array of their keys, and returns true.
 */
extern bool key_batch_collect(KeyBatch *batch, TupleTableSlot *first, double limit);

/* The next row, whether or not it was collected; the first comes again. */
extern TupleTableSlot *key_batch_next(KeyBatch *batch);

/* Forgets the rows, and drops any temporary file. */
extern void key_batch_clear(KeyBatch *batch);

#endif /* SHARED_CTE_EXECUTOR_KEY_BATCH_H */
