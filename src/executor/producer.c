/*
 * producer.c
 *		SharedCteProducer: the top of a CTE's plan, which owns its spool.
 *
 * Subplans are initialized in order, and a producer comes before its readers.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "executor/producer.h"
#include "executor/scan_state.h"

typedef struct ProducerState
{
	CustomScanState css;
	PlanState *child;
	Spool spool;
} ProducerState;

Spool *
producer_spool(EState *estate, int param_id)
{
	Spool *spool =
		(Spool *) DatumGetPointer(estate->es_param_exec_vals[param_id].value);

	if (spool == NULL)
		elog(ERROR, "reader of a CTE has no producer");
	return spool;
}

static void
producer_begin(CustomScanState *node, EState *estate, int eflags)
{
	ProducerState *state = (ProducerState *) node;
	int param_id = intVal(private_field(node, PRODUCER_PARAM_ID));
	ParamExecData *param = &estate->es_param_exec_vals[param_id];

	state->child = wrapper_init_child(node, eflags);
	spool_init(&state->spool, &node->ss.ps,
			   ExecCleanTargetListLength(node->ss.ps.plan->targetlist),
			   !private_flag(node, PRODUCER_IS_ADDED));

	/*
	 * A recheck after a concurrent update has copies of all subplans, but must
	 * not compute the CTE again.  It inherits the parameter instead.
	 */
	if (estate->es_epq_active == NULL)
		param->value = PointerGetDatum(&state->spool);
}

static TupleTableSlot *
producer_exec(CustomScanState *node)
{
	return ExecProcNode(((ProducerState *) node)->child);
}

static void
producer_end(CustomScanState *node)
{
	ProducerState *state = (ProducerState *) node;

	spool_clear(&state->spool);
	ExecEndNode(state->child);
}

static void
producer_rescan(CustomScanState *node)
{
	ProducerState *state = (ProducerState *) node;

	spool_clear(&state->spool);
	wrapper_pass_changes(node, state->child);
	ensure_rescan(state->child);
}

static void
producer_explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
	/* In text, the line above says "CTE name". */
	if (es->format != EXPLAIN_FORMAT_TEXT)
		ExplainPropertyText("CTE Name", strVal(private_field(node, PRODUCER_CTE_NAME)),
							es);
	spool_explain(&((ProducerState *) node)->spool, es);
}

static const CustomExecMethods producer_exec_methods = {
	.CustomName = "SharedCteProducer",
	.BeginCustomScan = producer_begin,
	.ExecCustomScan = producer_exec,
	.EndCustomScan = producer_end,
	.ReScanCustomScan = producer_rescan,
	.ExplainCustomScan = producer_explain,
};

static Node *
producer_create_state(CustomScan *scan)
{
	return create_scan_state(sizeof(ProducerState), &producer_exec_methods,
							 &TTSOpsVirtual);
}

const CustomScanMethods producer_methods = {
	.CustomName = "SharedCteProducer",
	.CreateCustomScanState = producer_create_state,
};
