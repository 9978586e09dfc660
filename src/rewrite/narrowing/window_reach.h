/*
 * window_reach.h
 *		How far from a row, along one column, its window functions may look.
 */
#ifndef SHARED_CTE_REWRITE_WINDOW_REACH_H
#define SHARED_CTE_REWRITE_WINDOW_REACH_H

#include "nodes/parsenodes.h"

typedef enum Direction
{
	TO_LESSER,
	TO_GREATER,
	DIRECTIONS,
} Direction;

typedef struct WindowReach
{
	/* At most, in microseconds for times.  It is infinite if there is no limit. */
	double distance[DIRECTIONS];

	/* May a row that has a value need those that have none? */
	bool needs_nulls;
} WindowReach;

/* For these WindowFuncs of the query, and the order of this B-tree family. */
extern WindowReach window_reach(const Query *query, List *calls, TargetEntry *column,
								Oid family);

/* A bound on the column, moved at least that far; or NULL.  It may raise an error. */
extern Node *move_bound(Node *bound, Oid column_type, Direction direction,
						double distance);

/*
 * Finds the ends of the sort key's type near which the frame cannot be computed.
 * Returns false if that may fail for any key.
 */
extern bool find_frame_overflows(const Query *query, const WindowClause *window,
								 bool overflows[DIRECTIONS]);

/* An expression that fails unless the frames of rows near this time can be computed. */
extern Node *try_surroundings(Node *bound, Oid column_type);

/* Could the call fail on part of a frame, although it does not on the whole? */
extern bool may_fail_on_part_of_frame(const WindowFunc *call);

#endif /* SHARED_CTE_REWRITE_WINDOW_REACH_H */
