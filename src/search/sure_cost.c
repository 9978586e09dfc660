/*
 * sure_cost.c
 *		How much of a plan's estimated cost can be counted on to repay planning.
 *
 * Core errs on the high side in two ways that do little harm when it compares plans.
 * It counts every partition, although the executor may prune all but one.  And it
 * takes each page that an index leads to for a read from disk.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "miscadmin.h"

#include "base/compat.h"
#include "base/plan_walker.h"
#include "cost/parallel_cost.h"
#include "executor/reader.h"
#include "search/sure_cost.h"

/* At least this is left of an index scan's cost, since a filter may hide rows. */
#define CACHED_SHARE 0.1

/* The shares of a node's estimates that are sure.  Zero if not known yet. */
typedef struct SureShares
{
	double cost;
	double rows;
} SureShares;

/* Which of a node's inputs are sure to run. */
typedef enum Survivors
{
	ALL_INPUTS,
	INPUTS_WITH_ROWS, /* by their estimates, as under "day > now() - '90 days'" */
	ONE_INPUT,		  /* say the dearest */
} Survivors;

/* Sums over the inputs of one node. */
typedef struct InputSums
{
	PlannedStmt *stmt;
	SureShares *subplans; /* by plan_id */
	Plan *parent;
	Survivors survivors;
	double most_rows; /* of any one, for INPUTS_WITH_ROWS */

	Cost cost;
	Cost sure_cost;
	double rows;
	double sure_rows;
	double repeated_share; /* of the cost of an input that runs many times */
} InputSums;

static SureShares node_shares(const InputSums *context, Plan *plan);

static SureShares
subplan_shares(const InputSums *context, int plan_id)
{
	if (context->subplans[plan_id].cost == 0)
		context->subplans[plan_id] =
			node_shares(context, *subplan_link(context->stmt, plan_id));
	return context->subplans[plan_id];
}

/* Does it keep the partitions from some value on, and can core estimate that value? */
static bool
keeps_estimated_range(const PartitionPruneInfo *pruning)
{
	bool has_lower_bound = false;
	ListCell *hierarchy;
	ListCell *table;
	ListCell *cell;

	foreach(hierarchy, pruning->prune_infos)
	{
		foreach(table, (List *) lfirst(hierarchy))
		{
			PartitionedRelPruneInfo *steps = lfirst(table);

			if (steps->exec_pruning_steps != NIL)
				return false;
			foreach(cell, steps->initial_pruning_steps)
			{
				PartitionPruneStepOp *step = lfirst(cell);

				if (!IsA(step, PartitionPruneStepOp))
					continue;
				if (step->opstrategy == BTEqualStrategyNumber)
					return false;
				has_lower_bound |= step->opstrategy > BTEqualStrategyNumber;
			}
		}
	}
	return has_lower_bound;
}

static bool
has_no_gate(Plan **link, void *context)
{
	Plan *arm = IsA(*link, SubqueryScan) ? ((SubqueryScan *) *link)->subplan : *link;

	return !IsA(arm, Result) || ((Result *) arm)->resconstantqual == NULL;
}

/* A UNION ALL with a one-time filter on each arm is partitioning by hand. */
static Survivors
survivors_of(const PlannedStmt *stmt, Plan *plan)
{
	PartitionPruneInfo *pruning;

	if (IsA(plan, Append))
		pruning = partition_prune_info(stmt, (Append *) plan);
	else if (IsA(plan, MergeAppend))
		pruning = partition_prune_info(stmt, (MergeAppend *) plan);
	else
		return ALL_INPUTS;

	if (pruning == NULL)
		return plan_visit_children(plan, has_no_gate, NULL) ? ALL_INPUTS : ONE_INPUT;
	return keeps_estimated_range(pruning) ? INPUTS_WITH_ROWS : ONE_INPUT;
}

static bool
raise_to_rows(Plan **link, void *context)
{
	double *most = context;

	*most = Max(*most, (*link)->plan_rows);
	return false;
}

static bool
searches_index(const Plan *plan)
{
	return IsA(plan, BitmapHeapScan) ||
		   (IsA(plan, IndexScan) && ((const IndexScan *) plan)->indexqual != NIL) ||
		   (IsA(plan, IndexOnlyScan) &&
			((const IndexOnlyScan *) plan)->indexqual != NIL);
}

static bool
add_input(Plan **link, void *context)
{
	InputSums *sums = context;
	Plan *input = *link;
	SureShares shares = node_shares(sums, input);
	Cost cost = shares.cost * input->total_cost;
	double rows = shares.rows * input->plan_rows;

	sums->cost += input->total_cost;
	sums->rows += input->plan_rows;
	if (sums->survivors == ONE_INPUT)
	{
		sums->sure_cost = Max(sums->sure_cost, cost);
		sums->sure_rows = Max(sums->sure_rows, rows);
		return false;
	}

	if (sums->survivors == INPUTS_WITH_ROWS)
		cost *= input->plan_rows > 1 ? input->plan_rows / sums->most_rows : 0;
	sums->sure_cost += cost;
	sums->sure_rows += rows;
	if (IsA(sums->parent, NestLoop) && input == innerPlan(sums->parent))
		sums->repeated_share = shares.cost;
	return false;
}

static bool
add_subplan(SubPlan *subplan, void *context)
{
	InputSums *sums = context;
	Cost cost = (*subplan_link(sums->stmt, subplan->plan_id))->total_cost;
	double share = subplan_shares(sums, subplan->plan_id).cost;

	sums->cost += cost;
	sums->sure_cost += share * cost;
	if (subplan->parParam != NIL)
		sums->repeated_share = Min(sums->repeated_share, share);
	return false;
}

/* What a node costs beyond one run of each input goes with the number of rows. */
static SureShares
node_shares(const InputSums *context, Plan *plan)
{
	InputSums sums = {.stmt = context->stmt,
					  .subplans = context->subplans,
					  .parent = plan,
					  .survivors = survivors_of(context->stmt, plan),
					  .repeated_share = 1};
	SureShares shares = {.cost = 1, .rows = 1};
	Cost own;
	double own_share;

	check_stack_depth();
	if (sums.survivors == INPUTS_WITH_ROWS)
		plan_visit_children(plan, raise_to_rows, &sums.most_rows);
	if (!searches_index(plan))
		plan_visit_children(plan, add_input, &sums);
	plan_visit_subplans(sums.stmt, plan, add_subplan, &sums);

	if (reader_producer_id(plan) != 0)
		shares.rows = subplan_shares(context, reader_producer_id(plan)).rows;
	else if (sums.sure_rows > 0)
		shares.rows = sums.sure_rows / sums.rows;

	own = Max(plan->total_cost - sums.cost, 0);
	own_share = shares.rows * sums.repeated_share;
	if (searches_index(plan) && own > 0)
		own_share *= Max(cached_cost(sums.stmt, plan) / plan->total_cost, CACHED_SHARE);
	if (sums.sure_cost + own * own_share > 0)
		shares.cost = (sums.sure_cost + own * own_share) / (sums.cost + own);
	return shares;
}

double
sure_share(PlannedStmt *stmt)
{
	InputSums context = {
		.stmt = stmt,
		.subplans = palloc0((list_length(stmt->subplans) + 1) * sizeof(SureShares))};

	return node_shares(&context, stmt->planTree).cost;
}
