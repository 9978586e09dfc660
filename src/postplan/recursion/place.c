/*
 * place.c
 *		What the nodes above a part of a plan mean for it.
 *
 * A finished plan no longer says which order its nodes rely on, or how far they
 * read, so both are inferred from the kind of node, erring on the safe side.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "analysis/written_order.h"
#include "base/plan_walker.h"
#include "postplan/recursion/place.h"

/* in_recursion is non-NULL below a recursive CTE. */
static bool
recursion_has_order_by(Node *node, void *in_recursion)
{
	if (node == NULL)
		return false;
	if (IsA(node, CommonTableExpr) && ((CommonTableExpr *) node)->cterecursive)
		in_recursion = node;
	if (!IsA(node, Query))
		return expression_tree_walker(node, recursion_has_order_by, in_recursion);

	/* With a LIMIT, the order has a node above it that vouches for it. */
	if (in_recursion != NULL && ((Query *) node)->sortClause != NIL &&
		((Query *) node)->limitCount == NULL)
		return true;
	return query_tree_walker((Query *) node, recursion_has_order_by, in_recursion, 0);
}

/* Any order within a step is breadth first, unless the term asks for one. */
static bool
term_may_be_ordered(PlanEdit *edit, Plan *term)
{
	Query *statement = edit->planning->original;

	while (IsA(term, NestLoop))
		term = outerPlan(term);
	if (IsA(term, WorkTableScan) || IsA(term, HashJoin) || IsA(term, SeqScan))
		return false;
	return statement == NULL || recursion_has_order_by((Node *) statement, NULL);
}

Place
place_of_term(PlanEdit *edit, RecursiveUnion *recursion, const char *cte, bool drained)
{
	return (Place){
		.edit = edit,
		.recursion = recursion,
		.cte = cte,
		.fixed_params = recursion->plan.allParam,
		.order_keys =
			term_may_be_ordered(edit, innerPlan(recursion)) ? ANY_NUMBER_OF_KEYS : 0,
		.drained = drained,
	};
}

/* An initplan runs again only if its own parameters change. */
static Place
place_below(const Place *place, const Plan *parent)
{
	Place below = *place;
	ListCell *cell;
	ListCell *param;

	foreach(cell, place->recursion != NULL ? parent->initPlan : NIL)
	{
		SubPlan *initplan = lfirst_node(SubPlan, cell);

		if (!is_invariant(&below, *subplan_link(place->edit->stmt, initplan->plan_id)))
			continue;
		below.fixed_params = bms_copy(below.fixed_params);
		foreach(param, initplan->setParam)
			below.fixed_params = bms_add_member(below.fixed_params, lfirst_int(param));
	}
	below.order_keys = ANY_NUMBER_OF_KEYS;
	below.drained = false;
	below.marked = false;
	return below;
}

Place
place_of_subplan(const Place *place, Plan *parent)
{
	return place_below(place, parent);
}

/* The built-in aggregates that return a number, a date or the like ignore order. */
static bool
aggregates_in_order(Node *node, void *context)
{
	Aggref *call = (Aggref *) node;

	if (node == NULL)
		return false;
	if (!IsA(node, Aggref))
		return expression_tree_walker(node, aggregates_in_order, context);

	/* From 16, core may count on the input's order for DISTINCT and ORDER BY. */
	return call->aggfnoid >= FirstGenbkiObjectId || call->aggdistinct != NIL ||
		   call->aggorder != NIL ||
		   !(call->aggtype == NUMERICOID || get_typbyval(call->aggtype));
}

static int
order_keys_of_aggregation(Agg *agg)
{
	if (agg->groupingSets != NIL || agg->chain != NIL ||
		aggregates_in_order((Node *) agg->plan.targetlist, NULL) ||
		aggregates_in_order((Node *) agg->plan.qual, NULL))
		return ANY_NUMBER_OF_KEYS;
	return agg->aggstrategy == AGG_HASHED ? 0 : agg->numCols;
}

Place
place_of_child(const Place *place, Plan *parent, const Plan *child)
{
	Place below = place_below(place, parent);

	switch (nodeTag(parent))
	{
		case T_Sort:
		case T_Hash:
			below.order_keys = 0;
			below.drained = true;
			break;
		case T_Agg:
			below.order_keys = order_keys_of_aggregation((Agg *) parent);
			below.drained = place->drained ||
							((Agg *) parent)->aggstrategy == AGG_PLAIN ||
							((Agg *) parent)->aggstrategy == AGG_HASHED;
			break;
		case T_Append:
		case T_Material:
		case T_Result:
		case T_SubqueryScan:
			below.order_keys = place->order_keys;
			below.drained = place->drained;
			below.marked = place->marked && IsA(parent, Result);
			break;
		case T_NestLoop:
			if (child == outerPlan(parent))
			{
				below.order_keys = place->order_keys;
				below.drained = place->drained;
			}
			break;
		case T_HashJoin:
			/* Core does not count on this order, but a user who sees it may. */
			below.order_keys = place->order_keys;
			break;
		case T_MergeJoin:
			below.order_keys = list_length(((MergeJoin *) parent)->mergeclauses);
			if (child == outerPlan(parent))
				below.order_keys = Max(below.order_keys, place->order_keys);
			else
				below.marked = !((MergeJoin *) parent)->skip_mark_restore;
			break;
		default:
			break;
	}
	return below;
}

bool
order_is_counted_on(const Place *place)
{
	return order_at_risk(statement_inventory(place->edit->planning)) ==
		   ORDER_IS_FRAGILE;
}

/* A reader runs between the steps too, so all of the statement counts. */
bool
settings_may_change(const Place *place)
{
	return plan_edit_may_configure(place->edit) ||
		   (place->recursion != NULL &&
			plan_hazards(place->edit->stmt, innerPlan(place->recursion),
						 HAZARD_VOLATILE));
}

Hazards
hazards_of_running_once(const Place *place, Plan *input)
{
	PlannedStmt *stmt = place->edit->stmt;
	Hazards wanted = HAZARDS_OF_REPEATING | HAZARDS_OF_DRIFTING;
	Hazards found;

	/* A CTE runs once, however often it is read. */
	if (IsA(input, CteScan) && input->initPlan == NIL)
		found = plan_expression_hazards(
			stmt, (Node *) list_make2(input->targetlist, input->qual), wanted);
	else
		found = plan_hazards(stmt, input, wanted);

	if (found == 0 || (found & HAZARDS_OF_REPEATING))
		return found;
	return settings_may_change(place) ? found : 0;
}
