/*
 * join_policy.c
 *		Which way to join the next rows of a recursion to an input.
 *
 * This applies the rule in switching.h to each pair of methods.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/foreign_servers.h"
#include "executor/join_policy.h"
#include "executor/switching.h"
#include "executor/work_meter.h"

/* For each row of the input, to build something that is in memory or spills. */
#define HASH_BUILD_COST 1.5
#define SPILLED_HASH_BUILD_COST 4.0
#define SPOOL_BUILD_COST 3.0
#define SPILLED_SPOOL_BUILD_COST 5.0

/* For each row that is looked up in it. */
#define HASH_PROBE_COST 1.0
#define SPILLED_HASH_PROBE_COST 4.0
#define SPOOL_PROBE_COST 3.0
#define SPILLED_SPOOL_PROBE_COST 30.0

/* Setting up a hash table or a sort of a step's rows, and adding one of them. */
#define SCAN_SETUP_COST 50.0
#define SCAN_ROW_COST 3.0
#define SCAN_ROW_BYTES 48.0

/*
 * A server that has no index on the key reads its whole table for each batch.  This
 * many such reads take about a third of the time that fetching it does.
 */
#define MAX_BATCHES 6

static bool
spool_fits(const JoinPolicy *policy)
{
	return policy->input_fits &&
		   (policy->built[STRATEGY_LOOKUP] || !policy->short_of_memory);
}

/* What a strategy costs once and for all; zero if it is ready. */
static double
build_cost(const JoinPolicy *policy, JoinStrategy strategy)
{
	if (policy->built[strategy])
		return 0;
	if (strategy == STRATEGY_HASH && policy->input_fits)
		return policy->input_cost + policy->input_rows * HASH_BUILD_COST;
	if (strategy == STRATEGY_LOOKUP)
		return policy->input_cost +
			   policy->input_rows *
				   (spool_fits(policy) ? SPOOL_BUILD_COST : SPILLED_SPOOL_BUILD_COST);
	return 0;
}

/* What STRATEGY_SCAN spends on a row of the input, apart from reading it. */
static double
scanned_row_cost(const JoinPolicy *policy, double rows)
{
	if (policy->scan_is_nested)
		return rows;
	return rows * SCAN_ROW_BYTES > work_mem * 1024.0 * hash_mem_multiplier
			   ? SPILLED_HASH_PROBE_COST
			   : 0;
}

/* What it then costs to join this many rows in one pass. */
static double
pass_cost(const JoinPolicy *policy, JoinStrategy strategy, double rows)
{
	switch (strategy)
	{
		case STRATEGY_INDEX:
			return rows * (policy->probing_cost + INDEX_PROBE_COST + INDEX_ROW_COST) /
				   (policy->probes + 1);
		case STRATEGY_LOOKUP:
			return rows *
				   (spool_fits(policy) ? SPOOL_PROBE_COST : SPILLED_SPOOL_PROBE_COST);
		case STRATEGY_HASH:
			if (policy->input_fits)
				return rows * HASH_PROBE_COST;
			return policy->input_cost + policy->input_rows * SPILLED_HASH_BUILD_COST +
				   rows * SPILLED_HASH_PROBE_COST;
		case STRATEGY_SCAN:
			return policy->input_cost + SCAN_SETUP_COST + rows * SCAN_ROW_COST +
				   policy->input_rows * scanned_row_cost(policy, rows);
		case STRATEGY_BATCH:
			return rows * REMOTE_ROW_COST;
	}
	pg_unreachable();
}

/*
 * Core's hash join cannot be told to keep to less than hash_mem.  One that takes the
 * place of core's join altogether takes that join's memory.
 */
static bool
lacks_memory(const JoinPolicy *policy, JoinStrategy strategy)
{
	if (!policy->short_of_memory || strategy == policy->stock ||
		!policy->available[policy->stock])
		return false;
	return strategy == STRATEGY_SCAN ||
		   (strategy == STRATEGY_HASH &&
			!(policy->built[strategy] && policy->input_fits));
}

