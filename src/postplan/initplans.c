/*
 * initplans.c
 *		Moving initplans up a finished plan, so that copies of a part can share them.
 *
 * An initplan runs when its value is first needed, wherever it is listed.  Its place
 * matters only for running it again, and for workers.
 */
#include "postgres.h"

#include "base/plan_walker.h"
#include "postplan/initplans.h"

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
	return !IsA(node, Gather) && !IsA(node, GatherMerge) &&
		   plan_visit_children(node, lift_from_node, context);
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
