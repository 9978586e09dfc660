/*
 * key_batches.h
 *		Joining to a foreign table by sending it the keys.
 */
#ifndef SHARED_CTE_POSTPLAN_KEY_BATCHES_H
#define SHARED_CTE_POSTPLAN_KEY_BATCHES_H

#include "executor/join_policy.h"
#include "postplan/joins/join_safety.h"

typedef struct RemoteBatch
{
	Plan *join; /* NULL if there can be none */
	Expr *key;	/* of the driver's rows */
	int param;	/* in which the join expects an array of those keys */
} RemoteBatch;

/*
 * Of fetching all of an input (see postplan/remote/foreign_scans.h), in units of
 * cpu_tuple_cost.
 */
extern double cost_of_remote_input(PlanEdit *edit, Plan *input);

/* Is it safe to collect the driver's keys first, and to read any row of the input? */
extern bool may_send_batches(const StepScope *scope, const JoinSides *sides,
							 const JoinSafety *safety);

/* Tells the policy what a batch costs, and makes none if the input is too small. */
extern RemoteBatch make_batch_join(PlanEdit *edit, const JoinSides *sides, Plan *driver,
								   JoinPolicy *policy, const char *cte);

#endif /* SHARED_CTE_POSTPLAN_KEY_BATCHES_H */
