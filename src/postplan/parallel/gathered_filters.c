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

#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "analysis/hazard.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "cost/parallel_cost.h"
#include "postplan/parallel/gathered_filters.h"
#include "postplan/recost.h"
#include "postplan/unused_columns.h"

/* What the nodes above do with a node's rows. */
typedef struct Demand
{
	PlanEdit *edit;
	Plan *parent;
	bool all_rows; /* if they ask for one, do they ask for all? */

	/* The hash joins that have it on the outer side, and stop if the other is empty */
	List *hash_joins;
} Demand;

static void visit(Plan **link, Demand demand);

/*
 * Such a join may try for one outer row before it builds its table.  With the table
 * built first, the outer side is read wholly or not at all.
 */
static bool
tables_can_come_first(const Demand *demand, Cost startup_cost)
{
	PlannedStmt *stmt = demand->edit->stmt;
	ListCell *cell;

	foreach(cell, demand->hash_joins)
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
gather_reader(Plan **link, const Demand *demand)
{
	PlanEdit *edit = demand->edit;
	Plan *scan = *link;
	Plan *producer = *subplan_link(edit->stmt, ((CteScan *) scan)->ctePlanId);
	Cost work = possible_rows(producer) * row_cost(producer, (Node *) scan->qual);
	Cost startup_cost =
		parallel_setup_cost + 2 * cpu_tuple_cost * possible_rows(producer);
	Gather *gather;
	ListCell *cell;

	if (!repays_gather(scan, producer, work) ||
		!tables_can_come_first(demand, startup_cost))
		return;

	blank_unused_columns(edit->stmt, demand->parent, scan);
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
	foreach(cell, demand->hash_joins)
		set_hash_join_peeks(lfirst(cell), false);
}

static bool
visit_child(Plan **link, void *demand)
{
	visit(link, *(Demand *) demand);
	return false;
}

static bool
reads_all_before_first_row(const Plan *plan)
{
	if (IsA(plan, Agg))
		return ((const Agg *) plan)->aggstrategy == AGG_PLAIN ||
			   ((const Agg *) plan)->aggstrategy == AGG_HASHED;
	return IsA(plan, Hash) || IsA(plan, Sort);
}

static void
visit_hash_join(Plan *plan, Demand demand)
{
	JoinType type = ((Join *) plan)->jointype;

	visit(&innerPlan(plan), demand);
	if (type != JOIN_LEFT && type != JOIN_FULL && type != JOIN_ANTI)
		demand.hash_joins = lappend(list_copy(demand.hash_joins), plan);
	visit(&outerPlan(plan), demand);
}

static void
visit(Plan **link, Demand demand)
{
	Plan *plan = *link;

	check_stack_depth();
	if (reads_all_before_first_row(plan))
	{
		visit(&plan->lefttree, (Demand){demand.edit, plan, true});
		return;
	}

	if (IsA(plan, CteScan) && demand.all_rows && plan->parallel_safe)
		gather_reader(link, &demand);

	demand.parent = plan;
	switch (nodeTag(plan))
	{
		case T_HashJoin:
			visit_hash_join(plan, demand);
			break;

		case T_NestLoop:
			/* On the inner side, workers could be launched for each outer row. */
			visit(&plan->lefttree, demand);
			break;

		case T_Agg:
		case T_Append:
		case T_Group:
		case T_IncrementalSort:
		case T_Material:
		case T_ProjectSet:
		case T_Result:
		case T_SubqueryScan:
		case T_Unique:
			plan_visit_children(plan, visit_child, &demand);
			break;

		case T_Limit:
		case T_MergeAppend:
		case T_MergeJoin:
		case T_SetOp:
		case T_WindowAgg:
			plan_visit_children(plan, visit_child, &(Demand){demand.edit, plan, false});
			break;

		default:
			break;
	}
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
	ListCell *cell;

	if (!has_marked_reader(edit))
		return;

	visit(
		&edit->stmt->planTree,
		(Demand){edit, NULL, !(edit->planning->cursor_options & CURSOR_OPT_FAST_PLAN)});
	foreach(cell, edit->stmt->subplans)
	{
		if (lfirst(cell) != NULL)
			visit((Plan **) &lfirst(cell), (Demand){edit, NULL, false});
	}
}
