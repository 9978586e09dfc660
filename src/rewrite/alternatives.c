/*
 * alternatives.c
 *		The state of the search among a statement's forms, and one step of it.
 */
#include "postgres.h"

#include "decision.h"
#include "planner/estimates.h"
#include "rewrite/alternatives.h"
#include "rewrite/narrow.h"
#include "settings.h"

static bool
is_producer(const Cte *cte)
{
	return !cte_is_unused(cte) && !core_inlines(cte);
}

bool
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

Source
make_source(Planning *planning, Query *query)
{
	return (Source){
		.query = query,
		.decisions = planning->decisions,
		.sensitivity =
			find_sensitivity(take_inventory(query), planning->cursor_options),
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
	offer_estimates(planning, source->sensitivity->inventory, source->sensitivity);
	if (is_new)
		return contest_enter(&search->contest, query, bar);
	contest_keep_refusals(&search->contest);
	return false;
}
