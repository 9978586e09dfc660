/*
 * adaptive_joins.c
 *		Joins between the rows of a recursion and an input that does not change.
 *
 * Core picks one method for a guessed number of rows, as if the join ran once.
 * We add the methods that suit other numbers, and leave the choice to the
 * executor: see executor/adaptive_join.h.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "analysis/foreign_tables.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "context/decision.h"
#include "postplan/display_names.h"
#include "postplan/joins/join_draft.h"
#include "postplan/lookup/nested_loops.h"
#include "postplan/plan_copy.h"
#include "postplan/plan_tools.h"
#include "postplan/joins/adaptive_joins.h"
#include "postplan/recursion/gathers.h"
#include "postplan/joins/index_probes.h"
#include "postplan/joins/join_methods.h"
#include "postplan/remote/foreign_scans.h"
#include "postplan/remote/key_batches.h"
#include "postplan/table_scans.h"

/* Reading an input that costs less is quicker than planning to probe it. */
#define LEAST_COST_TO_PROBE 3000.0

/* An index is of no use if one probe costs this share of reading everything. */
#define MOST_COST_OF_PROBE 0.1

/* The join's sides, with an input of their own. */
static JoinSides
private_sides(JoinDraft *draft)
{
	JoinSides sides = draft->sides;

	sides.input = copy_plan(draft->edit, sides.input);
	narrow_input(&sides);
	return sides;
}

static void
add_index_strategy(JoinDraft *draft)
{
	double input_cost = draft->plan.policy.input_cost;
	NestLoop *join;

	if (!enable_indexscan || !enable_nestloop ||
		(input_cost < LEAST_COST_TO_PROBE && !settings.debug_ignore_costs))
		return;

	join =
		make_probing_join(&draft->sides, make_feed(draft), (ProbeRequest){draft->edit});
	if (join == NULL || (in_tuple_costs(innerPlan(join)->total_cost) >
							 MOST_COST_OF_PROBE * input_cost &&
						 !settings.debug_ignore_costs))
		return;

	if (!draft->safety.needs_input_row || add_witness(draft))
		draft->strategies[STRATEGY_INDEX] = &join->join.plan;
}

static Plan *
make_hash_strategy(JoinDraft *draft)
{
	JoinSides sides = private_sides(draft);

	return make_hash_join(draft->edit, &sides, make_feed(draft), sides.input);
}

/* Hashes a step's rows and reads the input past them. */
static Plan *
make_scan_strategy(JoinDraft *draft)
{
	JoinSides sides = private_sides(draft);
	Plan *input = sides.input;

	if (!mirror_sides(&sides))
		return NULL;
	return make_hash_join(draft->edit, &sides, input, make_feed(draft));
}

static Plan *
make_lookup_strategy(JoinDraft *draft, const char *cte)
{
	JoinSides sides = private_sides(draft);
	NestLoop *join =
		make_nested_loop(draft->edit, &sides, make_feed(draft), sides.input);

	return join_add_lookup(draft->edit, join, true, cte) ? &join->join.plan : NULL;
}

/* Estimates of anything but a table's size can be wrong by any factor. */
static bool
input_is_sure_to_fit(JoinDraft *draft)
{
	Plan *input = draft->sides.input;
	Plan bound = *input;

	while (IsA(input, Gather))
		input = outerPlan(input);
	bound.plan_rows = in_tuple_costs(draft->sides.input->total_cost);
	return IsA(input, SeqScan) && hash_is_expected_to_fit(&bound);
}

