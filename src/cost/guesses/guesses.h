/*
 * guesses.h
 *		What a finished plan would cost if the guesses behind its estimate were wrong.
 */
#ifndef SHARED_CTE_COST_GUESSES_GUESSES_H
#define SHARED_CTE_COST_GUESSES_GUESSES_H

#include "nodes/plannodes.h"

typedef struct Guesses
{
	/* How much more, if the rows that a LIMIT or EXISTS waits for come last. */
	Cost late_rows;

	/* How much in all, if each index bound that is unknown while planning is narrow. */
	Cost narrow_bounds;

	/*
	 * How much more for the expressions that are not known to be cheap, if every row
	 * passes the conditions that have no statistics.
	 */
	Cost expressions;
} Guesses;

extern Guesses weigh_guesses(PlannedStmt *stmt);

#endif /* SHARED_CTE_COST_GUESSES_GUESSES_H */
