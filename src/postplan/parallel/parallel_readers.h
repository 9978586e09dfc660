/*
 * parallel_readers.h
 *		Putting a parallel reader above each CteScan that ended up below a Gather.
 */
#ifndef SHARED_CTE_POSTPLAN_PARALLEL_PARALLEL_READERS_H
#define SHARED_CTE_POSTPLAN_PARALLEL_PARALLEL_READERS_H

#include "postplan/plan_edit.h"

/* This comes before any other pass over the finished plan. */
extern void install_parallel_readers(PlanEdit *edit);

#endif /* SHARED_CTE_POSTPLAN_PARALLEL_PARALLEL_READERS_H */
