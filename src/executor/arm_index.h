/*
 * arm_index.h
 *		The index for one arm of a range search.
 */
#ifndef SHARED_CTE_EXECUTOR_ARM_INDEX_H
#define SHARED_CTE_EXECUTOR_ARM_INDEX_H

#include "executor/range_index.h"
#include "executor/spool.h"

typedef struct ArmIndex ArmIndex;

/* The arm is one of the arms of a RangePlan. */
extern bool arm_is_hashed(List *arms, List *arm);
extern ArmIndex *arm_index_create(List *arms, List *arm, int extreme, Spool *spool);

/* These are as in range_index.h. */
extern bool arm_index_begin(ArmIndex *index);
extern bool arm_index_add(ArmIndex *index, ExprContext *econtext, RowId row);
extern bool arm_index_finish(ArmIndex *index);
extern bool arm_index_search(ArmIndex *index, ExprContext *econtext,
							 Candidates *candidates);

extern void arm_index_clear(ArmIndex *index);

/* Adds its peaks to these. */
extern void arm_index_measure(ArmIndex *index, uint64 *memory, uint64 *disk);

#endif /* SHARED_CTE_EXECUTOR_ARM_INDEX_H */
