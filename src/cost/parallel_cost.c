/*
 * parallel_cost.c
 *		What it costs to read a CTE in parallel, and what it saves.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"

#include "base/plan_walker.h"
#include "base/settings.h"
#include "cost/expression_cost.h"
#include "cost/parallel_cost.h"

/*
 * Publishing a row and reading it again, in units of cpu_tuple_cost, and a page,
 * in units of seq_page_cost.  Fresh shared memory costs about as much as a cached file.
 */
#define ROW_COPY_COST 2.0
#define PAGE_COPY_COST 2.0

/* What scanning a page of a table costs, with its rows, at the default settings. */
#define PAGE_WORK 2.0

/* In units of cpu_operator_cost; on the low side of what these take. */
#define SLOW_CALL_COST 40.0
#define PATTERN_CALL_COST 20.0
#define PATTERN_BYTE_COST 0.5

/* A recursion that costs this many launches of workers can afford to prepare one. */
#define COSTLY_RECURSION 10.0

/* In units of cpu_tuple_cost: what a recursion spends on a row, if it finds many. */
#define RECURSIVE_ROW_COST 10.0

/* In units of cpu_tuple_cost: an index scan whose pages are in memory, and its rows. */
#define CACHED_PROBE_COST 20.0
#define CACHED_FETCH_COST 5.0

/* About what is left of any index scan's cost then. */
#define CACHED_SHARE 0.1

double
possible_rows(const Plan *producer)
{
	if (!IsA(producer, RecursiveUnion) ||
		producer->total_cost < COSTLY_RECURSION * parallel_setup_cost)
		return producer->plan_rows;
	return Max(producer->plan_rows,
			   producer->total_cost / (RECURSIVE_ROW_COST * DEFAULT_CPU_TUPLE_COST));
}

int
worker_count(Cost work)
{
	/* As for a partition, core then gives even a few rows one worker. */
	RelOptInfo rel = {.reloptkind = RELOPT_OTHER_MEMBER_REL,
					  .rel_parallel_workers = -1};

	if (settings.debug_ignore_costs)
		return max_parallel_workers_per_gather;
	return compute_parallel_worker(&rel, work / PAGE_WORK, -1,
								   max_parallel_workers_per_gather);
}

/* Core expects each worker to take up 30% of the leader's time. */
double
process_count(int workers)
{
	return workers + (parallel_leader_participation ? Max(1 - 0.3 * workers, 0) : 0);
}

/* They take over about half of it. */
Cost
least_work_for_workers(void)
{
	return 2 * parallel_setup_cost;
}

Cost
parallel_saving(Cost work, Cost publishing, int workers)
{
	return work * (1 - 1 / process_count(workers)) - publishing;
}

static int
fixed_width(const TargetEntry *column)
{
	return get_typlen(exprType((Node *) column->expr));
}

/* The mean over the producer's variable-length columns; a reader has only a default. */
static double
variable_width(const Plan *producer)
{
	double total = producer->plan_width;
	int count = 0;
	ListCell *cell;

	foreach(cell, producer->targetlist)
	{
		int width = fixed_width(lfirst(cell));

		if (width > 0)
			total -= width;
		else
			count++;
	}
	return Max(total, 0) / Max(count, 1);
}

static bool
collect_columns(Node *node, void *context)
{
	Bitmapset **columns = context;

	if (node != NULL && IsA(node, Var))
		*columns = bms_add_member(*columns, ((Var *) node)->varattno);
	return node != NULL && expression_tree_walker(node, collect_columns, context);
}

double
published_width(const Plan *producer, Node *expressions)
{
	double width = MAXALIGN(SizeofMinimalTupleHeader);
	double variable = variable_width(producer);
	Bitmapset *columns = NULL;
	ListCell *cell;

	collect_columns(expressions, &columns);
	foreach(cell, producer->targetlist)
	{
		TargetEntry *column = lfirst(cell);

		if (bms_is_member(column->resno, columns) ||
			bms_is_member(InvalidAttrNumber, columns))
			width += fixed_width(column) > 0 ? fixed_width(column) : variable;
	}
	return width;
}

