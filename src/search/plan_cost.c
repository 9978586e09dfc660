/*
 * plan_cost.c
 *		What a finished plan is likely to cost, and what it might.
 *
 * The total cost misleads in two ways when sharing is weighed against inlining.
 * It counts all of a producer, although that stops when its readers do.  And it
 * counts the inner side of a loop once if the outer side is put at one row,
 * which is the usual estimate when nothing is known.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "analysis/foreign_tables.h"
#include "analysis/hazard.h"
#include "base/foreign_servers.h"
#include "base/plan_kinds.h"
#include "base/plan_walker.h"
#include "cost/selectivity.h"
#include "executor/reader.h"
#include "postplan/lookup/repeated_probes.h"
#include "postplan/plan_tools.h"
#include "search/plan_cost.h"
#include "search/sure_cost.h"

/* The pessimistic number of rows for any input that is estimated at fewer. */
#define FEW_ROWS 10

/* The same, once joins have multiplied the error. */
#define FEW_JOINED_ROWS 1000

/* Below this share of the cost, no change to the readers can save enough. */
#define READERS_SHARE 0.3

/* postgres_fdw takes a table that it knows nothing of to have a mere ten pages. */
#define UNKNOWN_SIZE_FACTOR 10
#define ROWS_IN_TEN_PAGES 2000

typedef struct CostContext
{
	PlannedStmt *stmt;
	double *shares; /* by plan_id, the most that any user reads of a subplan */
	Bitmapset *producers;
	Cost risk;
	Cost transfer; /* of rows from foreign servers, which core all but ignores */
} CostContext;

/* A node of which this share of the rows is read. */
typedef struct NodeShare
{
	CostContext *walk;
	Plan *plan;
	double share;
} NodeShare;

static void visit_node(CostContext *walk, Plan *plan, double share);

static bool
reads_input_first(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Agg:
			return ((const Agg *) plan)->aggstrategy != AGG_SORTED;
		case T_Hash:
		case T_ModifyTable:
		case T_SetOp:
		case T_Sort:
			return true;
		default:
			return false;
	}
}

static double
input_share(const NodeShare *parent, const Plan *input)
{
	const Plan *plan = parent->plan;

	if (reads_input_first(plan) || (IsA(plan, NestLoop) && input == innerPlan(plan)))
		return 1;
	if (IsA(plan, Limit) && ((const Limit *) plan)->limitOffset == NULL)
		return parent->share *
			   Min(plan->plan_rows / clamp_row_est(input->plan_rows), 1);
	return parent->share;
}

static double
unforeseen_rows(const Plan *plan)
{
	bool is_one_row =
		(IsA(plan, Agg) && ((const Agg *) plan)->aggstrategy == AGG_PLAIN) ||
		(IsA(plan, Result) && outerPlan(plan) == NULL);

	return is_one_row ? 0 : Max(FEW_ROWS - plan->plan_rows, 0);
}

static Cost
rescan_cost(const Plan *plan)
{
	if ((is_our_node(plan) && !is_probe_cache(plan)) || IsA(plan, Material) ||
		IsA(plan, Sort))
		return 0;
	return plan->total_cost;
}

static bool
may_multiply_rows(const Plan *plan)
{
	const Join *join = (const Join *) plan;

	return is_join(plan) && !join->inner_unique && join->jointype != JOIN_SEMI &&
		   join->jointype != JOIN_ANTI;
}

/* Each such join may meet a key that is far commoner than the average. */
static bool
multiply_by_joins(Plan **link, void *rows)
{
	if (may_multiply_rows(*link))
		*(double *) rows *= FEW_ROWS;
	return !IsA(*link, Agg) && !IsA(*link, Limit) &&
		   plan_visit_children(*link, multiply_by_joins, rows);
}

/*
 * A probe for each of many rows costs about what a hash join would.  A scan for each
 * does not, so only for that must we allow for the worst.
 */
static Cost
risk_of_loop(Plan *loop)
{
	double rows = unforeseen_rows(outerPlan(loop));

	if (plan_contains(innerPlan(loop), T_SeqScan, T_SeqScan))
		multiply_by_joins(&outerPlan(loop), &rows);
	return Min(rows, FEW_JOINED_ROWS) * rescan_cost(innerPlan(loop));
}

/*
 * An OR of conditions on both sides, such as fusion makes, lets neither side be
 * filtered first.  So the join makes all the pairs, and a common key has very many.
 */
static Cost
risk_of_pairs(const Join *join)
{
	const Plan *plan = &join->plan;
	ListCell *cell;

	foreach(cell, join->joinqual)
	{
		if (is_orclause(lfirst(cell)))
			return FEW_ROWS * Max(plan->total_cost - outerPlan(plan)->total_cost -
									  innerPlan(plan)->total_cost,
								  0);
	}
	return 0;
}

