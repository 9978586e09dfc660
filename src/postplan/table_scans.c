/*
 * table_scans.c
 *		Other ways to read a table than the one in the finished plan.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_index.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "parser/parsetree.h"
#include "storage/bufmgr.h"
#include "utils/syscache.h"

#include "base/plan_walker.h"
#include "base/settings.h"
#include "executor/switching.h"
#include "postplan/lookup/nested_loops.h"
#include "postplan/plan_tools.h"
#include "postplan/table_scans.h"

/* What a page in memory costs, as a share of one that is read from disk in sequence. */
#define CACHED_PAGE_SHARE 0.25

/*
 * A plan leaves out the conditions that its index's predicate implies.
 *
 *		SELECT * FROM t WHERE k = $1 AND active  -- by an index ON t (k) WHERE active
 */
static bool
is_partial_index(Oid index)
{
	HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));
	bool partial;

	if (!HeapTupleIsValid(tuple))
		return true;
	partial = !heap_attisnull(tuple, Anum_pg_index_indpred, NULL);
	ReleaseSysCache(tuple);
	return partial;
}

static bool
uses_partial_index(Plan **link, void *context)
{
	return IsA(*link, BitmapIndexScan)
			   ? is_partial_index(((BitmapIndexScan *) *link)->indexid)
			   : plan_visit_children(*link, uses_partial_index, context);
}

/*
 * A bitmap scan lists its index's predicate, but after the conditions that it protects.
 *
 *		SELECT * FROM t WHERE n <> 0 AND 60 / n = 5  -- by ON t ((60 / n)) WHERE n <> 0
 */
static bool
relies_on_predicate(BitmapHeapScan *scan)
{
	return uses_partial_index(&outerPlan(scan), NULL) &&
		   expression_hazards((Node *) scan->bitmapqualorig, HAZARD_RAISES);
}

bool
describe_table_scan(Plan *plan, TableScan *scan)
{
	IndexScan *by_index = (IndexScan *) plan;
	IndexOnlyScan *index_only = (IndexOnlyScan *) plan;

	scan->targetlist = plan->targetlist;
	switch (nodeTag(plan))
	{
		case T_SeqScan:
			scan->conditions = plan->qual;
			break;
		case T_BitmapHeapScan:
			if (relies_on_predicate((BitmapHeapScan *) plan))
				return false;
			scan->conditions =
				list_concat_copy(((BitmapHeapScan *) plan)->bitmapqualorig, plan->qual);
			break;

		/* An index that orders by distance may be approximate, and miss rows. */
		case T_IndexScan:
			if (by_index->indexorderby != NIL || is_partial_index(by_index->indexid))
				return false;
			scan->conditions = list_concat_copy(by_index->indexqualorig, plan->qual);
			break;
		case T_IndexOnlyScan:
			if (index_only->indexorderby != NIL ||
				is_partial_index(index_only->indexid) ||
				list_length(index_only->recheckqual) !=
					list_length(index_only->indexqual))
				return false;

			/* Reading a function's results from an index needs no right to call it. */
			if (expression_hazards((Node *) index_only->indextlist, HAZARD_RESTRICTED))
				return false;
			scan->conditions = (List *) substitute_columns(
				(Node *) list_concat_copy(index_only->recheckqual, plan->qual),
				INDEX_VAR, index_only->indextlist);
			scan->targetlist = (List *) substitute_columns(
				(Node *) plan->targetlist, INDEX_VAR, index_only->indextlist);
			break;
		default:
			return false;
	}
	scan->relid = ((Scan *) plan)->scanrelid;
	return plan->initPlan == NIL;
}

/* The number of rows is an upper bound, since it takes no account of conditions. */
static void
estimate_whole_scan(PlanEdit *edit, SeqScan *scan)
{
	Plan *plan = &scan->scan.plan;
	Relation table =
		table_open(rt_fetch(scan->scan.scanrelid, edit->stmt->rtable)->relid, NoLock);
	BlockNumber pages;
	double rows;
	double all_visible;

	estimate_rel_size(table, NULL, &pages, &rows, &all_visible);
	table_close(table, NoLock);

	plan->plan_rows = clamp_row_est(rows);
	plan->startup_cost = 0;
	plan->total_cost =
		pages * seq_page_cost +
		rows * (cpu_tuple_cost + list_length(plan->qual) * cpu_operator_cost);
}

