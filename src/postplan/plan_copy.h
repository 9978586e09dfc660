/*
 * plan_copy.h
 *		Copying part of a finished plan.
 */
#ifndef SHARED_CTE_POSTPLAN_PLAN_COPY_H
#define SHARED_CTE_POSTPLAN_PLAN_COPY_H

#include "postplan/plan_edit.h"

/* A copy with ids of its own.  It can replace the original, or else: */
extern Plan *copy_plan(PlanEdit *edit, const Plan *plan);

/* A node like plan, with copies of its expressions, other children and no initplans. */
extern Plan *copy_plan_node(PlanEdit *edit, Plan *plan, Plan *lefttree,
							Plan *righttree);

/* Can a copy of the plan run beside the original? */
extern bool plan_can_be_duplicated(PlanEdit *edit, Plan *plan);

/* Likewise for the node's own expressions. */
extern bool expressions_can_be_duplicated(PlanEdit *edit, Plan *plan);

#endif /* SHARED_CTE_POSTPLAN_PLAN_COPY_H */
