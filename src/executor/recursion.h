/*
 * recursion.h
 *		The plan nodes that stand in for RecursiveUnion and WorkTableScan.
 */
#ifndef SHARED_CTE_EXECUTOR_RECURSION_H
#define SHARED_CTE_EXECUTOR_RECURSION_H

#include "nodes/extensible.h"

/*
 * SharedCteRecursion has the anchor as its lefttree and the recursive term as
 * its righttree, and these in custom_private.
 */
extern const CustomScanMethods recursion_methods;

typedef enum RecursionField
{
	RECURSION_ORIGINAL,			   /* the RecursiveUnion, without children */
	RECURSION_MAY_KEEP_DUPLICATES, /* Boolean, if present: it was a UNION ALL */
	RECURSION_SEARCH,			   /* if present, a stored GraphSearchPlan */
} RecursionField;

/* SharedCteWorkTable has no children, and these in custom_private. */
extern const CustomScanMethods work_table_methods;

typedef enum WorkTableField
{
	WORK_TABLE_PARAM, /* Integer: the recursion's wtParam */
	WORK_TABLE_NAME,  /* String: the CTE's */
} WorkTableField;

extern void recursion_register(void);

/* The number of rows in the work table of a recursion that is in a step. */
extern int64 recursion_frontier_rows(EState *estate, int work_table_param);

#endif /* SHARED_CTE_EXECUTOR_RECURSION_H */
