/*
 * changeovers.c
 *		Finding the joins and subqueries whose work may be quadratic.
 *
 * Each keeps core's plan, and gets a second one that takes over once that has proved
 * slow; see executor/changeover.c.  So nothing here is decided by cost.
 */
#include "postgres.h"

#include "base/plan_kinds.h"
#include "base/plan_walker.h"
#include "postplan/changeover/changeovers.h"
#include "postplan/changeover/coarse_joins.h"
#include "postplan/changeover/hoisting.h"
#include "postplan/changeover/running_aggregates.h"

typedef struct Visit
{
	Surroundings around;
	Plan *parent;
	Bitmapset **seen; /* plan_ids; an expression, and so a SubPlan, may be copied */
} Visit;

static void visit_node(Plan **link, Visit visit);

static bool
visit_subplan(SubPlan *subplan, void *context)
{
	Visit visit = *(Visit *) context;
	ListCell *cell;

	if (bms_is_member(subplan->plan_id, *visit.seen))
		return false;
	*visit.seen = bms_add_member(*visit.seen, subplan->plan_id);

	if (subplan->parParam != NIL)
		visit.around.outer_row = NULL;
	foreach(cell, subplan->parParam)
		visit.around.outer_row =
			bms_add_member(visit.around.outer_row, lfirst_int(cell));

	visit.parent = NULL;
	visit.around.is_taken = false;
	visit_node(subplan_link(visit.around.edit->stmt, subplan->plan_id), visit);
	return false;
}

static bool
visit_child(Plan **link, void *context)
{
	Visit visit = *(Visit *) context;
	Plan *parent = visit.parent;
	ListCell *cell;

	if (IsA(parent, NestLoop) && *link == innerPlan(parent) &&
		((NestLoop *) parent)->nestParams != NIL)
	{
		visit.around.outer_row = NULL;
		foreach(cell, ((NestLoop *) parent)->nestParams)
			visit.around.outer_row = bms_add_member(
				visit.around.outer_row, lfirst_node(NestLoopParam, cell)->paramno);
	}
	visit.around.in_recursion |=
		IsA(parent, RecursiveUnion) && *link == innerPlan(parent);
	visit_node(link, visit);
	return false;
}

/* The initplans of a subquery that use the outer row are part of it, too. */
static Bitmapset *
add_initplan_params(Surroundings *around, Plan *plan)
{
	Bitmapset *params = around->outer_row;
	ListCell *cell;
	ListCell *id;

	foreach(cell, params != NULL ? plan->initPlan : NIL)
	{
		SubPlan *initplan = lfirst(cell);

		if (!bms_overlap(
				(*subplan_link(around->edit->stmt, initplan->plan_id))->extParam,
				params))
			continue;
		foreach(id, initplan->setParam)
			params = bms_add_member(bms_copy(params), lfirst_int(id));
	}
	return params;
}

static void
visit_subplans(Plan *plan, Visit *visit)
{
	PlanEdit *edit = visit->around.edit;
	ListCell *cell;

	if (edit->has_expression_subplans)
		plan_visit_subplans(edit->stmt, plan, visit_subplan, visit);
	else
	{
		foreach(cell, plan->initPlan)
			visit_subplan(lfirst(cell), visit);
	}
}

/* Returns whether a changeover has taken the node's place. */
static bool
offer_changeover(Plan **link, Visit *visit)
{
	Surroundings *around = &visit->around;

	if (around->is_taken)
		return false;
	if (IsA(*link, Agg))
		return offer_running_aggregate(around, link);
	return is_join(*link) && around->has_cte &&
		   (offer_hoisted_join(around, link) || offer_join_lookup(around, link));
}

static void
visit_node(Plan **link, Visit visit)
{
	Surroundings *around = &visit.around;
	Plan *plan = *link;

	/* Each worker would build an index of its own. */
	if (is_gather(plan) || (IsA(plan, CustomScan) && !around->is_taken))
		return;

	if (!bms_overlap(plan->extParam, around->outer_row))
	{
		if (around->outer_row != NULL && around->has_cte && !around->is_taken)
			link = spool_invariant_part(around, link, visit.parent);
		around->outer_row = NULL;
	}
	around->outer_row = add_initplan_params(around, plan);
	visit_subplans(plan, &visit);

	/* The nodes down to the usual plan's inputs must stay as they are. */
	if (offer_changeover(link, &visit))
		around->is_taken = true;
	else if (is_tap(plan))
		around->is_taken = false;

	visit.parent = plan;
	plan_visit_children(plan, visit_child, &visit);
}

void
add_changeovers(PlanEdit *edit, bool has_cte)
{
	Bitmapset *seen = NULL;

	edit->context = NULL;
	visit_node(&edit->stmt->planTree,
			   (Visit){.around = {.edit = edit, .has_cte = has_cte}, .seen = &seen});

	/* These describe the plan as it was. */
	edit->context = NULL;
	edit->knows_extremes = false;
	edit->extremes = NIL;
}
