/*
 * adaptive_join.h
 *		SharedCteAdaptiveJoin: joins rows in the way that suits their number.
 *
 * The lefttree is the driver: the side whose size the planner cannot know.
 * custom_plans has an ordinary join for each available strategy, in which a
 * childless SharedCteFeed stands for the driver.  Each of the driver's rows is
 * fed to exactly one of them.  That gives the right result because only joins
 * that treat each of those rows by itself are made adaptive.
 *
 * The righttree, if any, is the witness: a plan that returns a row unless the
 * join's other input is empty, in which case core would not run the driver.  A row
 * counts if it passes custom_exprs, in which INNER_VAR is the witness.
 *
 * The gauges of a census follow the strategies in custom_plans.
 *
 * With STRATEGY_BATCH, the last of custom_exprs is not a condition but the driver's
 * key.  That strategy and STRATEGY_LOOKUP are nested loops over a SharedCteLookup.
 */
#ifndef SHARED_CTE_EXECUTOR_ADAPTIVE_JOIN_H
#define SHARED_CTE_EXECUTOR_ADAPTIVE_JOIN_H

#include "nodes/extensible.h"

#include "executor/join_policy.h"
#include "executor/key_census.h"

/* When a step must be left to core's join, to see that it is safe to do otherwise. */
typedef enum JoinTrial
{
	TRIAL_NONE,
	TRIAL_BEFORE_BUILDING, /* core might not read all of the input */
	TRIAL_BEFORE_ANYTHING, /* core might not read the driver */
} JoinTrial;

/* What the planner has decided.  It travels in custom_private. */
typedef struct AdaptiveJoinPlan
{
	JoinPolicy policy; /* the fields that come from the planner */
	JoinTrial trial;
	int feed_param;		  /* changes whenever a strategy starts */
	int work_table_param; /* of the recursion that the driver reads, or -1 */
	int batch_param;	  /* holds the keys for STRATEGY_BATCH, or is -1 */
	List *input_params;	  /* those that the other input depends on */
	List *key_columns;	  /* a row of the driver that has a NULL in one is dropped */
	bool witness_waits;	  /* core reads one row of the driver in any case */

	/* If not 0, strategies read only this table and are initialized on first use. */
	Index lazy_table;

	/* For a join that fetches its input by key; the policy then has no say. */
	CensusPlan census;
	bool stock_starts_lazily;
	int stock_jit_flags; /* that the statement goes without until then */
} AdaptiveJoinPlan;

/* The items of custom_private */
typedef enum AdaptiveJoinField
{
	ADAPTIVE_JOIN_NUMBERS,
	ADAPTIVE_JOIN_INPUT_COST,
	ADAPTIVE_JOIN_INPUT_ROWS,
	ADAPTIVE_JOIN_INPUT_PARAMS,
	ADAPTIVE_JOIN_KEY_COLUMNS,
	ADAPTIVE_JOIN_BATCH_PARAM,
	ADAPTIVE_JOIN_CENSUS, /* these two only if there is one */
	ADAPTIVE_JOIN_STOCK_START,
} AdaptiveJoinField;

extern List *adaptive_join_plan_store(const AdaptiveJoinPlan *plan);
extern void adaptive_join_plan_load(AdaptiveJoinPlan *plan, List *fields);

static inline bool
takes_census(const AdaptiveJoinPlan *plan)
{
	return plan->census.key_columns != NIL;
}

/* The parameter for STRATEGY_BATCH, or -1. */
static inline int
adaptive_join_batch_param(const CustomScan *join)
{
	return intVal(list_nth(join->custom_private, ADAPTIVE_JOIN_BATCH_PARAM));
}

extern const CustomScanMethods adaptive_join_methods;

/* custom_private holds the feed_param, as an Integer. */
extern const CustomScanMethods feed_methods;

extern void adaptive_join_register(void);

#endif /* SHARED_CTE_EXECUTOR_ADAPTIVE_JOIN_H */
