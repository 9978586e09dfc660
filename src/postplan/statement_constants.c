/*
 * statement_constants.c
 *		Computing once what has one value for the whole statement.
 *
 * Core computes "now() - interval '1 day'" or "to_tsquery($1)" each time that it meets
 * one.  A rewrite may move it from a CTE of one row, or from the bound of an index
 * scan, into a filter on every row.  In the Query it must stay as it is, for the sake
 * of estimates and partitions.  In the finished plan it becomes an initplan of the top
 * node, which runs when its value is first needed.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "analysis/constants.h"
#include "base/compat.h"
#include "base/plan_walker.h"
#include "executor/reader.h"
#include "postplan/plan_tools.h"
#include "postplan/stability.h"
#include "postplan/statement_constants.h"

/* Finding a value among those so far takes linear time. */
#define MAX_INITPLANS 100

typedef struct Hoisting
{
	PlanEdit edit;
	PlannedStmt *first_plan;
	bool may_recheck;			 /* may EvalPlanQual run part of the plan? */
	List *values;				 /* expressions, */
	List *params;				 /* the Params that stand for them, */
	List *initplans;			 /* and the SubPlans that set those */
	Bitmapset **used_by_subplan; /* by plan_id */
} Hoisting;

typedef struct Place
{
	Hoisting *hoisting;
	bool in_workers;
	bool is_drained; /* are its rows all read at one go? */
	bool drains;	 /* does it aggregate all of its input so? */
	bool is_foreign; /* is it another extension's node, or below one? */
	Bitmapset *used; /* the new parameters that are used at a node, or below it */
} Place;

static bool
is_call(const Node *node)
{
	return IsA(node, FuncExpr) || IsA(node, OpExpr) || IsA(node, CoerceViaIO) ||
		   IsA(node, ArrayCoerceExpr) || IsA(node, SQLValueFunction);
}

/* The links to the lists of expressions that the node computes for its rows. */
static List *
per_row_expressions(Plan *plan)
{
	List *links = list_make2(&plan->qual, &plan->targetlist);

	switch (nodeTag(plan))
	{
		case T_BitmapHeapScan:
			return lappend(links, &((BitmapHeapScan *) plan)->bitmapqualorig);
		case T_Hash:
			return lappend(links, &((Hash *) plan)->hashkeys);
		case T_HashJoin:
			return list_concat(links, list_make3(&((Join *) plan)->joinqual,
												 &((HashJoin *) plan)->hashclauses,
												 &((HashJoin *) plan)->hashkeys));
		case T_MergeJoin:
		case T_NestLoop:
			return lappend(links, &((Join *) plan)->joinqual);
		case T_ModifyTable:
			return NIL;
		case T_Result:
			return outerPlan(plan) != NULL ? links : NIL;
		default:
			return links;
	}
}

static bool
contains_value(Node *node, void *value)
{
	return node != NULL &&
		   (equal(node, value) || expression_tree_walker(node, contains_value, value));
}

static bool
computes_for_each_row(Plan **link, void *value)
{
	ListCell *cell;

	foreach(cell, per_row_expressions(*link))
	{
		if (contains_value(*(Node **) lfirst(cell), value))
			return true;
	}
	return false;
}

/*
 * What was written to be computed for each row sees a SET between two fetches:
 *
 *		DECLARE page CURSOR FOR SELECT id, current_user FROM t
 */
static bool
may_change_between_fetches(const Place *place, Node *value)
{
	return !place->is_drained && expression_hazards(value, HAZARD_STABLE) &&
		   statement_visit_plans(place->hoisting->first_plan, computes_for_each_row,
								 value);
}

/*
 * A Gather and a recheck run the initplans that they might need, in advance:
 *
 *		SELECT * FROM t WHERE CASE WHEN a > 0 THEN b = current_setting('app.b') END
 */
static bool
may_compute_once(const Place *place, Node *node)
{
	Hoisting *hoisting = place->hoisting;

	if (!is_call(node) || !is_constant_expression(node) ||
		get_typtype(exprType(node)) == TYPTYPE_PSEUDO || expression_returns_set(node) ||
		expression_hazards(node, HAZARD_VOLATILE | HAZARD_SUBQUERY | HAZARD_GUARDS) ||
		stable_value_may_change(&hoisting->edit, node) ||
		may_change_between_fetches(place, node))
		return false;
	return !(place->in_workers || hoisting->may_recheck) ||
		   is_proven_constant(node, false);
}

static Param *
add_initplan(Hoisting *hoisting, Node *value)
{
	PlanEdit *edit = &hoisting->edit;
	Param *param = make_exec_param(plan_edit_new_param(edit, exprType(value)), value);
	Plan *result = &makeNode(Result)->plan;
	SubPlan *initplan = makeNode(SubPlan);

	result->plan_node_id = edit->next_node_id++;
	result->plan_rows = 1;
	result->targetlist = list_make1(makeTargetEntry((Expr *) value, 1, NULL, false));
	edit->stmt->subplans = lappend(edit->stmt->subplans, result);

	initplan->subLinkType = EXPR_SUBLINK;
	initplan->plan_id = list_length(edit->stmt->subplans);
	initplan->plan_name = initplan_name(initplan->plan_id, param->paramid);
	initplan->firstColType = param->paramtype;
	initplan->firstColTypmod = param->paramtypmod;
	initplan->firstColCollation = param->paramcollid;
	initplan->setParam = list_make1_int(param->paramid);

	hoisting->values = lappend(hoisting->values, value);
	hoisting->params = lappend(hoisting->params, param);
	hoisting->initplans = lappend(hoisting->initplans, initplan);
	return param;
}

