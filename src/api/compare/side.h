/*
 * side.h
 *		Running a statement with us or without us, and leaving no trace.
 */
#ifndef SHARED_CTE_API_COMPARE_SIDE_H
#define SHARED_CTE_API_COMPARE_SIDE_H

#include "api/compare/row_digest.h"

typedef struct Side
{
	const char *sql;
	bool is_ours;
	int time_limit; /* for each run, in milliseconds; or 0 */

	bool has_finished;	 /* in any run */
	double milliseconds; /* of the quickest that did, or else of the last */
	RowDigest digest;	 /* of the first that did */
	uint32 applied;		 /* a bit for each Optimization */
} Side;

/* Runs it once more, under the active snapshot.  An error is the caller's. */
extern void run_side(Side *side);

#endif /* SHARED_CTE_API_COMPARE_SIDE_H */
