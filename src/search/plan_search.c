/*
 * plan_search.c
 *		Choosing among the rewritten forms of a statement.
 *
 * The statement is planned as it stands, and that plan's cost sets the budget for
 * alternatives.  They are tried in order of how surely they help, and each builds
 * on those that have won so far:
 *
 * 1. CTEs of settings become constants, and producers are narrowed;
 * 2. every CTE is given its treatment (see materialize_choice.h) at once, since
 *inlining one CTE may pay only if those that it reads are inlined too;
 * 3. one treatment at a time is added, or taken back;
 * 4. only some of a CTE's readers are inlined;
 * 5. repeated subqueries become CTEs (see search/merge_search.c), and if that wins, the
 *    treatments are chosen again;
 * 6. a policy, if one is installed, has the last word.
 */
#include "postgres.h"

#include "analysis/level_hazards.h"
#include "base/function_calls.h"
#include "base/settings.h"
#include "context/assumption.h"
#include "context/decision.h"
#include "rewrite/inlining/constant_ctes.h"
#include "rewrite/inlining/materialize_choice.h"
#include "rewrite/narrowing/narrow.h"
#include "rewrite/normalizing/function_inlining.h"
#include "rewrite/normalizing/join_sums.h"
#include "search/candidate.h"
#include "search/merge_search.h"
#include "search/permissions.h"
#include "search/plan_objections.h"
#include "search/plan_search.h"
#include "search/policy.h"

