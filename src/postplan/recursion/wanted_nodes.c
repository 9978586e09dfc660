/*
 * wanted_nodes.c
 *		Finding the values of a recursion's column to which its readers confine it.
 *
 * They are in a filter, on the other side of a join, or in the table for whose rows a
 * subquery runs.  The recursion gets a copy, and the reader's own stays where it is.
 */
#include "postgres.h"

#include <math.h>

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "analysis/equality.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "postplan/plan_copy.h"
#include "postplan/plan_tools.h"
#include "postplan/recursion/gathers.h"
#include "postplan/recursion/wanted_nodes.h"
#include "postplan/stability.h"
#include "postplan/table_scans.h"

/* An estimate of this many times the nodes that we would climb from is believed. */
#define HOPELESS 8

typedef struct KeySearch
{
	PlanEdit *edit;
	const BranchPlan *branch;
	const ReaderRoute *route;
	int position;

	/* The plan with the fewest keys so far, and their column */
	Plan *side;
	AttrNumber column;
} KeySearch;

static bool
is_node_column(const KeySearch *search, Node *operand)
{
	Var *column = (Var *) on_cte_columns(search->route, search->position, operand);

	if (column != NULL)
		column = (Var *) without_relabeling((Node *) column);
	return column != NULL && IsA(column, Var) &&
		   column->varattno == search->branch->column &&
		   have_same_values(column->vartype, exprType(operand));
}

/* What a test says that the node is equal to, or is an element of; or NULL. */
static Node *
compared_value(const KeySearch *search, Node *test)
{
	List *operands;

	if (!is_identity(test) && !is_identity_with_any(test))
		return NULL;
	operands = IsA(test, OpExpr) ? ((OpExpr *) test)->args
								 : ((ScalarArrayOpExpr *) test)->args;
	if (is_node_column(search, linitial(operands)))
		return lsecond(operands);
	return IsA(test, OpExpr) && is_node_column(search, lsecond(operands))
			   ? linitial(operands)
			   : NULL;
}

/* is_sure says that stock computes the test before the recursion makes a second row. */
static bool
is_fixed_key(const KeySearch *search, Node *key, bool is_sure)
{
	return !contain_var_clause(key) &&
		   !expression_hazards(key, HAZARD_VOLATILE | HAZARD_SUBQUERY |
										(is_sure ? 0 : HAZARD_RAISES)) &&
		   bms_is_subset(expression_params(key), search->edit->constant_params) &&
		   !stable_value_may_change(search->edit, key);
}

/* Expressions for all the nodes that can pass a test, or NIL. */
static List *
filter_keys(const KeySearch *search, Node *test, bool is_sure)
{
	List *keys = NIL;
	Node *key;
	ListCell *cell;

	if (!is_andclause(test) && !is_orclause(test))
		return (key = compared_value(search, test)) &&
					   is_fixed_key(search, key, is_sure)
				   ? list_make1(copyObject(key))
				   : NIL;

	foreach(cell, ((BoolExpr *) test)->args)
	{
		List *more = filter_keys(search, lfirst(cell),
								 is_sure && foreach_current_index(cell) == 0);

		if (is_andclause(test) ? more != NIL : more == NIL)
			return more;
		keys = list_concat(keys, more);
	}
	return keys;
}

static bool
stop_at_once(SubPlan *subplan, void *context)
{
	return true;
}

/*
 * Is it sure to give the same keys whatever order its tables are read in?  This is not:
 *
 *		SELECT path FROM r JOIN (SELECT id FROM t LIMIT 5) s USING (id)
 */
static bool
has_fixed_rows(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Limit:
			return IsA(outerPlan(plan), IndexScan) ||
				   IsA(outerPlan(plan), IndexOnlyScan);
		case T_Unique:
			return ((const Unique *) plan)->numCols == list_length(plan->targetlist);
		case T_Agg:
			return !contain_agg_clause(
				(Node *) list_make2(plan->targetlist, plan->qual));
		case T_WindowAgg:
			return false;
		default:
			return true;
	}
}