typedef struct CostSum
{
	PlannedStmt *stmt;
	Cost cost;
} CostSum;

static bool
add_page_cost(Plan **link, void *context)
{
	CostSum *sum = context;
	Relation table;

	if (!IsA(*link, SeqScan))
		return plan_visit_children(*link, add_page_cost, context);

	table = table_open(rt_fetch(((Scan *) *link)->scanrelid, sum->stmt->rtable)->relid,
					   NoLock);
	sum->cost += seq_page_cost * RelationGetNumberOfBlocks(table);
	table_close(table, NoLock);
	return false;
}

Cost
cost_if_cached(PlannedStmt *stmt, Plan *plan)
{
	CostSum pages = {stmt};

	add_page_cost(&plan, &pages);
	return plan->total_cost -
		   (1 - CACHED_PAGE_SHARE) * Min(pages.cost, plan->total_cost);
}

bool
split_scan(const TableScan *original, Plan *whole, const Bitmapset *fixed_params,
		   SplitScan *split)
{
	ListCell *cell;

	if (contain_subplans((Node *) original->conditions) ||
		contain_subplans((Node *) original->targetlist) ||
		expression_hazards((Node *) original->conditions, HAZARDS_OF_REPEATING))
		return false;

	*split = (SplitScan){.scan = whole};
	whole->targetlist = whole->qual = NIL;
	whole->extParam = bms_intersect(whole->extParam, fixed_params);
	whole->allParam = bms_copy(whole->extParam);

	foreach(cell, original->conditions)
	{
		Node *condition = lfirst(cell);
		Bitmapset *params = expression_params(condition);

		/* To go ahead of another condition, it must not need that one's protection. */
		if (bms_is_subset(params, fixed_params) &&
			(split->conditions == NIL ||
			 (params == NULL &&
			  !expression_hazards(condition, HAZARDS_OF_READING_AHEAD))))
			whole->qual = lappend(whole->qual, copyObject(condition));
		else
			split->conditions = lappend(split->conditions,
										refer_to_output(condition, whole, INNER_VAR));
	}
	split->targetlist =
		(List *) refer_to_output((Node *) original->targetlist, whole, INNER_VAR);
	return true;
}

bool
split_table_scan(PlanEdit *edit, Plan *plan, const Bitmapset *fixed_params,
				 SplitScan *split)
{
	TableScan original;
	SeqScan *whole;

	if (!describe_table_scan(plan, &original))
		return false;

	whole = makePlanLike(edit, SeqScan, plan);
	whole->scan.scanrelid = original.relid;
	if (!split_scan(&original, &whole->scan.plan, fixed_params, split))
		return false;
	estimate_whole_scan(edit, whole);
	return true;
}

static NestLoop *
join_to_one_row(PlanEdit *edit, Plan *plan, const SplitScan *split)
{
	NestLoop *join = makePlanLike(edit, NestLoop, plan);

	join->join.jointype = JOIN_INNER;
	join->join.joinqual = split->conditions;
	join->join.plan.targetlist = split->targetlist;
	outerPlan(join) = (Plan *) makePlanLike(edit, Result, &(Plan){.plan_rows = 1});
	innerPlan(join) = split->scan;
	return join;
}

const Reason *
look_up_split_scan(PlanEdit *edit, Plan *plan, const SplitScan *split, bool eager,
				   Plan **stand_in)
{
	NestLoop *join = join_to_one_row(edit, plan, split);

	plan_edit_save_original(edit);
	*stand_in = &join->join.plan;
	if (join_add_lookup_quietly(edit, join, eager))
		return NULL;
	return settings.enable_lookup ? because(REASON_NO_KEY)
								  : because_of(REASON_SETTING_OFF, "enable_lookup");
}

/* The lookup stores the table in one pass, and earns its index in those that follow. */
const Reason *
change_over_to_lookup(PlanEdit *edit, Plan **link, const SplitScan *split, Calls calls)
{
	ChangeoverPlan draft = {
		.kind = CHANGEOVER_SUBQUERY,
		.input_cost = split->scan->total_cost / affordable_waste(1),
		.is_lazy = true,
		.calls = calls,
	};
	const Reason *obstacle =
		look_up_split_scan(edit, *link, split, false, &draft.indexed);

	if (obstacle == NULL)
		*link = make_changeover(edit, *link, &draft);
	return obstacle;
}
