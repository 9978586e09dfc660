/*
 * choose.c
 *		Choosing among the rewritten forms of a statement.
 *
 * The statement is planned as it stands, and that plan's cost sets the budget for
 * alternatives.  They are tried in order of how surely they help, and each builds
 * on those that have won so far:
 *
 * 1. CTEs of settings become constants, and producers are narrowed;
 * 2. every CTE is given its treatment (see treatment.h) at once, since inlining
 *    one CTE may pay only if those that it reads are inlined too;
 * 3. one treatment at a time is added, or taken back;
 * 4. one reader at a time is inlined.
 */
#include "postgres.h"

#include "decision.h"
#include "rewrite/alternatives.h"
#include "rewrite/choose.h"
#include "rewrite/narrow.h"
#include "rewrite/one_row.h"
#include "rewrite/sql_functions.h"
#include "rewrite/treatment.h"
#include "settings.h"

/* Inlining some readers leaves the producer, so it pays only if readers cost this much.
 */
#define READERS_SHARE 0.3

static bool
try_folding(Search *search, Folding most)
{
	Planning *planning = search->contest.planning;
	Query *query = copy_source(planning, &search->source);
	Folding folded = fold_one_row_ctes(planning, query, most);
	Source source;
	const char *obstacle;

	contest_keep_refusals(&search->contest);
	if (folded == FOLDED_NOTHING)
		return false;

	/* It is the folded form that counts, in which more is known not to raise. */
	source = make_source(planning, query);
	obstacle = replanning_obstacle(source.sensitivity);
	if (obstacle != NULL)
	{
		contest_withdraw(&search->contest, psprintf("the statement %s", obstacle));
		return false;
	}

	if ((folded == FOLDED_IMMUTABLE || !source.sensitivity->is_volatile) &&
		enter_alternative(search, &source, copy_source(planning, &source), true,
						  folded == FOLDED_IMMUTABLE ? BAR_NONE : BAR_CHEAPER))
	{
		search->source = source;
		return true;
	}
	return folded == FOLDED_STABLE && try_folding(search, FOLDED_IMMUTABLE);
}

static void
try_treatments(Search *search, List *treatments, Bar bar)
{
	Planning *planning = search->contest.planning;
	Query *query;

	if (!contest_is_open(&search->contest) && !planning->wants_refusals)
		return;

	query = copy_source(planning, &search->source);
	if (!apply_treatments(planning, query, treatments))
		contest_keep_refusals(&search->contest);
	else if (enter_alternative(search, &search->source, query, true, bar))
		search->treatments = treatments;
}

static List *
other_ctes(List *treatments, int cte)
{
	List *others = NIL;
	ListCell *cell;

	foreach(cell, treatments)
	{
		if (((Treatment *) lfirst(cell))->cte != cte)
			others = lappend(others, lfirst(cell));
	}
	return others;
}

static void
try_together(Search *search, List *treatments)
{
	Bar bar = BAR_NONE;
	ListCell *cell;

	foreach(cell, treatments)
		bar = Max(bar, ((Treatment *) lfirst(cell))->bar);
	try_treatments(search, treatments, bar);
}

static void
try_toggling(Search *search, Treatment *treatment)
{
	List *others = other_ctes(search->treatments, treatment->cte);

	if (!list_member_ptr(search->treatments, treatment))
		try_treatments(search, lappend(others, treatment), treatment->bar);
	else if (treatment->kind != TREAT_FENCE && !settings.debug_ignore_costs)
		try_treatments(search, others, BAR_NO_DEARER);
}

static void
try_single_readers(Search *search, const Treatment *whole)
{
	const Appraisal *best = &search->contest.appraisal;
	Bitmapset *inlined = NULL;

	for (int reader = 0; reader < whole->reader_count; reader++)
	{
		Treatment *part;

		if (!contest_is_open(&search->contest) ||
			best->expected - best->producers < READERS_SHARE * best->expected ||
			bms_num_members(inlined) + 1 == whole->reader_count)
			return;

		part = palloc(sizeof(Treatment));
		*part = *whole;
		part->readers = bms_add_member(bms_copy(inlined), reader);
		try_treatments(search, lappend(other_ctes(search->treatments, part->cte), part),
					   part->bar);
		if (list_member_ptr(search->treatments, part))
			inlined = part->readers;
	}
}

static void
choose_treatments(Search *search)
{
	Contest *contest = &search->contest;
	List *treatments;
	ListCell *cell;

	contest->planning->decisions = NIL;
	treatments = find_treatments(contest, search->source.sensitivity);
	contest_keep_refusals(contest);
	if (treatments == NIL)
		return;

	try_together(search, treatments);
	foreach(cell, list_length(treatments) > 1 ? treatments : NIL)
	{
		if (contest_is_open(contest))
			try_toggling(search, lfirst(cell));
	}

	foreach(cell, treatments)
	{
		Treatment *treatment = lfirst(cell);

		if (treatment->kind == TREAT_INLINE &&
			!list_member_ptr(search->treatments, treatment))
			try_single_readers(search, treatment);
	}
}

static void
try_alternatives(Search *search, int ctes_in_stock)
{
	Planning *planning = search->contest.planning;
	Query *query = copy_with_functions_expanded(planning, planning->original);
	Source *source = &search->source;
	Inventory *inventory;

	planning->decisions = NIL;
	narrow_recursions(planning, query);
	*source = make_source(planning, query);
	inventory = source->sensitivity->inventory;
	if (inventory->ctes == NIL)
		return;

	if (!settings.enable_inlining || !try_folding(search, FOLDED_STABLE))
	{
		/* The first plan lacks what we do for free, if the CTE was within a function.
		 */
		bool is_new = list_length(inventory->ctes) > ctes_in_stock &&
					  (any_applied(source->decisions) ||
					   offer_estimates(planning, inventory, source->sensitivity));

		enter_alternative(search, source, copy_source(planning, source), is_new,
						  is_new ? BAR_NONE : BAR_NO_WORSE);
	}

	if (settings.enable_inlining &&
		(contest_is_open(&search->contest) || planning->wants_refusals))
		choose_treatments(search);
}

PlannedStmt *
choose_plan(Planning *planning, Query *query)
{
	Search search = {0};
	Inventory *inventory;
	int cte_count;

	/* The estimated cost of a recursion says nothing, so this is not put to the test.
	 */
	narrow_recursions(planning, query);

	inventory = take_inventory(query);
	cte_count = list_length(inventory->ctes);
	offer_estimates(planning, inventory, NULL);
	contest_begin(&search.contest, planning, plan_candidate(planning, query));

	if (contest_is_open(&search.contest) || planning->wants_refusals)
		try_alternatives(&search, cte_count);
	return contest_end(&search.contest);
}
