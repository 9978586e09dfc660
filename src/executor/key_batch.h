/*
 * key_batch.h
 *		Reading a join's rows ahead, to ask a server for all their keys at once.
 */
#ifndef SHARED_CTE_EXECUTOR_KEY_BATCH_H
#define SHARED_CTE_EXECUTOR_KEY_BATCH_H

#include "executor/read_ahead.h"

typedef struct KeyBatch KeyBatch;

/* The driver is the join's lefttree, which is OUTER_VAR in the key. */
extern KeyBatch *key_batch_create(PlanState *join, ReadAhead *driver, Expr *key,
								  int array_param);

/*
 * Reads ahead from this row on.  If there are no more than limit in all, sets the
 * parameter to an array of their keys, and returns true.
 */
extern bool key_batch_collect(KeyBatch *batch, TupleTableSlot *first, double limit);

#endif /* SHARED_CTE_EXECUTOR_KEY_BATCH_H */
