/*
 * adaptive_join.h
 *		SharedCteAdaptiveJoin: joins a recursion's rows in the way that suits their
 *		number.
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
 * With STRATEGY_BATCH, the last of custom_exprs is not a condition but the driver's
 * key.  That strategy and STRATEGY_LOOKUP are nested loops over a SharedCteLookup.
 */
#ifndef SHARED_CTE_EXECUTOR_ADAPTIVE_JOIN_H
#define SHARED_CTE_EXECUTOR_ADAPTIVE_JOIN_H

#include "nodes/extensible.h"

#include "executor/join_policy.h"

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
} AdaptiveJoinPlan;

extern List *adaptive_join_plan_store(const AdaptiveJoinPlan *plan);
extern void adaptive_join_plan_load(AdaptiveJoinPlan *plan, List *fields);

static inline int
adaptive_join_batch_param(const CustomScan *join)
{
	return intVal(llast(join->custom_private));
}

extern const CustomScanMethods adaptive_join_methods;

/* custom_private holds the feed_param, as an Integer. */
extern const CustomScanMethods feed_methods;

extern void adaptive_join_register(void);

#endif /* SHARED_CTE_EXECUTOR_ADAPTIVE_JOIN_H */
