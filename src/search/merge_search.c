/*
 * merge_search.c
 *		Choosing which repeated subqueries to give one producer.
 */
#include "postgres.h"

#include "rewrite/merging/merge_analysis.h"
#include "search/merge_search.h"
#include "search/policy.h"

/* What BAR_CHEAPER asks of a statement's cost, we first ask of its size. */
#define LEAST_SHARE_SAVED 0.2

/* Are they so few, among more than we can merge, that they cannot clear the bar? */
static bool
are_negligible(List *merges)
{
	const Profile *profiles = ((Merge *) linitial(merges))->profiles;
	double saved = 0;
	ListCell *merge;
	ListCell *cell;

	if (list_length(merges) < MAX_MERGES || settings.debug_ignore_costs)
		return false;
	foreach(merge, merges)
	{
		for_each_from(cell, ((Merge *) lfirst(merge))->members, 1)
			saved += profiles[lfirst_int(cell)].size;
	}
	return saved < LEAST_SHARE_SAVED * profiles[0].size;
}

/* Returns those that the best candidate has. */
static List *
choose_by_cost(PlanSearch *search, List *merges)
{
	Bar bar = highest_bar(merges);
	List *chosen = NIL;
	ListCell *cell;

	if (are_negligible(merges))
		return NIL;
	if (try_sites(search, merges, bar))
		return merges;

	/* Among so many, one alone seldom saves enough to repay planning all the rest. */
	if (list_length(merges) == 1 || list_length(merges) == MAX_MERGES)
		return NIL;

	foreach(cell, merges)
	{
		List *more = lappend(list_copy(chosen), lfirst(cell));

		if (has_budget(search) && try_sites(search, more, bar))
			chosen = more;
	}
	return chosen;
}

static Cte *
producer_named(Inventory *inventory, const char *name)
{
	ListCell *cell;

	foreach(cell, inventory->ctes)
	{
		if (strcmp(((Cte *) lfirst(cell))->expr->ctename, name) == 0)
			return lfirst(cell);
	}
	elog(ERROR, "could not find CTE \"%s\"", name);
}

/* A policy is shown each producer as it would be if all were made. */
static List *
wanted_by_policy(PlanSearch *search, List *merges, List *chosen)
{
	Planning *planning = search->context.planning;
	Candidate *all = search->rewrite->apply(&search->context, merges);
	MergeAnalysis *merged =
		analyze_repeats(planning, candidate_properties(planning, all));
	List *wanted = NIL;
	ListCell *cell;

	foreach(cell, merges)
	{
		Merge *merge = lfirst(cell);

		if (policy_shares(merged, producer_named(merged->inventory, merge->name),
						  merge->optimization == OPT_REUSE ? SHARED_CTE_REUSE
														   : SHARED_CTE_FUSION,
						  list_member_ptr(chosen, merge)))
			wanted = lappend(wanted, merge);
	}
	return wanted;
}

/* Goes back to the state before the round.  Returns those that the best then has. */
static List *
overrule(PlanSearch *search, const PlanSearch *before, List *chosen, List *wanted)
{
	Planning *planning = search->context.planning;
	ListCell *cell;

	search->base = before->base;
	search->choices = before->choices;
	search->best = before->best;
	search->appraisal = before->appraisal;

	begin_candidate(planning, NULL);
	foreach(cell, list_difference_ptr(chosen, wanted))
	{
		Merge *merge = lfirst(cell);

		decision_refused(planning, merge->name, merge->optimization,
						 because_of(REASON_POLICY, "keeps the subqueries apart"));
	}
	search_keep_refusals(search);

	return wanted != NIL && try_sites(search, wanted, BAR_IMPOSED) ? wanted : NIL;
}

bool
search_merges(PlanSearch *search, List *merges)
{
	const PlanSearch before = *search;
	List *chosen = choose_by_cost(search, merges);
	List *wanted;

	if (!policy_is_installed())
		return true;

	wanted = wanted_by_policy(search, merges, chosen);
	if (list_difference_ptr(wanted, chosen) != NIL ||
		list_difference_ptr(chosen, wanted) != NIL)
		chosen = overrule(search, &before, chosen, wanted);

	/* The next round would ask again about those that were turned down. */
	return list_length(chosen) == list_length(merges);
}
