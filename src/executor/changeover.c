/*
 * changeover.c
 *		SharedCteChangeover: runs core's plan until its work has paid for an index.
 *
 * The node has two plans for the same rows.  The usual one is core's.  The other first
 * sorts or hashes one input, and then needs little work for each outer row.  Which is
 * quicker depends on numbers that the planner only guesses, so we count the rows that
 * the usual plan handles, and let the other read no more than those have paid for.
 *
 * A correlated subquery changes over between two calls.  A join has a trial, during
 * which its rows are held back.  If that shows that it pairs each outer row with many
 * others, they are dropped, and the other plan starts from the beginning.  So it does
 * not matter how far each method of joining has got, or in which order it works.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "executor/hashjoin.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"

#include "base/plan_kinds.h"
#include "executor/changeover.h"
#include "executor/explain_keys.h"
#include "executor/explain_strategies.h"
#include "executor/lookup.h"
#include "executor/producer.h"
#include "executor/row_meter.h"
#include "executor/running_aggregate.h"
#include "executor/scan_state.h"
#include "executor/switching.h"
#include "executor/tap.h"
#include "stats/counting.h"

/* Work is in rows that a scan or a join has handled. */
#define INDEXING_WORK (3 / affordable_waste(1)) /* that pays for indexing a row */
#define PROBING_WORK 24
#define SETUP_WORK 2000

/* By then a hash lookup in the usual plan has its index, and shows what it can do. */
#define PASSES_TO_SETTLE 8

/* A trial with no sign of waste ends after this many rows. */
#define TRIAL_ROWS 1024

typedef struct ChangeoverState
{
	CustomScanState css;
	PlanState *usual;
	PlanState *indexed;
	PlanState *index; /* the node in that which has it */
	ChangeoverKind kind;
	bool is_eager;

	bool has_changed;
	bool pass_started;
	int64 passes;
	double price;	   /* the work that must precede the next try */
	double stale_work; /* from before the rows to be indexed last changed */

	/* For a subquery */
	List *meters;
	int first_review;
	int64 reviewed_passes;
	double reviewed_work;

	/* For a join */
	PlanState *join;
	TapState *outer;
	TapState *inner;
	bool is_flipped; /* is it the outer side that gets the index? */
	double stale_probes;
	bool is_cut_short;
	ExprState *no_groups;
	Spool held;
	RowCursor cursor;

	/* For EXPLAIN */
	int64 usual_passes;
	int64 indexed_passes;
} ChangeoverState;

static int
private_int(ChangeoverState *state, ChangeoverField field)
{
	return intVal(private_field(&state->css, field));
}

static PlanState *
first_child(PlanState *node)
{
	if (IsA(node, CustomScanState) && ((CustomScanState *) node)->custom_ps != NIL)
		return linitial(((CustomScanState *) node)->custom_ps);
	return outerPlanState(node);
}

static CustomScanState *
find_below(PlanState *node, const CustomScanMethods *methods)
{
	while (node != NULL && !is_custom(node->plan, methods))
		node = first_child(node);
	if (node == NULL)
		elog(ERROR, "a changeover lacks a %s", methods->CustomName);
	return (CustomScanState *) node;
}

static PlanState *
towards_index(PlanState *node)
{
	return innerPlanState(node) ? innerPlanState(node) : first_child(node);
}

static PlanState *
find_index(PlanState *node)
{
	while (!is_custom(node->plan, &lookup_methods) &&
		   !is_custom(node->plan, &running_aggregate_methods))
		node = towards_index(node);
	return node;
}

static PlanState *
find_join(PlanState *node)
{
	while (innerPlanState(node) == NULL)
		node = first_child(node);
	return node;
}

/* Returns the tap. */
static TapState *
connect_replay(ChangeoverState *state, PlanState *side)
{
	CustomScanState *replay = find_below(side, &replay_methods);

	return ((ReplayState *) replay)->tap =
			   boolVal(private_field(replay, REPLAY_IS_OUTER)) ? state->outer
															   : state->inner;
}

static void
begin_join(ChangeoverState *state)
{
	Assert((state->kind == CHANGEOVER_AGGREGATION) == IsA(state->usual, AggState));
	state->join = find_join(state->usual);
	state->outer = (TapState *) find_below(outerPlanState(state->join), &tap_methods);
	state->inner = (TapState *) find_below(innerPlanState(state->join), &tap_methods);
	connect_replay(state, outerPlanState(find_join(state->indexed)));
	state->is_flipped = connect_replay(state, state->index) == state->outer;
	meter_node(state->join);

	spool_init(&state->held, state->usual, list_length(state->usual->plan->targetlist),
			   false);
	state->held.store.optional = true;
	row_cursor_init(&state->cursor);
	state->no_groups = ExecInitQual(list_make1(makeBoolConst(false, false)), NULL);
}

