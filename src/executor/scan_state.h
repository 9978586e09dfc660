/*
 * scan_state.h
 *		What the executor sides of our CustomScans have in common.
 */
#ifndef SHARED_CTE_EXECUTOR_SCAN_STATE_H
#define SHARED_CTE_EXECUTOR_SCAN_STATE_H

#include "executor/executor.h"
#include "nodes/extensible.h"

/* An item of the node's custom_private. */
static inline void *
private_field(const CustomScanState *node, int field)
{
	return list_nth(((CustomScan *) node->ss.ps.plan)->custom_private, field);
}

/* A Boolean item, which is false in a plan that was exported before it existed. */
static inline bool
private_flag(const CustomScanState *node, int field)
{
	return field < list_length(((CustomScan *) node->ss.ps.plan)->custom_private) &&
		   boolVal(private_field(node, field));
}

/* For CreateCustomScanState.  slot_ops is a hint, which saves use_scan_slot work. */
extern Node *create_scan_state(size_t size, const CustomExecMethods *methods,
							   const TupleTableSlotOps *slot_ops);

/* For BeginCustomScan: gives the node this kind of scan slot. */
extern void use_scan_slot(CustomScanState *node, const TupleTableSlotOps *slot_ops);

/*
 * For the BeginCustomScan of a node from plan_edit_wrap.  The node may then
 * return its child's slots as well as its own.
 */
extern PlanState *wrapper_init_child(CustomScanState *node, int eflags);

/* For its ReScanCustomScan.  This may use up the node's own chgParam. */
extern void wrapper_pass_changes(CustomScanState *node, PlanState *child);

/* Makes a node start again, by the time that it is next called. */
static inline void
ensure_rescan(PlanState *node)
{
	if (node->chgParam == NULL)
		ExecReScan(node);
}

#endif /* SHARED_CTE_EXECUTOR_SCAN_STATE_H */
