/*
 * remote_lookups.c
 *		Foreign tables that stock queries again for each outer row.
 *
 * If the key is tested here, each query fetches all rows, and a spool cannot lose.
 * If the server tests it, the executor decides: see executor/remote_lookup.h.
 */
#include "postgres.h"

#include "base/compat.h"

#include "analysis/foreign_tables.h"
#include "base/foreign_servers.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "executor/remote_lookup.h"
#include "postplan/remote/foreign_scans.h"
#include "postplan/remote/remote_lookups.h"
#include "postplan/stability.h"

/* If the size is unknown, we try to fetch about this many rows. */
#define ROWS_TO_TRY (10 * ROWS_PER_REMOTE_QUERY)

bool
is_remote_lookup(PlanEdit *edit, Plan *plan)
{
	ListCell *cell;

	/* An Append calls an asynchronous scan in a way that only a wrapper supports. */
	if (plan->async_capable || IsA(plan, MergeAppend))
		return false;

	foreach(cell, remote_scans(edit, plan))
	{
		ForeignScan *scan = lfirst(cell);
		List *conditions = list_make2(scan->fdw_exprs, scan->scan.plan.qual);

		if (!bms_is_subset(expression_params((Node *) conditions),
						   edit->constant_params))
			return true;
	}
	return false;
}

static PartitionPruneInfo *
pruning_of(PlanEdit *edit, Plan *input)
{
	return IsA(input, Append) ? partition_prune_info(edit->stmt, (Append *) input)
							  : NULL;
}

/*
 * Fetching the whole table would connect to shards that stock leaves alone.
 *
 *		SELECT (SELECT max(cents) FROM sales WHERE id = $1 AND day = t.day) FROM t
 */
static bool
prunes_at_start(PartitionPruneInfo *pruning)
{
	ListCell *hierarchy;
	ListCell *cell;

	foreach(hierarchy, pruning != NULL ? pruning->prune_infos : NIL)
	{
		foreach(cell, (List *) lfirst(hierarchy))
		{
			if (lfirst_node(PartitionedRelPruneInfo, cell)->initial_pruning_steps !=
				NIL)
				return true;
		}
	}
	return false;
}

static bool
fetches_only_part(PlanEdit *edit, Plan *input)
{
	return sends_changing_value(edit, input) || pruning_of(edit, input) != NULL;
}

static bool
is_behind_postgres_fdw(PlanEdit *edit, Plan *input)
{
	ListCell *cell;

	foreach(cell, remote_scans(edit, input))
	{
		if (!is_postgres_fdw_server(lfirst_node(ForeignScan, cell)->fs_server))
			return false;
	}
	return true;
}

static const Reason *
spooling_obstacle(PlanEdit *edit, Plan *input)
{
	Hazards hazards = caching_hazards(edit, input);

	if (hazards != 0)
		return said_of("its scan", hazard_reason(hazards));
	if (edit->stmt->rowMarks != NIL)
		return because(REASON_LOCKS_ROWS);
	if (prunes_at_start(pruning_of(edit, input)))
		return because(REASON_FOREIGN_PARTITIONS);
	if (fetches_only_part(edit, input) && !is_behind_postgres_fdw(edit, input))
		return because(REASON_FOREIGN_WRAPPER);
	if (fetches_only_part(edit, input) && !remote_work_is_known(edit, input))
		return because(REASON_FOREIGN_COST_UNKNOWN);
	return NULL;
}

/* In rows fetched. */
static double
cost_of_fetching(PlanEdit *edit, Plan *whole)
{
	return list_length(remote_scans(edit, whole)) * ROWS_PER_REMOTE_QUERY +
		   (remote_size_is_known(edit, whole) ? remote_work_in_rows(edit, whole)
											  : ROWS_TO_TRY);
}

static Plan *
make_remote_lookup(PlanEdit *edit, Plan *input, Plan *whole, Plan *local)
{
	CustomScan *node = plan_edit_wrap(edit, input, &remote_lookup_methods);
	int queries = pruning_of(edit, input) ? 1 : list_length(remote_scans(edit, input));
	double fetch_cost = settings.debug_ignore_costs ? 0 : cost_of_fetching(edit, whole);

	node->scan.plan.righttree = local;
	node->custom_private =
		list_make3(makeInteger((int) (queries * ROWS_PER_REMOTE_QUERY)),
				   makeInteger((int) Min(fetch_cost, PG_INT32_MAX)), makeBoolean(true));
	return &node->scan.plan;
}

const Reason *
spool_remote_lookup(PlanEdit *edit, Plan **link)
{
	Plan *input = *link;
	const Reason *obstacle = spooling_obstacle(edit, input);
	bool reads_more = fetches_only_part(edit, input);
	SplitScan split;
	Plan *local;

	if (obstacle != NULL ||
		(obstacle = split_remote_input(edit, input, &split)) != NULL)
		return obstacle;

	obstacle = look_up_split_scan(edit, input, &split, true, &local);
	if (obstacle == NULL)
		*link = reads_more ? make_remote_lookup(edit, input, split.scan, local) : local;
	return obstacle;
}