Cost
publishing_cost(const Plan *producer, Node *expressions)
{
	if (settings.debug_ignore_costs)
		return 0;
	return ROW_COPY_COST * cpu_tuple_cost + published_width(producer, expressions) /
												BLCKSZ * PAGE_COPY_COST * seq_page_cost;
}

typedef struct CallTally
{
	int slow_calls;
	int patterns;
} CallTally;

static bool
tally_function(Oid function, void *context)
{
	CallTally *tally = context;

	tally->slow_calls += is_slow_function(function);
	tally->patterns += matches_pattern(function);
	return false;
}

static bool
tally_calls(Node *node, void *context)
{
	check_stack_depth();
	if (node == NULL || IsA(node, Var))
		return false;

	/* A branch may never be taken, but the first test is always made. */
	if (IsA(node, CaseExpr))
	{
		CaseExpr *choice = (CaseExpr *) node;

		return tally_calls((Node *) choice->arg, context) ||
			   tally_calls((Node *) linitial_node(CaseWhen, choice->args)->expr,
						   context);
	}
	return check_functions_in_node(node, tally_function, context) ||
		   expression_tree_walker(node, tally_calls, context);
}

Cost
uncounted_cost(const Plan *producer, Node *expressions)
{
	CallTally tally = {0};
	double operators;

	tally_calls(expressions, &tally);
	operators = tally.slow_calls * SLOW_CALL_COST;
	if (tally.patterns > 0)
		operators += tally.patterns *
					 (PATTERN_CALL_COST + PATTERN_BYTE_COST * variable_width(producer));
	return operators * cpu_operator_cost;
}

Cost
row_cost(const Plan *producer, Node *expression)
{
	QualCost cost;

	cost_qual_eval_node(&cost, expression, NULL);
	return cost.per_tuple + uncounted_cost(producer, expression);
}

bool
is_cheap_condition(const Plan *producer, Node *condition)
{
	return row_cost(producer, condition) <= ROW_COPY_COST * cpu_tuple_cost;
}

typedef struct CachedCosts
{
	PlannedStmt *stmt;
	Plan *plan;
	Cost estimated; /* of its inputs */
	Cost cached;
} CachedCosts;

static void
add_input(CachedCosts *costs, Plan *input, double runs)
{
	costs->estimated += runs * input->total_cost;
	costs->cached += runs * cached_cost(costs->stmt, input);
}

static bool
add_child(Plan **link, void *context)
{
	CachedCosts *costs = context;
	Plan *plan = costs->plan;
	bool is_repeated =
		IsA(plan, NestLoop) && *link == innerPlan(plan) && !IsA(*link, Material);

	add_input(costs, *link, is_repeated ? outerPlan(plan)->plan_rows : 1);
	return false;
}

static bool
add_subplan(SubPlan *subplan, void *context)
{
	CachedCosts *costs = context;

	if (subplan->parParam != NIL)
		add_input(costs, *subplan_link(costs->stmt, subplan->plan_id),
				  costs->plan->plan_rows);
	return false;
}

/* A filter hides how many rows the scan fetches. */
static Cost
cached_scan_cost(const Plan *scan)
{
	QualCost filter;
	Cost cost;

	cost_qual_eval(&filter, scan->qual, NULL);
	cost = CACHED_PROBE_COST * cpu_tuple_cost +
		   scan->plan_rows * (CACHED_FETCH_COST * cpu_tuple_cost + filter.per_tuple);
	if (scan->qual != NIL)
		cost = Max(cost, CACHED_SHARE * scan->total_cost);
	return Min(cost, scan->total_cost);
}

Cost
cached_cost(PlannedStmt *stmt, Plan *plan)
{
	CachedCosts inputs = {stmt, plan};

	if (IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) || IsA(plan, BitmapHeapScan))
		return cached_scan_cost(plan);

	plan_visit_children(plan, add_child, &inputs);
	plan_visit_subplans(stmt, plan, add_subplan, &inputs);
	if (inputs.estimated > plan->total_cost)
		return plan->total_cost * inputs.cached / inputs.estimated;
	return plan->total_cost - inputs.estimated + inputs.cached;
}
