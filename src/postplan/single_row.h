/*
 * single_row.h
 *		Recognizing the plans of short transactions.
 */
#ifndef SHARED_CTE_POSTPLAN_SINGLE_ROW_H
#define SHARED_CTE_POSTPLAN_SINGLE_ROW_H

#include "postplan/plan_edit.h"

/*
 * Does the plan fetch one row by a unique key, or write one?  This is not an
 * estimate, so nothing is needed to survive its being wrong.
 */
extern bool handles_single_row(PlanEdit *edit, const Plan *plan);

#endif /* SHARED_CTE_POSTPLAN_SINGLE_ROW_H */
