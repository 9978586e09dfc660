/*
 * coalesced_subplans.h
 *		One plan and one cache for correlated subqueries that differ in their first
 *column.
 */
#ifndef SHARED_CTE_POSTPLAN_LOOKUP_COALESCED_SUBPLANS_H
#define SHARED_CTE_POSTPLAN_LOOKUP_COALESCED_SUBPLANS_H

#include "postplan/plan_edit.h"

/* Nothing may be put on top of a subplan after this. */
extern void merge_coalesced_subplans(PlanEdit *edit);

#endif /* SHARED_CTE_POSTPLAN_LOOKUP_COALESCED_SUBPLANS_H */
