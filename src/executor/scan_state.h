/*
 * scan_state.h
 *		What the executor sides of our CustomScans have in common.
 */
#ifndef SHARED_CTE_SCAN_STATE_H
#define SHARED_CTE_SCAN_STATE_H

#include "nodes/extensible.h"

/* An item of the node's custom_private. */
static inline void *
private_field(const CustomScanState *node, int field)
{
	return list_nth(((CustomScan *) node->ss.ps.plan)->custom_private, field);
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
extern void wrapper_init_child(CustomScanState *node, int eflags);

/* Makes the child start again, by the time that it is next called. */
extern void wrapper_rescan_child(CustomScanState *node);

#endif /* SHARED_CTE_SCAN_STATE_H */
