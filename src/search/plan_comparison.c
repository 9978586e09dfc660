/*
 * plan_comparison.c
 *		Planning alternatives to a statement, within a budget, and keeping the best.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"

#include "postplan/remote/portable_plans.h"
#include "base/attempt.h"
#include "base/settings.h"
#include "base/temp_space.h"
#include "context/decision.h"
#include "cost/planning_effort.h"
#include "executor/producer.h"
#include "search/permissions.h"
#include "search/plan_comparison.h"
#include "search/plan_objections.h"

/* A fixed number keeps the total linear in the size of the statement. */
#define MAX_ALTERNATIVES 10

/*
 * Errors of estimation multiply from one CTE to the next, so a long chain can seem to
 * afford anything.  Core's time to plan it also grows faster than the effort that we
 * count.  So all alternatives together may have this many CTEs, unless one has more.
 */
#define MAX_CTES_REPLANNED 200

/* Even when costs are ignored, a test must end. */
#define RUINOUS_COST 100000
#define RUINOUS_MULTIPLE 20

/* The most that an alternative may cost, as multiples of the best so far. */
static const Appraisal bar_heights[] = {
	[BAR_NEAR] = {.expected = 1.5, .pessimistic = 2},
	[BAR_NO_WORSE] = {.expected = 1.1, .pessimistic = 2},
	[BAR_NO_DEARER] = {.expected = 1, .pessimistic = 1},
	[BAR_CHEAPER] = {.expected = 0.8, .pessimistic = 1},
	[BAR_FAR_CHEAPER] = {.expected = 0.25, .pessimistic = 1},
};

/* At about the same cost, a much milder worst case clears BAR_CHEAPER too. */
static const Appraisal much_safer = {.expected = 1.1, .pessimistic = 0.5};

typedef struct Entry
{
	Planning *planning;
	Query *query;
	PlannedStmt *stmt;
} Entry;

void
contest_begin(Contest *contest, Planning *planning, PlannedStmt *stock)
{
	*contest = (Contest){
		.planning = planning,
		.stock = stock,
		.stock_effort = planning->effort,
		.plans_left = MAX_ALTERNATIVES,
		.best = stock,
		.appraisal = {.expected = cost_ceiling(stock)},
		.decisions = planning->decisions,
	};

	/* Most statements are too cheap to be worth appraising. */
	if (contest_is_open(contest) || planning->wants_refusals)
		contest->appraisal = appraise_plan(stock);
}

void
contest_allow_for_size(Contest *contest, int ctes)
{
	contest->plans_left =
		Min(contest->plans_left, Max(MAX_CTES_REPLANNED / Max(ctes, 1), 1));
}

/* The value of Planning.effort at which the budget is spent. */
static Cost
effort_limit(const Contest *contest)
{
	return contest->stock_effort + BUDGET_SHARE * contest->appraisal.expected;
}

/* Why no further alternative may be planned, or NULL. */
static const Reason *
budget_obstacle(const Contest *contest)
{
	if (settings.debug_ignore_costs)
		return NULL;
	if (contest->planning->effort + contest->stock_effort > effort_limit(contest))
		return because_of(REASON_PLANNING_BUDGET,
						  "is too cheap to repay more planning");
	if (contest->plans_left <= 0)
		return because_of(REASON_PLANNING_BUDGET,
						  "has been planned as often as its size allows");
	return NULL;
}

bool
contest_is_open(const Contest *contest)
{
	return budget_obstacle(contest) == NULL;
}

static bool
is_within(Appraisal new, Appraisal best, Appraisal multiples)
{
	return new.expected <= multiples.expected *best.expected &&new.pessimistic <=
		   multiples.pessimistic *best.pessimistic;
}

static bool
clears_bar(Appraisal new, Appraisal best, Bar bar)
{
	if (settings.debug_ignore_costs)
		return new.expected <= Max(RUINOUS_COST, RUINOUS_MULTIPLE * best.expected);

	return bar == BAR_NONE || is_within(new, best, bar_heights[bar]) ||
		   (bar == BAR_CHEAPER && is_within(new, best, much_safer));
}

static void
plan_entry(void *argument)
{
	Entry *entry = argument;

	entry->stmt = plan_candidate(entry->planning, entry->query);
}

static int
count_applied(List *decisions, Optimization optimization)
{
	int count = 0;
	ListCell *cell;

	foreach(cell, decisions)
	{
		Decision *decision = lfirst(cell);

		count += decision->applied && decision->optimization == optimization;
	}
	return count;
}

/*
 * A cache over tables lowers a plan's cost, but one over a CTE does not, since its
 * hit rate is unknown.  So trading the second for the first only looks cheaper.
 */
static bool
trades_caches(List *new, List *best)
{
	return count_applied(new, OPT_MEMOIZE) < count_applied(best, OPT_MEMOIZE) &&
		   count_applied(new, OPT_CACHING) > count_applied(best, OPT_CACHING);
}

