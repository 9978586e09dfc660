/*
 * plan_work.c
 *		What a finished plan has to do if all of its pages are cached.
 *
 * Core's costs cannot be had for other numbers of rows.  They are also mostly those of
 * reading pages, beside which storing a row in a spool seems free.  So this follows the
 * executor from the top down, over the rows of row_flow.h, and leaves out what the
 * executor would not reach.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "optimizer/optimizer.h"

#include "base/plan_kinds.h"
#include "base/plan_walker.h"
#include "cost/expression_cost.h"
#include "cost/guesses/plan_work.h"
#include "cost/guesses/scans.h"
#include "cost/guesses/underestimates.h"
#include "executor/adaptive_join.h"
#include "executor/changeover.h"
#include "executor/lookup.h"
#include "executor/producer.h"
#include "executor/reader.h"
#include "executor/recursion.h"
#include "executor/search.h"

/* In units of cpu_tuple_cost, fitted to processor times like generator/work.py. */
#define ROW_WORK 1.0
#define CONDITION_WORK 0.2
#define STORE_WORK 2.0
#define HASH_WORK 1.5
#define COMPARISON_WORK 0.2
#define AGGREGATE_WORK 0.5
#define PAGE_WORK 8.0
#define INDEX_SEARCH_WORK (3 * PAGE_WORK)
#define HEAP_FETCH_WORK (PAGE_WORK / 4)

/* As core assumes */
#define RECURSION_STEPS 10

/* How often a node runs, and what share of its rows is read each time. */
typedef struct Demand
{
	double runs;
	double share;
} Demand;

typedef struct Tally
{
	StatementFlow *statement;
	Demand *subplans; /* by plan_id */
	double work;
} Tally;

typedef struct Caller
{
	Tally *tally;
	const Flow *flow;
	Demand demand;
} Caller;

static void run_node(Tally *tally, const Flow *flow, Demand demand);

static bool
looks_up(const Plan *plan)
{
	const CustomScan *reader = (const CustomScan *) plan;
	LookupPlan lookup;

	if (!is_custom(plan, &reader_methods))
		return is_custom(plan, &lookup_methods);
	lookup = lookup_plan_load(reader, list_nth(reader->custom_private, READER_LOOKUP));
	return lookup.clauses != NIL || lookup.ranges.arms != NIL;
}

static bool
is_blocking(const Plan *plan)
{
	if (IsA(plan, Agg))
		return ((const Agg *) plan)->aggstrategy != AGG_SORTED;
	return IsA(plan, Sort) || IsA(plan, Hash) || IsA(plan, BitmapIndexScan) ||
		   IsA(plan, SetOp) || IsA(plan, ModifyTable);
}

/* Does it run its input just once, however often it is run itself? */
static bool
keeps_rows(const Tally *tally, const Plan *plan)
{
	return (IsA(plan, Material) || IsA(plan, Sort) || IsA(plan, Hash) ||
			is_custom(plan, &lookup_methods)) &&
		   !bms_overlap(outerPlan(plan)->extParam, tally->statement->varying);
}

static double
expression_work(const Tally *tally, const Flow *flow, void *expression)
{
	return possible_cost(tally->statement->stmt, flow->plan, expression) /
		   cpu_tuple_cost;
}

/* What the node does for each row that reaches it. */
static double
work_per_row(const Tally *tally, const Flow *flow)
{
	Plan *plan = flow->plan;

	switch (nodeTag(plan))
	{
		case T_Agg:
			return (((Agg *) plan)->aggstrategy == AGG_HASHED ? HASH_WORK : 0) +
				   AGGREGATE_WORK *
					   Max(list_length(plan->targetlist) - ((Agg *) plan)->numCols, 1) +
				   expression_work(tally, flow, plan->targetlist);
		case T_BitmapHeapScan:
		case T_IndexScan:
			return ROW_WORK + HEAP_FETCH_WORK;
		case T_Hash:
		case T_Material:
			return STORE_WORK;
		case T_IncrementalSort:
		case T_SetOp:
		case T_WindowAgg:
			return STORE_WORK + HASH_WORK;
		case T_Sort:
			return STORE_WORK + COMPARISON_WORK * log2(Max(flow->tested, 2));
		default:
			if (is_custom(plan, &producer_methods) || is_custom(plan, &lookup_methods))
				return STORE_WORK;
			return flow->children == NIL ? ROW_WORK : 0;
	}
}

