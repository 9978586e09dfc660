/*
 * cutoffs.c
 *		Finding the node that takes only the least rows of a recursion.
 *
 * Which rows answer the query is not ours to work out: whatever filters and joins lie
 * between the reader and that node, a row that gets there is one.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "analysis/equality.h"
#include "base/aggregates.h"
#include "base/plan_walker.h"
#include "executor/cutoff.h"
#include "postplan/recursion/cutoffs.h"

/* The Limit that takes the first rows of the Sort at a position, or NULL. */
static Limit *
limit_above(const ReaderRoute *route, int position)
{
	Plan *between = route_node(route, position + 1);
	Limit *limit = (Limit *) route_node(route, position + 2);

	if (between != NULL && IsA(between, Limit))
		return (Limit *) between;
	if (limit == NULL || !IsA(limit, Limit))
		return NULL;

	/* Core may put off computing some columns until the rows are sorted. */
	if (IsA(between, Result))
		return limit;
	return IsA(between, Unique) && limit->limitOffset == NULL &&
				   limit->limitCount != NULL && IsA(limit->limitCount, Const) &&
				   value_is(limit->limitCount, IS_ONE)
			   ? limit
			   : NULL;
}

/* The first key of a Sort that has a Limit above it, or NULL.  Sets site->counts. */
static Node *
limited_key(const ReaderRoute *route, int position, CutoffSite *site)
{
	Sort *sort = (Sort *) route_node(route, position);
	Limit *limit = limit_above(route, position);
	Node *key;

	if (limit == NULL || limit->limitCount == NULL)
		return NULL;

	site->counts = list_make1(limit->limitCount);
	if (limit->limitOffset != NULL)
		site->counts = lappend(site->counts, limit->limitOffset);
	if (expression_params((Node *) site->counts) != NULL ||
		expression_hazards((Node *) site->counts,
						   HAZARD_VOLATILE | HAZARD_STABLE | HAZARD_SUBQUERY))
		return NULL;

	key = (Node *) makeVarFromTargetEntry(
		OUTER_VAR, get_tle_by_resno(sort->plan.targetlist, sort->sortColIdx[0]));
	return !sort->nullsFirst[0] && is_less_than(sort->sortOperators[0], key) ? key
																			 : NULL;
}

/* x, if the node has no groups, and min(x) for its only aggregate; or NULL. */
static Node *
minimized_key(Agg *agg)
{
	List *calls =
		pull_var_clause((Node *) list_make2(agg->plan.targetlist, agg->plan.qual),
						PVC_INCLUDE_AGGREGATES);
	Aggref *call = calls != NIL ? linitial(calls) : NULL;
	Node *key;

	if (agg->aggstrategy != AGG_PLAIN || agg->groupingSets != NIL ||
		list_length(list_union(NIL, calls)) != 1 || !IsA(call, Aggref) ||
		call->aggfilter != NULL || list_length(call->args) != 1)
		return NULL;
	key = (Node *) linitial_node(TargetEntry, call->args)->expr;
	return is_less_than(extreme_aggregate_order(call->aggfnoid), key) ? key : NULL;
}

/*
 * With another parameter, the same rows of the recursion are read for another answer:
 *
 *		SELECT (SELECT min(depth) FROM r WHERE node = t.id) FROM t
 */
static bool
has_one_answer(PlanEdit *edit, const PlannedCte *cte, Plan *consumer)
{
	Plan *recursion = *subplan_link(edit->stmt, cte->plan_id);

	return bms_is_subset(outerPlan(consumer)->extParam,
						 bms_union(recursion->extParam, edit->constant_params)) &&
		   !plan_hazards(edit->stmt, consumer, HAZARDS_OF_REPEATING);
}

static bool
is_site_at(PlanEdit *edit, const PlannedCte *cte, const ReaderRoute *route,
		   int position, CutoffSite *site)
{
	Node *key = NULL;
	Node *measure;

	*site = (CutoffSite){.consumer = route_node(route, position)};
	if (position <= route->reach && IsA(site->consumer, Sort))
		key = limited_key(route, position, site);
	else if (position > route->reach && site->consumer && IsA(site->consumer, Agg))
		key = minimized_key((Agg *) site->consumer);
	if (key == NULL || (measure = on_cte_columns(route, position, key)) == NULL)
		return false;

	site->key = as_shifted_column(key);
	site->measure = as_shifted_column(measure);
	return site->key.column != NULL && site->measure.column != NULL &&
		   has_one_answer(edit, cte, site->consumer);
}

typedef struct InitplanSearch
{
	int param;
	SubPlan *found;
} InitplanSearch;

static bool
find_initplan(Plan **link, void *context)
{
	InitplanSearch *search = context;
	ListCell *cell;

	foreach(cell, (*link)->initPlan)
	{
		if (list_member_int(lfirst_node(SubPlan, cell)->setParam, search->param))
			search->found = lfirst(cell);
	}
	return search->found != NULL;
}

