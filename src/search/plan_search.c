/*
 * plan_search.c
 *		Choosing among the rewritten forms of a statement.
 *
 * The statement is planned as it stands, and that plan's cost sets the budget for the
 * candidates of the rewrites.
 */
#include "postgres.h"

#include "analysis/core_behavior.h"
#include "analysis/foreign_reads.h"
#include "analysis/level_hazards.h"
#include "analysis/query_shape.h"
#include "base/function_calls.h"
#include "base/plan_walker.h"
#include "context/decision.h"
#include "cost/planning_effort.h"
#include "postplan/paging/late_columns.h"
#include "postplan/statement_constants.h"
#include "rewrite/coalescing/coalescing.h"
#include "rewrite/inlining/constant_ctes.h"
#include "rewrite/inlining/materialize_choice.h"
#include "rewrite/merging/eager_aggregation.h"
#include "rewrite/merging/fusion.h"
#include "rewrite/merging/reuse.h"
#include "rewrite/narrowing/narrow.h"
#include "rewrite/narrowing/window_filters.h"
#include "rewrite/normalizing/function_inlining.h"
#include "rewrite/normalizing/join_sums.h"
#include "rewrite/normalizing/view_flattening.h"
#include "search/estimate_offers.h"
#include "search/guess_objections.h"
#include "search/materialize_search.h"
#include "search/merge_search.h"
#include "search/original.h"
#include "search/permissions.h"
#include "search/plan_objections.h"
#include "search/plan_once.h"
#include "search/plan_search.h"
#include "search/policy.h"
#include "search/stock_limits.h"

typedef struct Pass
{
	const Rewrite *rewrite; /* or NULL, for a strategy that needs no sites */
	Strategy strategy;
} Pass;

/*
 * The rewrites, in order of how surely they help.  Each builds on those that have won
 * so far.  One that is listed again runs again only if the base has changed.
 */
static const Pass passes[] = {
	/* These show the others more, and change no plan by themselves. */
	{&function_inlining, adopt_unplanned},
	{&join_sum_guarding, adopt_unplanned},

	/* Each candidate from here on is also narrowed; see rewrite/narrowing/narrow.h. */
	{&constant_cte_folding, try_until_one_wins},
	{&view_flattening, try_together},
	{&window_filtering, try_together},
	{NULL, try_base},
	{&materialize_choice, search_cte_choices},

	/* Identical subqueries within those of one round wait for the next. */
	{&subquery_reuse, search_merges},
	{&subquery_reuse, search_merges},
	{&subquery_reuse, search_merges},
	{&aggregate_fusion, search_merges},
	{&eager_aggregation, try_together},
	{&subquery_coalescing, try_together},
	{&materialize_choice, search_cte_choices},
};

/* How far a search has come. */
typedef struct Progress
{
	PlanSearch search;
	size_t next_pass;
	const Candidate *bases[lengthof(passes)]; /* that each pass is done with */
} Progress;

static Estimate
estimate_within_budget(RewriteContext *context, Query *query)
{
	return has_budget((PlanSearch *) context) ? estimate_query(context->planning, query)
											  : NO_ESTIMATE;
}

/*
 * The rewrite gets a base of its own, so that what it assumes in finding its sites
 * burdens only its own candidates.
 */
static void
begin_rewrite(PlanSearch *search, const Rewrite *rewrite)
{
	RewriteContext *context = &search->context;
	Candidate *base = search->base;

	search->rewrite = rewrite;
	context->base = derive_candidate(context->planning, base, base->query);
	context->base->properties = base->properties;
	context->readers_matter = readers_matter(search->appraisal);

	context->estimate = estimate_within_budget;
}

static bool
is_done_with_base(const Progress *progress, const Rewrite *rewrite)
{
	for (size_t i = 0; i < progress->next_pass; i++)
	{
		if (passes[i].rewrite == rewrite && progress->bases[i] == progress->search.base)
			return true;
	}
	return false;
}

