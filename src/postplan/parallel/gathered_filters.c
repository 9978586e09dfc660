/*
 * gathered_filters.c
 *		Giving a reader with a costly filter a Gather of its own.
 *
 * A costly filter can nearly always raise an error, which rules out letting core
 * plan the joins above it anew.  But its finished plan often shows that the reader,
 * once started, is read to its end.  A Gather in that very place tests no row that
 * stock would not.  parallel_paths.c has marked the readers that could use one.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "analysis/hazard.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "cost/parallel_cost.h"
#include "postplan/parallel/gathered_filters.h"
#include "postplan/recost.h"
#include "postplan/unused_columns.h"

typedef struct ParentNode
{
	PlanEdit *edit;
	Plan *plan; /* NULL above the top of a plan */
} ParentNode;

/*
 * Such a join may try for one outer row before it builds its table.  With the table
 * built first, the outer side is read wholly or not at all.
 *
 *		SELECT count(*) FROM c JOIN empty_table USING (k) WHERE 1 / (500 - c.id) > 0
 */
static bool
tables_can_come_first(PlannedStmt *stmt, List *peeking_joins, Cost startup_cost)
{
	ListCell *cell;

	foreach(cell, peeking_joins)
	{
		Plan *join = lfirst(cell);
		Plan *table = innerPlan(join);

		if (!hash_join_peeks(join))
			continue;
		if ((table->total_cost > startup_cost && !settings.debug_ignore_costs) ||
			plan_hazards(stmt, table, HAZARDS_OF_READING_AHEAD) ||
			plan_hazards(stmt, outerPlan(join), HAZARDS_OF_REPEATING))
			return false;
	}
	return true;
}

static bool
repays_gather(const Plan *scan, const Plan *producer, Cost work)
{
	Node *published = (Node *) list_make2(scan->qual, scan->targetlist);
	double rows = possible_rows(producer);
	double selectivity = scan->plan_rows / clamp_row_est(producer->plan_rows);

	if (settings.debug_ignore_costs)
		return scan->qual != NIL;
	return parallel_saving(work, rows * publishing_cost(producer, published),
						   worker_count(work)) >
		   parallel_setup_cost + parallel_tuple_cost * rows * selectivity;
}

static void
gather_reader(PlanEdit *edit, Plan *parent, Plan **link)
{
	Plan *scan = *link;
	const NodeContext *context = node_context(edit->context, scan);
	Plan *producer = *subplan_link(edit->stmt, ((CteScan *) scan)->ctePlanId);
	Cost work = possible_rows(producer) * row_cost(producer, (Node *) scan->qual);
	Cost startup_cost =
		parallel_setup_cost + 2 * cpu_tuple_cost * possible_rows(producer);
	Gather *gather;
	ListCell *cell;

	/* SELECT * FROM c WHERE costly(1 / x) LIMIT 1 may never reach x = 0. */
	if (context->least_reading == READ_IN_PART ||
		!repays_gather(scan, producer, work) ||
		!tables_can_come_first(edit->stmt, context->peeking_joins, startup_cost) ||
		!reading_reaches_end(context->least_reading))
		return;

	blank_unused_columns(edit->stmt, parent, scan);
	gather = makeNode(Gather);
	gather->plan = (Plan){
		.type = T_Gather,
		.startup_cost = scan->startup_cost,
		.total_cost = scan->total_cost,
		.plan_rows = scan->plan_rows,
		.plan_width = scan->plan_width,
		.plan_node_id = edit->next_node_id++,
		.targetlist = passthrough_target_list(scan->targetlist, OUTER_VAR),
		.lefttree = scan,
		.extParam = bms_copy(scan->extParam),
		.allParam = bms_copy(scan->extParam),
	};
	gather->num_workers = worker_count(work);
	gather->rescan_param = -1;

	/* The reader is not correlated, so all its parameters are initplans' results. */
	gather->initParam = bms_copy(scan->extParam);

	scan->parallel_aware = true;
	scan->plan_rows =
		clamp_row_est(scan->plan_rows / process_count(gather->num_workers));
	edit->stmt->parallelModeNeeded = true;
	*link = &gather->plan;
	foreach(cell, context->peeking_joins)
		set_hash_join_peeks(lfirst(cell), false);
}

static bool
may_have_gather_below(const Plan *parent, const Plan *child)
{
	switch (nodeTag(parent))
	{
		case T_NestLoop:
			/* On the inner side, workers could be launched for each outer row. */
			return child == outerPlan(parent);
		case T_CustomScan:
		case T_ForeignScan:
		case T_Gather:
		case T_GatherMerge:
		case T_LockRows:
		case T_ModifyTable:
		case T_RecursiveUnion:
			return false;
		default:
			return true;
	}
}

static bool
gather_readers(Plan **link, void *context)
{
	ParentNode *parent = context;

	if (parent->plan != NULL && !may_have_gather_below(parent->plan, *link))
		return false;
	if (!IsA(*link, CteScan))
		return plan_visit_children(*link, gather_readers,
								   &(ParentNode){parent->edit, *link});
	if ((*link)->parallel_safe)
		gather_reader(parent->edit, parent->plan, link);
	return false;
}

static bool
has_marked_reader(const PlanEdit *edit)
{
	ListCell *cte;
	ListCell *reader;

	foreach(cte, edit->ctes)
	{
		foreach(reader, ((PlannedCte *) lfirst(cte))->readers)
		{
			if (((Plan *) lfirst(reader))->parallel_safe)
				return true;
		}
	}
	return false;
}

void
gather_costly_filters(PlanEdit *edit)
{
	ParentNode top = {edit};
	ListCell *cell;

	if (!has_marked_reader(edit))
		return;

	edit->context = find_plan_context(edit->stmt, NULL);
	gather_readers(&edit->stmt->planTree, &top);
	foreach(cell, edit->stmt->subplans)
	{
		if (lfirst(cell) != NULL)
			gather_readers((Plan **) &lfirst(cell), &top);
	}
	edit->context = NULL;
}
