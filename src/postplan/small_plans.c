/*
 * small_plans.c
 *		Recognizing the plans that are over before an edit could pay for itself.
 *
 * Our edits are insurance against wrong estimates, so an estimate cannot tell us to do
 * without them.  We look for a bound on each node's rows instead, from unique keys,
 * the sizes of tables and the most rows that any one value of a column has.
 *
 * A recursion that goes from one row along a unique key has no such bound.  But its
 * time goes into one probe for each step, which no edit saves, and so does that of a
 * plan which does a bounded amount of work for each step.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_index.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "base/plan_walker.h"
#include "base/table_facts.h"
#include "postplan/small_plans.h"

/* The most rows in one run of a node. */
typedef struct RowBound
{
	double rows;
	bool per_step; /* that many for each step along a path */
} RowBound;

#define NO_BOUND ((RowBound){.rows = HUGE_VAL})

typedef struct BoundSearch
{
	PlannedStmt *stmt;
	RowBound **subplans;  /* by plan_id, once they are known */
	Bitmapset *initplans; /* the ids of those that have been met */
} BoundSearch;

typedef struct BoundSum
{
	BoundSearch *search;
	RowBound sum;
} BoundSum;

static RowBound node_bound(BoundSearch *search, Plan *plan);

static bool
is_few(RowBound bound)
{
	return bound.rows <= FEW_ROWS;
}

static RowBound
subplan_bound(BoundSearch *search, int plan_id)
{
	if (search->subplans[plan_id] == NULL)
	{
		RowBound bound = node_bound(search, *subplan_link(search->stmt, plan_id));

		search->subplans[plan_id] = palloc(sizeof(RowBound));
		*search->subplans[plan_id] = bound;
	}
	return *search->subplans[plan_id];
}

static double
list_size(Node *array)
{
	Const *constant = (Const *) array;
	ArrayType *values;

	if (IsA(array, ArrayExpr) && !((ArrayExpr *) array)->multidims)
		return list_length(((ArrayExpr *) array)->elements);
	if (!IsA(array, Const) || constant->constisnull)
		return HUGE_VAL;
	values = DatumGetArrayTypeP(constant->constvalue);
	return Max(ArrayGetNItems(ARR_NDIM(values), ARR_DIMS(values)), 1);
}

/* The number of values that the condition allows a column of the index, if any. */
static double
values_allowed(Node *condition, int *column)
{
	List *arguments = NIL;
	Node *key;

	if (IsA(condition, OpExpr) && get_oprrest(((OpExpr *) condition)->opno) == F_EQSEL)
		arguments = ((OpExpr *) condition)->args;
	else if (IsA(condition, ScalarArrayOpExpr) &&
			 get_oprrest(((ScalarArrayOpExpr *) condition)->opno) == F_EQSEL)
		arguments = ((ScalarArrayOpExpr *) condition)->args;

	key = arguments != NIL ? linitial(arguments) : NULL;
	if (key == NULL || !IsA(key, Var))
		return HUGE_VAL;
	*column = ((Var *) key)->varattno - 1;
	return IsA(condition, OpExpr) ? 1 : list_size(lsecond(arguments));
}

static double
rows_matching(Form_pg_index index, List *conditions)
{
	double values[INDEX_MAX_KEYS];
	double rows = index->indisunique ? 1 : HUGE_VAL;
	ListCell *cell;

	for (int column = 0; column < index->indnkeyatts; column++)
		values[column] = HUGE_VAL;
	foreach(cell, conditions)
	{
		int column = 0;
		double allowed = values_allowed(lfirst(cell), &column);

		Assert(column >= 0 && column < index->indnkeyatts);
		values[column] = Min(values[column], allowed);
	}

	for (int column = 0; column < index->indnkeyatts; column++)
		rows *= values[column];
	for (int column = 0; column < index->indnkeyatts && rows > FEW_ROWS; column++)
	{
		if (values[column] <= FEW_ROWS && index->indkey.values[column] > 0)
			rows = values[column] *
				   most_rows_per_value(index->indrelid, index->indkey.values[column]);
	}
	return rows > FEW_ROWS ? most_table_rows(index->indrelid) : rows;
}

static RowBound
index_bound(Oid index, List *conditions)
{
	HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));
	RowBound bound = NO_BOUND;

	/* An index advisor's index is not in the catalog. */
	if (HeapTupleIsValid(tuple))
	{
		bound.rows = rows_matching((Form_pg_index) GETSTRUCT(tuple), conditions);
		ReleaseSysCache(tuple);
	}
	return bound;
}

static bool
add_input(Plan **link, void *context)
{
	BoundSum *total = context;
	RowBound input = node_bound(total->search, *link);

	total->sum.rows += input.rows;
	total->sum.per_step |= input.per_step;
	return !is_few(total->sum);
}

static RowBound
sum_of_inputs(BoundSearch *search, Plan *plan)
{
	BoundSum total = {.search = search};

	plan_visit_children(plan, add_input, &total);
	return total.sum;
}

static RowBound
join_bound(BoundSearch *search, Join *join)
{
	RowBound outer = node_bound(search, outerPlan(join));
	RowBound inner = is_few(outer) ? node_bound(search, innerPlan(join)) : NO_BOUND;
	RowBound bound = {outer.rows, outer.per_step || inner.per_step};

	if (!is_few(inner) || (outer.per_step && inner.per_step))
		return NO_BOUND;
	if (join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI)
		return bound;
	if (!join->inner_unique)
		bound.rows *= Max(inner.rows, 1);
	if (join->jointype != JOIN_INNER && join->jointype != JOIN_LEFT)
		bound.rows += inner.rows;
	return bound;
}

