/*
 * step_scope.c
 *		The recursion whose steps repeat a part of a plan, and what they leave fixed.
 */
#include "postgres.h"

#include "base/plan_walker.h"
#include "postplan/recursion/step_scope.h"

StepScope
scope_of_term(PlanEdit *edit, RecursiveUnion *recursion, const char *cte)
{
	/* Core leaves the work table out of the RecursiveUnion's own parameters. */
	Assert(!bms_is_member(recursion->wtParam, recursion->plan.allParam));

	return (StepScope){
		.edit = edit,
		.recursion = recursion,
		.cte = cte,
		.fixed_params = recursion->plan.allParam,
	};
}

/* An initplan runs again only if its own parameters change. */
StepScope
scope_below(const StepScope *scope, const Plan *parent)
{
	StepScope below = *scope;
	ListCell *cell;
	ListCell *param;

	foreach(cell, scope->recursion != NULL ? parent->initPlan : NIL)
	{
		SubPlan *initplan = lfirst_node(SubPlan, cell);

		if (!is_invariant(&below, *subplan_link(scope->edit->stmt, initplan->plan_id)))
			continue;
		below.fixed_params = bms_copy(below.fixed_params);
		foreach(param, initplan->setParam)
			below.fixed_params = bms_add_member(below.fixed_params, lfirst_int(param));
	}
	return below;
}