static bool
is_permitted(const JoinPolicy *policy, JoinStrategy strategy)
{
	return policy->available[strategy] && strategy != STRATEGY_BATCH &&
		   !lacks_memory(policy, strategy) &&
		   (policy->may_build || strategy == STRATEGY_INDEX ||
			strategy == policy->stock);
}

static JoinStrategy
take_turn(JoinPolicy *policy)
{
	JoinStrategy strategy;

	do
		strategy = policy->turn++ / 2 % STRATEGY_COUNT;
	while (!is_permitted(policy, strategy));
	return strategy;
}

/* Is it time to build, instead of finishing the pass at the cost of rent? */
static bool
is_time_to_build(const JoinPolicy *policy, JoinStrategy strategy, double rows,
				 double rent)
{
	double build = build_cost(policy, strategy);
	double pass = pass_cost(policy, strategy, rows);

	if (pass >= rent)
		return false;
	if (strategy == policy->stock)
		return policy->spent + rent >= affordable_waste(build);
	return build + pass - rent <= affordable_waste(policy->spent + rent);
}

typedef struct Cheapest
{
	int strategy; /* negative for none */
	double cost;
} Cheapest;

JoinStrategy
join_policy_choose(JoinPolicy *policy, double rows_done, double rows_expected)
{
	double rows_left = Max(rows_expected - rows_done, 1);
	double rows_feared = rows_left;
	Cheapest ready = {-1};	 /* of the strategies that need no building */
	Cheapest unbuilt = {-1}; /* of the others */

	if (unlikely(policy->take_turns))
		return take_turn(policy);

	/* A pass that has outrun our expectation is likely to go on. */
	if (rows_done >= rows_expected)
		rows_feared += policy->stock == STRATEGY_INDEX
						   ? affordable_waste(rows_done)
						   : rows_done * 2 / affordable_waste(1);

	for (int strategy = 0; strategy < STRATEGY_COUNT; strategy++)
	{
		Cheapest *best;
		double cost;

		if (!is_permitted(policy, strategy))
			continue;
		best = build_cost(policy, strategy) > 0 ? &unbuilt : &ready;
		cost = pass_cost(policy, strategy, rows_feared) *
			   (strategy == policy->stock ? 1 : SWITCHING_MARGIN);
		if (best->strategy < 0 || cost < best->cost)
			*best = (Cheapest){strategy, cost};
	}

	if (ready.strategy < 0 ||
		(unbuilt.strategy >= 0 &&
		 is_time_to_build(policy, unbuilt.strategy, rows_left,
						  pass_cost(policy, ready.strategy, rows_left))))
		return unbuilt.strategy;
	return ready.strategy;
}

double
join_policy_batch_limit(const JoinPolicy *policy)
{
	double queries = (policy->batches + 1) * policy->remote_queries;

	/* Once the input has been fetched, there is nothing left to save. */
	if (!policy->available[STRATEGY_BATCH] || policy->batches == MAX_BATCHES ||
		policy->built[STRATEGY_LOOKUP] || policy->built[STRATEGY_HASH] ||
		policy->built[STRATEGY_SCAN])
		return 0;
	if (policy->take_turns)
		return ROWS_PER_REMOTE_QUERY;

	/* Each key is expected to bring back a row. */
	return (affordable_waste(policy->input_cost) / REMOTE_ROW_COST -
			policy->batch_rows - queries * ROWS_PER_REMOTE_QUERY) /
		   2;
}

void
join_policy_charge(JoinPolicy *policy, JoinStrategy strategy, double rows)
{
	policy->built[strategy] = true;
	policy->spent += pass_cost(policy, strategy, rows);
}

void
join_policy_charge_probe(JoinPolicy *policy, double cost)
{
	policy->probes++;
	policy->probing_cost += cost;
	policy->spent += cost;
}