/* Nor may the copy share a subplan with the original, or read a CTE. */
static bool
resists_copying(Plan **link, void *stmt)
{
	return !has_fixed_rows(*link) || IsA(*link, CteScan) ||
		   plan_visit_subplans(stmt, *link, stop_at_once, NULL) ||
		   plan_visit_children(*link, resists_copying, stmt);
}

/* The copy runs at a time of its own, and perhaps where stock skips the original. */
static bool
may_run_copy(PlanEdit *edit, Plan *side)
{
	return bms_is_empty(side->extParam) && !resists_copying(&side, edit->stmt) &&
		   plan_can_be_duplicated(edit, side) &&
		   !plan_hazards(edit->stmt, side, HAZARDS_OF_READING_AHEAD | HAZARD_FOREIGN) &&
		   !invariant_caching_hazards(edit, side);
}

/*
 * For the node that tests the key, and those below it:
 *
 *		SELECT * FROM r WHERE nextval('s') > 0 AND id + 0 > 0 AND id = 5
 */
static bool
may_see_fewer_rows(const KeySearch *search)
{
	return !plan_hazards(search->edit->stmt,
						 route_node(search->route, search->position),
						 HAZARDS_OF_REPEATING);
}

/* The input that has at least the same values in one of a node's columns; or NULL. */
static Plan *
source_of_keys(PlannedStmt *stmt, Plan *plan, AttrNumber *column)
{
	Var *value = (Var *) get_tle_by_resno(plan->targetlist, *column)->expr;

	if (!IsA(value, Var) || value->varattno <= 0 ||
		!(IsA(plan, Hash) || IsA(plan, Material) || IsA(plan, Sort) ||
		  IsA(plan, Unique) || IsA(plan, Agg) || IsA(plan, CteScan)))
		return NULL;
	*column = value->varattno;
	return IsA(plan, CteScan) ? *subplan_link(stmt, ((CteScan *) plan)->ctePlanId)
							  : outerPlan(plan);
}

static void
consider_side(KeySearch *search, Plan *side, AttrNumber column)
{
	Plan *source;

	while ((source = source_of_keys(search->edit->stmt, side, &column)) != NULL)
		side = source;
	if ((search->side == NULL || side->plan_rows < search->side->plan_rows) &&
		(side->plan_rows < (double) HOPELESS * search->branch->most_nodes ||
		 settings.debug_ignore_costs) &&
		may_run_copy(search->edit, side) && may_see_fewer_rows(search))
	{
		search->side = side;
		search->column = column;
	}
}

/* The column whose values a key has, or NULL. */
static Var *
key_column(Node *key)
{
	Var *column = key ? (Var *) without_relabeling(key) : NULL;

	return column != NULL && IsA(column, Var) &&
				   have_same_values(column->vartype, exprType(key))
			   ? column
			   : NULL;
}

static void
consider_join(KeySearch *search, Plan *join)
{
	bool is_inner = innerPlan(join) == route_node(search->route, search->position - 1);
	Plan *side = is_inner ? outerPlan(join) : innerPlan(join);
	ListCell *cell;

	foreach(cell, join_conditions(join))
	{
		Var *key = IsA(lfirst(cell), OpExpr)
					   ? key_column(compared_value(search, lfirst(cell)))
					   : NULL;

		if (key == NULL || key->varno != (is_inner ? OUTER_VAR : INNER_VAR) ||
			!drops_unmatched_rows((Join *) join, is_inner))
			continue;
		consider_side(search, side, key->varattno);
	}
}

/* The calls of a subquery that pass it a parameter, and the nodes that make them. */
typedef struct Callers
{
	PlannedStmt *stmt;
	int param;
	Plan *plan; /* in hand */
	List *plans;
	Node *argument;
	Cost cost; /* of a call */
} Callers;

static bool
note_call(SubPlan *subplan, void *context)
{
	Callers *callers = context;
	ListCell *param;
	ListCell *argument;

	forboth(param, subplan->parParam, argument, subplan->args)
	{
		if (lfirst_int(param) != callers->param)
			continue;
		callers->plans = lappend(callers->plans, callers->plan);
		callers->argument = lfirst(argument);
		callers->cost = subplan->per_call_cost;
	}
	return false;
}

