/*
 * plan_comparison.c
 *		Planning candidates, within a budget, and keeping the best.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"

#include "analysis/foreign_reads.h"
#include "base/plan_kinds.h"
#include "base/settings.h"
#include "base/temp_space.h"
#include "context/decision.h"
#include "cost/planning_effort.h"
#include "executor/producer.h"
#include "postplan/remote/portable_plans.h"
#include "search/guess_objections.h"
#include "search/permissions.h"
#include "search/plan_comparison.h"
#include "search/plan_objections.h"
#include "search/plan_once.h"
#include "search/stock_plan.h"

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

void
search_begin(PlanSearch *search, Planning *planning, Candidate *base)
{
	Candidate *first = planning->candidate;

	*search = (PlanSearch){
		.context = {.planning = planning, .first_plan = first->plan},
		.first = first,
		.first_effort = planning->effort,
		.plans_left = MAX_ALTERNATIVES,
		.base = base,
		.best = first,
		.appraisal = {.expected = first->is_small ? 0 : cost_ceiling(first->plan)},
	};
}

void
search_allow_for_size(PlanSearch *search, int ctes)
{
	search->plans_left =
		Min(search->plans_left, Max(MAX_CTES_REPLANNED / Max(ctes, 1), 1));
}

/* The value of Planning.effort at which the budget is spent. */
static Cost
effort_limit(const PlanSearch *search)
{
	return search->first_effort +
		   BUDGET_SHARE * (search->appraisal.expected - search->appraisal.doubtful);
}

const Reason *
budget_obstacle(const PlanSearch *search)
{
	if (search->closed != NULL)
		return search->closed;
	if (settings.debug_ignore_costs)
		return NULL;
	if (search->context.planning->effort + search->first_effort > effort_limit(search))
		return because_of(REASON_PLANNING_BUDGET,
						  "is too cheap to repay more planning");
	if (search->plans_left <= 0)
		return because_of(REASON_PLANNING_BUDGET,
						  "has been planned as often as its size allows");
	return NULL;
}

static bool
is_within(Appraisal offer, Appraisal best, Appraisal multiples)
{
	return offer.expected <= multiples.expected * best.expected &&
		   offer.pessimistic <= multiples.pessimistic * best.pessimistic;
}

static bool
clears_bar(Appraisal offer, Appraisal best, Bar bar)
{
	if (settings.debug_ignore_costs)
		return offer.expected <= Max(RUINOUS_COST, RUINOUS_MULTIPLE * best.expected);

	return bar == BAR_NONE || is_within(offer, best, bar_heights[bar]) ||
		   (bar == BAR_CHEAPER && is_within(offer, best, much_safer));
}

/*
 * A cache over tables lowers a plan's cost, but one over a CTE does not, since its
 * hit rate is unknown.  So trading the second for the first only looks cheaper.
 */
static bool
trades_caches(const Candidate *offer, const Candidate *best)
{
	return offer->cte_caches < best->cte_caches &&
		   offer->table_caches > best->table_caches;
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

		if (plan != NULL && is_custom(plan, &producer_methods))
			spill +=
				Max(plan->plan_rows * (plan->plan_width + SizeofMinimalTupleHeader) -
						work_mem * 1024.0,
					0);
	}
	return spill;
}

/* If not even the first plan's spools are expected to fit, estimates are no guide. */
static bool
lacks_temp_space(const PlannedStmt *offer, const PlannedStmt *first)
{
	double before = expected_spill(first);
	double more = expected_spill(offer) - before;

	return more > 0 && !temp_space_allows(more) && temp_space_allows(before);
}

/* Why a plan is not worth having instead of the best, or NULL. */
static const Reason *
cost_objection(PlanSearch *search, Candidate *candidate, Appraisal appraisal, Bar bar)
{
	Appraisal best = search->appraisal;

	if (!clears_bar(appraisal, best, bar))
		return because_of(
			REASON_COSTS_MORE,
			!search->context.planning->wants_refusals
				? "higher"
				: psprintf(
					  "%.0f against %.0f, or %.0f against %.0f if few rows turn out to be more",
					  appraisal.expected, best.expected, appraisal.pessimistic,
					  best.pessimistic));
	if (!settings.debug_ignore_costs && trades_caches(candidate, search->best))
		return because(REASON_ALREADY_MEMOIZED);
	if (lacks_temp_space(candidate->plan, search->first->plan))
		return because(REASON_TEMP_SPACE);
	return settings.debug_ignore_costs
			   ? NULL
			   : guess_objection(search, candidate, appraisal.expected, bar);
}

