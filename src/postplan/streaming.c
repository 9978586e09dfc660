/*
 * streaming.c
 *		Finding the recursions whose rows need not be stored.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/plan_walker.h"
#include "base/settings.h"
#include "executor/adaptive_join.h"
#include "executor/producer.h"
#include "postplan/streaming.h"

typedef struct Descent
{
	PlanEdit *edit;
	Plan *parent;
} Descent;

static void note_single_passes(PlanEdit *edit, Plan *plan);

static bool
may_rescan(const Plan *parent, const Plan *child)
{
	if (IsA(parent, NestLoop) || IsA(parent, RecursiveUnion))
		return child == innerPlan(parent);
	if (IsA(parent, CustomScan) &&
		((const CustomScan *) parent)->methods == &adaptive_join_methods)
		return child != outerPlan(parent);
	if (IsA(parent, CustomScan))
		return ((const CustomScan *) parent)->methods != &producer_methods;
	return IsA(parent, ForeignScan);
}

static bool
visit_child(Plan **link, void *context)
{
	Descent *descent = context;

	if (!may_rescan(descent->parent, *link))
		note_single_passes(descent->edit, *link);
	return false;
}

static void
note_single_passes(PlanEdit *edit, Plan *plan)
{
	Descent descent = {edit, plan};
	ListCell *cell;

	check_stack_depth();
	edit->single_pass_nodes =
		bms_add_member(edit->single_pass_nodes, plan->plan_node_id);
	plan_visit_children(plan, visit_child, &descent);

	/* An initplan runs again only when the node that has it is rescanned. */
	foreach(cell, plan->initPlan)
		note_single_passes(
			edit, *subplan_link(edit->stmt, lfirst_node(SubPlan, cell)->plan_id));
}

/* A recheck after a concurrent update reads the spool from its start. */
static bool
may_recheck(const PlannedStmt *stmt)
{
	return stmt->rowMarks != NIL || stmt->hasModifyingCTE ||
		   (stmt->commandType != CMD_SELECT && stmt->commandType != CMD_INSERT);
}

bool
can_stream(PlanEdit *edit, const PlannedCte *cte)
{
	if (!settings.enable_recursion || !cte->recursive ||
		list_length(cte->readers) != 1 || may_recheck(edit->stmt))
		return false;

	if (edit->single_pass_nodes == NULL)
		note_single_passes(edit, edit->stmt->planTree);
	return bms_is_member(((Plan *) linitial(cte->readers))->plan_node_id,
						 edit->single_pass_nodes);
}