static void
add_building_strategies(JoinDraft *draft, const char *cte)
{
	const JoinPolicy *policy = &draft->plan.policy;
	bool in_step = draft->scope->recursion != NULL;
	bool may_hash = enable_hashjoin && !draft->safety.keeps_order;
	bool hashes = policy->stock == STRATEGY_HASH;

	/* Outside a recursion, reading the input in each pass is reading it once. */
	if (!draft->safety.may_build || (!in_step && policy->stock != STRATEGY_INDEX))
		return;

	if (policy->stock == STRATEGY_INDEX && may_hash && !policy->input_fits && in_step &&
		draft->safety.may_hash_driver)
	{
		draft->strategies[STRATEGY_SCAN] = make_scan_strategy(draft);
		if (draft->strategies[STRATEGY_SCAN] != NULL)
			return;
	}

	if (!hashes && may_hash && (policy->input_fits || policy->stock == STRATEGY_INDEX))
	{
		draft->strategies[STRATEGY_HASH] = make_hash_strategy(draft);
		hashes = draft->strategies[STRATEGY_HASH] != NULL;
	}

	/* A spool on disk is no better than a table's own index. */
	if (policy->stock == STRATEGY_INDEX || draft->strategies[STRATEGY_INDEX] != NULL
			? !hashes && policy->input_fits
			: !hashes || !input_is_sure_to_fit(draft))
		draft->strategies[STRATEGY_LOOKUP] = make_lookup_strategy(draft, cte);
}

/* A spool is the one thing that never fetches a foreign table twice. */
static void
add_remote_strategies(JoinDraft *draft, const char *cte)
{
	JoinPolicy *policy = &draft->plan.policy;
	JoinSides sides = private_sides(draft);
	bool size_is_known = remote_size_is_known(draft->edit, sides.input);
	RemoteBatch batch = {0};

	policy->input_cost = cost_of_remote_input(draft->edit, sides.input);
	if (!draft->safety.may_build)
		return;

	if (may_send_batches(draft->scope, &draft->sides, &draft->safety))
		batch = make_batch_join(draft->edit, &sides, make_feed(draft), policy, cte);
	if (batch.join == NULL &&
		(draft->scope->recursion == NULL ||
		 (policy->stock == STRATEGY_HASH && policy->input_fits && size_is_known)))
		return;

	draft->strategies[STRATEGY_LOOKUP] = make_lookup_strategy(draft, cte);
	if (batch.join == NULL || draft->strategies[STRATEGY_LOOKUP] == NULL)
		return;

	draft->strategies[STRATEGY_BATCH] = batch.join;
	draft->batch_key = batch.key;
	draft->plan.batch_param = batch.param;
	policy->size_is_guess = !size_is_known;
	if (draft->safety.needs_input_row)
		set_witness(draft, sides.input);
}

/* Would even a step of one row rather hash the input than scan it? */
static bool
scan_is_useless(JoinDraft *draft)
{
	JoinPolicy policy = draft->plan.policy;

	policy.may_build = true;
	return policy.stock == STRATEGY_SCAN && draft->plan.trial == TRIAL_NONE &&
		   !policy.take_turns && !policy.available[STRATEGY_INDEX] &&
		   join_policy_choose(&policy, 0, 1) == STRATEGY_HASH;
}

/* Returns the number of strategies. */
static int
choose_strategies(JoinDraft *draft, const char *cte)
{
	JoinPolicy *policy = &draft->plan.policy;
	JoinSafety *safety = &draft->safety;
	int count = 0;

	if (!safety->may_duplicate)
	{
		if (draft->scope->recursion != NULL && safety->may_build &&
			!safety->build_needs_trial && !safety->needs_input_row &&
			policy->stock != STRATEGY_INDEX &&
			(policy->stock != STRATEGY_HASH || !policy->input_fits))
			draft->strategies[STRATEGY_LOOKUP] = make_lookup_strategy(draft, cte);
		return policy->available[STRATEGY_LOOKUP] =
				   draft->strategies[STRATEGY_LOOKUP] != NULL;
	}

	if (remote_scans(draft->edit, draft->sides.input) != NIL)
		add_remote_strategies(draft, cte);
	else
	{
		if (policy->stock != STRATEGY_INDEX)
			add_index_strategy(draft);
		add_building_strategies(draft, cte);
	}

	for (int strategy = 0; strategy < STRATEGY_COUNT; strategy++)
		count += policy->available[strategy] = draft->strategies[strategy] != NULL;
	if (count == 0)
		return 0;

	if (safety->needs_input_row && draft->witness == NULL)
		draft->plan.trial = TRIAL_BEFORE_ANYTHING;
	else if (safety->build_needs_trial)
		draft->plan.trial = TRIAL_BEFORE_BUILDING;

	policy->available[policy->stock] = true;
	if (scan_is_useless(draft))
	{
		policy->available[policy->stock] = false;
		return count;
	}
	draft->strategies[policy->stock] =
		make_original_join(draft->edit, &draft->sides, make_feed(draft));
	return count + 1;
}

