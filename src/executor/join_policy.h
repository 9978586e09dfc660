/*
 * join_policy.h
 *		Which way to join the next rows of a recursion to an input.
 *
 * A pass is one execution of the join; inside a recursion, a step.  Costs are in
 * units of cpu_tuple_cost.
 */
#ifndef SHARED_CTE_EXECUTOR_JOIN_POLICY_H
#define SHARED_CTE_EXECUTOR_JOIN_POLICY_H

/* Only the first gives way to another in the middle of a pass. */
typedef enum JoinStrategy
{
	STRATEGY_INDEX,	 /* probe a table's index for each row */
	STRATEGY_LOOKUP, /* look each row up in a spool of the input */
	STRATEGY_HASH,	 /* hash the input: once if it fits in memory, else in each pass */
	STRATEGY_SCAN,	 /* read the input in each pass */
	STRATEGY_BATCH,	 /* ask a foreign server for the keys of a whole pass */
} JoinStrategy;

#define STRATEGY_COUNT (STRATEGY_BATCH + 1)

typedef struct JoinPolicy
{
	/* From the planner */
	bool available[STRATEGY_COUNT];
	JoinStrategy stock;	 /* the one that core's plan follows */
	bool scan_is_nested; /* STRATEGY_SCAN compares every pair of rows */
	bool take_turns;	 /* ignore costs, for testing */
	double input_cost;	 /* of reading the input once */
	double input_rows;	 /* these two are corrected by experience */
	bool input_fits;
	bool size_is_guess; /* the input is foreign, and nothing is known of its size */
	int remote_queries; /* that one batch takes */

	bool short_of_memory; /* has the budget no room for another hash table? */

	/* Since the input last changed */
	bool may_build; /* is it safe to read all of the input? */
	bool built[STRATEGY_COUNT];
	double spent;

	double probes;
	double probing_cost;
	uint64 turn;

	int batches;
	double batch_rows; /* the keys that they have sent, and the rows that came back */
} JoinPolicy;

/*
 * The strategy for the next row.  The pass has had rows_done before it, and is
 * expected to have rows_expected in all; zero if there is no telling.
 */
extern JoinStrategy join_policy_choose(JoinPolicy *policy, double rows_done,
									   double rows_expected);

/*
 * STRATEGY_BATCH comes first, if at all, and is not among the choices above.  This
 * is the most rows that the next pass may have for it; less than one if it is over.
 */
extern double join_policy_batch_limit(const JoinPolicy *policy);

/* Accounts for rows that a strategy other than STRATEGY_INDEX has joined. */
extern void join_policy_charge(JoinPolicy *policy, JoinStrategy strategy, double rows);

/* Accounts for one row that STRATEGY_INDEX has joined, at a measured cost. */
extern void join_policy_charge_probe(JoinPolicy *policy, double cost);

#endif /* SHARED_CTE_EXECUTOR_JOIN_POLICY_H */
