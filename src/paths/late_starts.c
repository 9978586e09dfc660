/*
 * late_starts.c
 *		Having core plan without counting on an early stop of a filtering scan.
 *
 * If all the rows that fail its filter come first, they are part of a scan's startup
 * cost.  Told so, core finds the best plan that is no bet on where the rows are.
 */
#include "postgres.h"

#include "optimizer/paths.h"

#include "context/planning.h"
#include "paths/late_starts.h"

static set_rel_pathlist_hook_type next_pathlist_hook;

/* Of the rows that the path visits. */
static double
share_passing_filter(const RelOptInfo *rel, const Path *path)
{
	double visited = rel->tuples;

	if (IsA(path, IndexPath))
		visited *= ((const IndexPath *) path)->indexselectivity;
	else if (path->pathtype != T_SeqScan)
		return 1;
	return visited > rel->rows ? rel->rows / visited : 1;
}

static void
delay_starts(const RelOptInfo *rel, List *paths)
{
	ListCell *cell;

	foreach(cell, paths)
	{
		Path *path = lfirst(cell);

		if (path->param_info == NULL)
			path->startup_cost += (path->total_cost - path->startup_cost) *
								  (1 - share_passing_filter(rel, path));
	}
}

static void
expect_late_rows(PlannerInfo *root, RelOptInfo *rel, Index rtindex, RangeTblEntry *rte)
{
	Planning *planning = current_planning();

	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, rtindex, rte);
	if (planning == NULL || !planning->candidate->expects_late_rows ||
		rte->rtekind != RTE_RELATION)
		return;
	delay_starts(rel, rel->pathlist);
	delay_starts(rel, rel->partial_pathlist);
}

void
late_starts_install_hook(void)
{
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = expect_late_rows;
}
