/*
 * scan_state.c
 *		What the executor sides of our CustomScans have in common.
 */
#include "postgres.h"

#include "compat.h"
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

void
wrapper_init_child(CustomScanState *node, int eflags)
{
	PlanState *state = &node->ss.ps;

	outerPlanState(state) = ExecInitNode(outerPlan(state->plan), state->state, eflags);
	state->resultopsset = true;
	state->resultopsfixed = false;
}

void
wrapper_rescan_child(CustomScanState *node)
{
	PlanState *child = outerPlanState(node);

	if (child->chgParam == NULL)
		ExecReScan(child);
}
