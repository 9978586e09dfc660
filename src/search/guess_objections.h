/*
 * guess_objections.h
 *		A rewrite must win even if its guesses are wrong.
 */
#ifndef SHARED_CTE_SEARCH_GUESS_OBJECTIONS_H
#define SHARED_CTE_SEARCH_GUESS_OBJECTIONS_H

#include "search/plan_comparison.h"

/*
 * Why a candidate that has cleared this bar might yet be slower than the best, or NULL.
 * Sets its bets_on_early_stop.
 */
extern const Reason *guess_objection(PlanSearch *search, Candidate *candidate,
									 Cost expected, Bar bar);

/* Likewise for the first plan against stock's, if our estimates have shaped it. */
extern const Reason *objection_to_estimates(PlanSearch *search);

#endif /* SHARED_CTE_SEARCH_GUESS_OBJECTIONS_H */