static bool
note_calls(Plan **link, void *context)
{
	Callers *callers = context;
	ListCell *cell;

	foreach(cell, IsA(*link, NestLoop) ? ((NestLoop *) *link)->nestParams : NIL)
	{
		if (lfirst_node(NestLoopParam, cell)->paramno != callers->param)
			continue;
		callers->plans = lappend(callers->plans, *link);
		callers->argument = (Node *) lfirst_node(NestLoopParam, cell)->paramval;
	}
	callers->plan = *link;
	return plan_visit_subplans(callers->stmt, *link, note_call, callers);
}

/*
 * For "SELECT (SELECT path FROM r WHERE r.id = t.node) FROM t", or the same by LATERAL.
 */
static void
consider_caller(KeySearch *search, Node *test)
{
	Node *value = IsA(test, OpExpr) ? compared_value(search, test) : NULL;
	Param *param = value ? (Param *) without_relabeling(value) : NULL;
	Callers callers = {.stmt = search->edit->stmt};
	TableScan scan;
	Plan *keys;

	if (param == NULL || !IsA(param, Param) || param->paramkind != PARAM_EXEC)
		return;
	callers.param = param->paramid;
	statement_visit_plans(callers.stmt, note_calls, &callers);
	if (list_length(callers.plans) != 1 || key_column(callers.argument) == NULL ||
		!have_same_values(exprType(callers.argument), exprType(value)))
		return;

	keys = linitial(callers.plans);
	if (IsA(keys, NestLoop))
	{
		if (key_column(callers.argument)->varno == OUTER_VAR)
			consider_side(search, outerPlan(keys),
						  key_column(callers.argument)->varattno);
		return;
	}

	keys = copyObject(keys);
	keys->initPlan = NIL;
	keys->total_cost -= keys->startup_cost + keys->plan_rows * callers.cost;
	keys->total_cost = Max(keys->total_cost, 0);
	keys->startup_cost = 0;
	keys->targetlist =
		list_make1(makeTargetEntry((Expr *) callers.argument, 1, NULL, false));
	if (describe_table_scan(keys, &scan) &&
		expression_params((Node *) scan.conditions) == NULL)
		consider_side(search, keys, 1);
}

/* Returns keys from a filter, or else sets search->side if a plan has any. */
static List *
search_route(KeySearch *search, bool is_sole_reader)
{
	const ReaderRoute *route = search->route;
	int last = Min(route->reach + 1, list_length(route->nodes) - 1);

	for (search->position = 0; search->position <= last; search->position++)
	{
		Plan *plan = route_node(route, search->position);
		List *tests = search->position <= route->reach ? plan->qual : NIL;
		List *keys = NIL;
		ListCell *cell;

		if (tests != NIL)
			keys = filter_keys(search, (Node *) make_ands_explicit(tests),
							   is_sole_reader && search->position == 0);
		if (keys != NIL && may_see_fewer_rows(search))
			return keys;
		foreach(cell, tests)
			consider_caller(search, lfirst(cell));
		if (search->position > 0)
			consider_join(search, plan);
	}
	return NIL;
}

bool
find_wanted_nodes(PlanEdit *edit, List *routes, BranchPlan *branch, List **key_plans)
{
	PlanEdit aside = *edit; /* the plans get their ids when they are installed */
	Cost cost = 0;
	ListCell *cell;

	*key_plans = NIL;
	foreach(cell, routes)
	{
		KeySearch search = {.edit = edit, .branch = branch, .route = lfirst(cell)};
		List *keys = search_route(&search, list_length(routes) == 1);
		Plan *copy;

		branch->keys = list_concat(branch->keys, keys);
		if (keys != NIL)
			continue;
		if (search.side == NULL || (copy = serial_copy(&aside, search.side)) == NULL)
			return false;
		*key_plans = lappend(*key_plans, copy);
		branch->key_columns = lappend_int(branch->key_columns, search.column);
		cost += copy->total_cost;
	}
	branch->key_cost = (int) Min(ceil(cost), PG_INT32_MAX);
	return true;
}