/*
 * Could the first plan differ from stock's in what safety_objection() compares?  Our
 * estimates and paths change the methods of joins and the workers, which a cursor
 * notices, and what foreign servers are asked.  They do not change which subqueries
 * core plans, and narrow_recursions() keeps the checks of those.
 */
static bool
needs_stock_plan(const PlanSearch *search)
{
	Planning *planning = search->context.planning;

	return may_scroll_by_chance(planning) ||
		   (planning->cursor_options & CURSOR_OPT_FAST_PLAN) ||
		   reads_foreign_table(statement_properties(planning)->inventory->top);
}

/* Why a plan may not stand in for stock's, or NULL.  If it may, it gains its checks. */
static const Reason *
safety_objection(PlanSearch *search, PlannedStmt *plan)
{
	Planning *planning = search->context.planning;
	const Reason *objection = objection_to_plan(planning, plan);
	PlannedStmt *stock;

	if (objection != NULL)
		return objection;
	stock = needs_stock_plan(search) ? stock_plan(search) : search->first->plan;
	if (stock == NULL)
		return because(REASON_PLANNING_FAILED);

	if ((objection = cursor_objection(planning, plan, stock)) != NULL ||
		(objection = portability_obstacle(plan, stock)) != NULL)
		return objection;
	if (adds_checks(plan, stock))
		return because_of(REASON_PERMISSION_CHECK,
						  "check permissions for a part that PostgreSQL leaves out");
	if (!keep_checks(plan, stock))
		return because_of(REASON_PERMISSION_CHECK,
						  "skip or add the permission check on a function");

	/* That has those on the functions that were narrowed out of a recursion. */
	if (stock != search->first->plan)
		keep_dependencies(plan, search->first->plan);
	return NULL;
}

/* Makes the current candidate the best, or returns why not. */
static const Reason *
judge(PlanSearch *search, Bar bar)
{
	Planning *planning = search->context.planning;
	Candidate *candidate = planning->candidate;
	bool is_imposed = bar == BAR_IMPOSED;
	const Reason *objection = is_imposed ? NULL : budget_obstacle(search);
	Appraisal appraisal;
	bool planned;

	if (objection != NULL)
		return objection;

	Assert(search->closed == NULL);
	planning->effort_limit =
		settings.debug_ignore_costs || is_imposed ? 0 : effort_limit(search);
	planned = plan_alternative(planning);
	planning->effort_limit = 0;
	objection = is_imposed ? NULL : budget_obstacle(search);
	search->plans_left--;
	if (!planned)
		return objection ? objection : because(REASON_PLANNING_FAILED);

	appraisal = appraise_plan(candidate->plan);
	objection = is_imposed ? NULL : cost_objection(search, candidate, appraisal, bar);
	if (objection == NULL)
		objection = safety_objection(search, candidate->plan);
	if (objection == NULL)
	{
		search->best = candidate;
		search->appraisal = appraisal;
	}
	return objection;
}

bool
search_consider(PlanSearch *search, Bar bar)
{
	Planning *planning = search->context.planning;
	Candidate *candidate = planning->candidate;
	int proposals = list_length(candidate->decisions);
	const Reason *objection = judge(search, bar);

	if (objection == NULL)
		return true;

	/* What was decided while it was being planned concerns no plan that is used. */
	candidate->decisions = list_truncate(candidate->decisions, proposals);
	withdraw_decisions(planning, objection);
	search_keep_refusals(search);
	return false;
}

void
search_keep_refusals(PlanSearch *search)
{
	search->refusals =
		list_concat(search->refusals,
					refused_decisions(search->context.planning->candidate->decisions));
}

Estimate
estimate_query(Planning *planning, Query *query)
{
	Candidate *caller = planning->candidate;
	Candidate *trial = begin_candidate(planning, query);
	Estimate estimate = NO_ESTIMATE;

	if (query != NULL && plan_alternative(planning))
	{
		Plan *plan = trial->plan->planTree;

		estimate = (Estimate){plan->total_cost, plan->plan_rows, plan->plan_width};
	}
	planning->candidate = caller;
	return estimate;
}