static void
run_next_pass(Progress *progress)
{
	PlanSearch *search = &progress->search;
	RewriteContext *context = &search->context;
	const Pass *pass = &passes[progress->next_pass];
	Candidate *base = search->base;
	List *sites = NIL;

	progress->bases[progress->next_pass] = base;
	if (!is_done_with_base(progress, pass->rewrite))
	{
		begin_rewrite(search, pass->rewrite);
		search_allow_for_size(
			search,
			list_length(candidate_inventory(context->planning, context->base)->ctes));
		if (pass->rewrite != NULL)
			sites = pass->rewrite->find_sites(context);
		search_keep_refusals(search);
		if ((sites != NIL || pass->rewrite == NULL) && !pass->strategy(search, sites))
			progress->bases[progress->next_pass] = search->base;

		base->properties = context->base->properties;
	}
	progress->next_pass++;
}

/*
 * "WITH RECURSIVE r AS (...) SELECT ... FROM r" leaves nothing to choose, and its
 * estimate is often high enough to make us look.
 */
static bool
is_lone_recursion(Query *query)
{
	CommonTableExpr *cte =
		list_length(query->cteList) == 1 ? linitial(query->cteList) : NULL;
	Inventory *inventory;

	if (cte == NULL || !cte->cterecursive || query->hasSubLinks ||
		sole_from_item(query) == 0)
		return false;
	inventory = take_inventory(query);
	return list_length(inventory->ctes) == 1 && inventory->top->readers != NIL &&
		   !checks_depend_on_plan(inventory) && !reads_foreign_table(inventory->top) &&
		   !has_join_on_sum(inventory);
}

/* A Sort computes nothing itself, so its input has computed all of the columns. */
static bool
sorts_last(const Plan *plan)
{
	if (computes_late_columns(plan))
		return sorts_last(outerPlan(plan));
	if (IsA(plan, Limit))
	{
		Node *count = ((const Limit *) plan)->limitCount;

		return sorts_last(outerPlan(plan)) && count != NULL &&
			   value_is(count, IS_POSITIVE);
	}
	if (IsA(plan, GatherMerge) || IsA(plan, Unique))
		return sorts_last(outerPlan(plan)) &&
			   !expression_hazards((Node *) plan->targetlist, HAZARD_RAISES);
	return IsA(plan, Sort);
}

static bool
merges_without_sorting(Plan **link, void *context)
{
	return IsA(*link, MergeJoin) && !IsA(outerPlan(*link), Sort);
}

static bool
has_shared_cte(const Inventory *inventory)
{
	ListCell *cell;

	foreach(cell, inventory->ctes)
	{
		if (((Cte *) lfirst(cell))->expr->cterefcount > 1)
			return true;
	}
	return false;
}

/* Why what we did for the first plan turns out to have been unsafe, or NULL. */
static const Reason *
objection_to_first_plan(Planning *planning, const Candidate *first)
{
	if (!first->is_guided && !first->is_rewritten)
		return NULL;
	if (pinning_reason(planning) != NULL)
		return pinning_reason(planning);
	if (planning->has_dead_part &&
		has_shared_cte(statement_properties(planning)->inventory) &&
		statement_may_raise(statement_properties(planning)->inventory))
		return prefaced("a reader never starts, and ", NULL,
						said_of("the statement", because(REASON_MAY_RAISE)));
	return objection_to_plan(planning, first->plan);
}

/* What most statements are too cheap to need.  Any assumption goes to the base. */
static void
study_first_plan(PlanSearch *search)
{
	Planning *planning = search->context.planning;

	search->base = derive_candidate(planning, search->base, search->base->query);
	planning->sorts_last = sorts_last(search->first->plan->planTree);
	planning->sorts_to_merge =
		!statement_visit_plans(search->first->plan, merges_without_sorting, NULL);

	/*
	 * Stock may do without those Sorts, if the first plan owes them to estimates that
	 * were safe only for a caller who reads every row.
	 */
	search->base->assumptions =
		list_concat_unique(search->base->assumptions, search->first->assumptions);
}

