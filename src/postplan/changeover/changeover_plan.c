/*
 * changeover_plan.c
 *		Making a SharedCteChangeover, and what all who offer one need to know.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "base/plan_kinds.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "executor/tap.h"
#include "postplan/changeover/changeover_plan.h"
#include "postplan/plan_tools.h"
#include "postplan/recost.h"

/*
 * What the usual plan is expected to run before it is left, as a multiple of its
 * inputs.
 */
#define TRIAL_COST 5

/* Of each call, once it has changed over. */
#define SUBQUERY_SAVING 0.95

/* Those calls and the filling of the index together cost this many. */
#define CALLS_TO_CHANGE 12

bool
is_tap(const Plan *plan)
{
	return is_custom(plan, &tap_methods);
}

bool
is_changeover(const Plan *plan)
{
	return is_custom(plan, &changeover_methods);
}

const NodeContext *
original_context(PlanEdit *edit, const Plan *plan)
{
	if (edit->context == NULL)
		edit->context = find_plan_context(edit->stmt, edit->planning->original);
	return node_context(edit->context, plan);
}

static bool
scans_rechecked_table(Plan **link, void *context)
{
	const PlannedStmt *stmt = context;
	Plan *plan = *link;
	ListCell *cell;

	if (outerPlan(plan) != NULL && !IsA(plan, BitmapHeapScan))
		return plan_visit_children(plan, scans_rechecked_table, context);
	if (IsA(plan, Append) || IsA(plan, MergeAppend) || IsA(plan, Result))
		return plan_visit_children(plan, scans_rechecked_table, context);

	/* The scans of remote joins, and of other extensions, may stand for any table. */
	if (((Scan *) plan)->scanrelid == 0 ||
		list_member_int(stmt->resultRelations, (int) ((Scan *) plan)->scanrelid))
		return true;
	foreach(cell, stmt->rowMarks)
	{
		if (lfirst_node(PlanRowMark, cell)->rti == ((Scan *) plan)->scanrelid)
			return true;
	}
	return false;
}

bool
may_be_rechecked(PlanEdit *edit, Plan *plan)
{
	return (edit->stmt->rowMarks != NIL || edit->stmt->resultRelations != NIL) &&
		   scans_rechecked_table(&plan, edit->stmt);
}

static bool
register_reader(Plan **link, void *edit)
{
	if (IsA(*link, CteScan))
	{
		PlannedCte *cte = plan_edit_find_cte(edit, ((CteScan *) *link)->ctePlanId);

		cte->readers = lappend(cte->readers, *link);
	}
	return plan_visit_children(*link, register_reader, edit);
}

static void
note_saving(PlanEdit *edit, Plan *node, const ChangeoverPlan *draft)
{
	if (draft->calls.expected > 0)
		recost_note_saving(edit, node,
						   Max(1 - CALLS_TO_CHANGE / draft->calls.expected, 0) *
							   (node->total_cost - node->plan_rows * cpu_tuple_cost));
	else if (draft->kind == CHANGEOVER_SUBQUERY)
		recost_note_late_saving(edit, node, SUBQUERY_SAVING * node->total_cost);
	else
		recost_note_cost(edit, node, TRIAL_COST * draft->input_cost);
}

Plan *
make_changeover(PlanEdit *edit, Plan *usual, ChangeoverPlan *draft)
{
	CustomScan *node = plan_edit_wrap(edit, usual, &changeover_methods);
	Plan *plan = &node->scan.plan;
	int price = (int) Min(in_tuple_costs(draft->input_cost - draft->kept_cost) / 2,
						  PG_INT32_MAX);

	/* Both plans use what the initplans set. */
	plan->initPlan = usual->initPlan;
	plan->allParam = bms_copy(usual->allParam);
	plan->parallel_safe = false;
	usual->initPlan = NIL;
	usual->extParam = bms_copy(usual->allParam);

	node->custom_plans = list_make1(draft->indexed);
	node->custom_private =
		list_make5(makeInteger(draft->kind), makeBoolean(settings.debug_ignore_costs),
				   makeInteger(price), draft->ctes, makeBoolean(draft->may_scan));
	node->custom_private = list_concat(
		node->custom_private,
		list_make2(makeBoolean(draft->is_lazy),
				   makeInteger((int) Min(draft->calls.sure, PG_INT32_MAX))));
	register_reader(&draft->indexed, edit);
	note_saving(edit, plan, draft);
	return plan;
}
