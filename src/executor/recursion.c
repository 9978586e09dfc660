/*
 * recursion.c
 *		The plan nodes that stand in for RecursiveUnion and WorkTableScan.
 *
 * They return the same rows in the same order as core's nodes, one for each
 * request, but hand rows from step to step in a Frontier.
 */
#include "postgres.h"

#include "base/compat.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "executor/explain_keys.h"
#include "executor/frontier.h"
#include "executor/graph_search.h"
#include "executor/recursion.h"
#include "executor/scan_state.h"
#include "executor/seen_rows.h"

/* The planner's estimate is a guess, and a large table is slow to set up. */
#define MAX_INITIAL_BUCKETS 1024

typedef struct RecursionState
{
	CustomScanState base;
	int work_table_param; /* holds the address of this state */
	PlanState *source;	  /* the anchor, then the recursive term */
	Frontier *work_table; /* the rows of the previous step */
	Frontier *produced;	  /* those of this step, so far */

	/* Is the term a lone scan of the work table, which needs no rescan? */
	bool term_is_bare;

	/* Under UNION, the rows returned so far; otherwise NULL */
	TupleHashTable seen;
	MemoryContext seen_context;

	/* In its place, under a UNION that was written as UNION ALL */
	SeenRows *remembered;

	GraphSearch *search; /* or NULL */

	/* Over all rescans */
	int64 steps;
	int64 largest_frontier;
} RecursionState;

typedef struct WorkTableState
{
	CustomScanState base;
	ParamExecData *link; /* to the recursion, which may be initialized later */
	RecursionState *recursion;
} WorkTableState;

static void
create_seen_table(RecursionState *state, RecursiveUnion *original)
{
	PlanState *node = &state->base.ss.ps;
	Oid *equality_functions;
	FmgrInfo *hash_functions;

	execTuplesHashPrepare(original->numCols, original->dupOperators,
						  &equality_functions, &hash_functions);
	state->seen_context = AllocSetContextCreate(
		CurrentMemoryContext, "shared_cte rows seen", ALLOCSET_DEFAULT_SIZES);
	state->seen = BuildTupleHashTable(
		node, ExecGetResultType(node), NULL, original->numCols, original->dupColIdx,
		equality_functions, hash_functions, original->dupCollations,
		Min(original->numGroups, MAX_INITIAL_BUCKETS), 0, CurrentMemoryContext,
		state->seen_context, node->ps_ExprContext->ecxt_per_tuple_memory, false);
}

static bool
is_bare_work_table(PlanState *term)
{
	/* EXPLAIN ANALYZE counts loops by rescans. */
	return IsA(term, CustomScanState) &&
		   ((CustomScan *) term->plan)->methods == &work_table_methods &&
		   term->initPlan == NIL && term->subPlan == NIL && term->instrument == NULL;
}

static void
recursion_begin(CustomScanState *node, EState *estate, int eflags)
{
	RecursionState *state = (RecursionState *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	RecursiveUnion *original = private_field(node, RECURSION_ORIGINAL);

	outerPlanState(node) = ExecInitNode(outerPlan(plan), estate, eflags);
	innerPlanState(node) = ExecInitNode(innerPlan(plan), estate, eflags);

	/* We return the children's own slots. */
	node->ss.ps.resultopsfixed = false;

	state->work_table_param = original->wtParam;
	state->source = outerPlanState(node);
	state->work_table = frontier_create(ExecGetResultType(&node->ss.ps));
	state->produced = frontier_create(ExecGetResultType(&node->ss.ps));
	state->term_is_bare = is_bare_work_table(innerPlanState(node));
	if (private_flag(node, RECURSION_MAY_KEEP_DUPLICATES))
		state->remembered = seen_rows_create(&node->ss.ps, original);
	else if (original->numCols > 0)
		create_seen_table(state, original);
	if (list_length(plan->custom_private) > RECURSION_SEARCH)
		state->search =
			graph_search_create(node, private_field(node, RECURSION_SEARCH), eflags);
}

static inline bool
drops_duplicates(const RecursionState *state)
{
	return state->seen != NULL || state->remembered != NULL;
}

static bool
is_duplicate(RecursionState *state, TupleTableSlot *row)
{
	bool is_new;

	if (state->remembered != NULL)
		is_new = !seen_rows_offer(state->remembered, row);
	else
		LookupTupleHashEntry(state->seen, row, &is_new, NULL);
	ResetExprContext(state->base.ss.ps.ps_ExprContext);
	return !is_new;
}

static void
restart_term(RecursionState *state)
{
	PlanState *term = innerPlanState(state);

	if (!state->term_is_bare)
		term->chgParam = bms_add_member(term->chgParam, state->work_table_param);
}

/* Like core, we do not restart a term that is new: a foreign scan may run a program. */
static void
begin_step(RecursionState *state)
{
	PlanState *term = innerPlanState(state);
	Frontier *spent = state->work_table;

	state->work_table = state->produced;
	state->produced = spent;
	frontier_clear(spent);

	state->steps++;
	state->largest_frontier = Max(state->largest_frontier, state->work_table->rows);

	if (state->source != term)
	{
		/* Done late, since EvalPlanQual overwrites parameters after initialization. */
		state->base.ss.ps.state->es_param_exec_vals[state->work_table_param].value =
			PointerGetDatum(state);
		state->source = term;
	}
	else
		restart_term(state);
}

static TupleTableSlot *
recursion_exec(CustomScanState *node)
{
	RecursionState *state = (RecursionState *) node;

	for (;;)
	{
		TupleTableSlot *row = ExecProcNode(state->source);

		if (TupIsNull(row))
		{
			/* The term runs even after an empty anchor, for outer joins' sake. */
			if (state->produced->rows == 0 && state->source == innerPlanState(node))
				return NULL;
			if (state->search != NULL &&
				!graph_search_end_step(state->search, &state->produced,
									   &state->work_table))
				return NULL;
			begin_step(state);
		}
		else if ((!drops_duplicates(state) || !is_duplicate(state, row)) &&
				 (state->search == NULL || graph_search_admits(state->search, row)))
		{
			frontier_add(state->produced, row);
			return row;
		}
	}
}

static void
recursion_rescan(CustomScanState *node)
{
	RecursionState *state = (RecursionState *) node;

	restart_term(state);
	state->source = outerPlanState(node);
	if (state->source->chgParam == NULL)
		ExecReScan(state->source);

	frontier_clear(state->work_table);
	frontier_clear(state->produced);
	if (state->remembered != NULL)
		seen_rows_reset(state->remembered);
	if (state->search != NULL)
		graph_search_reset(state->search);
	if (state->seen != NULL)
	{
		MemoryContextReset(state->seen_context);
		ResetTupleHashTable(state->seen);
	}
}

static void
recursion_end(CustomScanState *node)
{
	RecursionState *state = (RecursionState *) node;

	frontier_clear(state->work_table);
	frontier_clear(state->produced);
	if (state->remembered != NULL)
		seen_rows_reset(state->remembered);
	if (state->search != NULL)
		graph_search_end(state->search);
	ExecEndNode(outerPlanState(node));
	ExecEndNode(innerPlanState(node));
}

static void
recursion_explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
	RecursionState *state = (RecursionState *) node;

	ExplainPropertyText("Duplicates", drops_duplicates(state) ? "dropped" : "kept", es);
	if (es->analyze)
	{
		ExplainPropertyInteger("Steps", NULL, state->steps, es);
		ExplainPropertyInteger("Largest Frontier", NULL,
							   Max(state->largest_frontier, state->produced->rows), es);
		if (state->remembered != NULL)
			seen_rows_explain(state->remembered, es);
	}
	if (state->search != NULL)
		graph_search_explain(state->search, es);
}

