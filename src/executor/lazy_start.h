/*
 * lazy_start.h
 *		What it takes to put off initializing part of a plan until it is needed.
 *
 * Between two fetches from a cursor, the session may drop an object or change its role.
 * Stock has by then opened all its indexes, and looked up and checked all its
 *functions.
 */
#ifndef SHARED_CTE_EXECUTOR_LAZY_START_H
#define SHARED_CTE_EXECUTOR_LAZY_START_H

#include "nodes/execnodes.h"

/* Does it use only functions and types that are built in, and that any role may use? */
extern bool may_start_lazily(Node *expression);

/* Opens the indexes that the plan scans, and adds them to the list. */
extern List *hold_indexes(List *held, Plan *plan, EState *estate);
extern void release_indexes(List *held);

#endif /* SHARED_CTE_EXECUTOR_LAZY_START_H */
