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
#include "planner/estimates.h"
#include "rewrite/choose.h"
#include "rewrite/contest.h"
#include "rewrite/narrow.h"
#include "rewrite/one_row.h"
#include "rewrite/sql_functions.h"
#include "rewrite/treatment.h"
#include "settings.h"

/* Inlining some readers leaves the producer, so it pays only if readers cost this much.
 */
#define READERS_SHARE 0.3

/* A form of the statement that alternatives are copied from. */
typedef struct Source
{
	Query *query;
	List *decisions; /* that led to it */
	Sensitivity *sensitivity;
} Source;

typedef struct Search
{
	Contest contest;
	Source source;
	List *treatments; /* those in the best plan */
} Search;

static bool
is_producer(const Cte *cte)
{
	return !cte_is_unused(cte) && !core_inlines(cte);
}

/* Returns whether some producer's readers will get estimates. */
static bool
offer_estimates(Planning *planning, Inventory *inventory, Sensitivity *sensitivity)
{
	const char *obstacle = NULL;
	bool has_producer = false;
	ListCell *cell;

	foreach(cell, settings.enable_estimates ? inventory->ctes : NIL)
	{
		Cte *cte = lfirst(cell);

		if (cte->expr->cterecursive || !is_producer(cte))
			continue;
		if (!has_producer)
			obstacle = replanning_obstacle(
				sensitivity ? sensitivity
							: find_sensitivity(inventory, planning->cursor_options));
		has_producer = true;
		if (obstacle == NULL || !planning->wants_refusals)
			break;
		decision_refused(planning, cte->expr->ctename, OPT_ESTIMATES,
						 "another plan might not be safe, since the statement %s",
						 obstacle);
	}

	estimates_prepare(planning, has_producer && obstacle == NULL);
	return has_producer && obstacle == NULL;
}

static Source
make_source(Planning *planning, Query *query)
{
	return (Source){
		.query = query,
		.decisions = planning->decisions,
		.sensitivity =
			find_sensitivity(take_inventory(query), planning->cursor_options),
	};
}

static Query *
copy_source(Planning *planning, const Source *source)
{
	planning->decisions = list_copy(source->decisions);
	return copyObject(source->query);
}

/*
 * Narrows the producers of a copy of the source and enters it, unless it is then
 * the same as a plan that we have.
 */
static bool
enter(Search *search, const Source *source, Query *query, bool is_new, Bar bar)
{
	Planning *planning = search->contest.planning;

	is_new |= narrow_ctes(planning, query);
	offer_estimates(planning, source->sensitivity->inventory, source->sensitivity);
	if (is_new)
		return contest_enter(&search->contest, query, bar);
	contest_keep_refusals(&search->contest);
	return false;
}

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
		enter(search, &source, copy_source(planning, &source), true,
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
	else if (enter(search, &search->source, query, true, bar))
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

		enter(search, source, copy_source(planning, source), is_new,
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
