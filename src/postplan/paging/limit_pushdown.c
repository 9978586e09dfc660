/*
 * limit_pushdown.c
 *		Choosing a page's rows before the joins that only add to them.
 *
 *		Limit                          Limit
 *		  Sort                           Sort
 *		    Left Join         =>           Left Join
 *		      members                        Limit <- Sort <- members
 *		      totals                         totals
 *
 * The new Sort does the work that the old one did, so little can be lost.  The join now
 * wants few keys, which is what a lookup gains by.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/settings.h"
#include "postplan/paging/limit_pushdown.h"
#include "postplan/plan_tools.h"
#include "postplan/recost.h"
#include "postplan/unused_columns.h"

/* The page's rows are sorted two or three times, so they must be few. */
#define MAX_SHARE_IN_PAGE 0.25

/* WITH TIES needs a full sort.  If all rows tie, this share of the cost is lost. */
#define MAX_SHARE_FOR_TIES 0.15

/* Core's guess at the share of rows that a parameter skips. */
#define UNKNOWN_OFFSET 0.1

/* No plan has more rows, and twice as many do not overflow. */
#define ENDLESS_BOUND (PG_INT64_MAX / 2)

double
rows_skipped(const Limit *limit)
{
	Const *offset = (Const *) limit->limitOffset;

	if (offset == NULL)
		return 0;
	if (!IsA(offset, Const))
		return UNKNOWN_OFFSET * outerPlan(limit)->plan_rows;
	return offset->constisnull ? 0 : (double) DatumGetInt64(offset->constvalue);
}

/* As core estimates a sort in memory that keeps only so many rows. */
static Cost
sort_cost(const Plan *input, double kept)
{
	return 2 * cpu_operator_cost * input->plan_rows *
		   log2(Max(Min(2 * kept, input->plan_rows), 2));
}

const Reason *
page_path_obstacle(const PagePath *path)
{
	const Limit *limit = path->limit;
	const Plan *input = *path->input;
	double wanted = rows_skipped(limit) + limit->plan.plan_rows;
	bool skips_early = path->is_exact && limit->limitOffset != NULL;

	/* Rows that come in their order are read no further than the page in any case. */
	if (path->keys == NIL)
		return skips_early || IsA(input, Sort) ? NULL : because(REASON_TOO_LITTLE_WORK);
	if (settings.debug_ignore_costs)
		return NULL;

	if ((skips_early ? limit->plan.plan_rows : wanted) >
			MAX_SHARE_IN_PAGE * input->plan_rows ||
		(path->needs_ties && sort_cost(input, input->plan_rows) >
								 MAX_SHARE_FOR_TIES * outerPlan(limit)->total_cost))
		return because(REASON_TOO_LITTLE_WORK);
	return NULL;
}

Node *
make_bound(int64 rows)
{
	return (Node *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
							  Int64GetDatum(rows), false, FLOAT8PASSBYVAL);
}

/* This ignores NULL, as LIMIT does. */
static Node *
clamp_bound(Node *bound, MinMaxOp op, int64 rows)
{
	MinMaxExpr *clamp = makeNode(MinMaxExpr);

	clamp->minmaxtype = INT8OID;
	clamp->op = op;
	clamp->args = list_make2(copyObject(bound), make_bound(rows));
	clamp->location = -1;
	return (Node *) clamp;
}