static const CustomExecMethods recursion_exec_methods = {
	.CustomName = "SharedCteRecursion",
	.BeginCustomScan = recursion_begin,
	.ExecCustomScan = recursion_exec,
	.EndCustomScan = recursion_end,
	.ReScanCustomScan = recursion_rescan,
	.ExplainCustomScan = recursion_explain,
};

static Node *
recursion_create_state(CustomScan *scan)
{
	CustomScanState *state =
		(CustomScanState *) newNode(sizeof(RecursionState), T_CustomScanState);

	state->methods = &recursion_exec_methods;
	return (Node *) state;
}

const CustomScanMethods recursion_methods = {
	.CustomName = "SharedCteRecursion",
	.CreateCustomScanState = recursion_create_state,
};

int64
recursion_frontier_rows(EState *estate, int work_table_param)
{
	Datum link = estate->es_param_exec_vals[work_table_param].value;
	RecursionState *state = (RecursionState *) DatumGetPointer(link);

	return state != NULL ? state->work_table->rows : 0;
}

static void
work_table_begin(CustomScanState *node, EState *estate, int eflags)
{
	List *fields = ((CustomScan *) node->ss.ps.plan)->custom_private;

	((WorkTableState *) node)->link =
		&estate->es_param_exec_vals[intVal(list_nth(fields, WORK_TABLE_PARAM))];
}

/* Not ExecScan, which under EvalPlanQual would take us for a foreign join. */
static TupleTableSlot *
work_table_exec(CustomScanState *node)
{
	WorkTableState *state = (WorkTableState *) node;
	ExprContext *econtext = node->ss.ps.ps_ExprContext;
	TupleTableSlot *slot = node->ss.ss_ScanTupleSlot;

	if (unlikely(state->recursion == NULL))
	{
		state->recursion = (RecursionState *) DatumGetPointer(state->link->value);
		econtext->ecxt_scantuple = slot;
	}

	while (frontier_next(state->recursion->work_table, slot))
	{
		ResetExprContext(econtext);
		if (ExecQual(node->ss.ps.qual, econtext))
			return node->ss.ps.ps_ProjInfo ? ExecProject(node->ss.ps.ps_ProjInfo)
										   : slot;
		InstrCountFiltered1(node, 1);
		CHECK_FOR_INTERRUPTS();
	}
	return NULL;
}

static void
work_table_rescan(CustomScanState *node)
{
	WorkTableState *state = (WorkTableState *) node;

	if (state->recursion != NULL)
		frontier_rewind(state->recursion->work_table);
}

static void
work_table_end(CustomScanState *node)
{
}

static void
work_table_explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
	List *fields = ((CustomScan *) node->ss.ps.plan)->custom_private;

	explain_name("CTE Name", strVal(list_nth(fields, WORK_TABLE_NAME)), es);
}

static const CustomExecMethods work_table_exec_methods = {
	.CustomName = "SharedCteWorkTable",
	.BeginCustomScan = work_table_begin,
	.ExecCustomScan = work_table_exec,
	.EndCustomScan = work_table_end,
	.ReScanCustomScan = work_table_rescan,
	.ExplainCustomScan = work_table_explain,
};

static Node *
work_table_create_state(CustomScan *scan)
{
	CustomScanState *state =
		(CustomScanState *) newNode(sizeof(WorkTableState), T_CustomScanState);

	state->methods = &work_table_exec_methods;
	return (Node *) state;
}

const CustomScanMethods work_table_methods = {
	.CustomName = "SharedCteWorkTable",
	.CreateCustomScanState = work_table_create_state,
};

void
recursion_register(void)
{
	RegisterCustomScanMethods(&recursion_methods);
	RegisterCustomScanMethods(&work_table_methods);
}
