/*
 * adaptive_join.c
 *		SharedCteAdaptiveJoin, and the SharedCteFeeds below it.
 */
#include "postgres.h"

#include <math.h>

#include "base/compat.h"
#include "executor/hashjoin.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "base/foreign_servers.h"
#include "executor/adaptive_join.h"
#include "executor/explain_keys.h"
#include "executor/explain_strategies.h"
#include "executor/key_batch.h"
#include "executor/lazy_start.h"
#include "executor/lookup.h"
#include "executor/recursion.h"
#include "executor/remote_fetch.h"
#include "executor/work_meter.h"
#include "stats/counting.h"

typedef struct AdaptiveJoinState
{
	CustomScanState base;
	AdaptiveJoinPlan plan;
	JoinPolicy policy;
	int eflags;
	Plan *strategy_plans[STRATEGY_COUNT];
	PlanState *strategies[STRATEGY_COUNT];
	List *held_indexes; /* of those that are initialized on first use */
	PlanState *witness;
	ExprState *witness_conditions;
	ReadAhead *ahead;	/* NULL without one of these two: */
	KeyCensus *census;	/* NULL unless the input is fetched by key */
	KeyBatch *batch;	/* NULL without STRATEGY_BATCH */
	MemoryClaim claim;	/* for the hash tables that stock does not have */
	size_t hash_memory; /* the most that one may take */
	RemoteFetch batch_fetch;
	RemoteFetch sounding; /* if policy.size_is_guess */

	/* Since the input last changed */
	bool witnessed;
	bool trial_passed;

	/* This pass */
	bool started;
	PlanState *join; /* NULL once the pass is over */
	JoinStrategy strategy;
	bool handing_over; /* the feed has ended early, in favor of this one: */
	JoinStrategy successor;
	TupleTableSlot *waiting_row; /* fetched from the driver, but not yet fed */
	bool returned_row;
	int64 rows_done;
	int64 rows_before_strategy;
	double rows_expected;

	/* What the index scans have done, as of the last row */
	WorkMeter probes;
	double probing_cost;

	/* Over all passes */
	int64 frontier_rows;
	int64 driver_rows;
	int64 rows_by_strategy[STRATEGY_COUNT];
	bits32 strategies_started;
} AdaptiveJoinState;

typedef struct FeedState
{
	CustomScanState base;
	AdaptiveJoinState *join;
} FeedState;

static const char *const strategy_names[] = {
	[STRATEGY_INDEX] = "Index", [STRATEGY_LOOKUP] = "Lookup", [STRATEGY_HASH] = "Hash",
	[STRATEGY_SCAN] = "Scan",	[STRATEGY_BATCH] = "Batch",
};

static void
init_strategy(AdaptiveJoinState *state, JoinStrategy strategy)
{
	EState *estate = state->base.ss.ps.state;
	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
	PlanState *join;

	estate->es_param_exec_vals[state->plan.feed_param].value = PointerGetDatum(state);
	join = ExecInitNode(state->strategy_plans[strategy], estate, state->eflags);
	state->strategies[strategy] = join;
	state->base.custom_ps = lappend(state->base.custom_ps, join);
	if (strategy == STRATEGY_INDEX)
		work_meter_attach(&state->probes, innerPlanState(join));
	MemoryContextSwitchTo(caller);
}

static void
forget_input(AdaptiveJoinState *state)
{
	state->policy = state->plan.policy;
	state->policy.may_build = state->plan.trial == TRIAL_NONE;
	state->witnessed = false;
	state->trial_passed = false;
}

/* Probes by key have opened the tables of core's join, and checked its functions. */
static bool
starts_lazily(const AdaptiveJoinPlan *plan, JoinStrategy strategy)
{
	return plan->lazy_table != 0 ||
		   (plan->stock_starts_lazily && strategy == plan->policy.stock);
}

