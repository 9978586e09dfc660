/*
 * sure_cost.c
 *		How much of a plan's estimated cost can be counted on to repay planning.
 *
 * Core errs on the high side in two ways that do little harm when it compares plans.
 * It counts every partition, although the executor may prune all but one.  And it
 * takes each page that an index leads to for a read from disk.
 */
#include "postgres.h"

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

/* Sums over the inputs of one node. */
typedef struct InputSums
{
	PlannedStmt *stmt;
	SureShares *subplans; /* by plan_id */
	Plan *parent;
	bool prunes; /* if so, only the dearest input is sure to run */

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

static bool
prunes_at_run_time(const PlannedStmt *stmt, Plan *plan)
{
	if (IsA(plan, Append))
		return partition_prune_info(stmt, (Append *) plan) != NULL;
	return IsA(plan, MergeAppend) &&
		   partition_prune_info(stmt, (MergeAppend *) plan) != NULL;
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
	sums->sure_cost = sums->prunes ? Max(sums->sure_cost, cost) : sums->sure_cost + cost;
	sums->sure_rows = sums->prunes ? Max(sums->sure_rows, rows) : sums->sure_rows + rows;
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
					  .prunes = prunes_at_run_time(context->stmt, plan),
					  .repeated_share = 1};
	SureShares shares = {.cost = 1, .rows = 1};
	Cost own;
	double own_share;

	check_stack_depth();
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
