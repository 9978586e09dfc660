/*
 * parallel_reader.h
 *		SharedCteParallelReader: reads a CTE below a Gather.
 */
#ifndef SHARED_CTE_EXECUTOR_PARALLEL_READER_H
#define SHARED_CTE_EXECUTOR_PARALLEL_READER_H

#include "nodes/extensible.h"

/*
 * The items of custom_private.  The lefttree is the node's source: a serial
 * reader of the columns that it needs, which only the leader runs.  Its plan_width is
 * that of a published row.
 */
typedef enum ParallelReaderField
{
	PARALLEL_READER_CTE_NAME, /* String */
	PARALLEL_READER_PARTIAL,  /* Boolean: do the processes split the rows? */

	/*
	 * Workers are launched only if enough rows are published to repay
	 * that.  One reader below a Gather may object to them, and any that comes
	 * after it overrules that if it has enough rows.
	 */
	PARALLEL_READER_OBJECTS,	 /* Boolean */
	PARALLEL_READER_ENOUGH_ROWS, /* Integer */
} ParallelReaderField;

extern const CustomScanMethods parallel_reader_methods;

#endif /* SHARED_CTE_EXECUTOR_PARALLEL_READER_H */
