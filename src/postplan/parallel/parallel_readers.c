/*
 * parallel_readers.c
 *		Putting a parallel reader above each CteScan that ended up below a Gather.
 */
#include "postgres.h"

#include <math.h>

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"

#include "analysis/hazard.h"
#include "base/plan_kinds.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "context/decision.h"
#include "cost/parallel_cost.h"
#include "executor/parallel_reader.h"
#include "postplan/parallel/gathered_filters.h"
#include "postplan/parallel/parallel_readers.h"
#include "postplan/unused_columns.h"

/* What is below one Gather. */
typedef struct Stage
{
	PlannedStmt *stmt;
	Plan *consumer;		 /* of the rows of the node being visited */
	List *scans;		 /* links to CteScans */
	List *expressions;	 /* that its nodes compute for their rows */
	bool has_other_work; /* do the workers split anything else? */
} Stage;

/* Adds each Var to a target list, and refers to it there. */
static Node *
refer_to_columns(Node *node, void *context)
{
	List **columns = context;
	Var *var = (Var *) node;
	TargetEntry *column;

	if (node == NULL)
		return NULL;
	if (!IsA(node, Var))
		return expression_tree_mutator(node, refer_to_columns, context);

	column = tlist_member((Expr *) var, *columns);
	if (column == NULL)
	{
		column = makeTargetEntry((Expr *) var, (AttrNumber) (list_length(*columns) + 1),
								 NULL, false);
		*columns = lappend(*columns, column);
	}
	return (Node *) makeVarFromTargetEntry(INDEX_VAR, column);
}

/*
 * Moves the cheap conditions to the source, so that only rows that pass them are
 * published.  One may overtake a costly condition only if it cannot raise an error.
 *
 *		SELECT * FROM c WHERE body ~ 'early' AND 1 / (id - 3) = 0
 */
static void
divide_conditions(PlanEdit *edit, const Plan *producer, Plan *reader, Plan *source)
{
	List *conditions = reader->qual;
	ListCell *cell;

	reader->qual = NIL;
	foreach(cell, conditions)
	{
		Node *condition = lfirst(cell);

		if (is_cheap_condition(producer, condition) &&
			(reader->qual == NIL ||
			 !plan_expression_hazards(edit->stmt, condition, HAZARDS_OF_READING_AHEAD)))
			source->qual = lappend(source->qual, condition);
		else
			reader->qual = lappend(reader->qual, condition);
	}
}

/* Makes the scan the source of a parallel reader, which does the rest of its work. */
static CustomScan *
split_scan(PlanEdit *edit, CteScan *scan, const Plan *producer)
{
	Plan *source = &scan->scan.plan;
	CustomScan *reader = makeNode(CustomScan);
	Plan *plan = &reader->scan.plan;

	*plan = *source;
	NodeSetTag(plan, T_CustomScan);
	plan->parallel_aware = true;
	plan->lefttree = source;

	*source = (Plan){
		.type = T_CteScan,
		.total_cost = 2 * cpu_tuple_cost * producer->plan_rows,
		.plan_rows = producer->plan_rows,
		.plan_node_id = edit->next_node_id++,
	};
	divide_conditions(edit, producer, plan, source);
	source->plan_width = (int) published_width(
		producer, (Node *) list_make2(plan->targetlist, plan->qual));
	plan->targetlist =
		(List *) refer_to_columns((Node *) plan->targetlist, &source->targetlist);
	plan->qual = (List *) refer_to_columns((Node *) plan->qual, &source->targetlist);

	reader->custom_scan_tlist = passthrough_target_list(source->targetlist, OUTER_VAR);
	reader->methods = &parallel_reader_methods;
	return reader;
}