static void
adaptive_join_begin(CustomScanState *node, EState *estate, int eflags)
{
	AdaptiveJoinState *state = (AdaptiveJoinState *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	bool explaining = (eflags & EXEC_FLAG_EXPLAIN_ONLY) || estate->es_instrument;
	List *conditions = plan->custom_exprs;
	int position = 0;

	adaptive_join_plan_load(&state->plan, plan->custom_private);
	forget_input(state);
	memory_claim_init(&state->claim, memory_budget(estate), estate->es_query_cxt);
	state->hash_memory = get_hash_memory_limit();
	state->eflags = eflags & ~EXEC_FLAG_REWIND;
	outerPlanState(node) = ExecInitNode(outerPlan(plan), estate, eflags);
	state->witness = ExecInitNode(innerPlan(plan), estate, state->eflags);
	innerPlanState(node) = state->witness;
	if (state->policy.available[STRATEGY_BATCH] || takes_census(&state->plan))
		state->ahead = read_ahead_create(outerPlanState(node));
	if (state->policy.available[STRATEGY_BATCH])
	{
		state->batch = key_batch_create(&node->ss.ps, state->ahead, llast(conditions),
										state->plan.batch_param);
		conditions = list_delete_last(list_copy(conditions));
	}
	state->witness_conditions = ExecInitQual(conditions, &node->ss.ps);

	/* This rejects an unpopulated view, and keeps DDL away from a cursor's table. */
	if (state->plan.lazy_table != 0)
		ExecOpenScanRelation(estate, state->plan.lazy_table, eflags);

	for (int strategy = 0; strategy < STRATEGY_COUNT; strategy++)
	{
		if (!state->policy.available[strategy])
			continue;
		state->strategy_plans[strategy] = list_nth(plan->custom_plans, position++);
		if (explaining || !starts_lazily(&state->plan, strategy))
			init_strategy(state, strategy);
		else
			state->held_indexes = hold_indexes(state->held_indexes,
											   state->strategy_plans[strategy], estate);
	}
	if (takes_census(&state->plan))
		state->census = key_census_create(state->plan.census,
										  list_copy_tail(plan->custom_plans, position),
										  state->ahead, state->eflags);
	if (state->batch != NULL)
		remote_fetch_init(&state->batch_fetch,
						  innerPlanState(state->strategies[STRATEGY_BATCH]));
	if (state->policy.size_is_guess)
		remote_fetch_init(&state->sounding,
						  innerPlanState(state->strategies[STRATEGY_LOOKUP]));
}

static inline bool
has_null_key(AdaptiveJoinState *state, TupleTableSlot *row)
{
	ListCell *cell;

	foreach(cell, state->plan.key_columns)
	{
		if (slot_attisnull(row, lfirst_int(cell)))
			return true;
	}
	return false;
}

/* A row that cannot match is no reason to read the input; core does not either. */
static TupleTableSlot *
fetch_row_with_keys(AdaptiveJoinState *state)
{
	for (;;)
	{
		TupleTableSlot *row = ExecProcNode(outerPlanState(state));

		if (TupIsNull(row))
			return NULL;
		if (!has_null_key(state, row))
			return row;
		state->rows_done++;
	}
}

static void
start_strategy(AdaptiveJoinState *state, JoinStrategy strategy)
{
	if (strategy == state->policy.stock)
		state->base.ss.ps.state->es_jit_flags |= state->plan.stock_jit_flags;
	else if ((state->strategies_started & ~(1U << state->policy.stock)) == 0)
		count_switch(&state->base.ss.ps);
	if (state->strategies[strategy] == NULL)
		init_strategy(state, strategy);

	state->strategies_started |= 1 << strategy;
	state->strategy = strategy;
	state->join = state->strategies[strategy];
	state->join->chgParam =
		bms_add_member(state->join->chgParam, state->plan.feed_param);
	state->rows_before_strategy = state->rows_done;
	state->handing_over = false;
	state->returned_row = false;
}

static Spool *
spool_of(AdaptiveJoinState *state, JoinStrategy strategy)
{
	return lookup_spool(innerPlanState(state->strategies[strategy]));
}

static size_t
added_hash_memory(AdaptiveJoinState *state, JoinStrategy strategy)
{
	HashJoinState *join = (HashJoinState *) state->strategies[strategy];

	if (strategy == state->policy.stock || join == NULL || join->hj_HashTable == NULL)
		return 0;
	return join->hj_HashTable->spacePeak;
}

/* A hash join has built its table by the time that it first returns. */
static void
claim_hash_tables(AdaptiveJoinState *state)
{
	memory_claim_set(&state->claim, added_hash_memory(state, STRATEGY_HASH) +
										added_hash_memory(state, STRATEGY_SCAN));
}

static JoinStrategy
choose_strategy(AdaptiveJoinState *state)
{
	state->policy.short_of_memory =
		memory_claim_limit(&state->claim) < state->hash_memory;
	return join_policy_choose(&state->policy, state->rows_done, state->rows_expected);
}

static void
end_strategy(AdaptiveJoinState *state)
{
	int64 rows = state->rows_done - state->rows_before_strategy;

	if (state->strategy == STRATEGY_HASH)
	{
		HashJoinTable table = castNode(HashJoinState, state->join)->hj_HashTable;

		if (table != NULL)
		{
			state->policy.input_fits = table->nbatch == 1;
			state->policy.input_rows = table->totalTuples;
		}
	}
	if (state->strategy != STRATEGY_INDEX)
		join_policy_charge(&state->policy, state->strategy, rows);
	state->rows_by_strategy[state->strategy] += rows;
	if (state->strategy == STRATEGY_BATCH)
	{
		state->policy.batches++;
		state->policy.batch_rows = (double) (state->rows_by_strategy[STRATEGY_BATCH] +
											 spool_of(state, STRATEGY_BATCH)->rows);
	}
	state->join = NULL;
}

/* If a table of unknown size turns out to be small, we need no batch. */
static void
sound_input(AdaptiveJoinState *state)
{
	JoinPolicy *policy = &state->policy;
	Spool *spool = spool_of(state, STRATEGY_LOOKUP);
	double rows = 2 * policy->remote_queries * ROWS_PER_REMOTE_QUERY;

	policy->size_is_guess = false;
	if (policy->may_build)
		spool_fill(spool, rows);
	else
		remote_fetch_advance(&state->sounding, rows);
	state->witnessed = spool->rows > 0 && state->witness_conditions == NULL;
	if (spool->finished)
	{
		policy->built[STRATEGY_LOOKUP] = policy->may_build = policy->input_fits = true;
		policy->input_rows = (double) spool->rows;
	}
}

static bool
input_is_empty(AdaptiveJoinState *state)
{
	PlanState *witness = state->witness;
	ExprContext *econtext = state->base.ss.ps.ps_ExprContext;

	if (state->policy.size_is_guess && (witness != NULL || state->waiting_row != NULL))
		sound_input(state);
	if (witness == NULL || state->witnessed)
		return false;

	ExecReScan(witness);
	while (!state->witnessed)
	{
		econtext->ecxt_innertuple = ExecProcNode(witness);
		if (TupIsNull(econtext->ecxt_innertuple))
			return true;
		state->witnessed = ExecQualAndReset(state->witness_conditions, econtext);
	}
	return false;
}

/* The driver is expected to yield as many rows for each of the frontier's as so far. */
static double
expected_rows(AdaptiveJoinState *state)
{
	int64 frontier;
	double yield;

	if (state->plan.work_table_param < 0)
		return 0;

	frontier =
		recursion_frontier_rows(state->base.ss.ps.state, state->plan.work_table_param);
	yield = (state->driver_rows + 1.0) / (state->frontier_rows + 1.0);
	state->frontier_rows += frontier;
	return frontier * yield;
}

/*
 * Returns false if another strategy must join these rows, as when a key has a
 * character that a server's encoding lacks.
 */
static bool
fetch_batch(AdaptiveJoinState *state)
{
	RemoteFetch *fetch = &state->batch_fetch;
	PlanState *lookup = fetch->lookup;

	lookup->chgParam = bms_add_member(lookup->chgParam, state->plan.batch_param);
	ExecReScan(lookup);
	remote_fetch_compute_parameters(fetch);
	if (remote_fetch_advance(fetch, HUGE_VAL) && lookup_spool(lookup)->finished)
		return true;
	state->policy.available[STRATEGY_BATCH] = false;
	return false;
}

static JoinStrategy
choose_first_strategy(AdaptiveJoinState *state)
{
	double limit = state->batch != NULL ? join_policy_batch_limit(&state->policy) : 0;
	TupleTableSlot *first = state->waiting_row;

	if (state->census != NULL)
	{
		state->waiting_row = NULL;
		return key_census_take(state->census, first) ? STRATEGY_INDEX
													 : state->policy.stock;
	}
	if (limit >= 1)
	{
		state->waiting_row = NULL;
		if (key_batch_collect(state->batch, first, limit) && fetch_batch(state))
			return STRATEGY_BATCH;
	}
	return choose_strategy(state);
}

static void
begin_pass(AdaptiveJoinState *state)
{
	state->started = true;
	state->driver_rows += state->rows_done;
	state->rows_done = 0;
	state->rows_expected = expected_rows(state);
	state->waiting_row = NULL;
	if (state->ahead != NULL)
		read_ahead_clear(state->ahead);

	/* Under EvalPlanQual a table yields its one row to a single scan. */
	if ((state->plan.trial == TRIAL_BEFORE_ANYTHING && !state->trial_passed) ||
		(state->base.ss.ps.state->es_epq_active != NULL &&
		 state->policy.available[state->policy.stock]))
	{
		start_strategy(state, state->policy.stock);
		return;
	}

	if (!state->plan.witness_waits && input_is_empty(state))
		return;
	state->waiting_row = fetch_row_with_keys(state);
	if (state->waiting_row != NULL && !input_is_empty(state))
		start_strategy(state, choose_first_strategy(state));
}

static TupleTableSlot *
adaptive_join_exec(CustomScanState *node)
{
	AdaptiveJoinState *state = (AdaptiveJoinState *) node;

	if (!state->started)
		begin_pass(state);

	while (state->join != NULL)
	{
		TupleTableSlot *row = ExecProcNode(state->join);

		if (!state->returned_row)
			claim_hash_tables(state);
		if (!TupIsNull(row))
		{
			state->returned_row = true;
			return row;
		}

		/*
		 * A whole pass of core's join that found a row has read both of its inputs.  It
		 * would have in place of a batch, too.
		 */
		if ((state->strategy == state->policy.stock ||
			 state->strategy == STRATEGY_BATCH) &&
			state->returned_row)
			state->trial_passed = state->policy.may_build = true;

		end_strategy(state);
		if (state->handing_over)
			start_strategy(state, state->successor);
	}
	return NULL;
}

static void
adaptive_join_rescan(CustomScanState *node)
{
	AdaptiveJoinState *state = (AdaptiveJoinState *) node;
	Bitmapset *changed = node->ss.ps.chgParam;
	ListCell *cell;

	if (state->join != NULL)
		end_strategy(state);
	state->started = false;

	foreach(cell, state->plan.input_params)
	{
		if (bms_is_member(lfirst_int(cell), changed))
			forget_input(state);
	}

	/* Each strategy learns of the changes when it next starts. */
	for (int strategy = 0; strategy < STRATEGY_COUNT; strategy++)
	{
		PlanState *join = state->strategies[strategy];

		if (join != NULL)
			join->chgParam = bms_add_members(join->chgParam, changed);
	}
	if (outerPlanState(node)->chgParam == NULL)
		ExecReScan(outerPlanState(node));
}

static void
adaptive_join_end(CustomScanState *node)
{
	AdaptiveJoinState *state = (AdaptiveJoinState *) node;

	if (state->ahead != NULL)
		read_ahead_clear(state->ahead);
	if (state->census != NULL)
		key_census_end(state->census);
	for (int strategy = 0; strategy < STRATEGY_COUNT; strategy++)
		ExecEndNode(state->strategies[strategy]);
	ExecEndNode(outerPlanState(node));
	ExecEndNode(state->witness);
	release_indexes(state->held_indexes);
}

static JoinStrategy
strategy_for_few_rows(const JoinPolicy *policy)
{
	JoinStrategy strategy = STRATEGY_INDEX;

	if (policy->available[STRATEGY_BATCH])
		return STRATEGY_BATCH;
	while (!policy->available[strategy])
		strategy++;
	return strategy;
}

static void
explain_children(AdaptiveJoinState *state, ExplainState *es)
{
	bits32 wanted = state->strategies_started;

	/* The scans of a failed fetch have been replaced, and their counts are gone. */
	if (state->batch_fetch.failed)
		wanted |= 1 << STRATEGY_BATCH;
	if (state->sounding.failed)
		wanted |= 1 << STRATEGY_LOOKUP;
	if (wanted == 0 && !es->analyze)
		wanted = 1 << strategy_for_few_rows(&state->plan.policy);
	if (state->witness != NULL)
		explain_strategy(&state->base, state->witness, false, es);
	for (int strategy = 0; strategy < STRATEGY_COUNT; strategy++)
	{
		if (state->strategies[strategy] != NULL)
			explain_strategy(&state->base, state->strategies[strategy],
							 (wanted & (1 << strategy)) != 0, es);
	}
}

static void
adaptive_join_explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
	AdaptiveJoinState *state = (AdaptiveJoinState *) node;
	List *names = NIL;

	for (int strategy = 0; strategy < STRATEGY_COUNT; strategy++)
	{
		if (state->plan.policy.available[strategy])
			names = lappend(names, pstrdup(strategy_names[strategy]));
	}
	ExplainPropertyList("Strategies", names, es);
	if (state->census != NULL)
		key_census_explain(state->census, es);

	for (int strategy = 0; strategy < STRATEGY_COUNT; strategy++)
	{
		int64 rows = state->rows_by_strategy[strategy];

		if (state->join != NULL && state->strategy == strategy)
			rows += state->rows_done - state->rows_before_strategy;
		if (state->plan.policy.available[strategy])
			explain_share(psprintf("Rows Joined by %s", strategy_names[strategy]), rows,
						  es);
	}
	explain_children(state, es);
}

