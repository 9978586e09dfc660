/*
 * subqueries.c
 *		Memoizing correlated subqueries.
 *
 * Nothing here is decided by cost.  Core cannot tell how often keys repeat once
 * a CTE hides them, and the cache stands down by itself if they do not.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "decision.h"
#include "executor/memoize.h"
#include "hazard.h"
#include "plan_walk.h"
#include "planner/share.h"
#include "planner/subqueries.h"
#include "settings.h"

typedef struct Memoizing
{
	PlanEdit *edit;
	Bitmapset *seen; /* plan_ids; an expression, and so a SubPlan, may be copied */
	bool knows_effects;
	bool has_effects;
} Memoizing;

/* Could the statement change what a stable function or a foreign table returns? */
static bool
statement_has_effects(Memoizing *memoizing)
{
	PlannedStmt *stmt = memoizing->edit->stmt;

	if (!memoizing->knows_effects)
		memoizing->has_effects = stmt->commandType != CMD_SELECT ||
								 stmt->hasModifyingCTE ||
								 plan_hazards(stmt, stmt->planTree, HAZARD_VOLATILE);
	memoizing->knows_effects = true;
	return memoizing->has_effects;
}

/* Why the subquery must run for every outer row, or NULL.  test is applied to its rows.
 */
static const char *
memoizing_obstacle(Memoizing *memoizing, Plan *subquery, Node *test)
{
	PlannedStmt *stmt = memoizing->edit->stmt;
	Hazards hazards;

	if (!settings.enable_memoize)
		return "shared_cte.enable_memoize is off";

	hazards = plan_hazards(stmt, subquery, HAZARDS_OF_REPEATING | HAZARD_STABLE) |
			  plan_expression_hazards(stmt, test, HAZARDS_OF_REPEATING);
	if (hazards & HAZARDS_OF_REPEATING)
		return psprintf("a subquery over it %s", hazard_phrase(hazards));
	if ((hazards & HAZARD_STABLE) && statement_has_effects(memoizing))
		return "a subquery over it depends on something that the statement may change";
	return NULL;
}

/* Core passes a subquery even those values whose every use it has optimized away. */
static List *
used_params(List *params, const Plan *subquery)
{
	ListCell *cell;

	foreach(cell, params)
	{
		if (!bms_is_member(lfirst_node(Param, cell)->paramid, subquery->extParam))
			params = foreach_delete_current(params, cell);
	}
	return params;
}

static void
memoize(Memoizing *memoizing, Plan **link, List *params, Node *test, bool seeks_one_row)
{
	PlanEdit *edit = memoizing->edit;
	const char *cte = plan_edit_cte_below(edit, *link);
	const char *obstacle;
	CustomScan *node;

	if (cte == NULL)
		return;

	obstacle = memoizing_obstacle(memoizing, *link, test);
	if (obstacle != NULL)
	{
		decision_refused(edit->planning, cte, OPT_MEMOIZE, "%s", obstacle);
		return;
	}

	node = plan_edit_wrap(edit, *link, &memoize_methods);
	node->custom_exprs = used_params(params, *link);
	node->custom_private = list_make1(makeBoolean(seeks_one_row));
	*link = &node->scan.plan;
	decision_applied(edit->planning, cte, OPT_MEMOIZE,
					 "a correlated subquery over it runs once for each distinct key");
}

static bool
visit_subplan(SubPlan *subplan, void *context)
{
	Memoizing *memoizing = context;
	SubLinkType type = subplan->subLinkType;
	List *params = NIL;
	ListCell *id;
	ListCell *argument;

	if (subplan->parParam == NIL || bms_is_member(subplan->plan_id, memoizing->seen))
		return false;
	memoizing->seen = bms_add_member(memoizing->seen, subplan->plan_id);

	forboth(id, subplan->parParam, argument, subplan->args)
		params = lappend(params, make_exec_param(lfirst_int(id), lfirst(argument)));

	memoize(memoizing, subplan_link(memoizing->edit->stmt, subplan->plan_id), params,
			subplan->testexpr,
			type == EXISTS_SUBLINK || type == ANY_SUBLINK || type == ALL_SUBLINK);
	return false;
}

static void
visit_lateral_join(Memoizing *memoizing, NestLoop *join)
{
	Plan *inner = innerPlan(join);
	JoinType type = join->join.jointype;
	List *params = NIL;
	ListCell *cell;

	/* Finding a lookup's rows in the cache would be no quicker than in its index. */
	if (IsA(inner, Memoize) || IsA(inner, CteScan) || is_lookup(memoizing->edit, inner))
		return;

	foreach(cell, join->nestParams)
	{
		NestLoopParam *param = lfirst_node(NestLoopParam, cell);

		params =
			lappend(params, make_exec_param(param->paramno, (Node *) param->paramval));
	}
	memoize(memoizing, &innerPlan(join), params, (Node *) join->join.joinqual,
			type == JOIN_SEMI || type == JOIN_ANTI || join->join.inner_unique);
}

static bool
visit_node(Plan **link, void *context)
{
	Memoizing *memoizing = context;

	if (IsA(*link, NestLoop) && ((NestLoop *) *link)->nestParams != NIL)
		visit_lateral_join(memoizing, (NestLoop *) *link);
	if (memoizing->edit->has_expression_subplans)
		plan_visit_subplans(memoizing->edit->stmt, *link, visit_subplan, memoizing);
	return false;
}

void
memoize_subqueries(PlanEdit *edit)
{
	Memoizing memoizing = {.edit = edit};

	if (edit->ctes != NIL)
		statement_visit_plans(edit->stmt, visit_node, &memoizing);
}