/* Of one run to the end, without the inputs. */
static double
own_work(const Tally *tally, const Flow *flow, double tested)
{
	Plan *plan = flow->plan;
	double filtered = IsA(plan, Agg) || innerPlan(plan) != NULL ? flow->rows : tested;
	double work = tested * work_per_row(tally, flow);
	ListCell *cell;

	/* A later condition may see few rows, but is usually the dearer one. */
	foreach(cell, plan->qual)
		work +=
			(CONDITION_WORK + expression_work(tally, flow, lfirst(cell))) *
			(foreach_current_index(cell) == 0 ? filtered : sqrt(filtered * flow->rows));
	if (flow->children != NIL && !is_custom(plan, &producer_methods))
		work += flow->rows * ROW_WORK;
	if (!IsA(plan, Agg))
		work += flow->rows * expression_work(tally, flow, plan->targetlist);
	if (IsA(plan, SeqScan))
		work += PAGE_WORK * scanned_table_pages(tally->statement->stmt, plan) /
				(plan->parallel_aware ? flow->processes : 1);
	return work;
}

static double
starting_work(const Plan *plan)
{
	if (is_gather(plan))
		return parallel_setup_cost / cpu_tuple_cost;
	return index_conditions(plan) != NIL ? INDEX_SEARCH_WORK : ROW_WORK;
}

static bool
call_subplan(SubPlan *call, void *context)
{
	Caller *caller = context;
	const Flow *flow = caller->flow;
	StatementFlow *statement = caller->tally->statement;
	Demand *demand = &caller->tally->subplans[call->plan_id];
	Plan *subplan = *subplan_link(statement->stmt, call->plan_id);
	double runs = caller->demand.runs;

	if (call->subLinkType == CTE_SUBLINK || subplan == NULL)
		return false;
	if (call->parParam != NIL)
		runs *=
			caller->demand.share * (IsA(flow->plan, Agg) ? flow->tested : flow->rows);
	else if (!bms_overlap(subplan->extParam, statement->varying))
		runs = Min(runs, 1);

	demand->runs = Max(demand->runs, runs);
	demand->share = call->subLinkType == EXISTS_SUBLINK ? 0 : 1;
	return false;
}

/* Its producer runs once, as far as any reader reads.  So does an index of it. */
static double
reading_work(Tally *tally, const Flow *reader, Demand demand)
{
	Demand *producer = &tally->subplans[reader_producer_id(reader->plan)];
	double scan = own_work(tally, reader, reader->tested);
	double scans = demand.runs * demand.share * scan;

	producer->runs = Max(producer->runs, Min(demand.runs, 1));
	producer->share = Max(producer->share, Min(demand.share * demand.runs, 1));
	if (!looks_up(reader->plan))
		return scans;
	return Min(scans,
			   scan + reader->tested * HASH_WORK +
				   demand.runs * (HASH_WORK + own_work(tally, reader, reader->rows)));
}

static void
run_nested_loop(Tally *tally, const Flow *flow, Demand demand)
{
	const Join *join = (const Join *) flow->plan;
	const Flow *inner = inner_flow(flow);
	double loops = demand.runs * demand.share * outer_flow(flow)->rows;
	bool stops = join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI;
	double skew = stops ? 1 : probe_skew(tally->statement, flow);
	double pairs = loops * inner->rows * skew;

	run_node(tally, outer_flow(flow), demand);
	if (looks_up(inner->plan) && join->joinqual != NIL)
	{
		run_node(tally, inner, (Demand){Min(loops, demand.runs), 1});
		tally->work += HASH_WORK * (loops + (loops > 1 ? inner->rows : 0));
		return;
	}

	if (IsA(inner->plan, Material))
		run_node(tally, inner, (Demand){Min(loops, demand.runs), 1});
	else
		run_node(tally, inner,
				 (Demand){loops, stops && join->joinqual == NIL ? 0 : skew});
	if (join->joinqual != NIL)
		tally->work +=
			pairs * (ROW_WORK + expression_work(tally, flow, join->joinqual));
}

/*
 * An empty side can spare a join the other.  A hash join fetches an outer row first if
 * that seems cheaper than filling its table, and a merge join always does.
 */
