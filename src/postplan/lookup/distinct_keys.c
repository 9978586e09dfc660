/*
 * distinct_keys.c
 *		How often the values that a plan node passes to a subquery repeat.
 *
 * The planner's own estimates are gone by the time that a plan is finished, so we
 * trace each column down to its table.  Only the number of distinct values is read
 * from the statistics, and no function is ever applied to them.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"

#include "base/table_facts.h"
#include "postplan/lookup/distinct_keys.h"

/* Conditions and joins can make keys repeat in ways that statistics do not show. */
#define UNFORESEEN_REPEATS 0.01

typedef struct Keys
{
	PlannedStmt *stmt;
	Plan *plan;		 /* whose expression is being traced */
	bool joined;	 /* is there a join above that node? */
	double distinct; /* the product over the columns so far */
	bool has_unique;
	bool never_repeat;
} Keys;

static bool trace_expression(Node *node, void *context);

static void
add_column(Keys *keys, double distinct, bool is_unique)
{
	keys->distinct = clamp_row_est(keys->distinct * clamp_row_est(distinct));
	keys->has_unique |= is_unique;
	keys->never_repeat |= is_unique && !keys->joined;
}

static void
add_table_column(Keys *keys, const Var *column)
{
	RangeTblEntry *rte = rt_fetch(column->varno, keys->stmt->rtable);
	HeapTuple tuple = NULL;
	double distinct = 0;

	if (rte->rtekind == RTE_RELATION)
		tuple = search_statistics(rte->relid, column->varattno);
	if (HeapTupleIsValid(tuple))
	{
		distinct = ((Form_pg_statistic) GETSTRUCT(tuple))->stadistinct;
		ReleaseSysCache(tuple);
	}

	/* A negative number is a share of the rows, and zero means unknown. */
	if (distinct < 0)
		add_column(keys, -distinct * table_rows(rte->relid), distinct == -1);
	else
		add_column(keys, distinct > 0 ? distinct : DEFAULT_NUM_DISTINCT, false);
}

static void
trace_output(Keys *keys, Plan *plan, List *target_list, AttrNumber column)
{
	TargetEntry *entry = get_tle_by_resno(target_list, column);
	Plan *above = keys->plan;
	bool was_joined = keys->joined;

	check_stack_depth();
	keys->joined |= innerPlan(above) != NULL;
	keys->plan = plan;
	if (entry != NULL)
		trace_expression((Node *) entry->expr, keys);
	keys->plan = above;
	keys->joined = was_joined;
}

static Plan *
input_of(Plan *plan, int varno)
{
	if (IsA(plan, SubqueryScan))
		return ((SubqueryScan *) plan)->subplan;
	if (IsA(plan, Append))
		return linitial(((Append *) plan)->appendplans);
	if (IsA(plan, MergeAppend))
		return linitial(((MergeAppend *) plan)->mergeplans);
	if (varno == OUTER_VAR)
		return outerPlan(plan);
	return varno == INNER_VAR ? innerPlan(plan) : NULL;
}

static bool
is_only_group_key(const Plan *plan, const Var *column)
{
	const Agg *agg = (const Agg *) plan;

	return IsA(plan, Agg) && agg->numCols == 1 && agg->groupingSets == NIL &&
		   agg->grpColIdx[0] == column->varattno;
}

static void
trace_column(Keys *keys, const Var *column)
{
	Plan *plan = keys->plan;
	Plan *input = input_of(plan, column->varno);

	if (is_only_group_key(plan, column))
		add_column(keys, plan->plan_rows, true);
	else if (input != NULL)
		trace_output(keys, input, input->targetlist, column->varattno);
	else if (IsA(plan, IndexOnlyScan) && column->varno == INDEX_VAR)
		trace_output(keys, plan, ((IndexOnlyScan *) plan)->indextlist,
					 column->varattno);
	else if (IS_SPECIAL_VARNO(column->varno))
		add_column(keys, DEFAULT_NUM_DISTINCT, false);
	else
		add_table_column(keys, column);
}

static bool
trace_expression(Node *node, void *context)
{
	if (node == NULL)
		return false;

	if (IsA(node, Var))
		trace_column(context, (Var *) node);
	else if (IsA(node, Aggref) || IsA(node, WindowFunc) || IsA(node, SubPlan) ||
			 (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC))
		add_column(context, DEFAULT_NUM_DISTINCT, false);
	else
		expression_tree_walker(node, trace_expression, context);
	return false;
}

double
estimate_distinct_keys(PlannedStmt *stmt, Plan *plan, List *expressions, double calls)
{
	Keys keys = {.stmt = stmt, .plan = plan, .distinct = 1};
	double distinct;

	trace_expression((Node *) expressions, &keys);
	if (keys.never_repeat && calls <= 2 * keys.distinct)
		return calls;

	/* The rows of a table are drawn in turn, and other values at random. */
	if (keys.has_unique)
		distinct = Min(keys.distinct, calls);
	else
		distinct = -keys.distinct * expm1(-calls / keys.distinct);
	return Max(Min(distinct, (1 - UNFORESEEN_REPEATS) * calls), 1);
}
