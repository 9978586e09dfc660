/*
 * guess_objections.c
 *		A rewrite must win even if its guesses are wrong.
 *
 * Both plans are costed in each scenario of cost/guesses/guesses.h, so a bet that the best plan
 * makes too is not held against the new one.
 */
#include "postgres.h"

#include "cost/guesses/guesses.h"
#include "search/guess_objections.h"

/* Core's costs overstate an index scan of cached pages, and understate a spool. */
#define SCAN_TOLERANCE 1.5
#define EXPRESSION_TOLERANCE 1.1

/* A loss that is no greater than the time that it takes to plan a small statement. */
#define NEGLIGIBLE_COST 100

static bool
exceeds(Cost new, Cost best, double tolerance)
{
	return new > tolerance * best + NEGLIGIBLE_COST;
}

const Reason *
guess_objection(const PlanSearch *search, Candidate *candidate, Cost expected, Bar bar)
{
	PlannedStmt *best_plan = search->best->plan;
	Guesses new = weigh_guesses(candidate->plan);
	Guesses best = weigh_guesses(best_plan);

	/* The total has the whole of each producer, as late rows may require. */
	candidate->bets_on_early_stop = exceeds(expected + new.late_rows - best.late_rows,
				Max(best_plan->planTree->total_cost, expected), SCAN_TOLERANCE);
	if (candidate->bets_on_early_stop)
		return because_of(REASON_RISKY_GUESS,
						  "the rows that it stops early for came last");

	/* These only replace the best plan's guesses with knowledge. */
	if (bar == BAR_NONE || (search->rewrite != NULL && search->rewrite->reveals_values))
		return NULL;

	if (exceeds(new.narrow_bounds, best.narrow_bounds, SCAN_TOLERANCE))
		return because_of(REASON_RISKY_GUESS,
						  "a bound that is unknown while planning were narrow");
	if (exceeds(expected + new.expressions,
				Max(search->appraisal.expected, expected) + best.expressions,
				EXPRESSION_TOLERANCE))
		return because_of(REASON_RISKY_GUESS,
						  "an expression that it computes more often were slow");
	return NULL;
}
