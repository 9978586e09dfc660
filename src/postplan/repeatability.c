/*
 * repeatability.c
 *		Whether part of a finished plan owes its rows to the order in which it reads.
 *
 * Any of the outcomes is right, but a statement must not see two of them:
 *
 *		WITH c AS (SELECT DISTINCT ON (k) * FROM t)
 *		SELECT * FROM u JOIN c a USING (k) JOIN c b USING (k) WHERE a.id <> b.id
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "analysis/equality.h"
#include "analysis/row_order.h"
#include "base/plan_walker.h"
#include "postplan/repeatability.h"

static bool
call_shows_order(Node *node, void *plan)
{
	if (node == NULL)
		return false;

	/* The partial aggregates below have the arguments. */
	if (IsA(node, Aggref))
		return !DO_AGGSPLIT_COMBINE(((Aggref *) node)->aggsplit) &&
			   !aggref_ignores_order((Aggref *) node);
	if (IsA(node, WindowFunc))
		return !window_call_ignores_ties((WindowFunc *) node,
										 ((WindowAgg *) plan)->frameOptions);
	if (IsA(node, SubPlan))
		return true;
	return expression_tree_walker(node, call_shows_order, plan);
}

/* From 16, a key that equals a constant is not listed among a node's keys. */
static bool
shows_inexact_key(const Plan *plan)
{
	ListCell *cell;

	foreach(cell, pull_var_clause((Node *) list_make2(plan->targetlist, plan->qual),
								  PVC_INCLUDE_AGGREGATES))
	{
		if (IsA(lfirst(cell), Var) && !equals_are_identical(lfirst(cell)))
			return true;
	}
	return false;
}

static bool
picks_rows(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Agg:
		case T_Group:
			return shows_inexact_key(plan);
		case T_Unique:
			return ((const Unique *) plan)->numCols < list_length(plan->targetlist) ||
				   shows_inexact_key(plan);
		case T_CustomScan:
		case T_Limit:
		case T_RecursiveUnion:
		case T_SampleScan:
		case T_SetOp:
			return true;
		default:
			return false;
	}
}

/* A reader that is left as it is gets the same rows as any other. */
static bool
node_may_differ(Plan **link, void *context)
{
	return picks_rows(*link) ||
		   call_shows_order((Node *) list_make2((*link)->targetlist, (*link)->qual),
							*link) ||
		   plan_visit_children(*link, node_may_differ, context);
}

bool
runs_may_differ(Plan *plan)
{
	return node_may_differ(&plan, NULL);
}
