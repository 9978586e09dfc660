/*
 * dominance.h
 *		Recognizing the rows of a recursion that another at the same place beats.
 *
 * A row beats another if it costs less, and was made in the same step or an earlier
 * one: a later row may be cheaper, but has fewer steps left.  Without a cost, the
 * earlier step wins.  Each function may leave garbage.
 */
#ifndef SHARED_CTE_EXECUTOR_DOMINANCE_H
#define SHARED_CTE_EXECUTOR_DOMINANCE_H

#include "executor/weight_check.h"

typedef struct Dominance Dominance;

extern Dominance *dominance_create(PlanState *recursion, const GraphSearchPlan *plan,
								   WeightCheck *weights);

/* For each new row.  Is it known to be beaten?  If not, it is remembered. */
extern bool dominance_offer(Dominance *dominance, TupleTableSlot *row);

/* Ends a step, and says whether any of its rows was beaten by a later one. */
extern bool dominance_end_step(Dominance *dominance);

/* For a row of the step that has just ended. */
extern bool dominance_was_overtaken(Dominance *dominance, TupleTableSlot *row);

extern void dominance_reset(Dominance *dominance);

#endif /* SHARED_CTE_EXECUTOR_DOMINANCE_H */
