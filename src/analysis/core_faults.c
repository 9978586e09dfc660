/*
 * core_faults.c
 *		Queries that core gets wrong once it sees through a CTE.
 */
#include "postgres.h"

#include "analysis/conditions.h"
#include "analysis/core_faults.h"
#include "miscadmin.h"

#include "analysis/core_behavior.h"
#include "analysis/query_shape.h"

/* Would core be left with something to scan, even if every CTE were inlined? */
static bool
keeps_a_scan(const QueryLevel *level, Bitmapset **levels_seen)
{
	Query *query = level->query;
	ListCell *cell;

	check_stack_depth();
	if (bms_is_member(level->index, *levels_seen))
		return false;
	*levels_seen = bms_add_member(*levels_seen, level->index);

	foreach(cell, query->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);
		Index rtindex = foreach_current_index(cell) + 1;
		QueryLevel *source = source_at(level, rtindex);

		if (!is_in_from(query, rtindex))
			continue;
		if (rte->rtekind == RTE_RELATION || list_length(rte->values_lists) > 1 ||
			(source != NULL &&
			 (!is_flat_query(source->query) || keeps_a_scan(source, levels_seen))))
			return true;
	}
	return false;
}

static const Reason *
find_core_fault(const QueryLevel *level, Bitmapset **levels_seen)
{
	const Reason *obstacle = NULL;
	Bitmapset *scanned = NULL;
	ListCell *cell;

	check_stack_depth();
	if (bms_is_member(level->index, *levels_seen))
		return NULL;
	*levels_seen = bms_add_member(*levels_seen, level->index);

	/* Before 18, their rows are misordered if a key is constant or equals another. */
	if (level->query->groupingSets != NIL)
		return because(REASON_GROUPING_SETS);

	/* Some releases since 16 then drop an outer join that should null its columns. */
	if (level->parent != NULL && has_outer_join(level->query) &&
		!keeps_a_scan(level, &scanned))
		return because_of(REASON_OUTER_JOIN, "that reads no table, in a subquery");

	if (level->parent != NULL && level->rtindex != 0)
		return find_core_fault(level->parent, levels_seen);
	foreach(cell, level->body_of ? level->body_of->readers : NIL)
	{
		if (obstacle == NULL)
			obstacle =
				find_core_fault(((CteReader *) lfirst(cell))->level, levels_seen);
	}
	return obstacle;
}

/* These are faults of core, which it does not reach as long as it sees only a CTE. */
const Reason *
unveiling_obstacle(const QueryLevel *level)
{
	Bitmapset *levels_seen = NULL;

	return find_core_fault(level, &levels_seen);
}