/* The plan's own estimate leaves out the rows that fail a condition here. */
static double
rows_fetched(RangeTblEntry *table, const ForeignScan *scan)
{
	const Plan *plan = &scan->scan.plan;
	double rows;

	if (plan->qual == NIL || scan->scan.scanrelid == 0)
		return plan->plan_rows;
	rows = foreign_table_rows(table->relid);
	return Max(plan->plan_rows,
			   (rows > 0 ? rows : ROWS_IN_TEN_PAGES) * share_fetched(table, scan));
}

static Cost
transfer_cost(const PlannedStmt *stmt, const Plan *plan)
{
	const ForeignScan *scan = (const ForeignScan *) plan;
	RangeTblEntry *table =
		rt_fetch(first_scanned_entry(stmt, &scan->scan), stmt->rtable);
	double rows = rows_fetched(table, scan) *
				  (foreign_size_is_known(table->relid) ? 1 : UNKNOWN_SIZE_FACTOR);

	return (ROWS_PER_REMOTE_QUERY + rows) * REMOTE_ROW_COST * cpu_tuple_cost;
}

static bool
visit_input(Plan **link, void *context)
{
	NodeShare *parent = context;

	visit_node(parent->walk, *link, input_share(parent, *link));
	return false;
}

static bool
visit_subplan(SubPlan *subplan, void *context)
{
	NodeShare *user = context;
	CostContext *walk = user->walk;
	Plan *plan = *subplan_link(walk->stmt, subplan->plan_id);

	if (subplan->subLinkType == CTE_SUBLINK)
		walk->producers = bms_add_member(walk->producers, subplan->plan_id);
	else if (subplan->subLinkType == EXISTS_SUBLINK && subplan->parParam == NIL)
		walk->shares[subplan->plan_id] = 1 / clamp_row_est(plan->plan_rows);
	else
		walk->shares[subplan->plan_id] = 1;

	if (subplan->parParam != NIL)
		walk->risk += unforeseen_rows(user->plan) * plan->total_cost;
	return false;
}

static void
visit_node(CostContext *walk, Plan *plan, double share)
{
	NodeShare visit = {.walk = walk, .plan = plan, .share = share};

	check_stack_depth();
	if (reader_producer_id(plan) != 0)
	{
		double *most = &walk->shares[reader_producer_id(plan)];

		*most = Max(*most, share);
	}
	else if (IsA(plan, ForeignScan))
		walk->transfer += share * transfer_cost(walk->stmt, plan);
	else if (IsA(plan, NestLoop))
		walk->risk += risk_of_loop(plan);
	else if (may_multiply_rows(plan))
		walk->risk += risk_of_pairs((Join *) plan);

	plan_visit_subplans(walk->stmt, plan, visit_subplan, &visit);
	plan_visit_children(plan, visit_input, &visit);
}

Appraisal
appraise_plan(PlannedStmt *stmt)
{
	int subplans = list_length(stmt->subplans);
	CostContext walk = {.stmt = stmt,
						.shares = palloc0((subplans + 1) * sizeof(double))};
	Appraisal appraisal = {.expected = stmt->planTree->total_cost};

	visit_node(&walk, stmt->planTree, 1);

	/* A subplan is numbered after those that it uses. */
	for (int id = subplans; id > 0; id--)
	{
		Plan *plan = *subplan_link(stmt, id);
		double share = walk.shares[id];
		Cost transfer = walk.transfer;

		if (plan == NULL)
			continue;
		if (stmt->hasModifyingCTE && plan_hazards(stmt, plan, HAZARD_MODIFIES))
			share = 1;
		if (bms_is_member(id, walk.producers))
		{
			Cost unspent = share == 0
							   ? plan->total_cost
							   : (1 - share) * (plan->total_cost - plan->startup_cost);

			appraisal.expected -= unspent;
			appraisal.producers += plan->total_cost - unspent;
		}
		if (share > 0)
			visit_node(&walk, plan, share);
		if (bms_is_member(id, walk.producers))
			appraisal.producers += walk.transfer - transfer;
	}

	appraisal.expected = Max(appraisal.expected + walk.transfer, appraisal.producers);
	appraisal.pessimistic = appraisal.expected + walk.risk;
	appraisal.doubtful =
		Max(appraisal.expected - walk.transfer, 0) * (1 - sure_share(stmt));
	return appraisal;
}

bool
readers_matter(Appraisal appraisal)
{
	return appraisal.expected - appraisal.producers >=
		   READERS_SHARE * appraisal.expected;
}

static bool
add_transfer_cost(Plan **link, void *context)
{
	CostContext *walk = context;

	if (IsA(*link, ForeignScan))
		walk->transfer += transfer_cost(walk->stmt, *link);
	return false;
}

Cost
cost_ceiling(PlannedStmt *stmt)
{
	Cost cost = stmt->planTree->total_cost;
	CostContext walk = {.stmt = stmt};
	ListCell *cell;

	foreach(cell, stmt->subplans)
	{
		if (lfirst(cell) != NULL)
			cost += ((Plan *) lfirst(cell))->total_cost;
	}
	statement_visit_plans(stmt, add_transfer_cost, &walk);
	return cost + walk.transfer;
}
