/*
 * candidate.c
 *		The state of the search among a statement's forms, and one step of it.
 */
#include "postgres.h"

#include "base/settings.h"
#include "context/decision.h"
#include "cost/estimates.h"
#include "rewrite/narrowing/narrow.h"
#include "search/candidate.h"

static bool
is_producer(const Cte *cte)
{
	return !cte_is_unused(cte) && !cte->expr->cterecursive && !core_inlines(cte);
}

static bool
original_is_insensitive(Planning *planning, void *argument)
{
	Inventory *inventory = statement_inventory(planning);

	/* A Sort can run backward, and a join that is in order already cannot. */
	if (may_scroll_by_chance(planning) && planning->original->sortClause != NIL)
		return false;
	return replanning_obstacle(find_sensitivity(inventory, planning)) == NULL;
}

static bool
source_is_insensitive(Planning *planning, void *sensitivity)
{
	return replanning_obstacle(sensitivity) == NULL;
}

void
offer_first_estimates(Planning *planning)
{
	estimates_prepare(planning,
					  settings.enable_estimates ? original_is_insensitive : NULL, NULL);
}

bool
has_estimates(const Source *source)
{
	ListCell *cell;

	foreach(cell,
			settings.enable_estimates ? source->sensitivity->inventory->ctes : NIL)
	{
		if (is_producer(lfirst(cell)))
			return replanning_obstacle(source->sensitivity) == NULL;
	}
	return false;
}

void
refuse_estimates(Search *search)
{
	Planning *planning = search->contest.planning;
	const Sensitivity *sensitivity = search->source.sensitivity;
	const Reason *obstacle = replanning_obstacle(sensitivity);
	ListCell *cell;

	planning->decisions = NIL;
	foreach(cell, sensitivity->inventory->ctes)
	{
		Cte *cte = lfirst(cell);

		if (!is_producer(cte))
			continue;
		if (!settings.enable_estimates)
			decision_refused(planning, cte->expr->ctename, OPT_ESTIMATES,
							 because_of(REASON_SETTING_OFF, "enable_estimates"));
		else if (obstacle != NULL)
			decision_refused(
				planning, cte->expr->ctename, OPT_ESTIMATES,
				said_of("another plan might not be safe, since the statement",
						obstacle));
		else
			decision_refused(planning, cte->expr->ctename, OPT_ESTIMATES,
							 because(REASON_NO_STATISTICS));
	}
	contest_keep_refusals(&search->contest);
}

Source
make_source(Planning *planning, Query *query)
{
	return (Source){
		.query = query,
		.decisions = planning->decisions,
		.sensitivity = find_sensitivity(take_inventory(query), planning),
	};
}

Query *
copy_source(Planning *planning, const Source *source)
{
	planning->decisions = list_copy(source->decisions);
	return copyObject(source->query);
}

bool
enter_alternative(Search *search, const Source *source, Query *query, bool is_new,
				  Bar bar)
{
	Planning *planning = search->contest.planning;

	is_new |= narrow_ctes(planning, query);
	estimates_prepare(planning,
					  settings.enable_estimates ? source_is_insensitive : NULL,
					  source->sensitivity);
	if (is_new)
		return contest_enter(&search->contest, query, bar);
	contest_keep_refusals(&search->contest);
	return false;
}