static bool
collect_stage_scans(Plan **link, void *context)
{
	Stage *stage = context;
	Plan *plan = *link;
	Plan *consumer = stage->consumer;

	if (IsA(plan, CteScan))
	{
		blank_unused_columns(stage->stmt, consumer, plan);
		stage->scans = lappend(stage->scans, link);
	}
	else if (IsA(plan, Append))
		stage->has_other_work |=
			plan->parallel_aware && ((Append *) plan)->first_partial_plan > 0;
	else if (!IsA(plan, Hash) && !IsA(plan, HashJoin))
		stage->has_other_work |= plan->parallel_aware;

	stage->expressions = lappend(stage->expressions, plan->targetlist);
	stage->consumer = plan;
	plan_visit_children(plan, collect_stage_scans, stage);
	stage->consumer = consumer;
	return false;
}

/* What one process spends on the rows of a scan, once those have passed its filter. */
static Cost
work_above(const Stage *stage, Plan *gather, const Plan *scan, const Plan *producer)
{
	return Max(cached_cost(stage->stmt, outerPlan(gather)) - scan->total_cost, 0) +
		   scan->plan_rows * uncounted_cost(producer, (Node *) stage->expressions);
}

/*
 * The number of published rows with which a stage repays starting workers, even if it
 * waits for no page.  A hundred index probes look costly, but take less than a launch.
 */
static int
enough_rows(const Stage *stage, Plan *gather, const Plan *reader, const Plan *producer)
{
	int workers = IsA(gather, Gather) ? ((Gather *) gather)->num_workers
									  : ((GatherMerge *) gather)->num_workers;
	double processes = Max(process_count(workers), 1);
	double published =
		reader->qual != NIL ? producer->plan_rows / processes : reader->plan_rows;
	Cost per_row;

	if (stage->has_other_work || settings.debug_ignore_costs)
		return 0;

	per_row = row_cost(producer, (Node *) reader->qual) +
			  work_above(stage, gather, reader, producer) / clamp_row_est(published);
	return (int) Min(ceil(least_work_for_workers() / Max(per_row, cpu_operator_cost)),
					 PG_INT32_MAX);
}

static bool
convert_stage(Plan **link, void *context)
{
	PlanEdit *edit = context;
	Stage stage = {edit->stmt, *link};
	ListCell *cell;

	if (!is_gather(*link))
		return false;
	collect_stage_scans(&(*link)->lefttree, &stage);

	foreach(cell, stage.scans)
	{
		Plan **scan_link = lfirst(cell);
		CteScan *scan = (CteScan *) *scan_link;
		Plan *producer = *subplan_link(edit->stmt, scan->ctePlanId);
		RangeTblEntry *rte = rt_fetch(scan->scan.scanrelid, edit->stmt->rtable);
		bool partial = scan->scan.plan.parallel_aware;
		CustomScan *reader = split_scan(edit, scan, producer);

		*scan_link = &reader->scan.plan;
		reader->custom_private =
			list_make4(makeString(pstrdup(rte->ctename)), makeBoolean(partial),
					   makeBoolean(foreach_current_index(cell) == 0),
					   makeInteger(enough_rows(&stage, *link, *scan_link, producer)));
		decision_applied(
			edit->planning, rte->ctename, OPT_PARALLEL,
			because_of(partial ? REASON_ROWS_SPLIT : REASON_ROWS_REPLICATED,
					   quote_identifier(rte->eref->aliasname)));
	}
	return false;
}

static bool
has_parallel_decision(const Planning *planning, const PlannedCte *cte)
{
	ListCell *cell;

	foreach(cell, planning->candidate->decisions)
	{
		Decision *decision = lfirst(cell);

		if (decision->optimization == OPT_PARALLEL &&
			strcmp(decision->cte, cte->name) == 0)
			return true;
	}
	return false;
}

void
install_parallel_readers(PlanEdit *edit)
{
	ListCell *cell;

	gather_costly_filters(edit);
	if (edit->stmt->parallelModeNeeded)
		statement_visit_plans(edit->stmt, convert_stage, edit);

	foreach(cell, edit->planning->wants_refusals ? edit->ctes : NIL)
	{
		PlannedCte *cte = lfirst(cell);

		if (!has_parallel_decision(edit->planning, cte))
			decision_refused(
				edit->planning, cte->name, OPT_PARALLEL,
				because_of(REASON_COSTS_MORE, "higher than with serial readers"));
	}
}
