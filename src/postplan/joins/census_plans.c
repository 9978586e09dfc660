/*
 * census_plans.c
 *		What a keyed join needs to count its two ways; see executor/key_census.h.
 *
 * Only scans are priced.  What is done with their rows costs the probes no more than it
 * does core's plan, and how many rows get that far is a guess.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "analysis/equality.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "base/table_facts.h"
#include "executor/switching.h"
#include "executor/work_meter.h"
#include "postplan/joins/census_plans.h"
#include "postplan/joins/index_columns.h"
#include "postplan/plan_tools.h"
#include "postplan/repeatability.h"
#include "postplan/table_scans.h"

/* Finding no entry for a key in the probes' cache, and making one. */
#define CACHE_MISS_COST 5

/* An entry for which core does not go to the table. */
#define INDEX_ONLY_ROW_COST 2

/* Sorting and ranking rows that a short probe skips, in multiples of reading them. */
#define RANKING_FACTOR 3

/* Another reader may have a shared CTE computed in full anyway. */
#define SHARED_DISCOUNT 4

typedef struct CensusDraft
{
	PlanEdit *edit;
	CensusPlan plan;
	List *nest_params; /* in the order of plan.key_params */
	List *gauges;
	List *unpriced; /* producers */
	double sure_cost;
	double expected_cost;
} CensusDraft;

/* How core's plan reads one node of the input. */
typedef struct InputReading
{
	CensusDraft *draft;
	bool is_drained;
	bool is_sure_to_start;
	OpExpr *last_key; /* if not drained: "output = key" for the merge join, or NULL */
} InputReading;

static int
whole_cost(double cost)
{
	return (int) Min(cost, PG_INT32_MAX);
}

/* Has the gauges' own parameters in place of the loop's. */
static Node *
use_census_params(Node *node, void *context)
{
	CensusDraft *draft = context;
	ListCell *source;
	ListCell *id;

	if (node == NULL)
		return NULL;
	if (!IsA(node, Param) || ((Param *) node)->paramkind != PARAM_EXEC)
		return expression_tree_mutator(node, use_census_params, context);

	forboth(source, draft->nest_params, id, draft->plan.key_params)
	{
		if (lfirst_node(NestLoopParam, source)->paramno == ((Param *) node)->paramid)
			return (Node *) make_exec_param(lfirst_int(id), node);
	}
	return node;
}

static void
add_gauge(CensusDraft *draft, const IndexScan *model, double entry_cost)
{
	IndexScan *gauge = makePlanLike(draft->edit, IndexScan, &(Plan){0});

	gauge->scan.scanrelid = model->scan.scanrelid;
	gauge->indexid = model->indexid;
	gauge->indexorderdir = ScanDirectionIsBackward(model->indexorderdir)
							   ? BackwardScanDirection
							   : ForwardScanDirection;
	gauge->indexqual = (List *) use_census_params((Node *) model->indexqual, draft);
	gauge->indexqualorig =
		(List *) use_census_params((Node *) model->indexqualorig, draft);
	plan_add_params(&gauge->scan.plan, expression_params((Node *) gauge->indexqual));
	draft->gauges = lappend(draft->gauges, gauge);
	draft->plan.entry_costs =
		lappend_int(draft->plan.entry_costs, whole_cost(entry_cost));
}

/* The joins above a probe's first scans cost more for each row that those find. */
static void
add_probe_gauges(CensusDraft *draft, const Plan *probe, List *scans)
{
	double cost = in_tuple_costs(probe->total_cost);
	double variable = cost - list_length(scans) * INDEX_PROBE_COST;
	double rows = 0;
	ListCell *cell;

	foreach(cell, scans)
		rows += ((Plan *) lfirst(cell))->plan_rows;
	foreach(cell, scans)
		add_gauge(draft, lfirst(cell), Max(variable / rows, INDEX_ROW_COST));

	draft->plan.probe_gauges = list_length(scans);
	draft->plan.expected_key_cost = whole_cost(cost + CACHE_MISS_COST);
	draft->plan.key_cost = scans != NIL ? whole_cost(cost - variable + CACHE_MISS_COST)
										: draft->plan.expected_key_cost;
}

