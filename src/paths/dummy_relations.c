/*
 * dummy_relations.c
 *		Noticing that core has found conditions which pass nothing.
 *
 * A reader under "WHERE id = 1 AND id = 2", or in an arm of a UNION ALL whose label is
 * not wanted, never starts.  The finished plan may have no trace of it.
 */
#include "postgres.h"

#include "optimizer/paths.h"
#include "optimizer/planner.h"

#include "context/planning.h"
#include "paths/dummy_relations.h"

static set_rel_pathlist_hook_type next_scan_hook;
static create_upper_paths_hook_type next_upper_hook;

/* Core drops a condition that is always true. */
static bool
has_constant_condition(List *conditions)
{
	ListCell *cell;

	foreach(cell, conditions)
	{
		if (IsA(lfirst_node(RestrictInfo, cell)->clause, Const))
			return true;
	}
	return false;
}

static void
watch_scan(PlannerInfo *root, RelOptInfo *rel, Index rtindex, RangeTblEntry *rte)
{
	Planning *planning = current_planning();

	if (next_scan_hook)
		next_scan_hook(root, rel, rtindex, rte);
	if (planning != NULL && rte->rtekind != RTE_RELATION)
		planning->candidate->has_dead_part |=
			IS_DUMMY_REL(rel) || has_constant_condition(rel->baserestrictinfo) ||
			has_constant_condition(rel->joininfo);
}

static void
watch_level(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
			RelOptInfo *output, void *extra)
{
	Planning *planning = current_planning();

	if (next_upper_hook)
		next_upper_hook(root, stage, input, output, extra);
	if (planning != NULL && input != NULL)
		planning->candidate->has_dead_part |= IS_DUMMY_REL(input);
}

void
dead_parts_install_hooks(void)
{
	next_scan_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = watch_scan;
	next_upper_hook = create_upper_paths_hook;
	create_upper_paths_hook = watch_level;
}
