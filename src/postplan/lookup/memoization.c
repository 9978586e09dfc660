/*
 * memoization.c
 *		Memoizing correlated subqueries.
 *
 * Nothing here is decided by cost.  Core cannot tell how often keys repeat once
 * a CTE hides them, and the cache stands down by itself if they do not.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "analysis/hazard.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "context/decision.h"
#include "executor/memoize.h"
#include "postplan/lookup/memoization.h"
#include "postplan/producers.h"
#include "postplan/stability.h"

typedef struct MemoizePass
{
	PlanEdit *edit;
	Bitmapset *seen; /* plan_ids; an expression, and so a SubPlan, may be copied */
} MemoizePass;

/*
 * The test of IN decides how far the subquery is read, so it counts too.
 *
 *		SELECT nextval('s') IN (SELECT id FROM c WHERE c.k = t.k) FROM t
 */
Hazards
hazards_of_reuse(PlanEdit *edit, Plan *plan, Node *test)
{
	return caching_hazards(edit, plan) |
		   plan_expression_hazards(edit->stmt, test, HAZARDS_OF_REPEATING);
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
wrap_in_cache(PlanEdit *edit, Plan **link, List *params, bool seeks_one_row, int delay)
{
	CustomScan *node = plan_edit_wrap(edit, *link, &memoize_methods);

	node->custom_exprs = used_params(params, *link);
	node->custom_private = list_make2(makeBoolean(seeks_one_row), makeInteger(delay));
	*link = &node->scan.plan;
}

void
memoize_subplan(PlanEdit *edit, const SubPlan *subplan)
{
	SubLinkType type = subplan->subLinkType;
	List *params = NIL;
	ListCell *id;
	ListCell *argument;

	forboth(id, subplan->parParam, argument, subplan->args)
		params = lappend(params, make_exec_param(lfirst_int(id), lfirst(argument)));

	wrap_in_cache(edit, subplan_link(edit->stmt, subplan->plan_id), params,
				  type == EXISTS_SUBLINK || type == ANY_SUBLINK || type == ALL_SUBLINK,
				  0);
}

void
memoize_inner_side(PlanEdit *edit, NestLoop *join, int delay)
{
	JoinType type = join->join.jointype;
	List *params = NIL;
	ListCell *cell;

	foreach(cell, join->nestParams)
	{
		NestLoopParam *param = lfirst_node(NestLoopParam, cell);

		params =
			lappend(params, make_exec_param(param->paramno, (Node *) param->paramval));
	}
	wrap_in_cache(edit, &innerPlan(join), params,
				  type == JOIN_SEMI || type == JOIN_ANTI || join->join.inner_unique,
				  delay);
}

/* Should the subquery get a cache?  test is applied to its rows. */
static bool
decide_memoizing(PlanEdit *edit, Plan *subquery, Node *test)
{
	const char *cte = plan_edit_cte_below(edit, subquery);
	Hazards hazards;

	if (cte == NULL)
		return false;
	if (!settings.enable_memoize)
	{
		decision_refused(edit->planning, cte, OPT_MEMOIZE,
						 because_of(REASON_SETTING_OFF, "enable_memoize"));
		return false;
	}

	hazards = hazards_of_reuse(edit, subquery, test);
	if (hazards != 0)
		decision_refused(edit->planning, cte, OPT_MEMOIZE,
						 said_of("a subquery over it", hazard_reason(hazards)));
	else
		decision_applied(edit->planning, cte, OPT_MEMOIZE,
						 because(REASON_SUBQUERY_MEMOIZED));
	edit->planning->candidate->cte_caches += hazards == 0;
	return hazards == 0;
}

static bool
visit_subplan(SubPlan *subplan, void *context)
{
	MemoizePass *pass = context;
	PlanEdit *edit = pass->edit;

	if (subplan->parParam == NIL || bms_is_member(subplan->plan_id, pass->seen))
		return false;
	pass->seen = bms_add_member(pass->seen, subplan->plan_id);

	if (decide_memoizing(edit, *subplan_link(edit->stmt, subplan->plan_id),
						 subplan->testexpr))
		memoize_subplan(edit, subplan);
	return false;
}

static void
visit_lateral_join(MemoizePass *pass, NestLoop *join)
{
	Plan *inner = innerPlan(join);

	/* Finding a lookup's rows in the cache would be no quicker than in its index. */
	if (IsA(inner, Memoize) || IsA(inner, CteScan) || is_lookup(pass->edit, inner))
		return;

	/* A hint may have forbidden a cache at this join. */
	if (pass->edit->planning->has_hints)
		return;

	if (decide_memoizing(pass->edit, inner, (Node *) join->join.joinqual))
		memoize_inner_side(pass->edit, join, 0);
}

static bool
visit_node(Plan **link, void *context)
{
	MemoizePass *pass = context;

	if (IsA(*link, NestLoop) && ((NestLoop *) *link)->nestParams != NIL)
		visit_lateral_join(pass, (NestLoop *) *link);
	if (pass->edit->has_expression_subplans)
		plan_visit_subplans(pass->edit->stmt, *link, visit_subplan, pass);
	return false;
}

void
memoize_subqueries(PlanEdit *edit)
{
	MemoizePass pass = {.edit = edit};

	if (edit->ctes != NIL)
		statement_visit_plans(edit->stmt, visit_node, &pass);
}
