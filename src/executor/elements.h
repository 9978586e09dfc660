/*
 * elements.h
 *		The elements of an array that is given in parts.
 */
#ifndef SHARED_CTE_EXECUTOR_ELEMENTS_H
#define SHARED_CTE_EXECUTOR_ELEMENTS_H

#include "nodes/execnodes.h"

typedef struct Elements Elements;

/* Each part is an array of this type. */
extern Elements *elements_create(List *parts, Oid type);

/* Those that are not null, in the current memory context. */
extern Datum *elements_evaluate(const Elements *elements, ExprContext *econtext,
								int *count);

#endif /* SHARED_CTE_EXECUTOR_ELEMENTS_H */
