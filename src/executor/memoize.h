/*
 * memoize.h
 *		SharedCteMemoize: runs a correlated subquery once for each distinct key.
 */
#ifndef SHARED_CTE_EXECUTOR_MEMOIZE_H
#define SHARED_CTE_EXECUTOR_MEMOIZE_H

#include "nodes/extensible.h"

/*
 * The items of custom_private.  The subquery is the lefttree, and custom_exprs
 * has the Params that make up the key.
 */
typedef enum MemoizeField
{
	/*
	 * Boolean: the caller stops at the first row that suits it, and does not mind
	 * seeing the unsuitable ones twice.
	 */
	MEMOIZE_SEEKS_ONE_ROW,

	/* Integer: the number of calls that go by before the cache starts. */
	MEMOIZE_DELAY,
} MemoizeField;

extern const CustomScanMethods memoize_methods;

#endif /* SHARED_CTE_EXECUTOR_MEMOIZE_H */