/* Any kind of scan of one B-tree, as a plain IndexScan; false for others. */
static bool
describe_index_scan(Plan *plan, IndexScan *scan)
{
	IndexOnlyScan *index_only = (IndexOnlyScan *) plan;
	BitmapIndexScan *bitmap = (BitmapIndexScan *) outerPlan(plan);

	*scan = (IndexScan){.scan = *(Scan *) plan};
	if (IsA(plan, IndexScan) && ((IndexScan *) plan)->indexorderby == NIL)
		*scan = *(IndexScan *) plan;
	else if (IsA(plan, IndexOnlyScan) && index_only->indexorderby == NIL)
	{
		scan->scan.plan.targetlist = (List *) substitute_columns(
			(Node *) plan->targetlist, INDEX_VAR, index_only->indextlist);
		scan->indexid = index_only->indexid;
		scan->indexqual = index_only->indexqual;
		scan->indexqualorig = (List *) substitute_columns(
			(Node *) index_only->recheckqual, INDEX_VAR, index_only->indextlist);
		scan->indexorderdir = index_only->indexorderdir;
	}
	else if (IsA(plan, BitmapHeapScan) && IsA(bitmap, BitmapIndexScan))
	{
		scan->indexid = bitmap->indexid;
		scan->indexqual = bitmap->indexqual;
		scan->indexqualorig = bitmap->indexqualorig;
	}
	return OidIsValid(scan->indexid) && is_btree(scan->indexid);
}

/*
 * A gauge computes the bounds of its scan, which core may not get round to.  Unlike an
 * index-only scan, it also needs the right to call the functions of its index.
 */
static bool
may_gauge(const InputReading *reading, const IndexScan *scan)
{
	Node *bounds = (Node *) scan->indexqualorig;

	return !contain_subplans(bounds) &&
		   !expression_hazards(bounds, HAZARD_RESTRICTED) &&
		   bms_is_subset(expression_params(bounds),
						 reading->draft->edit->constant_params) &&
		   (reading->is_sure_to_start || (expression_params(bounds) == NULL &&
										  !expression_hazards(bounds, HAZARD_RAISES)));
}

static void
price_index_scan(const InputReading *reading, Plan *plan)
{
	CensusDraft *draft = reading->draft;
	double entry_cost = IsA(plan, IndexOnlyScan) ? INDEX_ONLY_ROW_COST : INDEX_ROW_COST;
	IndexScan scan;

	if (!describe_index_scan(plan, &scan) || !may_gauge(reading, &scan))
		return;
	if (!reading->is_drained && (reading->last_key == NULL ||
								 !end_scan_at(draft->edit->stmt, &scan,
											  (OpExpr *) substitute_columns(
												  (Node *) reading->last_key, OUTER_VAR,
												  scan.scan.plan.targetlist))))
		return;

	add_gauge(draft, &scan, entry_cost);
	draft->expected_cost +=
		Min(in_tuple_costs(plan->total_cost),
			entry_cost *
				table_rows(
					rt_fetch(scan.scan.scanrelid, draft->edit->stmt->rtable)->relid));
}

static bool
drains_input(const Plan *plan)
{
	return IsA(plan, Sort) || IsA(plan, Hash) ||
		   (IsA(plan, Agg) && ((const Agg *) plan)->aggstrategy != AGG_SORTED);
}

/* A producer runs once, and only one that the probes stand in for is spared. */
static bool
is_first_reader(CensusDraft *draft, const CteScan *reader)
{
	Plan *producer = *subplan_link(draft->edit->stmt, reader->ctePlanId);

	if (!list_member_ptr(draft->unpriced, producer))
		return false;
	draft->unpriced = list_difference_ptr(draft->unpriced, list_make1(producer));
	return true;
}

