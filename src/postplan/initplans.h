/*
 * initplans.h
 *		Moving initplans up a finished plan, so that copies of a part can share them.
 */
#ifndef SHARED_CTE_POSTPLAN_INITPLANS_H
#define SHARED_CTE_POSTPLAN_INITPLANS_H

#include "postplan/plan_edit.h"

/* Gives an ancestor of the part those that never change.  Returns what undoes that. */
extern List *lift_initplans(PlanEdit *edit, Plan *ancestor, Plan *part);
extern void restore_initplans(List *lifted);

#endif /* SHARED_CTE_POSTPLAN_INITPLANS_H */
