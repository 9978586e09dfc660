/*
 * planning_effort.c
 *		Measuring and limiting the work of planning.
 *
 * Counting steps, unlike reading a clock, gives a statement the same plan on a
 * busy server as on an idle one.  The steps are priced in the planner's own
 * units, so that planning can be weighed against running.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"

#include "analysis/foreign_tables.h"
#include "base/foreign_servers.h"
#include "context/planning.h"
#include "cost/planning_effort.h"

/* Each step takes about as long as processing this many rows. */
#define QUERY_LEVEL_EFFORT 200
#define SCAN_EFFORT 200
#define JOIN_EFFORT 100
#define REMOTE_ESTIMATE_EFFORT 2000

static set_rel_pathlist_hook_type next_scan_hook;
static set_join_pathlist_hook_type next_join_hook;
static create_upper_paths_hook_type next_upper_hook;

static void
spend(int rows)
{
	Planning *planning = current_planning();

	if (planning == NULL)
		return;
	planning->effort += rows * cpu_tuple_cost;
	if (planning->effort_limit > 0 && planning->effort > planning->effort_limit)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg_internal("planning budget exceeded"));
}

static void
count_scan(PlannerInfo *root, RelOptInfo *rel, Index rtindex, RangeTblEntry *rte)
{
	if (next_scan_hook)
		next_scan_hook(root, rel, rtindex, rte);
	spend(SCAN_EFFORT);
	if (current_planning() != NULL && rel->fdwroutine != NULL &&
		uses_remote_estimates(rte->relid))
		spend(REMOTE_ESTIMATE_EFFORT);
}

static void
count_join(PlannerInfo *root, RelOptInfo *joinrel, RelOptInfo *outer, RelOptInfo *inner,
		   JoinType type, JoinPathExtraData *extra)
{
	if (next_join_hook)
		next_join_hook(root, joinrel, outer, inner, type, extra);
	spend(JOIN_EFFORT);
}

static void
count_query_level(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
				  RelOptInfo *output, void *extra)
{
	if (next_upper_hook)
		next_upper_hook(root, stage, input, output, extra);
	if (stage == UPPERREL_FINAL)
		spend(QUERY_LEVEL_EFFORT);
}

void
effort_install_hooks(void)
{
	next_scan_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = count_scan;
	next_join_hook = set_join_pathlist_hook;
	set_join_pathlist_hook = count_join;
	next_upper_hook = create_upper_paths_hook;
	create_upper_paths_hook = count_query_level;
}
