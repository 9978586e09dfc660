/*
 * materialize_search.c
 *		Choosing which CTEs to share and which to inline.
 *
 * All choices are tried at once, since inlining one CTE may pay only if those that it
 * reads are inlined too.  Then one at a time is added or taken back, and last only some
 * of a CTE's readers are inlined.
 */
#include "postgres.h"

#include "rewrite/inlining/materialize_choice.h"
#include "search/materialize_search.h"

static void
try_choices(PlanSearch *search, List *choices, Bar bar)
{
	if (choices != NIL && try_sites_over_base(search, choices, bar))
		search->choices = choices;
}

static List *
other_ctes(List *choices, int cte)
{
	List *others = NIL;
	ListCell *cell;

	foreach(cell, choices)
	{
		if (((CteChoice *) lfirst(cell))->cte != cte)
			others = lappend(others, lfirst(cell));
	}
	return others;
}

static void
try_toggling(PlanSearch *search, CteChoice *choice)
{
	List *others = other_ctes(search->choices, choice->cte);

	if (!list_member_ptr(search->choices, choice))
		try_choices(search, lappend(others, choice), choice->site.bar);
	else if (choice->kind != CHOOSE_FENCE && !settings.debug_ignore_costs)
		try_choices(search, others, BAR_NO_DEARER);
}

/* Returns whether inlining just these readers is the best so far. */
static bool
try_readers(PlanSearch *search, const CteChoice *whole, Bitmapset *readers, Bar bar)
{
	CteChoice *part = palloc(sizeof(CteChoice));

	*part = *whole;
	part->readers = readers;
	try_choices(search, lappend(other_ctes(search->choices, part->cte), part), bar);
	return list_member_ptr(search->choices, part);
}

static void
try_some_readers(PlanSearch *search, const CteChoice *whole)
{
	int selective = bms_num_members(whole->selective);
	Bitmapset *inlined = NULL;
	int reader = -1;

	/* Two readers that want all the rows may do better to go on sharing them. */
	if (list_member_ptr(search->choices, whole))
	{
		if (selective > 0 && whole->reader_count - selective >= 2 &&
			!settings.debug_ignore_costs)
			try_readers(search, whole, whole->selective, BAR_NO_DEARER);
		return;
	}

	while ((reader = bms_next_member(whole->selective, reader)) >= 0 &&
		   bms_num_members(inlined) + 1 < whole->reader_count && has_budget(search) &&
		   readers_matter(search->appraisal))
	{
		Bitmapset *readers = bms_add_member(bms_copy(inlined), reader);

		if (try_readers(search, whole, readers, whole->site.bar))
			inlined = readers;
	}
}

bool
search_cte_choices(PlanSearch *search, List *choices)
{
	ListCell *cell;

	try_choices(search, choices, highest_bar(choices));
	foreach(cell, list_length(choices) > 1 ? choices : NIL)
	{
		if (has_budget(search))
			try_toggling(search, lfirst(cell));
	}

	foreach(cell, choices)
	{
		CteChoice *choice = lfirst(cell);

		if (choice->kind == CHOOSE_INLINE && !choice->is_indivisible &&
			has_budget(search))
			try_some_readers(search, choice);
	}
	return true;
}
