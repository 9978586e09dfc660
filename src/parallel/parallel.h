/*
 * parallel.h
 *		Planning readers that run below a Gather.
 *
 * We offer core CteScan paths that are marked as partial, or as parallel safe, and
 * it builds on them as it would on a table's.  Its CteScan cannot run in a worker,
 * so each that ends up below a Gather becomes the source of a parallel reader.
 */
#ifndef SHARED_CTE_PARALLEL_H
#define SHARED_CTE_PARALLEL_H

#include "planner/plan_edit.h"

extern void parallel_paths_install_hook(void);

/* This comes before any other pass over the finished plan. */
extern void install_parallel_readers(PlanEdit *edit);

#endif /* SHARED_CTE_PARALLEL_H */
