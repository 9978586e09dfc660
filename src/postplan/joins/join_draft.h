/*
 * join_draft.h
 *		Putting a SharedCteAdaptiveJoin together; see executor/adaptive_join.h.
 */
#ifndef SHARED_CTE_POSTPLAN_JOIN_DRAFT_H
#define SHARED_CTE_POSTPLAN_JOIN_DRAFT_H

#include "executor/adaptive_join.h"
#include "postplan/joins/join_safety.h"

typedef struct JoinDraft
{
	PlanEdit *edit;
	const StepScope *scope;
	JoinSides sides;
	JoinSafety safety;
	AdaptiveJoinPlan plan;
	List *driver_columns; /* for EXPLAIN */
	Plan *strategies[STRATEGY_COUNT];
	Plan *witness;
	List *witness_conditions;
	Expr *batch_key;
	List *gauges;
} JoinDraft;

/* Fills in the plan from the sides and the safety. */
extern void begin_draft(JoinDraft *draft);

/* What stands for the driver in one strategy. */
extern Plan *make_feed(JoinDraft *draft);

/* Makes a plan that returns the input's rows the witness. */
extern void set_witness(JoinDraft *draft, Plan *witness);

/* Makes one that finds a row quickly, or returns false. */
extern bool add_witness(JoinDraft *draft);

/* May core's join be initialized on first use?  The plan then depends on that. */
extern bool may_start_strategies_lazily(JoinDraft *draft);

/* The node that takes the original join's place, and its initplans. */
extern Plan *make_adaptive_join(JoinDraft *draft);

#endif /* SHARED_CTE_POSTPLAN_JOIN_DRAFT_H */