static bool
try_folding(Search *search, Folding most)
{
	Planning *planning = search->contest.planning;
	Query *query = copy_source(planning, &search->source);
	Folding folded = fold_one_row_ctes(planning, query, most);
	Source source;
	const Reason *obstacle;

	contest_keep_refusals(&search->contest);
	if (folded == FOLDED_NOTHING)
		return false;

	/* It is the folded form that counts, in which more is known not to raise. */
	source = make_source(planning, query);
	obstacle = replanning_obstacle(source.sensitivity);
	if (obstacle == NULL)
		obstacle = unveiling_obstacle(source.sensitivity);
	if (obstacle != NULL)
	{
		contest_withdraw(&search->contest, said_of("the statement", obstacle));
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

/* Returns whether inlining just these readers is the best so far. */
static bool
try_readers(Search *search, const Treatment *whole, Bitmapset *readers, Bar bar)
{
	Treatment *part = palloc(sizeof(Treatment));

	*part = *whole;
	part->readers = readers;
	try_treatments(search, lappend(other_ctes(search->treatments, part->cte), part),
				   bar);
	return list_member_ptr(search->treatments, part);
}

static void
try_some_readers(Search *search, const Treatment *whole)
{
	int selective = bms_num_members(whole->selective);
	Bitmapset *inlined = NULL;
	int reader = -1;

	/* Two readers that want all the rows may do better to go on sharing them. */
	if (list_member_ptr(search->treatments, whole))
	{
		if (selective > 0 && whole->reader_count - selective >= 2 &&
			!settings.debug_ignore_costs)
			try_readers(search, whole, whole->selective, BAR_NO_DEARER);
		return;
	}

	while ((reader = bms_next_member(whole->selective, reader)) >= 0 &&
		   bms_num_members(inlined) + 1 < whole->reader_count &&
		   contest_is_open(&search->contest) &&
		   readers_matter(search->contest.appraisal))
	{
		Bitmapset *readers = bms_add_member(bms_copy(inlined), reader);

		if (try_readers(search, whole, readers, whole->bar))
			inlined = readers;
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

		if (treatment->kind == TREAT_INLINE && !treatment->is_indivisible)
			try_some_readers(search, treatment);
	}
}

/* Returns whether the functions that core expands have brought in a CTE. */
static bool
open_source(Search *search, List *first_decisions)
{
	Planning *planning = search->contest.planning;
	Query *query = expand_functions(planning, planning->original);
	int ctes_in_sight;

	planning->decisions = first_decisions;
	search->source = make_source(planning, planning->original);
	if (query == planning->original)
		return false;

	ctes_in_sight = list_length(search->source.sensitivity->inventory->ctes);
	planning->decisions = list_copy(first_decisions);
	narrow_recursions(planning, query);
	search->source = make_source(planning, query);
	return list_length(search->source.sensitivity->inventory->ctes) > ctes_in_sight;
}

/* Returns whether the source has changed. */
static bool
guard_sums(Search *search)
{
	Planning *planning = search->contest.planning;
	Query *query;

	if (!has_join_on_sum(search->source.sensitivity->inventory))
		return false;
	query = copy_source(planning, &search->source);
	guard_join_sums(take_inventory(query));
	search->source = make_source(planning, query);
	return true;
}

static void
try_alternatives(Search *search, List *first_decisions)
{
	Planning *planning = search->contest.planning;
	Source *source = &search->source;
	bool found_ctes = open_source(search, first_decisions);
	bool guards_sums = guard_sums(search);

	if (source->sensitivity->inventory->ctes == NIL)
	{
		merge_repeats(search);
		return;
	}
	contest_allow_for_size(&search->contest,
						   list_length(source->sensitivity->inventory->ctes));

	if (!settings.enable_inlining || !has_one_row_cte(source->sensitivity->inventory) ||
		!try_folding(search, FOLDED_STABLE))
	{
		/* Even what is free was not to be had for the statement as it stood. */
		bool is_new = (found_ctes && any_applied(source->decisions)) ||
					  ((found_ctes || guards_sums) && has_estimates(source));

		enter_alternative(search, source, copy_source(planning, source), is_new,
						  is_new ? BAR_NONE : BAR_NO_WORSE);
	}

	if (contest_is_open(&search->contest) || planning->wants_refusals)
		choose_treatments(search);
	if (merge_repeats(search))
	{
		search->treatments = NIL;
		if (contest_is_open(&search->contest) || planning->wants_refusals)
			choose_treatments(search);
	}
	if (policy_is_installed())
		apply_policy(search);
	if (planning->wants_refusals)
		refuse_estimates(search);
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
		   !checks_depend_on_plan(inventory) && !has_join_on_sum(inventory);
}

/* A Sort computes nothing itself, so its input has computed all of the columns. */
static bool
sorts_last(const Plan *plan)
{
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
objection_to_first_plan(Planning *planning, PlannedStmt *first)
{
	if (!planning->is_guided && planning->original == planning->as_written)
		return NULL;
	if (planning->has_dead_part && has_shared_cte(statement_inventory(planning)) &&
		statement_may_raise(statement_inventory(planning)))
		return prefaced("a reader never starts, and ", NULL,
						said_of("the statement", because(REASON_MAY_RAISE)));
	return objection_to_plan(planning, first);
}

PlannedStmt *
choose_plan(Planning *planning, Query *query)
{
	Search search = {0};
	List *first_decisions;
	PlannedStmt *first;

	keep_original(planning, query);

	/* The estimated cost of a recursion says nothing, so this faces no contest. */
	if (planning->has_recursion && narrow_recursions(planning, query))
		keep_original(planning, query);
	first_decisions = list_copy(planning->decisions);

	offer_first_estimates(planning);
	first = plan_first(planning, query);
	if (planning->takeover != NULL)
		return first;
	planning->has_dead_part = planning->met_dead_part;
	planning->sensitivity = NULL;
	planning->pinned = objection_to_first_plan(planning, first);
	if (planning->pinned != NULL)
		return plan_as_written(planning, copyObject(planning->as_written));

	if (planning->original != planning->as_written)
		depend_on_functions(first,
							functions_in_expression((Node *) planning->as_written));

	contest_begin(&search.contest, planning, first);
	planning->sorts_last = sorts_last(search.contest.stock->planTree);

	if (planning->wants_refusals || policy_is_installed() ||
		(contest_is_open(&search.contest) && !is_lone_recursion(planning->original)))
		try_alternatives(&search, first_decisions);
	return contest_end(&search.contest);
}
