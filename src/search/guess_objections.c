/*
 * guess_objections.c
 *		A rewrite must win even if its guesses are wrong.
 *
 * Both plans are costed in each scenario of cost/guesses/guesses.h, so a bet that the best plan
 * makes too is not held against the new one.
 */
#include "postgres.h"

#include "base/plan_walker.h"
#include "base/settings.h"
#include "cost/guesses/guesses.h"
#include "cost/planning_effort.h"
#include "search/guess_objections.h"
#include "search/stock_plan.h"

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

/* The other plan's total has the whole of each producer, as late rows may require. */
static bool
loses_by_late_rows(Cost expected, const Guesses *guesses, const PlannedStmt *other,
				   const Guesses *other_guesses)
{
	return exceeds(expected + guesses->late_rows - other_guesses->late_rows,
				   Max(other->planTree->total_cost, expected), SCAN_TOLERANCE);
}

static const Reason *
late_rows_reason(void)
{
	return because_of(REASON_RISKY_GUESS, "the rows that it stops early for came last");
}

const Reason *
guess_objection(const PlanSearch *search, Candidate *candidate, Cost expected, Bar bar)
{
	PlannedStmt *best_plan = search->best->plan;
	Guesses new = weigh_guesses(candidate->plan);
	Guesses best = weigh_guesses(best_plan);

	candidate->bets_on_early_stop = loses_by_late_rows(expected, &new, best_plan, &best);
	if (candidate->bets_on_early_stop)
		return late_rows_reason();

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

static bool
costs_at_least(Plan **link, void *cost)
{
	return (*link)->total_cost >= *(Cost *) cost;
}

/*
 * Told that c has many customers, core may walk the primary key backward:
 *
 *		SELECT * FROM orders JOIN c USING (customer) ORDER BY id DESC LIMIT 3
 */
const Reason *
objection_to_estimates(PlanSearch *search)
{
	PlannedStmt *plan = search->first->plan;
	Cost total = plan->planTree->total_cost;
	Cost least_stake =
		Max((SCAN_TOLERANCE - 1) * total, search->first_effort / BUDGET_SHARE);
	Cost least_input = Max(total + NEGLIGIBLE_COST, least_stake);
	PlannedStmt *stock;
	Guesses ours;
	Guesses theirs;

	/* Only an early stop makes a part cost more than the whole. */
	if (!search->first->is_guided || settings.debug_ignore_costs ||
		!statement_visit_plans(plan, costs_at_least, &least_input))
		return NULL;

	ours = weigh_guesses(plan);
	if (ours.late_rows < least_stake || (stock = stock_plan(search)) == NULL)
		return NULL;
	theirs = weigh_guesses(stock);
	return loses_by_late_rows(total, &ours, stock, &theirs) ? late_rows_reason() : NULL;
}