static bool
price_node(Plan **link, void *context)
{
	InputReading reading = *(InputReading *) context;
	CensusDraft *draft = reading.draft;
	Plan *plan = *link;

	check_stack_depth();
	if (IsA(plan, SeqScan) && reading.is_drained)
		draft->sure_cost +=
			in_tuple_costs(cost_if_cached(draft->edit->stmt, plan)) + plan->plan_rows;
	if (IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) || IsA(plan, BitmapHeapScan))
	{
		price_index_scan(&reading, plan);
		return false;
	}

	reading.is_drained |= drains_input(plan);
	reading.last_key =
		reading.is_drained
			? NULL
			: (OpExpr *) restate_for_input((Node *) reading.last_key, plan);
	reading.is_sure_to_start &=
		innerPlan(plan) == NULL && !IsA(plan, Result) && !IsA(plan, Append);
	if (IsA(plan, CteScan) && is_first_reader(draft, (CteScan *) plan))
		return price_node(
			subplan_link(draft->edit->stmt, ((CteScan *) plan)->ctePlanId), &reading);
	if (innerPlan(plan) == NULL)
		return plan_visit_children(plan, price_node, &reading);

	/*
	 * A merge join may leave either side, and a loop's inner side has other parameters.
	 */
	price_node(&outerPlan(plan), &reading);
	reading.last_key = NULL;
	reading.is_drained &= IsA(plan, HashJoin);
	return price_node(&innerPlan(plan), &reading);
}

bool
reads_on_demand(Plan *plan)
{
	for (; plan != NULL; plan = sole_input(plan))
	{
		if (drains_input(plan))
			return false;
	}
	return true;
}

static Node *
driver_columns_to_params(Node *node, void *context)
{
	CensusDraft *draft = context;
	ListCell *cell;

	if (node == NULL)
		return NULL;
	if (!IsA(node, Var))
		return expression_tree_mutator(node, driver_columns_to_params, context);
	if (((Var *) node)->varno == INNER_VAR)
		return swap_sides(node, NULL);

	foreach(cell, draft->nest_params)
	{
		NestLoopParam *source = lfirst(cell);

		if (source->paramval->varattno == ((Var *) node)->varattno)
			return (Node *) make_exec_param(source->paramno, node);
	}
	pg_unreachable();
}

/*
 * "input's first merge key = the driver's", if the driver's is a column that we pass.
 */
static OpExpr *
merge_key(CensusDraft *draft, const JoinSides *sides)
{
	OpExpr *key =
		IsA(sides->original, MergeJoin) ? commuted(linitial(sides->keys)) : NULL;
	Node *value = key != NULL ? without_relabeling(lsecond(key->args)) : NULL;

	if (value == NULL || !IsA(value, Var) ||
		!list_member_int(draft->plan.key_columns, ((Var *) value)->varattno))
		return NULL;
	return (OpExpr *) driver_columns_to_params((Node *) key, draft);
}

static void
price_input(CensusDraft *draft, const JoinSides *sides, const ProbeFindings *findings)
{
	Plan *input = whole_input(sides);
	InputReading reading = {
		.draft = draft,
		.is_drained = !IsA(sides->original, MergeJoin),
		.is_sure_to_start = true,
		.last_key = merge_key(draft, sides),
	};
	double factor = findings->is_cut_short ? RANKING_FACTOR : 1;

	if (findings->readers > 1)
		factor /= SHARED_DISCOUNT * findings->readers;
	price_node(&input, &reading);

	draft->plan.sure_cost = whole_cost(draft->sure_cost);
	draft->plan.expected_cost = whole_cost(draft->sure_cost + draft->expected_cost);
	draft->plan.margin_percent = (int) (100 * SWITCHING_MARGIN / factor);
}

CensusPlan
plan_census(PlanEdit *edit, const JoinSides *sides, const NestLoop *by_key,
			const ProbeFindings *findings, List **gauges)
{
	CensusDraft draft = {
		.edit = edit,
		.plan.setup_cost = whole_cost(in_tuple_costs(findings->setup_cost)),
		.plan.may_switch = !runs_may_differ(sides->input),
		.plan.ignore_costs = settings.debug_ignore_costs,
		.nest_params = by_key->nestParams,
		.unpriced = findings->producers,
	};
	ListCell *cell;

	foreach(cell, by_key->nestParams)
	{
		Var *column = lfirst_node(NestLoopParam, cell)->paramval;

		draft.plan.key_columns = lappend_int(draft.plan.key_columns, column->varattno);
		draft.plan.key_params = lappend_int(draft.plan.key_params,
											plan_edit_new_param(edit, column->vartype));
	}
	add_probe_gauges(&draft, innerPlan(by_key), findings->open_scans);
	price_input(&draft, sides, findings);
	*gauges = draft.gauges;
	return draft.plan;
}