/* Each test is dearer than the one before, and most statements fail the first. */
static bool
may_repay_search(PlanSearch *search)
{
	Planning *planning = search->context.planning;

	if (!has_budget(search))
		return false;
	if (is_lone_recursion(planning->original))
	{
		search->closed = because_of(REASON_PLANNING_BUDGET,
									"only reads a recursion, and is planned once");
		return false;
	}

	search->appraisal = appraise_plan(search->first->plan);
	if (!has_budget(search))
		return false;
	planning->effort += size_effort(planning->original);
	search->first_effort = planning->effort;
	return has_budget(search);
}

/* A policy is asked whatever the budget, and has the last word. */
static void
run_passes(Progress *progress)
{
	PlanSearch *search = &progress->search;
	Planning *planning = search->context.planning;
	bool has_policy = policy_is_installed();

	if (has_policy)
		search->appraisal = appraise_plan(search->first->plan);
	if (!(has_policy || may_repay_search(search)) || pinning_reason(planning) != NULL)
		return;

	study_first_plan(search);
	while (progress->next_pass < lengthof(passes) && (has_policy || has_budget(search)))
		run_next_pass(progress);
	if (has_policy)
	{
		begin_rewrite(search, &materialize_choice);
		apply_policy(search);
	}
}

/* Runs the passes that the search did not reach, and refuses all that they offer. */
static List *
explain_remaining_passes(Planning *planning, void *argument)
{
	Progress progress = *(Progress *) argument;
	PlanSearch *search = &progress.search;

	search->closed = budget_obstacle(search);
	search->context.planning = planning;
	search->refusals = NIL;
	if (progress.next_pass == 0)
	{
		search->appraisal = appraise_plan(search->first->plan);
		study_first_plan(search);
	}
	while (progress.next_pass < lengthof(passes))
		run_next_pass(&progress);
	Assert(search->best == ((Progress *) argument)->search.best);

	begin_candidate(planning, NULL);
	if (planning->has_cte)
		refuse_estimates(planning, search->base);
	search_keep_refusals(search);
	return search->refusals;
}

static List *
explain_narrowing(Planning *planning, void *query)
{
	(void) narrow_recursions(planning, copyObject((Query *) query));
	return refused_decisions(planning->candidate->decisions);
}

/* The estimated cost of a recursion says nothing, so this is not chosen by cost. */
static void
narrow_before_planning(Planning *planning, Query *query)
{
	Candidate *base = planning->candidate;

	if (may_narrow_recursions(planning, query) && pinning_reason(planning) == NULL)
	{
		detach_original(planning);
		base->is_rewritten = narrow_recursions(planning, query);
		if (base->is_rewritten)
			keep_original(planning, query);
	}
	else if (planning->wants_refusals && pinning_reason(planning) == NULL)
		base->decisions = explain_aside(planning, explain_narrowing, query);
}

void
choose_plan(Planning *planning, Query *query)
{
	Candidate *base = begin_candidate(planning, NULL);
	Candidate *first;
	const Reason *objection;
	Progress progress;
	PlanSearch *search = &progress.search;

	keep_original(planning, query);
	if (planning->has_recursion)
		narrow_before_planning(planning, query);
	base->query = planning->original;

	first = derive_candidate(planning, base, query);
	first->decisions = list_copy(base->decisions);
	offer_first_estimates(planning);
	plan_first(planning);
	if (planning->takeover != NULL)
		return;

	planning->has_dead_part = first->has_dead_part;
	planning->properties = NULL;
	search_begin(search, planning, base);
	objection = objection_to_first_plan(planning, first);
	if (objection == NULL)
		objection = objection_to_estimates(search);
	if (objection != NULL)
	{
		plan_as_written(planning, objection);
		return;
	}
	if (first->is_rewritten)
		depend_on_functions(first->plan,
							functions_in_expression((Node *) planning->as_written));

	progress.next_pass = 0;
	run_passes(&progress);
	apply_stock_limits(search);

	planning->candidate = search->best;
	if (search->best->is_rewritten)
		compute_constants_once(planning, search->best->plan, first->plan);
	if (planning->wants_refusals && pinning_reason(planning) != NULL)
		refuse_rewrites(planning);
	else if (planning->wants_refusals)
		search->best->decisions = add_refusals(
			search->best->decisions,
			list_concat(search->refusals,
						explain_aside(planning, explain_remaining_passes, &progress)));
}
