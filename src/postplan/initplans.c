/*
 * initplans.c
 *		The initplans that a part of a finished plan uses.
 *
 * An initplan runs when its value is first needed, wherever it is listed.  Its place
 * matters only for running it again, and for workers.
 */
#include "postgres.h"

#include "base/plan_kinds.h"
#include "base/plan_walker.h"
#include "postplan/initplans.h"
#include "postplan/single_row.h"

typedef struct FormerList
{
	Plan *node;
	List *initplans;
} FormerList;

typedef struct Lifting
{
	PlanEdit *edit;
	Plan *ancestor;
	List *former; /* the latest first */
} Lifting;

typedef struct InitplanSearch
{
	PlanEdit *edit;
	Bitmapset *params;
	Hazards wanted;
	Hazards found;
} InitplanSearch;

static void
set_initplans(Lifting *lifting, Plan *node, List *initplans)
{
	FormerList *former = palloc(sizeof(FormerList));

	*former = (FormerList){node, node->initPlan};
	lifting->former = lcons(former, lifting->former);
	node->initPlan = initplans;
}

static bool
never_change(PlanEdit *edit, List *initplans)
{
	ListCell *cell;

	foreach(cell, initplans)
	{
		Plan *plan = *subplan_link(edit->stmt, lfirst_node(SubPlan, cell)->plan_id);

		if (!bms_is_subset(plan->extParam, edit->constant_params))
			return false;
	}
	return true;
}

static bool
lift_from_node(Plan **link, void *context)
{
	Lifting *lifting = context;
	Plan *node = *link;

	if (!never_change(lifting->edit, node->initPlan))
		return false;
	if (node->initPlan != NIL)
	{
		set_initplans(lifting, lifting->ancestor,
					  list_concat_copy(lifting->ancestor->initPlan, node->initPlan));
		set_initplans(lifting, node, NIL);
	}
	return !is_gather(node) && plan_visit_children(node, lift_from_node, context);
}

List *
lift_initplans(PlanEdit *edit, Plan *ancestor, Plan *part)
{
	Lifting lifting = {edit, ancestor};

	lift_from_node(&part, &lifting);
	return lifting.former;
}

void
restore_initplans(List *lifted)
{
	ListCell *cell;

	foreach(cell, lifted)
		((FormerList *) lfirst(cell))->node->initPlan =
			((FormerList *) lfirst(cell))->initplans;
}

static bool
add_params(Plan **link, void *context)
{
	Bitmapset **params = context;

	*params = bms_add_members(*params, (*link)->allParam);
	return plan_visit_children(*link, add_params, context);
}

static bool
may_return_several_rows(PlanEdit *edit, const Plan *plan)
{
	const Const *count =
		IsA(plan, Limit) ? (const Const *) ((const Limit *) plan)->limitCount : NULL;

	if (count != NULL && IsA(count, Const) && !count->constisnull &&
		((const Limit *) plan)->limitOption == LIMIT_OPTION_COUNT)
		return DatumGetInt64(count->constvalue) > 1;
	if (IsA(plan, Agg))
		return ((const Agg *) plan)->aggstrategy != AGG_PLAIN ||
			   ((const Agg *) plan)->groupingSets != NIL;
	return !(IsA(plan, Result) && outerPlan(plan) == NULL) &&
		   !handles_single_row(edit, plan);
}

static bool
search_initplans(Plan **link, void *context)
{
	InitplanSearch *search = context;
	ListCell *cell;

	foreach(cell, (*link)->initPlan)
	{
		SubPlan *initplan = lfirst(cell);
		Plan *plan = *subplan_link(search->edit->stmt, initplan->plan_id);

		/* A producer counts where it is read. */
		if (initplan->subLinkType == CTE_SUBLINK ||
			!bms_overlap_list(search->params, initplan->setParam))
			continue;
		search->found |= plan_hazards(search->edit->stmt, plan, search->wanted);
		if (initplan->subLinkType != EXISTS_SUBLINK &&
			may_return_several_rows(search->edit, plan))
			search->found |= search->wanted & HAZARD_RAISES;
		add_params(&plan, &search->params);
	}
	return false;
}

/* One initplan may need another, so this goes on until it meets no new parameter. */
static Hazards
hazards_of_params(PlanEdit *edit, Bitmapset *params, Hazards wanted)
{
	InitplanSearch search = {edit, params, wanted};
	int searched = 0;

	while (bms_overlap(search.params, edit->initplan_params) &&
		   bms_num_members(search.params) > searched)
	{
		searched = bms_num_members(search.params);
		statement_visit_plans(edit->stmt, search_initplans, &search);
	}
	return search.found;
}

Hazards
initplan_hazards(PlanEdit *edit, Plan *part, Hazards wanted)
{
	Bitmapset *params = NULL;

	if (edit->initplan_params != NULL)
		add_params(&part, &params);
	return hazards_of_params(edit, params, wanted);
}

Hazards
hazards_with_initplans(PlanEdit *edit, Plan *part, Hazards wanted)
{
	return plan_hazards(edit->stmt, part, wanted) |
		   initplan_hazards(edit, part, wanted);
}

Hazards
expression_hazards_with_initplans(PlanEdit *edit, Node *expression, Hazards wanted)
{
	return plan_expression_hazards(edit->stmt, expression, wanted) |
		   hazards_of_params(edit, expression_params(expression), wanted);
}
