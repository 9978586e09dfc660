/*
 * scan_state.c
 *		What the executor sides of our CustomScans have in common.
 */
#include "postgres.h"

#include "base/compat.h"
#include "executor/executor.h"

#include "executor/scan_state.h"

Node *
create_scan_state(size_t size, const CustomExecMethods *methods,
				  const TupleTableSlotOps *slot_ops)
{
	CustomScanState *state = palloc0(size);

	NodeSetTag(state, T_CustomScanState);
	state->methods = methods;
	request_slot_ops(state, slot_ops);
	return (Node *) state;
}

void
use_scan_slot(CustomScanState *node, const TupleTableSlotOps *slot_ops)
{
	ScanState *scan = &node->ss;

	if (scan->ss_ScanTupleSlot->tts_ops == slot_ops)
		return;

	/* Expressions are compiled for one kind of slot, and register their SubPlans. */
	ExecInitScanTupleSlot(scan->ps.state, scan, scan->ps.scandesc, slot_ops);
	scan->ps.subPlan = NIL;
	ExecAssignScanProjectionInfoWithVarno(scan, INDEX_VAR);
	scan->ps.qual = ExecInitQual(scan->ps.plan->qual, &scan->ps);
}

/*
 * Were the child our outerPlanState, each rescan would allocate a set of changed
 * parameters for it, which is much of the cost of a cheap subquery.
 */
PlanState *
wrapper_init_child(CustomScanState *node, int eflags)
{
	PlanState *state = &node->ss.ps;
	PlanState *child = ExecInitNode(outerPlan(state->plan), state->state, eflags);

	node->custom_ps = list_make1(child);
	state->resultopsset = true;
	state->resultopsfixed = false;
	return child;
}

void
wrapper_pass_changes(CustomScanState *node, PlanState *child)
{
	Bitmapset *changed = node->ss.ps.chgParam;

	if (!bms_overlap(changed, child->plan->allParam))
		return;

	if (bms_is_subset(changed, child->plan->allParam))
	{
		child->chgParam = bms_join(child->chgParam, changed);
		node->ss.ps.chgParam = NULL;
	}
	else
		UpdateChangedParamSet(child, changed);
}
