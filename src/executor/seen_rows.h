/*
 * seen_rows.h
 *		Recognizing a recursion's duplicates where stock keeps them, in bounded memory.
 */
#ifndef SHARED_CTE_EXECUTOR_SEEN_ROWS_H
#define SHARED_CTE_EXECUTOR_SEEN_ROWS_H

#include "base/compat.h"

typedef struct SeenRows SeenRows;

/* For the node's result rows, which are compared as the RecursiveUnion says. */
extern SeenRows *seen_rows_create(PlanState *node, const RecursiveUnion *comparison);

/*
 * True only if an equal row has been offered before; false may mean that it was
 * forgotten.  This leaves garbage in the node's per-tuple memory.
 */
extern bool seen_rows_offer(SeenRows *seen, TupleTableSlot *row);

/* Forgets all rows, and gives back their memory and files. */
extern void seen_rows_reset(SeenRows *seen);

extern void seen_rows_explain(SeenRows *seen, ExplainState *es);

#endif /* SHARED_CTE_EXECUTOR_SEEN_ROWS_H */
