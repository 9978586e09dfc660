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
#include "parser/parsetree.h"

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

static bool
has_inexact_key(const Plan *plan, int count, const AttrNumber *columns)
{
	for (int i = 0; i < count; i++)
	{
		if (!equals_are_identical(
				(Node *) get_tle_by_resno(outerPlan(plan)->targetlist, columns[i])
					->expr))
			return true;
	}
	return false;
}

static bool
picks_rows(const Plan *plan)
{
	const Agg *agg = (const Agg *) plan;
	const Group *group = (const Group *) plan;
	const Unique *unique = (const Unique *) plan;

	switch (nodeTag(plan))
	{
		case T_Agg:
			return agg->chain != NIL ||
				   has_inexact_key(plan, agg->numCols, agg->grpColIdx);
		case T_Group:
			return has_inexact_key(plan, group->numCols, group->grpColIdx);
		case T_Unique:
			return unique->numCols < list_length(plan->targetlist) ||
				   has_inexact_key(plan, unique->numCols, unique->uniqColIdx);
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
