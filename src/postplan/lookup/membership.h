/*
 * membership.h
 *		Lookups for IN and NOT IN.
 */
#ifndef SHARED_CTE_POSTPLAN_MEMBERSHIP_H
#define SHARED_CTE_POSTPLAN_MEMBERSHIP_H

#include "postplan/plan_edit.h"

/* Gives a lookup to each such subquery whose CTE core would scan for every row. */
extern void add_membership_lookups(PlanEdit *edit);

#endif /* SHARED_CTE_POSTPLAN_MEMBERSHIP_H */