static void
begin_subquery(ChangeoverState *state)
{
	ListCell *cell;

	state->meters = meter_plan(state->usual);
	state->first_review = 1;
	foreach(cell, state->meters)
	{
		if (IsA(lfirst(cell), CustomScanState))
			state->first_review = PASSES_TO_SETTLE;
	}
}

/* A plan that may never run must not add to what is compiled. */
static PlanState *
init_without_jit(Plan *plan, EState *estate, int eflags)
{
	int flags = estate->es_jit_flags;
	PlanState *node;

	estate->es_jit_flags = 0;
	node = ExecInitNode(plan, estate, eflags);
	estate->es_jit_flags = flags;
	return node;
}

static void
changeover_begin(CustomScanState *node, EState *estate, int eflags)
{
	ChangeoverState *state = (ChangeoverState *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;

	state->kind = private_int(state, CHANGEOVER_KIND);
	state->is_eager = boolVal(private_field(node, CHANGEOVER_EAGER));
	state->price = SETUP_WORK + private_int(state, CHANGEOVER_PRICE);
	use_scan_slot(node, &TTSOpsMinimalTuple);
	state->usual = wrapper_init_child(node, eflags);
	state->indexed = init_without_jit(linitial(plan->custom_plans), estate, eflags);
	node->custom_ps = lappend(node->custom_ps, state->indexed);
	state->index = find_index(state->indexed);

	if (state->kind == CHANGEOVER_SUBQUERY)
		begin_subquery(state);
	else
		begin_join(state);
}

static bool
fill_lookup(PlanState *node, double most_rows)
{
	Spool *spool = lookup_spool(node);

	spool_clear(spool);
	ExecReScan(spool->producer);
	spool_fill(spool, (double) spool->rows + most_rows + 1);
	if (spool->finished)
		return true;
	spool_clear(spool);
	return false;
}

/* Changes over, unless there are more rows to index than this, or no room for them. */
static bool
try_changing(ChangeoverState *state, double most_rows)
{
	PlanState *index = state->index;

	/*
	 * News of a changed parameter goes down one node at a time, and must not be late.
	 */
	for (PlanState *node = state->indexed; node != first_child(index);
		 node = towards_index(node))
	{
		if (node->chgParam != NULL)
			ExecReScan(node);
	}

	if (boolVal(private_field(&state->css, CHANGEOVER_IS_LAZY)))
		return state->has_changed = true;
	if (state->is_eager)
		most_rows = PG_INT32_MAX;
	state->has_changed = is_custom(index->plan, &lookup_methods)
							 ? fill_lookup(index, most_rows)
							 : running_aggregate_prepare(index, most_rows);
	state->is_eager &= state->has_changed;
	return state->has_changed;
}

/* The other plan reads these to their ends, which must not make them go any further. */
static bool
ctes_are_complete(ChangeoverState *state)
{
	ListCell *cell;

	foreach(cell, (List *) private_field(&state->css, CHANGEOVER_CTES))
	{
		Spool *spool = producer_spool(state->css.ss.ps.state, lfirst_int(cell));

		if (!spool->finished || spool->producer->chgParam != NULL)
			return false;
	}
	return true;
}

static void
review_subquery(ChangeoverState *state)
{
	int64 recent_passes = state->passes - state->reviewed_passes;
	double work = rows_handled(state->meters) - state->stale_work;
	double pass_work = (work - state->reviewed_work) / (double) recent_passes;
	int sure_calls = private_int(state, CHANGEOVER_SURE_CALLS);
	double sure_work = work + pass_work * (double) Max(sure_calls - state->passes, 0);
	bool has_paid = (state->reviewed_passes > 0 || sure_calls > 0) &&
					pass_work >= PROBING_WORK && sure_work >= state->price;
	double most_rows = sure_work / INDEXING_WORK;

	state->reviewed_passes = state->passes;
	state->reviewed_work = work;
	if (boolVal(private_field(&state->css, CHANGEOVER_MAY_SCAN)))
		most_rows = Min(most_rows, pass_work);

	if ((has_paid || state->is_eager) && ctes_are_complete(state) &&
		!try_changing(state, most_rows))
		state->price = 2 * sure_work;
}

static bool
is_due_for_review(const ChangeoverState *state)
{
	if (state->is_eager)
		return state->passes > state->reviewed_passes;
	return state->passes >= Max(state->first_review, state->reviewed_passes * 3 / 2);
}

/*
 * Does each pass scan the rows to be indexed, to meet a few others that have changed?
 */
static bool
rescans_indexed_side(const ChangeoverState *state)
{
	return state->is_flipped && !IsA(state->join, NestLoopState);
}

/* The pairs that the other plan would spare the join. */
static double
wasted_pairs(const ChangeoverState *state)
{
	double pairs = state->join->instrument->nfiltered1;

	if (rescans_indexed_side(state))
		pairs += (double) state->outer->earlier_rows;
	if (state->kind == CHANGEOVER_AGGREGATION)
		return pairs + rows_returned(state->join);

	/* It takes longer to find a row through an index than to come across it. */
	return pairs - 3 * rows_returned(state->join);
}

/* A hash join with batches has put off most pairs, and makes them even if it is cut. */
static double
join_work(const ChangeoverState *state)
{
	double work = wasted_pairs(state) - state->stale_work;

	if (IsA(state->join, HashJoinState) &&
		((HashJoinState *) state->join)->hj_HashTable != NULL)
		work *= ((HashJoinState *) state->join)->hj_HashTable->nbatch;
	return work;
}

static double
probe_count(const ChangeoverState *state)
{
	int64 rows = state->outer->earlier_rows + state->outer->rows;

	if (rescans_indexed_side(state))
		rows = Max(state->outer->most_rows, state->outer->rows) +
			   state->inner->earlier_rows;
	return Max((double) rows - state->stale_probes, (double) state->outer->rows);
}

static bool
join_is_wasteful(const ChangeoverState *state)
{
	return join_work(state) >= PROBING_WORK * probe_count(state);
}

/* Once the inner side has returned a row, we may read the rest; see coarse_joins.c. */
static bool
join_has_paid(const ChangeoverState *state)
{
	int64 inner_rows = Max(state->inner->most_rows, state->inner->rows);

	if (state->inner->rows == 0)
		return false;
	if (state->is_eager)
		return state->outer->rows > 1;
	return join_is_wasteful(state) &&
		   join_work(state) >= state->price + INDEXING_WORK * (double) inner_rows;
}

/* The groups of a join that is cut short must not reach HAVING or the select list. */
static bool
should_cut_join(void *argument)
{
	ChangeoverState *state = argument;

	if (!state->is_cut_short && join_has_paid(state))
	{
		state->is_cut_short = true;
		if (IsA(state->usual, AggState))
			state->usual->qual = state->no_groups;
	}
	return state->is_cut_short;
}

/* Once it has returned a row, is there nothing left to cut short? */
static bool
join_has_ended(const ChangeoverState *state)
{
	return state->outer->is_exhausted ||
		   (IsA(state->usual, AggState) &&
			(((Agg *) state->usual->plan)->aggstrategy != AGG_SORTED ||
			 IsA(outerPlanState(state->usual), SortState)));
}

/* Returns whether the join has been cut short. */
static bool
run_trial(ChangeoverState *state)
{
	ExprState *qual = state->usual->qual;

	state->is_cut_short = false;
	state->outer->should_close = should_cut_join;
	state->outer->argument = state;
	while ((state->held.rows < TRIAL_ROWS || join_is_wasteful(state)) &&
		   spool_extend(&state->held) && !state->is_cut_short && !join_has_ended(state))
		CHECK_FOR_INTERRUPTS();
	state->outer->should_close = NULL;
	state->usual->qual = qual;
	return state->is_cut_short;
}

static void
drop_held_rows(ChangeoverState *state)
{
	spool_clear(&state->held);
	row_cursor_rewind(&state->cursor);
}

/*
 * An Agg or a Sort would return its incomplete rows again, unless its input has
 * changed.
 */
static void
restart_join(ChangeoverState *state)
{
	int unused_param =
		list_length(state->css.ss.ps.state->es_plannedstmt->paramExecTypes);

	for (PlanState *node = state->usual; node != state->join;)
	{
		node = first_child(node);
		node->chgParam = bms_add_member(node->chgParam, unused_param);
	}
	ExecReScan(state->usual);
}

/* A try that fails makes the join start again, so the next must wait far longer. */
static void
review_join(ChangeoverState *state)
{
	while (run_trial(state))
	{
		double work = join_work(state);

		drop_held_rows(state);
		if (try_changing(state, work / 2))
			return;
		state->price = INDEXING_WORK * Max(work, state->price);
		restart_join(state);
	}
}

static void
begin_pass(ChangeoverState *state)
{
	if (!state->has_changed && state->kind == CHANGEOVER_SUBQUERY &&
		is_due_for_review(state))
		review_subquery(state);

	if (!state->has_changed && state->usual_passes + state->indexed_passes > 0)
		ensure_rescan(state->usual);
	if (!state->has_changed && state->kind != CHANGEOVER_SUBQUERY)
		review_join(state);
	if (state->has_changed)
		ensure_rescan(state->indexed);
	if (state->has_changed && state->indexed_passes == 0)
		count_switch(&state->css.ss.ps);

	state->pass_started = true;
	state->passes++;
	state->indexed_passes += state->has_changed;
	state->usual_passes += !state->has_changed;
}

static TupleTableSlot *
next_of_join(ChangeoverState *state)
{
	Spool *held = &state->held;
	TupleTableSlot *slot = state->css.ss.ss_ScanTupleSlot;

	if (state->cursor.next < held->store.end)
	{
		spool_read(held, &state->cursor, slot);
		return slot;
	}
	if (held->left_over == NULL)
		return spool_produce(held);

	slot = held->left_over;
	held->left_over = NULL;
	return slot;
}

static TupleTableSlot *
changeover_exec(CustomScanState *node)
{
	ChangeoverState *state = (ChangeoverState *) node;

	if (!state->pass_started)
		begin_pass(state);
	if (state->has_changed)
		return ExecProcNode(state->indexed);
	if (state->kind == CHANGEOVER_SUBQUERY)
		return ExecProcNode(state->usual);
	return next_of_join(state);
}

static void
changeover_end(CustomScanState *node)
{
	ChangeoverState *state = (ChangeoverState *) node;

	if (state->kind != CHANGEOVER_SUBQUERY)
		drop_held_rows(state);
	ExecEndNode(state->indexed);
	ExecEndNode(state->usual);
}

/* Work on rows that are gone pays for nothing. */
static void
start_over(ChangeoverState *state)
{
	state->has_changed = false;
	state->passes = state->reviewed_passes = 0;
	state->reviewed_work = 0;
	state->price = SETUP_WORK + private_int(state, CHANGEOVER_PRICE);
	if (state->kind == CHANGEOVER_SUBQUERY)
		state->stale_work = rows_handled(state->meters);
	else
	{
		state->stale_work = wasted_pairs(state);
		state->stale_probes += probe_count(state);
	}
}

static void
changeover_rescan(CustomScanState *node)
{
	ChangeoverState *state = (ChangeoverState *) node;
	Bitmapset *changed = node->ss.ps.chgParam;

	if (bms_overlap(changed, outerPlan(state->index->plan)->extParam))
		start_over(state);
	if (changed != NULL)
	{
		UpdateChangedParamSet(state->usual, changed);
		UpdateChangedParamSet(state->indexed, changed);
	}
	if (state->kind != CHANGEOVER_SUBQUERY)
		drop_held_rows(state);
	state->pass_started = false;
}

static void
changeover_explain(CustomScanState *node, List *ancestors, ExplainState *es)
{
	ChangeoverState *state = (ChangeoverState *) node;
	bool looks_up = is_custom(state->index->plan, &lookup_methods);

	ExplainPropertyText("Second Plan", looks_up ? "lookup" : "running aggregate", es);
	explain_share("Usual Passes", state->usual_passes, es);
	explain_share("Indexed Passes", state->indexed_passes, es);
	explain_strategy(node, state->indexed, state->indexed_passes > 0, es);
}

static const CustomExecMethods changeover_exec_methods = {
	.CustomName = "SharedCteChangeover",
	.BeginCustomScan = changeover_begin,
	.ExecCustomScan = changeover_exec,
	.EndCustomScan = changeover_end,
	.ReScanCustomScan = changeover_rescan,
	.ExplainCustomScan = changeover_explain,
};

static Node *
changeover_create_state(CustomScan *scan)
{
	return create_scan_state(sizeof(ChangeoverState), &changeover_exec_methods,
							 &TTSOpsMinimalTuple);
}

const CustomScanMethods changeover_methods = {
	.CustomName = "SharedCteChangeover",
	.CreateCustomScanState = changeover_create_state,
};

void
changeover_register(void)
{
	RegisterCustomScanMethods(&changeover_methods);
	RegisterCustomScanMethods(&tap_methods);
	RegisterCustomScanMethods(&replay_methods);
	RegisterCustomScanMethods(&running_aggregate_methods);
}
