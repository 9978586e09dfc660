/*
 * plan_copy.c
 *		Copying part of a finished plan.
 */
#include "postgres.h"

#include "base/compat.h"

#include "base/other_extensions.h"
#include "base/plan_walker.h"
#include "postplan/plan_copy.h"

static bool
renumber(Plan **link, void *context)
{
	(*link)->plan_node_id = ((PlanEdit *) context)->next_node_id++;
	return plan_visit_children(*link, renumber, context);
}

Plan *
copy_plan(PlanEdit *edit, const Plan *plan)
{
	Plan *copy = (Plan *) copyObjectImpl(plan);

	renumber(&copy, edit);
	return copy;
}

Plan *
copy_plan_node(PlanEdit *edit, Plan *plan, Plan *lefttree, Plan *righttree)
{
	Plan saved = *plan;
	Plan *copy;

	plan->lefttree = plan->righttree = NULL;
	plan->initPlan = NIL;
	copy = copy_plan(edit, plan);
	*plan = saved;

	copy->lefttree = lefttree;
	copy->righttree = righttree;
	copy->extParam = bms_copy(copy->allParam);
	return copy;
}

/*
 * Copies of a SubPlan share its plan, which is fine if each call runs it afresh.
 * But each would fill a hash table of its own, and only the first to be called
 * would notice that a parameter has changed.
 *
 *		... FROM r JOIN t ON t.parent = r.id
 *		WHERE t.id NOT IN (SELECT id FROM u WHERE random() < 0.5)
 */
static bool
subplan_resists_duplication(SubPlan *subplan, void *context)
{
	PlannedStmt *stmt = context;
	Plan *plan = *subplan_link(stmt, subplan->plan_id);

	return subplan->useHashTable && (!bms_is_empty(plan->extParam) ||
									 plan_hazards(stmt, plan, HAZARDS_OF_REPEATING));
}

bool
expressions_can_be_duplicated(PlanEdit *edit, Plan *plan)
{
	return !plan_visit_subplans(edit->stmt, plan, subplan_resists_duplication,
								edit->stmt);
}

static bool
resists_duplication(Plan **link, void *context)
{
	PlanEdit *edit = context;
	Plan *plan = *link;

	/* An initplan's output, and the state of partition pruning, have one owner. */
	if (plan->initPlan != NIL ||
		(IsA(plan, Append) && partition_prune_info(edit->stmt, (Append *) plan)) ||
		(IsA(plan, MergeAppend) &&
		 partition_prune_info(edit->stmt, (MergeAppend *) plan)))
		return true;

	if (IsA(plan, CustomScan) && !neighbor_only_reads((CustomScan *) plan))
		return true;

	return !expressions_can_be_duplicated(edit, plan) ||
		   plan_visit_children(plan, resists_duplication, edit);
}

bool
plan_can_be_duplicated(PlanEdit *edit, Plan *plan)
{
	return !resists_duplication(&plan, edit);
}