static const CustomExecMethods adaptive_join_exec_methods = {
	.CustomName = "SharedCteAdaptiveJoin",
	.BeginCustomScan = adaptive_join_begin,
	.ExecCustomScan = adaptive_join_exec,
	.EndCustomScan = adaptive_join_end,
	.ReScanCustomScan = adaptive_join_rescan,
	.ExplainCustomScan = adaptive_join_explain,
};

static Node *
adaptive_join_create_state(CustomScan *scan)
{
	CustomScanState *state =
		(CustomScanState *) newNode(sizeof(AdaptiveJoinState), T_CustomScanState);

	state->methods = &adaptive_join_exec_methods;
	return (Node *) state;
}

const CustomScanMethods adaptive_join_methods = {
	.CustomName = "SharedCteAdaptiveJoin",
	.CreateCustomScanState = adaptive_join_create_state,
};

static void
feed_begin(CustomScanState *node, EState *estate, int eflags)
{
	int param = intVal(linitial(((CustomScan *) node->ss.ps.plan)->custom_private));
	AdaptiveJoinState *join =
		(AdaptiveJoinState *) DatumGetPointer(estate->es_param_exec_vals[param].value);

	((FeedState *) node)->join = join;
	node->ss.ps.resultops =
		ExecGetResultSlotOps(outerPlanState(join), &node->ss.ps.resultopsfixed);
	node->ss.ps.resultopsfixed &= join->ahead == NULL;
}