/* A step that reads no table is so quick that our nodes for recursions do pay. */
static RowBound
recursion_bound(BoundSearch *search, Plan *recursion)
{
	Plan *term = innerPlan(recursion);
	RowBound anchor = node_bound(search, outerPlan(recursion));
	RowBound step;

	if (!is_few(anchor) || anchor.per_step || !IsA(term, NestLoop) ||
		((NestLoop *) term)->nestParams == NIL || !((Join *) term)->inner_unique)
		return NO_BOUND;
	step = node_bound(search, term);
	return step.rows <= 1 && !step.per_step ? (RowBound){anchor.rows, true} : NO_BOUND;
}

static RowBound
limit_bound(BoundSearch *search, Limit *limit)
{
	Plan *input = outerPlan(limit);
	Const *count = (Const *) limit->limitCount;

	/* Without a filter, a scan reads only the rows that it returns. */
	if ((IsA(input, IndexScan) || IsA(input, IndexOnlyScan)) && input->qual == NIL &&
		input->initPlan == NIL && limit->limitOffset == NULL &&
		limit->limitOption == LIMIT_OPTION_COUNT && count != NULL &&
		IsA(count, Const) && !count->constisnull &&
		DatumGetInt64(count->constvalue) <= FEW_ROWS)
		return (RowBound){.rows = (double) Max(DatumGetInt64(count->constvalue), 1)};
	return node_bound(search, input);
}

static RowBound
aggregate_bound(BoundSearch *search, Agg *aggregate)
{
	RowBound input = node_bound(search, outerPlan(aggregate));

	if (aggregate->groupingSets != NIL)
		return NO_BOUND;
	return aggregate->aggstrategy == AGG_PLAIN && is_few(input)
			   ? (RowBound){1, input.per_step}
			   : input;
}

static RowBound
node_bound(BoundSearch *search, Plan *plan)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, plan->initPlan)
		search->initplans =
			bms_add_member(search->initplans, lfirst_node(SubPlan, cell)->plan_id);

	switch (nodeTag(plan))
	{
		case T_SeqScan:
			return (RowBound){most_table_rows(
				rt_fetch(((Scan *) plan)->scanrelid, search->stmt->rtable)->relid)};
		case T_IndexScan:
			return index_bound(((IndexScan *) plan)->indexid,
							   ((IndexScan *) plan)->indexqual);
		case T_IndexOnlyScan:
			return index_bound(((IndexOnlyScan *) plan)->indexid,
							   ((IndexOnlyScan *) plan)->indexqual);
		case T_BitmapIndexScan:
			return index_bound(((BitmapIndexScan *) plan)->indexid,
							   ((BitmapIndexScan *) plan)->indexqual);
		case T_ValuesScan:
			return (RowBound){list_length(((ValuesScan *) plan)->values_lists)};
		case T_CteScan:
			return subplan_bound(search, ((CteScan *) plan)->ctePlanId);
		case T_WorkTableScan:
			return (RowBound){1}; /* for each row of the anchor */
		case T_RecursiveUnion:
			return recursion_bound(search, plan);
		case T_HashJoin:
		case T_MergeJoin:
		case T_NestLoop:
			return join_bound(search, (Join *) plan);
		case T_Limit:
			return limit_bound(search, (Limit *) plan);
		case T_Agg:
			return aggregate_bound(search, (Agg *) plan);
		case T_Result:
			return outerPlan(plan) ? sum_of_inputs(search, plan) : (RowBound){1};
		case T_Append:
		case T_BitmapAnd:
		case T_BitmapHeapScan:
		case T_BitmapOr:
		case T_Group:
		case T_Hash:
		case T_IncrementalSort:
		case T_LockRows:
		case T_Material:
		case T_Memoize:
		case T_MergeAppend:
		case T_ModifyTable:
		case T_SetOp:
		case T_Sort:
		case T_SubqueryScan:
		case T_Unique:
		case T_WindowAgg:
			return sum_of_inputs(search, plan);
		default:
			return NO_BOUND;
	}
}

/*
 * A subplan that runs for each row is worth a cache if it walks a path, or if it may
 * call a function of the user's, whose declared cost means little.
 */
static bool
may_be_dear_to_repeat(const BoundSearch *search, int plan_id)
{
	Plan *plan = *subplan_link(search->stmt, plan_id);

	return plan != NULL &&
		   (search->subplans[plan_id]->per_step || search->stmt->invalItems != NIL) &&
		   !(bms_is_member(plan_id, search->initplans) && bms_is_empty(plan->extParam));
}

static BoundSearch
begin_search(PlannedStmt *stmt)
{
	return (BoundSearch){
		stmt, palloc0((list_length(stmt->subplans) + 1) * sizeof(RowBound *))};
}

bool
has_few_rows(PlannedStmt *stmt, Plan *plan)
{
	BoundSearch search = begin_search(stmt);
	RowBound bound = node_bound(&search, plan);

	return is_few(bound) && !bound.per_step;
}

bool
plan_is_small(PlannedStmt *stmt)
{
	int count = list_length(stmt->subplans);
	BoundSearch search = begin_search(stmt);

	for (int id = 1; id <= count; id++)
	{
		if (*subplan_link(stmt, id) != NULL && !is_few(subplan_bound(&search, id)))
			return false;
	}
	if (!is_few(node_bound(&search, stmt->planTree)))
		return false;

	for (int id = 1; id <= count; id++)
	{
		if (may_be_dear_to_repeat(&search, id))
			return false;
	}
	return true;
}
