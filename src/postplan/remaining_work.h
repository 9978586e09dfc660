/*
 * remaining_work.h
 *		What a plan has yet to do once it has returned its first row.
 */
#ifndef SHARED_CTE_POSTPLAN_REMAINING_WORK_H
#define SHARED_CTE_POSTPLAN_REMAINING_WORK_H

#include "postplan/plan_edit.h"

/* The hazards of the work that is left once the plan has returned its first row. */
extern Hazards hazards_after_first_row(PlanEdit *edit, Plan *plan, Hazards wanted);

#endif /* SHARED_CTE_POSTPLAN_REMAINING_WORK_H */
