/*
 * gathers.h
 *		Removing the Gathers that each step of a recursion would launch again.
 */
#ifndef SHARED_CTE_POSTPLAN_GATHERS_H
#define SHARED_CTE_POSTPLAN_GATHERS_H

#include "postplan/recursion/step_scope.h"

/* Searches a recursive term to any depth, subplans and inner recursions included. */
extern void remove_relaunched_gathers(const StepScope *term);

/* A copy of the plan that does all the work itself, or NULL if it needs workers. */
extern Plan *serial_copy(PlanEdit *edit, const Plan *plan);

/* Does the node run its lefttree only once, unless that has changed parameters? */
extern bool keeps_its_input(const Plan *parent, const Plan *plan);

/* A hash table that does not fit in memory is built again at each rescan. */
extern bool hash_is_expected_to_fit(const Plan *input);

#endif /* SHARED_CTE_POSTPLAN_GATHERS_H */
