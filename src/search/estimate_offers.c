/*
 * estimate_offers.c
 *		Which candidates may have our estimates.
 */
#include "postgres.h"

#include "context/decision.h"
#include "cost/estimates.h"
#include "search/estimate_offers.h"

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
form_is_insensitive(Planning *planning, void *form)
{
	return replanning_obstacle(candidate_sensitivity(planning, form)) == NULL;
}

void
offer_first_estimates(Planning *planning)
{
	estimates_prepare(planning, original_is_insensitive, NULL);
}

void
offer_estimates(Planning *planning, Candidate *form)
{
	estimates_prepare(planning, form_is_insensitive, form);
}

bool
has_estimates(Planning *planning, Candidate *form)
{
	ListCell *cell;

	foreach(cell,
			settings.enable_estimates ? candidate_inventory(planning, form)->ctes : NIL)
	{
		if (is_producer(lfirst(cell)))
			return form_is_insensitive(planning, form);
	}
	return false;
}

void
refuse_estimates(Planning *planning, Candidate *form)
{
	const Sensitivity *sensitivity = candidate_sensitivity(planning, form);
	const Reason *obstacle = replanning_obstacle(sensitivity);
	ListCell *cell;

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
}
