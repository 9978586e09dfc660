/*
 * merge_search.c
 *		Choosing which repeated subqueries to give one producer.
 *
 * Identical subqueries come first, and then those that can be fused.  The Merges of
 * one round do not overlap; identical subqueries within them wait for the next.
 * Last, the readers of a CTE may have their aggregates fused (see eager_aggregation.c).
 */
#include "postgres.h"

#include "base/settings.h"
#include "rewrite/merging/eager_aggregation.h"
#include "rewrite/merging/fused_scan.h"
#include "rewrite/merging/fusion.h"
#include "rewrite/merging/reuse.h"
#include "search/merge_search.h"
#include "search/policy.h"

/* A fixed number keeps the total linear in the size of the statement. */
#define MAX_ROUNDS 3

/* What BAR_CHEAPER asks of a statement's cost, we first ask of its size. */
#define LEAST_SHARE_SAVED 0.2

/* The statement with some Merges applied. */
typedef struct Merged
{
	List *merges;
	Source source;
} Merged;

static Merged
apply_merges(Search *search, const Analysis *analysis, List *merges)
{
	Planning *planning = search->contest.planning;
	Query *query = copy_source(planning, &search->source);
	Inventory *inventory = take_inventory(query);
	ListCell *merge_cell;
	ListCell *cell;

	/* Once a CTE has been edited, the inventory does not know all that it reads. */
	foreach(cell, inventory->ctes)
		cte_hazards(lfirst(cell), HAZARDS_OF_READING_AHEAD);

	foreach(merge_cell, merges)
	{
		Merge *merge = lfirst(merge_cell);
		List *members = NIL;

		foreach(cell, merge->members)
			members = lappend(members, list_nth(inventory->levels, lfirst_int(cell)));

		if (merge->optimization == OPT_REUSE)
			reuse_subquery(analysis->profiles, merge->name, members);
		else
			fuse_subqueries(merge->name, members);
		decision_applied(planning, merge->name, merge->optimization,
						 because_of(merge->optimization == OPT_REUSE
										? REASON_SUBQUERIES_REUSED
										: REASON_AGGREGATES_FUSED,
									psprintf("%d", list_length(members))));
	}
	return (Merged){.merges = merges, .source = make_source(planning, query)};
}

static void
try_merges(Search *search, const Analysis *analysis, List *merges, Bar bar,
		   Merged *best)
{
	Planning *planning = search->contest.planning;
	Merged merged = apply_merges(search, analysis, merges);

	if (enter_alternative(search, &merged.source, copy_source(planning, &merged.source),
						  true, bar))
		*best = merged;
}

/* Are they so few, among more than we can merge, that they cannot clear the bar? */
static bool
are_negligible(const Analysis *analysis, List *merges)
{
	double saved = 0;
	ListCell *merge;
	ListCell *cell;

	if (list_length(merges) < MAX_MERGES || settings.debug_ignore_costs)
		return false;
	foreach(merge, merges)
	{
		for_each_from(cell, ((Merge *) lfirst(merge))->members, 1)
			saved += analysis->profiles[lfirst_int(cell)].size;
	}
	return saved < LEAST_SHARE_SAVED * analysis->profiles[0].size;
}

static Merged
choose_by_cost(Search *search, const Analysis *analysis, List *merges)
{
	Contest *contest = &search->contest;
	Merged best = {.source = search->source};
	ListCell *cell;

	if (are_negligible(analysis, merges))
		return best;
	if (contest_is_open(contest) || contest->planning->wants_refusals)
		try_merges(search, analysis, merges, BAR_CHEAPER, &best);

	/* Among so many, one alone seldom saves enough to repay planning all the rest. */
	if (best.merges != NIL || list_length(merges) == 1 ||
		list_length(merges) == MAX_MERGES)
		return best;

	foreach(cell, merges)
	{
		if (contest_is_open(contest))
			try_merges(search, analysis, lappend(list_copy(best.merges), lfirst(cell)),
					   BAR_CHEAPER, &best);
	}
	return best;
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
wanted_by_policy(Search *search, const Analysis *analysis, List *merges, List *chosen)
{
	Planning *planning = search->contest.planning;
	Merged all = apply_merges(search, analysis, merges);
	Analysis *merged = analyze_repeats(planning, all.source.sensitivity);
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

static Merged
overrule(Search *search, const Analysis *analysis, const Contest *before, List *chosen,
		 List *wanted)
{
	Contest *contest = &search->contest;
	Merged best = {.source = search->source};
	ListCell *cell;

	contest->best = before->best;
	contest->appraisal = before->appraisal;
	contest->decisions = before->decisions;

	contest->planning->decisions = NIL;
	foreach(cell, list_difference_ptr(chosen, wanted))
	{
		Merge *merge = lfirst(cell);

		decision_refused(contest->planning, merge->name, merge->optimization,
						 because_of(REASON_POLICY, "keeps the subqueries apart"));
	}
	contest_keep_refusals(contest);

	if (wanted != NIL)
		try_merges(search, analysis, wanted, BAR_IMPOSED, &best);
	return best;
}

/* Returns whether another round may find more. */
static bool
run_round(Search *search, Optimization optimization)
{
	Contest *contest = &search->contest;
	Planning *planning = contest->planning;
	Contest before = *contest;
	Analysis *analysis;
	List *merges;
	Merged best;

	if (!contest_is_open(contest) && !planning->wants_refusals &&
		!policy_is_installed())
		return false;

	planning->decisions = NIL;
	analysis = analyze_repeats(planning, search->source.sensitivity);
	merges = optimization == OPT_REUSE ? find_identical(analysis)
									   : find_fusions(analysis, contest);
	contest_keep_refusals(contest);
	if (merges == NIL)
		return false;

	best = choose_by_cost(search, analysis, merges);
	if (policy_is_installed())
	{
		List *wanted = wanted_by_policy(search, analysis, merges, best.merges);

		if (list_difference_ptr(wanted, best.merges) != NIL ||
			list_difference_ptr(best.merges, wanted) != NIL)
			best = overrule(search, analysis, &before, best.merges, wanted);

		/* The next round would ask again about those that were turned down. */
		search->source = best.source;
		return list_length(best.merges) == list_length(merges);
	}

	search->source = best.source;
	return best.merges != NIL;
}

bool
merge_repeats(Search *search)
{
	Query *original = search->source.query;

	/* The statement itself, and two subqueries */
	if (list_length(search->source.sensitivity->inventory->levels) < 3)
		return false;

	for (int round = 0; settings.enable_reuse && round < MAX_ROUNDS; round++)
	{
		if (!run_round(search, OPT_REUSE))
			break;
	}
	if (settings.enable_fusion)
		run_round(search, OPT_FUSION);
	summarize_ctes(search);
	return search->source.query != original;
}
