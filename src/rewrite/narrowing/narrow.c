/*
 * narrow.c
 *		Making CTEs compute only the rows and columns that their readers need.
 */
#include "postgres.h"

#include "analysis/core_behavior.h"
#include "analysis/foreign_reads.h"
#include "analysis/guard_columns.h"
#include "base/settings.h"
#include "context/decision.h"
#include "rewrite/narrowing/column_pruning.h"
#include "rewrite/narrowing/duplicate_elimination.h"
#include "rewrite/narrowing/duplicate_insensitive.h"
#include "rewrite/narrowing/filter_pushdown.h"
#include "rewrite/narrowing/graph_analysis.h"
#include "rewrite/narrowing/narrow.h"
#include "rewrite/narrowing/narrowing_state.h"
#include "rewrite/narrowing/reader_filters.h"
#include "rewrite/narrowing/revisits.h"

/* A step that changes the statement leaves the inventory out of date. */
static bool
run_step(Narrowing *narrowing, bool (*step)(Narrowing *))
{
	Inventory *before = narrowing->inventory;

	if (!step(narrowing))
		return false;
	narrowing->inventory = take_inventory(before->top->query);
	keep_guard_rows(before, narrowing->inventory);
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
			return true;
	}
	return false;
}

/*
 * A recursion that is estimated to be cheap gains little from losing a column,
 * unless that turns its rows into duplicates.
 */
static bool
pruning_may_expose_duplicates(Narrowing *narrowing)
{
	ListCell *cell;

	foreach(cell, narrowing->inventory->ctes)
	{
		if (is_narrowing_candidate(narrowing, lfirst(cell)) &&
			readers_ignore_duplicates(narrowing, lfirst(cell), &(History){0}) &&
			!is_chain(lfirst(cell)))
			return true;
	}
	return false;
}

static bool
has_only_bare_chains(Narrowing *narrowing)
{
	ListCell *cell;

	foreach(cell, narrowing->inventory->ctes)
	{
		if (is_narrowing_candidate(narrowing, lfirst(cell)) &&
			!is_bare_chain(lfirst(cell)))
			return false;
	}
	return true;
}

/* Every recursive statement pays for this.  Each step below needs one of the two. */
bool
may_narrow_recursions(Planning *planning, Query *query)
{
	Narrowing narrowing = {.planning = planning, .unconditional = true};
	ReaderFilters *filters;
	ListCell *cell;

	if (!settings.enable_recursion || !begin_narrowing(&narrowing, query))
		return false;

	/* The tests further down are slow if there is a WHERE or an aggregate to judge. */
	if (may_search_graphs(narrowing.inventory) && has_only_bare_chains(&narrowing))
		return false;
	if (pruning_may_expose_duplicates(&narrowing))
		return true;

	filters = reader_filters_create(&narrowing);
	foreach(cell, checks_depend_on_plan(narrowing.inventory)
					  ? NIL
					  : narrowing.inventory->ctes)
	{
		if (is_narrowing_candidate(&narrowing, lfirst(cell)) &&
			combined_reader_filter(filters, lfirst(cell)) != NULL)
			return true;
	}
	return false;
}

bool
narrow_recursions(Planning *planning, Query *query)
{
	Narrowing narrowing = {.planning = planning, .unconditional = true};
	bool may_remove;
	bool changed = false;

	if (!settings.enable_recursion || !begin_narrowing(&narrowing, query))
		return false;

	may_remove = !checks_depend_on_plan(narrowing.inventory) &&
				 !reads_foreign_table(narrowing.inventory->top);
	if (may_remove)
		changed |= run_step(&narrowing, push_down_filters);
	if (may_remove && pruning_may_expose_duplicates(&narrowing))
		changed |= run_step(&narrowing, prune_columns);
	changed |= eliminate_duplicates(&narrowing);
	return changed;
}

/* With fewer columns left, a recursion has more duplicates to drop. */
bool
narrow_ctes(Planning *planning, Query *query)
{
	Narrowing narrowing = {.planning = planning};
	bool changed;
	bool is_pruned;

	if (!begin_narrowing(&narrowing, query))
		return false;

	changed = run_step(&narrowing, push_down_filters);
	is_pruned = run_step(&narrowing, prune_columns);
	changed |= eliminate_duplicates(&narrowing);
	if (changed && !is_pruned && narrowing.must_blank_columns)
		blank_unused_entries(&narrowing);
	return changed || is_pruned;
}