static Node *
rows_up_to_end(const Limit *limit)
{
	Node *count = clamp_bound(limit->limitCount, IS_LEAST, ENDLESS_BOUND);
	Node *offset;
	Node *sum;

	if (limit->limitOffset == NULL)
		return copyObject(limit->limitCount);
	offset = clamp_bound(clamp_bound(limit->limitOffset, IS_GREATEST, 0), IS_LEAST,
						 ENDLESS_BOUND);
	sum = (Node *) makeFuncExpr(F_INT8PL, INT8OID, list_make2(count, offset),
								InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
	return eval_const_expressions(NULL, sum);
}

/* A negative offset is still the upper Limit's to refuse, since that starts first. */
static void
set_bounds(Limit *lower, const PagePath *path)
{
	Limit *upper = path->limit;

	lower->limitOption = LIMIT_OPTION_COUNT;
	lower->plan.plan_rows = upper->plan.plan_rows;
	if (!path->is_exact || upper->limitOffset == NULL)
	{
		lower->limitCount = rows_up_to_end(upper);
		lower->plan.plan_rows += rows_skipped(upper);
		return;
	}
	lower->limitCount = copyObject(upper->limitCount);
	lower->limitOffset = upper->limitOffset;
	upper->limitOffset = IsA(upper->limitOffset, Const) && rows_skipped(upper) >= 0
							 ? NULL
							 : clamp_bound(upper->limitOffset, IS_LEAST, 0);
}

void
keep_ties(Limit *limit, const Sort *sort)
{
	limit->limitOption = LIMIT_OPTION_WITH_TIES;
	limit->uniqNumCols = sort->numCols;
	limit->uniqColIdx = sort->sortColIdx;
	limit->uniqCollations = sort->collations;
	limit->uniqOperators = palloc(sort->numCols * sizeof(Oid));
	for (int i = 0; i < sort->numCols; i++)
		limit->uniqOperators[i] =
			get_equality_op_for_ordering_op(sort->sortOperators[i], NULL);
}

/* The input with a column for each key, at which the key then points. */
static Plan *
compute_keys(PlanEdit *edit, Plan *input, List *keys)
{
	Plan *result = NULL;
	ListCell *cell;

	foreach(cell, keys)
	{
		SortKey *key = lfirst(cell);
		TargetEntry *entry;

		if (IsA(key->value, Var))
			continue;
		if (result == NULL)
			result = (Plan *) makePlanOver(edit, Result, input);
		entry = makeTargetEntry((Expr *) key->value,
								(AttrNumber) (list_length(result->targetlist) + 1),
								NULL, true);
		result->targetlist = lappend(result->targetlist, entry);
		key->value = (Node *) makeVarFromTargetEntry(OUTER_VAR, entry);
	}
	return result ? result : input;
}

static Plan *
sort_by(PlanEdit *edit, Plan *input, List *keys)
{
	Sort *sort;

	if (keys == NIL)
		return input;

	input = compute_keys(edit, input, keys);
	sort = makePlanOver(edit, Sort, input);
	sort->plan.startup_cost = sort->plan.total_cost;
	set_sort_keys(sort, keys);
	return &sort->plan;
}

static Cost
cost_of_inputs(const Plan *plan)
{
	return sole_input(plan)->total_cost +
		   (innerPlan(plan) ? innerPlan(plan)->total_cost : 0);
}

/*
 * Each node's own work shrinks with the share of the input's rows that it now gets.
 * Returns the new cost of the first.
 */
static Cost
shrink_estimates(List *nodes, double share, Cost saving)
{
	for (int i = list_length(nodes) - 1; i >= 0; i--)
	{
		Plan *plan = list_nth(nodes, i);
		Cost own = Max(plan->total_cost - saving - cost_of_inputs(plan), 0);

		saving = Min(saving + own * (1 - share), plan->total_cost);
		plan->total_cost -= saving;
		plan->startup_cost = Min(plan->startup_cost, plan->total_cost);
		plan->plan_rows = clamp_row_est(plan->plan_rows * share);
		if (IsA(plan, Hash))
			((Hash *) plan)->rows_total *= share;
	}
	return ((Plan *) linitial(nodes))->total_cost;
}

static Limit *
limit_input(PlanEdit *edit, const PagePath *path)
{
	Plan *rows = sort_by(edit, *path->input, path->keys);
	Limit *limit = makePlanOver(edit, Limit, rows);
	double wanted;

	set_bounds(limit, path);
	if (path->needs_ties)
		keep_ties(limit, castNode(Sort, rows));

	limit->plan.plan_rows = Min(limit->plan.plan_rows, rows->plan_rows);
	wanted = Min(rows_skipped(limit) + limit->plan.plan_rows, rows->plan_rows);
	if (path->keys != NIL)
	{
		rows->total_cost +=
			sort_cost(rows, path->needs_ties ? rows->plan_rows : wanted);
		rows->startup_cost = rows->total_cost;
	}
	limit->plan.startup_cost = rows->startup_cost;
	limit->plan.total_cost =
		rows->startup_cost + (rows->total_cost - rows->startup_cost) * wanted /
								 clamp_row_est(rows->plan_rows);
	return limit;
}

static bool
is_table_scan(const Plan *plan)
{
	return IsA(plan, SeqScan) || IsA(plan, IndexScan) || IsA(plan, BitmapHeapScan);
}

Limit *
push_limit(PlanEdit *edit, const PagePath *path)
{
	Plan *input = *path->input;
	Limit *limit;
	Plan *page;

	/* A scan gives a join whole rows, which the Sort would copy. */
	if (path->keys != NIL && is_table_scan(input))
		blank_unused_columns(edit->stmt, llast(path->nodes), input);

	limit = limit_input(edit, path);
	page = sort_by(edit, &limit->plan, path->order);
	if (list_length(page->targetlist) > list_length(input->targetlist))
	{
		page = (Plan *) makePlanOver(edit, Result, page);
		page->targetlist = passthrough_target_list(input->targetlist, OUTER_VAR);
	}
	for (Plan *node = page; node != input; node = outerPlan(node))
		node->parallel_safe = input->parallel_safe;
	*path->input = page;

	recost_note_cost(edit, &path->limit->plan,
					 shrink_estimates(path->nodes,
									  page->plan_rows / clamp_row_est(input->plan_rows),
									  input->total_cost - page->total_cost));
	return limit;
}
