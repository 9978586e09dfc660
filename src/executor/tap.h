/*
 * tap.h
 *		SharedCteTap and SharedCteReplay: one input for two plans of a join.
 */
#ifndef SHARED_CTE_EXECUTOR_TAP_H
#define SHARED_CTE_EXECUTOR_TAP_H

#include "nodes/extensible.h"

/* A tap passes on the rows of its lefttree, and counts them. */
typedef struct TapState
{
	CustomScanState css;
	PlanState *input;

	int64 rows; /* in this pass */
	int64 marked_rows;
	bool is_exhausted;
	int64 earlier_rows; /* in all other passes, */
	int64 most_rows;	/* and in the longest of them */

	/* If this is set and returns true, the tap acts as if there were no more rows. */
	bool (*should_close)(void *argument);
	void *argument;
} TapState;

/* A replay has no child, and returns the rows of a tap's input from their start. */
typedef struct ReplayState
{
	CustomScanState css;
	TapState *tap; /* set by the changeover above both */
	bool started;
} ReplayState;

/* The items of a replay's custom_private. */
typedef enum ReplayField
{
	REPLAY_IS_OUTER, /* Boolean: on which side of the usual join is its tap? */
} ReplayField;

extern const CustomScanMethods tap_methods;
extern const CustomScanMethods replay_methods;

#endif /* SHARED_CTE_EXECUTOR_TAP_H */