/* The table that the strategies read, if they can be initialized on first use; or 0. */
static Index
table_for_lazy_start(JoinDraft *draft)
{
	TableScan table;

	return describe_table_scan(draft->sides.input, &table) &&
				   may_start_strategies_lazily(draft)
			   ? table.relid
			   : 0;
}

static void
record_decision(JoinDraft *draft, const char *cte)
{
	const bool *available = draft->plan.policy.available;
	const char *name = input_name(draft->edit, draft->sides.input);

	if (available[STRATEGY_INDEX])
		decision_applied(draft->edit->planning, cte, OPT_RECURSION,
						 because_of(REASON_INDEX_PROBED, name));
	else if (available[STRATEGY_BATCH])
		decision_applied(draft->edit->planning, cte, OPT_RECURSION,
						 because_of(REASON_KEYS_BATCHED, name));
	else
		decision_applied(draft->edit->planning, cte, OPT_RECURSION,
						 because_of_both(REASON_TABLE_LOOKUP, name, "in every step"));
}

/*
 * A walk from one row along a unique key has one row in each step, and probing is
 * right for it.  Such walks are common and take microseconds, which planning an
 * alternative would add to.
 */
static bool
follows_single_path(const StepScope *scope, Plan *join)
{
	return scope->recursion != NULL && outerPlan(scope->recursion)->plan_rows <= 1 &&
		   IsA(join, NestLoop) && ((NestLoop *) join)->nestParams != NIL &&
		   ((Join *) join)->inner_unique && IsA(outerPlan(join), WorkTableScan) &&
		   !IsA(innerPlan(join), SeqScan) && !settings.debug_ignore_costs;
}

Plan **
improve_recursive_join(Plan **link, bool from_inner, const char *cte,
					   const StepScope *scope)
{
	Plan *original = *link;
	JoinDraft draft = {.edit = scope->edit, .scope = scope};
	const Reason *obstacle;
	int count;

	if (follows_single_path(scope, original) ||
		!take_join_apart(draft.edit, (Join *) original, from_inner,
						 needed_order_keys(scope, original) > 0, &draft.sides))
		return NULL;
	if (scope->recursion != NULL && !is_invariant(scope, draft.sides.input))
		return NULL;

	obstacle = draft.edit->planning->has_hints
				   ? because(REASON_HINTS)
				   : rejoining_obstacle(scope, &draft.sides, &draft.safety);
	if (obstacle != NULL)
	{
		decision_refused(draft.edit->planning, cte, OPT_RECURSION,
						 prefaced("the join with %s keeps its method: ",
								  input_name(draft.edit, draft.sides.input), obstacle));
		return NULL;
	}

	begin_draft(&draft);
	count = choose_strategies(&draft, cte);
	if (count == 0)
		return NULL;

	/* With nothing to choose or to put off, there is no need of a node to do so. */
	if (count == 1 && draft.strategies[STRATEGY_HASH] != NULL &&
		draft.safety.input_is_harmless &&
		draft.plan.policy.input_cost < LEAST_COST_TO_PROBE)
	{
		*link = draft.strategies[STRATEGY_HASH];
		(*link)->lefttree = draft.sides.driver;
		(*link)->initPlan = original->initPlan;
		(*link)->extParam = original->extParam;
		(*link)->allParam = original->allParam;
	}
	else
	{
		draft.plan.lazy_table = table_for_lazy_start(&draft);
		*link = make_adaptive_join(&draft);
	}
	record_decision(&draft, cte);
	return &(*link)->lefttree;
}
