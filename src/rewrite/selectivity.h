/*
 * selectivity.h
 *		Whether a filter removes enough rows to pay for itself.
 */
#ifndef SHARED_CTE_SELECTIVITY_H
#define SHARED_CTE_SELECTIVITY_H

#include "rewrite/readers.h"

/* The filter is on the level's range table. */
extern bool is_selective(QueryLevel *level, Node *filter);

#endif /* SHARED_CTE_SELECTIVITY_H */