static Param *
param_for(Hoisting *hoisting, Node *value)
{
	ListCell *known;
	ListCell *param;

	forboth(known, hoisting->values, param, hoisting->params)
	{
		if (equal(lfirst(known), value))
			return lfirst(param);
	}
	return add_initplan(hoisting, value);
}

static Node *
replace_constants(Node *node, void *context)
{
	Place *place = context;
	Param *param;

	if (node == NULL)
		return NULL;
	if (IsA(node, Aggref) && place->drains && !place->is_drained)
	{
		place->is_drained = true;
		node = expression_tree_mutator(node, replace_constants, place);
		place->is_drained = false;
		return node;
	}
	if (list_length(place->hoisting->values) >= MAX_INITPLANS ||
		!may_compute_once(place, node))
		return expression_tree_mutator(node, replace_constants, place);

	param = param_for(place->hoisting, node);
	place->used = bms_add_member(place->used, param->paramid);
	return (Node *) copyObject(param);
}

static bool
has_constant_call(Node *node, void *context)
{
	return node != NULL && ((is_call(node) && is_constant_expression(node)) ||
							expression_tree_walker(node, has_constant_call, NULL));
}

/* Such a node may have uses of its own for its expressions, and for its children's. */
static bool
is_foreign_node(const Plan *plan)
{
	return IsA(plan, ForeignScan) || (IsA(plan, CustomScan) && !is_our_node(plan));
}

static void
edit_own_expressions(Place *place, Plan *plan)
{
	ListCell *cell;

	foreach(cell, place->is_foreign ? NIL : per_row_expressions(plan))
	{
		Node **expressions = lfirst(cell);

		if (has_constant_call(*expressions, NULL))
			*expressions = replace_constants(*expressions, place);
	}
}

static bool
use_subplan(SubPlan *subplan, void *context)
{
	Place *place = context;

	place->used = bms_add_members(place->used,
								  place->hoisting->used_by_subplan[subplan->plan_id]);
	return false;
}

static Bitmapset **
params_sent_by(Plan *plan)
{
	if (IsA(plan, Gather))
		return &((Gather *) plan)->initParam;
	return IsA(plan, GatherMerge) ? &((GatherMerge *) plan)->initParam : NULL;
}

static bool
edit_node(Plan **link, void *context)
{
	Place *parent = context;
	Hoisting *hoisting = parent->hoisting;
	Plan *plan = *link;
	Bitmapset **sent = params_sent_by(plan);
	Place place = {
		.hoisting = hoisting,
		.in_workers = parent->in_workers || sent != NULL,
		.is_drained = parent->is_drained || parent->drains,
		.drains = IsA(plan, Agg) && ((Agg *) plan)->aggstrategy != AGG_SORTED,
		.is_foreign = parent->is_foreign || is_foreign_node(plan),
	};

	plan_visit_children(plan, edit_node, &place);
	if (sent != NULL)
		*sent = bms_union(*sent, place.used);

	edit_own_expressions(&place, plan);
	if (hoisting->values != NIL)
		plan_visit_subplans(hoisting->edit.stmt, plan, use_subplan, &place);
	if (hoisting->may_recheck && reader_producer_id(plan) != 0)
		place.used = bms_add_members(
			place.used, hoisting->used_by_subplan[reader_producer_id(plan)]);

	if (place.used != NULL)
		plan_add_params(plan, place.used);
	parent->used = bms_join(parent->used, place.used);
	return false;
}

void
compute_constants_once(Planning *planning, PlannedStmt *stmt, PlannedStmt *first_plan)
{
	int subplans = list_length(stmt->subplans);
	Hoisting hoisting = {
		.first_plan = first_plan,
		.may_recheck =
			stmt->rowMarks != NIL || stmt->hasModifyingCTE ||
			(stmt->commandType != CMD_SELECT && stmt->commandType != CMD_INSERT),
		.used_by_subplan = palloc0((subplans + 1) * sizeof(Bitmapset *)),
	};
	Plan *top = stmt->planTree;
	Place place_of_top = {&hoisting};

	plan_edit_begin(&hoisting.edit, planning, stmt);

	/* A subplan is numbered after those that it uses. */
	for (int id = 1; id <= subplans; id++)
	{
		Plan *plan = *subplan_link(stmt, id);
		Place place = {&hoisting};

		if (plan == NULL)
			continue;
		place.in_workers = stmt->parallelModeNeeded && plan->parallel_safe;
		edit_node(&plan, &place);
		hoisting.used_by_subplan[id] = place.used;
	}
	edit_node(&top, &place_of_top);

	top->initPlan = list_concat_copy(hoisting.initplans, top->initPlan);
	top->extParam = bms_difference(top->extParam, place_of_top.used);
}
