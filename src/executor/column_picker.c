/*
 * column_picker.c
 *		SharedCteColumnPicker: gives each caller of one subplan the column that it
 *wants.
 *
 * A SubPlan takes its value from the first column of the slot that it is given,
 *whatever that slot's type.  So each of ours passes a number, and gets a slot with just
 *that one.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "executor/column_picker.h"
#include "executor/scan_state.h"

typedef struct PickerState
{
	CustomScanState css;
	PlanState *child;
	ParamExecData *wanted;
	TupleTableSlot **slots; /* by column, from 1; made when they are first needed */
} PickerState;

static void
picker_begin(CustomScanState *node, EState *estate, int eflags)
{
	PickerState *state = (PickerState *) node;
	int count = list_length(node->ss.ps.plan->targetlist);

	state->child = wrapper_init_child(node, eflags);
	state->wanted =
		&estate->es_param_exec_vals[intVal(private_field(node, PICKER_PARAM_ID))];
	state->slots = palloc0((count + 1) * sizeof(TupleTableSlot *));
}

static TupleTableSlot *
slot_for(PickerState *state, AttrNumber column)
{
	if (state->slots[column] == NULL)
	{
		EState *estate = state->css.ss.ps.state;
		MemoryContext previous = MemoryContextSwitchTo(estate->es_query_cxt);
		TupleDesc type = CreateTemplateTupleDesc(1);

		TupleDescCopyEntry(type, 1, ExecGetResultType(state->child), column);
		state->slots[column] = ExecInitExtraTupleSlot(estate, type, &TTSOpsVirtual);
		MemoryContextSwitchTo(previous);
	}
	return ExecClearTuple(state->slots[column]);
}

static TupleTableSlot *
picker_exec(CustomScanState *node)
{
	PickerState *state = (PickerState *) node;
	AttrNumber column = DatumGetInt16(state->wanted->value);
	TupleTableSlot *row = ExecProcNode(state->child);
	TupleTableSlot *slot;

	if (TupIsNull(row))
		return NULL;

	/* The cache keeps only a result that has been read to its end. */
	if (column == PICK_NO_COLUMN)
	{
		ExecProcNode(state->child);
		return ExecStoreAllNullTuple(slot_for(state, 1));
	}

	slot = slot_for(state, column);
	slot->tts_values[0] = slot_getattr(row, column, &slot->tts_isnull[0]);
	return ExecStoreVirtualTuple(slot);
}

static void
picker_end(CustomScanState *node)
{
	ExecEndNode(((PickerState *) node)->child);
}

static void
picker_rescan(CustomScanState *node)
{
	PlanState *child = ((PickerState *) node)->child;

	wrapper_pass_changes(node, child);
	ensure_rescan(child);
}

static const CustomExecMethods picker_exec_methods = {
	.CustomName = "SharedCteColumnPicker",
	.BeginCustomScan = picker_begin,
	.ExecCustomScan = picker_exec,
	.EndCustomScan = picker_end,
	.ReScanCustomScan = picker_rescan,
};

static Node *
picker_create_state(CustomScan *scan)
{
	return create_scan_state(sizeof(PickerState), &picker_exec_methods, &TTSOpsVirtual);
}

const CustomScanMethods column_picker_methods = {
	.CustomName = "SharedCteColumnPicker",
	.CreateCustomScanState = picker_create_state,
};
