/*
 * reader.c
 *		SharedCteReader: takes the place of a CteScan.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "executor/explain_keys.h"
#include "executor/producer.h"
#include "executor/reader.h"
#include "executor/scan_state.h"
#include "executor/search.h"

typedef struct ReaderState ReaderState;

/* Puts the next row in the scan slot, or returns false. */
typedef bool (*FetchRow)(ReaderState *state);

struct ReaderState
{
	CustomScanState css;
	Index relid;
	SpoolSearch search;
	FetchRow fetch;
	bool started; /* has this pass been asked for a row? */
	bool on_row;  /* did the last fetch find one?  Kept only when scrolling. */
};

static bool
fetch_forward(ReaderState *state)
{
	return search_next(&state->search);
}

/* The cursor stands just after the current row, or at an end if there is none. */
static bool
fetch_previous(ReaderState *state)
{
	SpoolSearch *search = &state->search;
	RowStore *store = &search->spool->store;

	if (search->mode == SEARCH_NOT_STARTED)
		return false;
	if (state->on_row)
		search->cursor.next = row_store_previous(store, search->cursor.next);
	if (search->cursor.next == 0)
		return false;

	search->cursor.next = row_store_previous(store, search->cursor.next);
	return search_next(search);
}

static bool
fetch_scrolling(ReaderState *state)
{
	if (ScanDirectionIsBackward(state->css.ss.ps.state->es_direction))
		state->on_row = fetch_previous(state);
	else
		state->on_row = fetch_forward(state);
	return state->on_row;
}

static bool
fetch_streaming(ReaderState *state)
{
	TupleTableSlot *slot = state->css.ss.ss_ScanTupleSlot;
	TupleTableSlot *row = spool_produce(state->search.spool);
	int count = slot->tts_tupleDescriptor->natts;

	if (row == NULL)
		return false;

	slot_getsomeattrs(row, count);
	ExecClearTuple(slot);
	for (int i = 0; i < count; i++)
	{
		slot->tts_values[i] = row->tts_values[i];
		slot->tts_isnull[i] = row->tts_isnull[i];
	}
	ExecStoreVirtualTuple(slot);
	return true;
}

/*
 * In a recheck after a concurrent update, return only the row that was joined to
 * the updated one.  ExecScan would do this, but not for a scanrelid of zero.
 */
static bool
fetch_for_recheck(ReaderState *state)
{
	EPQState *recheck = state->css.ss.ps.state->es_epq_active;
	TupleTableSlot *slot = state->css.ss.ss_ScanTupleSlot;

	if (recheck->relsubs_done[state->relid - 1])
		return false;
	recheck->relsubs_done[state->relid - 1] = true;
	return EvalPlanQualFetchRowMark(recheck, state->relid, slot) && !TupIsNull(slot);
}

static FetchRow
choose_fetch(ReaderState *state, EState *estate, int eflags)
{
	EPQState *recheck = estate->es_epq_active;

	/* A recheck's subplans start before it has row marks, and have none of them. */
	if (recheck != NULL)
	{
		ListCell *cell;

		foreach(cell, recheck->arowMarks)
		{
			if (((ExecAuxRowMark *) lfirst(cell))->rowmark->rti == state->relid)
				return fetch_for_recheck;
		}
	}
	if (eflags & EXEC_FLAG_BACKWARD)
		return fetch_scrolling;
	if (boolVal(private_field(&state->css, READER_MAY_STREAM)) &&
		!(estate->es_top_eflags & (EXEC_FLAG_REWIND | EXEC_FLAG_BACKWARD)))
		return fetch_streaming;
	return fetch_forward;
}

static void
reader_begin(CustomScanState *node, EState *estate, int eflags)
{
	ReaderState *state = (ReaderState *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	Spool *spool = producer_spool(estate, intVal(private_field(node, READER_PARAM_ID)));
	LookupPlan lookup = lookup_plan_load(plan, private_field(node, READER_LOOKUP));

	state->relid = bms_singleton_member(plan->custom_relids);
	state->fetch = choose_fetch(state, estate, eflags);
	if (state->fetch == fetch_scrolling)
		spool->store.reversible = true;

	/* The clauses only spare work: our quals, or a join's, test them again. */
	if (state->fetch != fetch_forward)
		lookup = (LookupPlan){0};

	use_scan_slot(node, state->fetch == fetch_streaming ? &TTSOpsVirtual
														: &TTSOpsMinimalTuple);
	search_init(&state->search, spool, lookup, &node->ss);
}

/*
 * The node that has the CTE among its initplans has told the producer of any
 * change in its parameters.  The first reader to run after that acts on it.
 */
static void
start_pass(ReaderState *state)
{
	Spool *spool = state->search.spool;

	if (spool->producer->chgParam != NULL)
		ExecReScan(spool->producer);
	else if (state->fetch == fetch_streaming && spool->started)
		elog(ERROR, "cannot rewind a CTE whose rows were not stored");
	state->started = true;
}

static TupleTableSlot *
reader_exec(CustomScanState *node)
{
	ReaderState *state = (ReaderState *) node;
	PlanState *ps = &node->ss.ps;
	ExprContext *econtext = ps->ps_ExprContext;

	if (!state->started)
		start_pass(state);

	for (;;)
	{
		ResetExprContext(econtext);
		if (!state->fetch(state))
			return NULL;
		if (ExecQual(ps->qual, econtext))
			return ps->ps_ProjInfo ? ExecProject(ps->ps_ProjInfo)
								   : node->ss.ss_ScanTupleSlot;

		search_reject(&state->search);
		InstrCountFiltered1(node, 1);
		CHECK_FOR_INTERRUPTS();
	}
}

static void
reader_end(CustomScanState *node)
{
	search_end(&((ReaderState *) node)->search);
}

static void
reader_rescan(CustomScanState *node)
{
	ReaderState *state = (ReaderState *) node;

	ExecScanReScan(&node->ss);
	search_rewind(&state->search);
	state->started = false;
	state->on_row = false;
}

static void
reader_explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
	ReaderState *state = (ReaderState *) node;
	const char *name = strVal(private_field(node, READER_CTE_NAME));
	const char *alias = list_nth(es->rtable_names, (int) state->relid - 1);
	bool text = es->format == EXPLAIN_FORMAT_TEXT;

	explain_name("CTE Name", name, es);
	if (alias != NULL && (!text || strcmp(alias, name) != 0))
		explain_name("Alias", alias, es);
	if (!text || state->fetch == fetch_streaming)
		ExplainPropertyBool("Streaming", state->fetch == fetch_streaming, es);
	search_explain(&state->search, &node->ss.ps, ancestors, es);
}

static const CustomExecMethods reader_exec_methods = {
	.CustomName = "SharedCteReader",
	.BeginCustomScan = reader_begin,
	.ExecCustomScan = reader_exec,
	.EndCustomScan = reader_end,
	.ReScanCustomScan = reader_rescan,
	.ExplainCustomScan = reader_explain,
};

static Node *
reader_create_state(CustomScan *scan)
{
	bool may_stream = boolVal(list_nth(scan->custom_private, READER_MAY_STREAM));

	return create_scan_state(sizeof(ReaderState), &reader_exec_methods,
							 may_stream ? &TTSOpsVirtual : &TTSOpsMinimalTuple);
}

const CustomScanMethods reader_methods = {
	.CustomName = "SharedCteReader",
	.CreateCustomScanState = reader_create_state,
};
