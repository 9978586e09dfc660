/*
 * cutoff.h
 *		The node that tells a recursion how far its reader's answer lies, at most.
 *
 * SharedCteCutoff stands below a Sort with a LIMIT, or below min().  It passes its
 * lefttree's rows on, and once it has seen as many as are wanted, it knows that no row
 * with a greater measure than theirs can matter.
 */
#ifndef SHARED_CTE_EXECUTOR_CUTOFF_H
#define SHARED_CTE_EXECUTOR_CUTOFF_H

#include "nodes/extensible.h"

/* Its custom_exprs add up to the number of rows that are wanted. */
extern const CustomScanMethods cutoff_methods;

typedef enum CutoffField
{
	CUTOFF_PARAM,	  /* Integer: in it the recursion leaves its Cutoff's address */
	CUTOFF_COLUMN,	  /* Integer: the measure's */
	CUTOFF_IS_LENGTH, /* Boolean */
	CUTOFF_SHIFT,	  /* Integer: what has been added to it since the recursion */
	CUTOFF_CTE_NAME,  /* String */
} CutoffField;

/* The greatest measure that can matter, or NULL as long as any can. */
typedef NullableDatum Cutoff;

#endif /* SHARED_CTE_EXECUTOR_CUTOFF_H */