static void
run_join(Tally *tally, const Flow *flow, Demand demand)
{
	JoinType type = ((const Join *) flow->plan)->jointype;
	const Flow *outer = outer_flow(flow);
	const Flow *inner = inner_flow(flow);
	bool keeps_outer = keeps_outer_rows(type);
	bool keeps_inner = keeps_inner_rows(type);
	bool peeks = IsA(flow->plan, MergeJoin) || keeps_outer ||
				 outer->plan->startup_cost < inner->plan->total_cost;

	if (outer->rows > 0 || keeps_inner || !peeks)
		run_node(tally, inner, demand);
	if (inner->rows > 0 || keeps_outer)
	{
		run_node(tally, outer, demand);
		tally->work += demand.runs * demand.share * outer->rows * HASH_WORK;
	}
	else if (peeks)
		run_node(tally, outer, (Demand){demand.runs, 0});
}

/* It soon finds its best strategy. */
static void
run_adaptive_join(Tally *tally, const Flow *flow, Demand demand)
{
	Size size = (list_length(tally->statement->stmt->subplans) + 1) * sizeof(Demand);
	Tally best = {.work = HUGE_VAL};
	ListCell *cell;

	run_node(tally, outer_flow(flow), demand);
	for_each_from(cell, flow->children, 1)
	{
		Tally trial = *tally;

		if (!((Flow *) lfirst(cell))->is_fed)
			continue;
		trial.subplans = memcpy(palloc(size), tally->subplans, size);
		run_node(&trial, lfirst(cell), demand);
		if (trial.work < best.work)
			best = trial;
	}
	if (best.statement != NULL)
		*tally = best;
}

static void
run_children(Tally *tally, const Flow *flow, Demand demand)
{
	Plan *plan = flow->plan;
	bool recurses = IsA(plan, RecursiveUnion) || is_custom(plan, &recursion_methods);
	ListCell *cell;

	if (IsA(plan, Limit) && ((Limit *) plan)->limitOffset == NULL && flow->tested > 0)
		demand.share *= flow->rows / flow->tested;
	else if (IsA(plan, Memoize) && ((Memoize *) plan)->est_entries > 0)
		demand.runs = Min(demand.runs, ((Memoize *) plan)->est_entries);

	foreach(cell, flow->children)
	{
		run_node(tally, lfirst(cell), demand);

		/* The first row comes from the first arm, if that has one. */
		if ((IsA(plan, Append) || recurses) && ((Flow *) lfirst(cell))->rows >= 1 &&
			demand.share < 1 && rint(demand.share * flow->rows) <= 1)
			break;
		if (recurses && outer_flow(flow)->rows > 0)
			demand.runs *= RECURSION_STEPS;
	}
}

static void
run_node(Tally *tally, const Flow *flow, Demand demand)
{
	Plan *plan = flow->plan;
	Caller caller = {tally, flow};

	check_stack_depth();
	if (demand.runs <= 0)
		return;
	if (keeps_rows(tally, plan))
		demand.runs = Min(demand.runs, 1);

	/* It takes a whole run to find that there is no row. */
	demand.share = is_blocking(plan) ? 1 : Max(demand.share, 1 / Max(flow->rows, 1));
	caller.demand = demand;
	plan_visit_subplans(tally->statement->stmt, plan, call_subplan, &caller);

	tally->work += demand.runs * starting_work(plan);
	if (flow->producer != NULL)
		tally->work += reading_work(tally, flow, demand);
	else
		tally->work += demand.runs * demand.share * own_work(tally, flow, flow->tested);

	if (IsA(plan, NestLoop))
		run_nested_loop(tally, flow, demand);
	else if (IsA(plan, HashJoin) || IsA(plan, MergeJoin))
		run_join(tally, flow, demand);
	else if (is_custom(plan, &adaptive_join_methods))
		run_adaptive_join(tally, flow, demand);
	else if (is_custom(plan, &changeover_methods))
		run_node(tally, outer_flow(flow), demand); /* the other plan can only do less */
	else
		run_children(tally, flow, demand);
}

Cost
plan_work(PlannedStmt *stmt, Scenario scenario, List **samples)
{
	int subplans = list_length(stmt->subplans);
	Tally tally = {.statement = trace_rows(stmt, scenario, samples),
				   .subplans = palloc0((subplans + 1) * sizeof(Demand))};

	run_node(&tally, tally.statement->top,
			 (Demand){1, scenario == ROWS_FIRST_READ ? 0 : 1});

	/* A subplan is numbered after those that it uses. */
	for (int id = subplans; id > 0; id--)
	{
		if (tally.statement->subplans[id] != NULL)
			run_node(&tally, tally.statement->subplans[id], tally.subplans[id]);
	}
	return tally.work * cpu_tuple_cost;
}
