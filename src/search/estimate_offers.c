/*
 * estimate_offers.c
 *		Which candidates may have our estimates.
 */
#include "postgres.h"

#include "analysis/core_behavior.h"
#include "context/decision.h"
#include "cost/estimates.h"
#include "search/estimate_offers.h"

static bool
may_have_estimates(const Cte *cte)
{
	return !cte_is_unused(cte) && !cte->expr->cterecursive && !core_inlines(cte);
}

static bool
original_may_be_replanned(Planning *planning, void *argument, const char *cte,
						  bool within)
{
	if (pinning_reason(planning) != NULL)
		return false;

	/* A Sort can run backward, and a join that is in order already cannot. */
	if (may_scroll_by_chance(planning) && planning->original->sortClause != NIL)
		return false;
	return replanning_obstacle_by_name(statement_properties(planning), cte, within) ==
		   NULL;
}

static bool
form_may_be_replanned(Planning *planning, void *form, const char *cte, bool within)
{
	return replanning_obstacle_by_name(candidate_properties(planning, form), cte,
									   within) == NULL;
}

void
offer_first_estimates(Planning *planning)
{
	estimates_prepare(planning, original_may_be_replanned, NULL);
}

void
offer_estimates(Planning *planning, Candidate *form)
{
	estimates_prepare(planning, form_may_be_replanned, form);
}

bool
has_estimates(Planning *planning, Candidate *form)
{
	Properties *properties = candidate_properties(planning, form);
	ListCell *cell;

	foreach(cell, settings.enable_estimates ? properties->inventory->ctes : NIL)
	{
		if (may_have_estimates(lfirst(cell)) &&
			readers_replanning_obstacle(properties, lfirst(cell)) == NULL)
			return true;
	}
	return false;
}

void
refuse_estimates(Planning *planning, Candidate *form)
{
	Properties *properties = candidate_properties(planning, form);
	const Reason *obstacle;
	ListCell *cell;

	foreach(cell, properties->inventory->ctes)
	{
		Cte *cte = lfirst(cell);

		if (!may_have_estimates(cte))
			continue;
		if (!settings.enable_estimates)
			decision_refused(planning, cte->expr->ctename, OPT_ESTIMATES,
							 because_of(REASON_SETTING_OFF, "enable_estimates"));
		else if ((obstacle = readers_replanning_obstacle(properties, cte)) != NULL)
			decision_refused(
				planning, cte->expr->ctename, OPT_ESTIMATES,
				said_of("another plan might not be safe, since the statement",
						obstacle));
		else
			decision_refused(planning, cte->expr->ctename, OPT_ESTIMATES,
							 because(REASON_NO_STATISTICS));
	}
}