/* The bytes by which a plan's spools are expected to outgrow work_mem. */
static double
expected_spill(const PlannedStmt *stmt)
{
	double spill = 0;
	ListCell *cell;

	foreach(cell, stmt->subplans)
	{
		Plan *plan = lfirst(cell);

		if (plan != NULL && IsA(plan, CustomScan) &&
			((CustomScan *) plan)->methods == &producer_methods)
			spill +=
				Max(plan->plan_rows * (plan->plan_width + SizeofMinimalTupleHeader) -
						work_mem * 1024.0,
					0);
	}
	return spill;
}

/* If not even stock's spools are expected to fit, the estimates tell us nothing. */
static bool
lacks_temp_space(const PlannedStmt *new, const PlannedStmt *stock)
{
	double before = expected_spill(stock);
	double more = expected_spill(new) - before;

	return more > 0 && !temp_space_allows(more) && temp_space_allows(before);
}

/* Makes the alternative the best, or returns why not. */
static const Reason *
judge(Contest *contest, Query *query, Bar bar)
{
	Planning *planning = contest->planning;
	Entry entry = {.planning = planning, .query = query};
	Appraisal appraisal;
	const Reason *overrun;
	const Reason *objection;
	const Reason *unportable;
	bool planned;

	if (!contest_is_open(contest) && bar != BAR_IMPOSED)
		return budget_obstacle(contest);

	planning->effort_limit =
		settings.debug_ignore_costs || bar == BAR_IMPOSED ? 0 : effort_limit(contest);
	planned = attempt(plan_entry, &entry);
	planning->effort_limit = 0;
	overrun = bar == BAR_IMPOSED ? NULL : budget_obstacle(contest);
	contest->plans_left--;
	if (!planned)
		return overrun ? overrun : because(REASON_PLANNING_FAILED);

	appraisal = appraise_plan(entry.stmt);
	if (bar != BAR_IMPOSED && !clears_bar(appraisal, contest->appraisal, bar))
		return because_of(
			REASON_COSTS_MORE,
			!planning->wants_refusals
				? "higher"
				: psprintf(
					  "%.0f against %.0f, or %.0f against %.0f if few rows turn out to be more",
					  appraisal.expected, contest->appraisal.expected,
					  appraisal.pessimistic, contest->appraisal.pessimistic));
	if (bar != BAR_IMPOSED && !settings.debug_ignore_costs &&
		trades_caches(planning->decisions, contest->decisions))
		return because(REASON_ALREADY_MEMOIZED);
	if (bar != BAR_IMPOSED && lacks_temp_space(entry.stmt, contest->stock))
		return because(REASON_TEMP_SPACE);
	if ((objection = objection_to_plan(planning, entry.stmt)) != NULL ||
		(objection = cursor_objection(planning, entry.stmt, contest->stock)) != NULL)
		return objection;
	if ((unportable = portability_obstacle(entry.stmt, contest->stock)) != NULL)
		return unportable;
	if (adds_checks(entry.stmt, contest->stock))
		return because_of(REASON_PERMISSION_CHECK,
						  "check permissions for a part that PostgreSQL leaves out");
	if (!keep_checks(entry.stmt, contest->stock))
		return because_of(REASON_PERMISSION_CHECK,
						  "skip or add the permission check on a function");

	contest->best = entry.stmt;
	contest->appraisal = appraisal;
	contest->decisions = planning->decisions;
	return NULL;
}

void
contest_withdraw(Contest *contest, const Reason *objection)
{
	Planning *planning = contest->planning;
	ListCell *cell;

	foreach(cell, planning->wants_refusals ? planning->decisions : NIL)
	{
		Decision *decision = lfirst(cell);

		if (decision->applied)
			decision = decision_withdrawn(decision, objection);
		contest->refusals = lappend(contest->refusals, decision);
	}
}

bool
contest_enter(Contest *contest, Query *query, Bar bar)
{
	Planning *planning = contest->planning;
	int proposals = list_length(planning->decisions);
	const Reason *objection = judge(contest, query, bar);

	if (objection == NULL)
		return true;

	/* What was decided while it was being planned concerns no plan that is used. */
	planning->decisions = list_truncate(planning->decisions, proposals);
	contest_withdraw(contest, objection);
	return false;
}

void
contest_keep_refusals(Contest *contest)
{
	ListCell *cell;

	foreach(cell, contest->planning->decisions)
	{
		if (!((Decision *) lfirst(cell))->applied)
			contest->refusals = lappend(contest->refusals, lfirst(cell));
	}
}

static bool
is_decided(List *decisions, const Decision *question)
{
	ListCell *cell;

	foreach(cell, decisions)
	{
		Decision *decision = lfirst(cell);

		if (decision->optimization == question->optimization && decision->cte != NULL &&
			question->cte != NULL && strcmp(decision->cte, question->cte) == 0)
			return true;
	}
	return false;
}

PlannedStmt *
contest_end(Contest *contest)
{
	List *decisions = contest->decisions;
	ListCell *cell;

	/* Several alternatives may have raised the same question. */
	foreach(cell, contest->refusals)
	{
		if (!is_decided(decisions, lfirst(cell)))
			decisions = lappend(decisions, lfirst(cell));
	}
	contest->planning->decisions = decisions;
	return contest->best;
}
