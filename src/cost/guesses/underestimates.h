/*
 * underestimates.h
 *		Where the tables' statistics show that a plan has more rows than core expects.
 */
#ifndef SHARED_CTE_COST_GUESSES_UNDERESTIMATES_H
#define SHARED_CTE_COST_GUESSES_UNDERESTIMATES_H

#include "cost/guesses/row_flow.h"

/* Is a column that the node reads anything but a copy of what a scan returns? */
extern bool is_computed_column(const Flow *flow, const Var *column);

/* Raises a scan's rows if a sample shows that more pass than core has guessed. */
extern double rows_by_samples(const StatementFlow *statement, const Flow *flow,
							  double rows);

/* Does the node remove duplicates that core has no reason to expect? */
extern bool guesses_at_duplicates(const StatementFlow *statement, const Flow *flow);

/* How many times its estimated rows the inner side of a nested loop will fetch. */
extern double probe_skew(const StatementFlow *statement, const Flow *loop);

#endif /* SHARED_CTE_COST_GUESSES_UNDERESTIMATES_H */
