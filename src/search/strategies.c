/*
 * strategies.c
 *		Ways to choose among the sites that a rewrite has found.
 */
#include "postgres.h"

#include "rewrite/narrowing/narrow.h"
#include "search/estimate_offers.h"
#include "search/strategies.h"

/* Returns NULL if nothing changed. */
static Candidate *
apply_rewrite(PlanSearch *search, List *sites)
{
	Candidate *candidate = search->rewrite->apply(&search->context, sites);

	Assert(candidate == NULL || candidate == search->context.planning->candidate);
	Assert(candidate == NULL || candidate->query != search->context.base->query);
	return candidate;
}

/*
 * The current candidate has estimates if the form is safe to plan anew.  If core spoils
 * it with a bet on an early stop, it may still win without that.
 */
static bool
consider_with_estimates(PlanSearch *search, Candidate *form, Bar bar)
{
	Planning *planning = search->context.planning;
	Candidate *bold = planning->candidate;
	Candidate *wary = copy_candidate(planning, bold);

	planning->candidate = bold;
	bold->expects_late_rows = search->best->expects_late_rows;
	offer_estimates(planning, form);
	if (search_consider(search, bar))
		return true;
	if (!bold->bets_on_early_stop || bold->expects_late_rows || !has_budget(search))
		return false;

	/* It also does without the best plan's own bets, which may be good ones. */
	planning->candidate = wary;
	wary->narrowed = bold->narrowed;
	wary->expects_late_rows = true;
	offer_estimates(planning, form);
	return search_consider(search, Max(bar, BAR_NO_WORSE));
}

/*
 * Every candidate is narrowed last, since any rewrite may leave rows or columns unused.
 */
static bool
narrow_and_consider(PlanSearch *search, Candidate *form, Bar bar)
{
	Planning *planning = search->context.planning;

	narrow_ctes(planning, planning->candidate->query);
	return consider_with_estimates(search, form, bar);
}

bool
try_sites(PlanSearch *search, List *sites, Bar bar)
{
	Candidate *form = apply_rewrite(search, sites);

	search_keep_refusals(search);
	if (form == NULL)
		return false;

	copy_candidate(search->context.planning, form);
	if (!narrow_and_consider(
			search, search->rewrite->keeps_safety ? search->context.base : form, bar))
		return false;
	search->base = form;
	search->choices = NIL;
	return true;
}

bool
try_sites_over_base(PlanSearch *search, List *sites, Bar bar)
{
	Assert(search->rewrite->keeps_safety);
	if (apply_rewrite(search, sites) == NULL)
	{
		search_keep_refusals(search);
		if (bar != BAR_IMPOSED)
			return false;
		copy_candidate(search->context.planning, search->context.base);
	}
	return narrow_and_consider(search, search->context.base, bar);
}

Bar
highest_bar(List *sites)
{
	Bar bar = BAR_NONE;
	ListCell *cell;

	foreach(cell, sites)
		bar = Max(bar, ((Site *) lfirst(cell))->bar);
	return bar;
}

bool
adopt_unplanned(PlanSearch *search, List *sites)
{
	Candidate *form = apply_rewrite(search, sites);

	Assert(search->best == search->first);
	if (form != NULL)
		search->base = form;
	return true;
}

bool
try_together(PlanSearch *search, List *sites)
{
	try_sites(search, sites, highest_bar(sites));
	return true;
}

bool
try_until_one_wins(PlanSearch *search, List *sites)
{
	ListCell *cell;

	foreach(cell, sites)
	{
		Site *site = lfirst(cell);

		if (try_sites(search, list_make1(site), site->bar))
			break;
	}
	return true;
}

bool
try_base(PlanSearch *search, List *sites)
{
	Planning *planning = search->context.planning;
	Candidate *base = search->context.base;
	Candidate *candidate;
	bool is_sure_gain;

	if (search->best != search->first ||
		candidate_inventory(planning, base)->ctes == NIL)
		return true;

	/* Even what is free may not have been had for the statement as it was written. */
	candidate = copy_candidate(planning, base);
	is_sure_gain = base->has_narrowed_recursion ||
				   (base->may_gain_estimates && has_estimates(planning, base));
	if (narrow_ctes(planning, candidate->query) || is_sure_gain)
		consider_with_estimates(search, base, is_sure_gain ? BAR_NONE : BAR_NO_WORSE);
	else
		search_keep_refusals(search);
	return true;
}
