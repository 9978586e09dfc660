/*
 * join_policy.c
 *		Which way to join the next rows of a recursion to an input.
 *
 * Nobody knows how many steps are to come, so this is the choice between renting
 * and buying.  The thresholds lean toward core's plan: wherever the recursion
 * ends, the join has cost at most a third more than that plan would have.
 *
 * Costs are counted and never timed, so the same data gives the same choices.
 */
#include "postgres.h"

#include "executor/join_policy.h"

#define TOLERATED_LOSS (1.0 / 3)

/* For each row of the input, to build something that is in memory or spills. */
#define HASH_BUILD_COST 1.5
#define SPILLED_HASH_BUILD_COST 5.0
#define SPOOL_BUILD_COST 4.0
#define SPILLED_SPOOL_BUILD_COST 8.0

/* For each row that is looked up in it. */
#define HASH_PROBE_COST 1.0
#define SPILLED_HASH_PROBE_COST 4.0
#define SPOOL_PROBE_COST 3.0
#define SPILLED_SPOOL_PROBE_COST 30.0

/* Setting up a hash table or a sort of a step's rows, and adding one of them. */
#define SCAN_SETUP_COST 50.0
#define SCAN_ROW_COST 3.0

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
				   (policy->input_fits ? SPOOL_BUILD_COST : SPILLED_SPOOL_BUILD_COST);
	return 0;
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
				   (policy->input_fits ? SPOOL_PROBE_COST : SPILLED_SPOOL_PROBE_COST);
		case STRATEGY_HASH:
			if (policy->input_fits)
				return rows * HASH_PROBE_COST;
			return policy->input_cost + policy->input_rows * SPILLED_HASH_BUILD_COST +
				   rows * SPILLED_HASH_PROBE_COST;
		case STRATEGY_SCAN:
			return policy->input_cost + SCAN_SETUP_COST + rows * SCAN_ROW_COST +
				   (policy->scan_is_nested ? policy->input_rows * rows : 0);
	}
	pg_unreachable();
}

static bool
is_permitted(const JoinPolicy *policy, JoinStrategy strategy)
{
	return policy->available[strategy] &&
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
		return policy->spent + rent >= TOLERATED_LOSS * build;
	return build + pass - rent <= TOLERATED_LOSS * (policy->spent + rent);
}

JoinStrategy
join_policy_choose(JoinPolicy *policy, double rows_done, double rows_expected)
{
	double rows_left = Max(rows_expected - rows_done, 1);
	double rows_feared = rows_left;
	int ready = -1;	  /* the cheapest strategy that needs no building */
	int unbuilt = -1; /* the cheapest of the others */

	if (unlikely(policy->take_turns))
		return take_turn(policy);

	/* A pass that has outrun our expectation is likely to go on. */
	if (rows_done >= rows_expected)
		rows_feared += policy->stock == STRATEGY_INDEX ? rows_done * TOLERATED_LOSS
													   : rows_done * 2 / TOLERATED_LOSS;

	for (int strategy = 0; strategy < STRATEGY_COUNT; strategy++)
	{
		int *best;

		if (!is_permitted(policy, strategy))
			continue;
		best = build_cost(policy, strategy) > 0 ? &unbuilt : &ready;
		if (*best < 0 || pass_cost(policy, strategy, rows_feared) <
							 pass_cost(policy, *best, rows_feared))
			*best = strategy;
	}

	if (ready < 0 ||
		(unbuilt >= 0 && is_time_to_build(policy, unbuilt, rows_left,
										  pass_cost(policy, ready, rows_left))))
		return unbuilt;
	return ready;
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
