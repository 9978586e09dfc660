/*
 * changeovers.h
 *		Finding the joins and subqueries whose work may be quadratic.
 */
#ifndef SHARED_CTE_POSTPLAN_CHANGEOVER_CHANGEOVERS_H
#define SHARED_CTE_POSTPLAN_CHANGEOVER_CHANGEOVERS_H

#include "postplan/plan_edit.h"

/* In a statement without a CTE, this looks only at the aggregates of subqueries. */
extern void add_changeovers(PlanEdit *edit, bool has_cte);

#endif /* SHARED_CTE_POSTPLAN_CHANGEOVER_CHANGEOVERS_H */
