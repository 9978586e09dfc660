/*
 * guess_objections.c
 *		A rewrite must win even if its guesses are wrong.
 *
 * Both plans are costed in each scenario of cost/guesses/, so a bet that the best plan
 * makes too is not held against the new one.
 */
#include "postgres.h"

#include "analysis/foreign_reads.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "cost/guesses/guesses.h"
#include "cost/guesses/plan_work.h"
#include "cost/planning_effort.h"
#include "search/guess_objections.h"
#include "search/stock_plan.h"

/* Core's costs overstate an index scan of cached pages, and understate a spool. */
#define SCAN_TOLERANCE 1.5
#define EXPRESSION_TOLERANCE 1.1

/* A loss that is no greater than the time that it takes to plan a small statement. */
#define NEGLIGIBLE_COST 100
#define NEGLIGIBLE_WORK 40

/* A result that is no longer than a page of a list is read to its end. */
#define SURELY_READ_ROWS 100

/* Few callers stop at once, and a fused scan is complete before its first row. */
static const struct
{
	double tolerance;
	const char *supposition;
} scenarios[] = {
	[ROWS_AS_ESTIMATED] = {1.3, "its tables were cached"},
	[ROWS_NONE_PASS] = {1.3, "a condition kept no row"},
	[ROWS_FIRST_READ] = {5, "its caller read only the first row"},
};

static bool
exceeds(Cost offer, Cost best, double tolerance)
{
	return offer > tolerance * best + NEGLIGIBLE_COST;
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

/*
 * No plan is the best for every number of rows.  So one that would lose in a scenario
 * stays if by the estimates it gains more than that, in amount or as a multiple.
 */
static const Reason *
work_objection(PlanSearch *search, PlannedStmt *plan)
{
	Planning *planning = search->context.planning;
	Cost gain = 0;
	double speedup = 0;

	/* What is fetched from a server counts for more than all that is done here. */
	if (reads_foreign_table(statement_properties(planning)->inventory->top))
		return NULL;

	for (Scenario scenario = 0; scenario < lengthof(scenarios); scenario++)
	{
		Cost offer = plan_work(plan, scenario, &search->samples);
		Cost first = plan_work(search->first->plan, scenario, &search->samples);

		if (scenario == ROWS_FIRST_READ &&
			plan->planTree->plan_rows <= SURELY_READ_ROWS)
			break;
		if (scenario == ROWS_AS_ESTIMATED)
		{
			gain = first - offer;
			speedup = first / Max(offer, 1);
		}
		if (offer >
				Max(scenarios[scenario].tolerance, speedup) * first + NEGLIGIBLE_WORK &&
			offer - first > gain)
			return because_of(REASON_RISKY_GUESS, scenarios[scenario].supposition);
	}
	return NULL;
}

const Reason *
guess_objection(PlanSearch *search, Candidate *candidate, Cost expected, Bar bar)
{
	PlannedStmt *best_plan = search->best->plan;
	Guesses offer = weigh_guesses(candidate->plan);
	Guesses best = weigh_guesses(best_plan);

	candidate->bets_on_early_stop =
		loses_by_late_rows(expected, &offer, best_plan, &best);
	if (candidate->bets_on_early_stop)
		return late_rows_reason();

	/* These only replace the best plan's guesses with knowledge. */
	if (bar == BAR_NONE || (search->rewrite != NULL && search->rewrite->reveals_values))
		return NULL;

	if (exceeds(offer.narrow_bounds, best.narrow_bounds, SCAN_TOLERANCE))
		return because_of(REASON_RISKY_GUESS,
						  "a bound that is unknown while planning were narrow");
	if (exceeds(expected + offer.expressions,
				Max(search->appraisal.expected, expected) + best.expressions,
				EXPRESSION_TOLERANCE))
		return because_of(REASON_RISKY_GUESS,
						  "an expression that it computes more often were slow");

	/* A fence spares calls wherever the rows are, but moves them to other nodes. */
	return bar == BAR_NEAR ? NULL : work_objection(search, candidate->plan);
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