/* The plan whose output is this Var or Param of the node, and which output; or NULL. */
static Plan *
source_of_value(PlannedStmt *stmt, Plan *plan, Node *value, AttrNumber *column)
{
	Var *var = (Var *) value;

	if (IsA(value, Param) && ((Param *) value)->paramkind == PARAM_EXEC)
	{
		InitplanSearch search = {((Param *) value)->paramid};

		*column = 1;
		return statement_visit_plans(stmt, find_initplan, &search) &&
					   search.found->subLinkType == EXPR_SUBLINK
				   ? *subplan_link(stmt, search.found->plan_id)
				   : NULL;
	}
	if (!IsA(value, Var) || var->varattno <= 0 || IsA(plan, RecursiveUnion))
		return NULL;

	*column = var->varattno;
	if (IsA(plan, CteScan))
		return *subplan_link(stmt, ((CteScan *) plan)->ctePlanId);
	if (IsA(plan, SubqueryScan))
		return ((SubqueryScan *) plan)->subplan;
	if (var->varno == OUTER_VAR)
		return outerPlan(plan);
	return var->varno == INNER_VAR ? innerPlan(plan) : NULL;
}

/* Is an expression of the node the key of a row that the site has counted, or NULL? */
static bool
is_site_result(PlannedStmt *stmt, Plan *plan, Node *value, const CutoffSite *site)
{
	AttrNumber column;
	Plan *source;

	while ((source = source_of_value(stmt, plan, value, &column)) != NULL)
	{
		value = (Node *) get_tle_by_resno(source->targetlist, column)->expr;
		if (source == site->consumer)
			return IsA(source, Agg)
					   ? IsA(value, Aggref)
					   : IsA(plan, Limit) && column == ((Sort *) source)->sortColIdx[0];
		plan = source;
	}
	return false;
}

/* Is it "depth = (SELECT min(depth) ...)", or the same with <= or by a join? */
static bool
is_bound_by_result(PlanEdit *edit, const ReaderRoute *route, int position, Node *test,
				   const CutoffSite *site)
{
	List *operands = is_opclause(test) ? ((OpExpr *) test)->args : NIL;

	for (int side = 0; list_length(operands) == 2 && side < 2; side++)
	{
		Node *bounded = list_nth(operands, side);
		Node *measure = on_cte_columns(route, position, bounded);
		ShiftedColumn found = measure ? as_shifted_column(measure) : (ShiftedColumn){0};

		if (found.column != NULL &&
			found.column->varattno == site->measure.column->varattno &&
			found.is_length == site->measure.is_length &&
			found.shift == site->measure.shift &&
			(lesser_operand(test) == bounded ||
			 is_equality_of(((OpExpr *) test)->opno, exprType(bounded))) &&
			is_site_result(edit->stmt, route_node(route, position),
						   list_nth(operands, 1 - side), site))
			return true;
	}
	return false;
}

static bool
wants_no_more(PlanEdit *edit, const ReaderRoute *route, const CutoffSite *site)
{
	for (int position = 0; position <= route->reach; position++)
	{
		Plan *plan = route_node(route, position);
		List *tests = join_conditions(plan);
		ListCell *cell;

		if (tests != NIL && ((Join *) plan)->jointype != JOIN_INNER)
			tests = NIL;
		foreach(cell, list_concat(tests, plan->qual))
		{
			if (is_bound_by_result(edit, route, position, lfirst(cell), site))
				return !plan_hazards(edit->stmt, plan, HAZARDS_OF_REPEATING);
		}
	}
	return false;
}

static bool
others_want_no_more(PlanEdit *edit, List *routes, const ReaderRoute *route,
					const CutoffSite *site)
{
	ListCell *cell;

	foreach(cell, routes)
	{
		if (lfirst(cell) != route && !wants_no_more(edit, lfirst(cell), site))
			return false;
	}
	return true;
}

bool
find_cutoff_site(PlanEdit *edit, const PlannedCte *cte, List *routes, CutoffSite *site)
{
	ListCell *cell;

	foreach(cell, routes)
	{
		ReaderRoute *route = lfirst(cell);

		for (int position = route->reach - 1; position <= route->reach + 1; position++)
		{
			if (position > 0 && is_site_at(edit, cte, route, position, site) &&
				others_want_no_more(edit, routes, route, site))
				return true;
		}
	}
	return false;
}

void
install_cutoff(PlanEdit *edit, const PlannedCte *cte, const CutoffSite *site, int param)
{
	CustomScan *node = plan_edit_wrap(edit, outerPlan(site->consumer), &cutoff_methods);

	node->custom_exprs = copyObject(site->counts);
	if (site->counts == NIL)
		node->custom_exprs =
			list_make1(makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
								 Int64GetDatum(1), false, FLOAT8PASSBYVAL));
	node->custom_private =
		list_make5(makeInteger(param), makeInteger(site->key.column->varattno),
				   makeBoolean(site->key.is_length),
				   makeInteger(site->measure.shift - site->key.shift),
				   makeString(pstrdup(cte->name)));
	outerPlan(site->consumer) = &node->scan.plan;
}
