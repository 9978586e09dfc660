/*
 * narrowing_safety.c
 *		Whether narrowing a CTE could change the outcome of the rest of the statement.
 *
 * An error in a column that is about to be pruned is no obstacle.  But a CTE that may
 * not be narrowed keeps all its columns, which may in turn stand in the way of another.
 */
#include "postgres.h"

#include "analysis/replanning.h"
#include "base/settings.h"
#include "rewrite/narrowing/column_usage.h"
#include "rewrite/narrowing/narrowing_safety.h"

static Verdicts *
verdicts_after_pruning(Narrowing *narrowing, Properties *properties,
					   const LevelUsage *usage)
{
	int count = list_length(narrowing->inventory->levels);
	Bitmapset **computed = palloc(count * sizeof(Bitmapset *));
	Bitmapset *reached = NULL;

	for (int i = 0; i < count; i++)
	{
		computed[i] = usage[i].computed;
		if (usage[i].reached)
			reached = bms_add_member(reached, i);
	}
	return narrowing_verdicts(properties, computed, reached);
}

/* Returns whether there are any that were not known to be so. */
static bool
find_unprunable_ctes(Narrowing *narrowing, const LevelUsage *usage)
{
	int known = list_length(narrowing->unprunable);
	ListCell *cell;

	foreach(cell, narrowing->inventory->ctes)
	{
		Cte *cte = lfirst(cell);

		if (has_unused_columns(narrowing, cte, usage) &&
			narrowing_obstacle_of(narrowing->verdicts, cte) != NULL)
			narrowing->unprunable = lappend(narrowing->unprunable, cte->expr);
	}
	return list_length(narrowing->unprunable) > known;
}

void
find_narrowing_verdicts(Narrowing *narrowing)
{
	Properties *properties = find_properties(narrowing->inventory, narrowing->planning);
	LevelUsage *usage;

	narrowing->judged = narrowing->inventory;
	narrowing->must_blank_columns =
		settings.enable_pruning && !narrowing->unconditional;
	if (!narrowing->must_blank_columns)
		narrowing->verdicts = narrowing_verdicts(properties, NULL, NULL);
	if (!settings.enable_pruning)
		return;

	do
	{
		usage = find_usage(narrowing);
		if (narrowing->must_blank_columns)
			narrowing->verdicts = verdicts_after_pruning(narrowing, properties, usage);
	} while (find_unprunable_ctes(narrowing, usage));
}

const Reason *
side_effect_of_narrowing(Narrowing *narrowing, const Cte *cte)
{
	List *ctes;

	if (narrowing->verdicts == NULL)
		find_narrowing_verdicts(narrowing);

	/* Our edits seldom add or remove a CTE. */
	ctes = narrowing->judged->ctes;
	for (int i = 0; i < list_length(ctes); i++)
	{
		const Cte *judged = list_nth(ctes, (cte->index + i) % list_length(ctes));

		if (judged->expr == cte->expr)
			return said_of("the statement",
						   narrowing_obstacle_of(narrowing->verdicts, judged));
	}
	return because(REASON_ALL_COLUMNS_NEEDED);
}
