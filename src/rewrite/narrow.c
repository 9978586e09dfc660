/*
 * narrow.c
 *		Making CTEs compute only the rows and columns that their readers need.
 */
#include "postgres.h"

#include "decision.h"
#include "rewrite/checks.h"
#include "rewrite/duplicates.h"
#include "rewrite/narrow.h"
#include "rewrite/narrowing.h"
#include "rewrite/prune.h"
#include "rewrite/pushdown.h"
#include "settings.h"

/* A step that changes the statement leaves the inventory out of date. */
static bool
run_step(Narrowing *narrowing, bool (*step)(Narrowing *))
{
	if (!step(narrowing))
		return false;
	narrowing->inventory = take_inventory(narrowing->inventory->top->query);
	return true;
}

/* Returns false if there is nothing to narrow. */
static bool
begin_narrowing(Narrowing *narrowing, Query *query)
{
	ListCell *cell;

	narrowing->inventory = take_inventory(query);
	foreach(cell, narrowing->inventory->ctes)
	{
		if (is_narrowing_candidate(narrowing, lfirst(cell)))
		{
			narrowing->hazards =
				expression_hazards((Node *) query, HAZARDS_OF_REMOVING);
			return true;
		}
	}
	return false;
}

void
narrow_recursions(Planning *planning, Query *query)
{
	Narrowing narrowing = {.planning = planning, .unconditional = true};

	if (!settings.enable_recursion || !begin_narrowing(&narrowing, query))
		return;

	if (!checks_depend_on_plan(narrowing.inventory))
	{
		run_step(&narrowing, push_down_filters);
		run_step(&narrowing, prune_columns);
	}
	drop_duplicates(&narrowing);
}

/* What narrow_recursions() refused is about to be considered again. */
static void
forget_refusals(Planning *planning)
{
	ListCell *cell;

	foreach(cell, planning->decisions)
	{
		Decision *decision = lfirst(cell);

		if (!decision->applied && (decision->optimization == OPT_RECURSION ||
								   decision->optimization == OPT_PRUNING))
			planning->decisions = foreach_delete_current(planning->decisions, cell);
	}
}

/* With fewer columns left, a recursion has more duplicates to drop. */
bool
narrow_ctes(Planning *planning, Query *query)
{
	Narrowing narrowing = {.planning = planning};
	bool changed;

	if (!begin_narrowing(&narrowing, query))
		return false;

	forget_refusals(planning);
	changed = run_step(&narrowing, push_down_filters);
	changed |= run_step(&narrowing, prune_columns);
	changed |= drop_duplicates(&narrowing);
	return changed;
}