static inline TupleTableSlot *
next_driver_row(AdaptiveJoinState *state)
{
	return state->ahead != NULL ? read_ahead_next(state->ahead)
								: ExecProcNode(outerPlanState(state));
}

static void
charge_last_probe(AdaptiveJoinState *state)
{
	double total = work_meter_read(&state->probes);

	join_policy_charge_probe(&state->policy, total - state->probing_cost);
	state->probing_cost = total;
}

/* Probes may turn out dear, so the choice is made again for each row. */
static JoinStrategy
choose_after_probe(AdaptiveJoinState *state)
{
	if (state->census == NULL)
		return choose_strategy(state);
	return key_census_holds(state->census, state->rows_done, state->probing_cost)
			   ? STRATEGY_INDEX
			   : state->policy.stock;
}

static TupleTableSlot *
feed_probe(AdaptiveJoinState *state)
{
	TupleTableSlot *row;

	charge_last_probe(state);
	row = next_driver_row(state);
	if (TupIsNull(row))
		return NULL;

	state->successor = choose_after_probe(state);
	if (state->successor == state->strategy || has_null_key(state, row))
		return row;

	state->handing_over = true;
	state->waiting_row = row;
	return NULL;
}

static TupleTableSlot *
feed_exec(CustomScanState *node)
{
	AdaptiveJoinState *state = ((FeedState *) node)->join;
	TupleTableSlot *row = state->waiting_row;

	if (row != NULL)
		state->waiting_row = NULL;
	else if (state->strategy == STRATEGY_INDEX)
		row = feed_probe(state);
	else
		row = next_driver_row(state);

	if (!TupIsNull(row))
		state->rows_done++;
	return row;
}

/* The join rescans and ends the driver itself. */
static void
feed_do_nothing(CustomScanState *node)
{
}

static const CustomExecMethods feed_exec_methods = {
	.CustomName = "SharedCteFeed",
	.BeginCustomScan = feed_begin,
	.ExecCustomScan = feed_exec,
	.EndCustomScan = feed_do_nothing,
	.ReScanCustomScan = feed_do_nothing,
};

static Node *
feed_create_state(CustomScan *scan)
{
	CustomScanState *state =
		(CustomScanState *) newNode(sizeof(FeedState), T_CustomScanState);

	state->methods = &feed_exec_methods;
	return (Node *) state;
}

const CustomScanMethods feed_methods = {
	.CustomName = "SharedCteFeed",
	.CreateCustomScanState = feed_create_state,
};

void
adaptive_join_register(void)
{
	RegisterCustomScanMethods(&adaptive_join_methods);
	RegisterCustomScanMethods(&feed_methods);
}
