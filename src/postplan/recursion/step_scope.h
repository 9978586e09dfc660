/*
 * step_scope.h
 *		The recursion whose steps repeat a part of a plan, and what they leave fixed.
 */
#ifndef SHARED_CTE_POSTPLAN_STEP_SCOPE_H
#define SHARED_CTE_POSTPLAN_STEP_SCOPE_H

#include "postplan/plan_edit.h"

typedef struct StepScope
{
	PlanEdit *edit;

	/* The recursion whose every step runs this part again, or NULL; and its name */
	RecursiveUnion *recursion;
	const char *cte;
	Bitmapset *fixed_params; /* those that keep their values from step to step */
} StepScope;

extern StepScope scope_of_term(PlanEdit *edit, RecursiveUnion *recursion,
							   const char *cte);

/* The scope of a node's expressions, inputs and subplans, given the node's. */
extern StepScope scope_below(const StepScope *scope, const Plan *parent);

/* Does the plan return the same rows in every step, volatility aside? */
static inline bool
is_invariant(const StepScope *scope, const Plan *plan)
{
	return bms_is_subset(plan->extParam, scope->fixed_params);
}

#endif /* SHARED_CTE_POSTPLAN_STEP_SCOPE_H */
