/*
 * faulty_planner.c
 *		For the tests only: a planner fault that strikes once, inside our planner hook.
 */
#include "postgres.h"

#include "base/compat.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "optimizer/pathnode.h"
#include "optimizer/planner.h"

#include "stand_in.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);
SQL_FUNCTION(break_next_plan);

static create_upper_paths_hook_type next_hook;
static bool armed;

/* Has workers run the whole of the first query level that is planned. */
static void
gather_whole_query(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
				   RelOptInfo *output, void *extra)
{
	Path *path;
	GatherPath *gather;

	if (next_hook != NULL)
		next_hook(root, stage, input, output, extra);
	if (!armed || stage != UPPERREL_FINAL)
		return;
	armed = false;

	path = linitial(output->pathlist);
	path->parallel_safe = true;
	path->parallel_workers = 2;
	gather = create_gather_path(root, output, path, path->pathtarget, NULL, NULL);
	output->pathlist = list_make1(gather);
}

Datum
break_next_plan(PG_FUNCTION_ARGS)
{
	armed = true;
	PG_RETURN_VOID();
}

void
_PG_init(void)
{
	next_hook = create_upper_paths_hook;
	create_upper_paths_hook = gather_whole_query;
	if (process_shared_preload_libraries_in_progress)
		stand_in_install();
}
