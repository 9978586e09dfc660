/*
 * gathered_filters.h
 *		Giving a reader with a costly filter a Gather of its own.
 */
#ifndef SHARED_CTE_POSTPLAN_GATHERED_FILTERS_H
#define SHARED_CTE_POSTPLAN_GATHERED_FILTERS_H

#include "postplan/plan_edit.h"

/* Leaves a parallel-aware CteScan below each new Gather. */
extern void gather_costly_filters(PlanEdit *edit);

#endif /* SHARED_CTE_POSTPLAN_GATHERED_FILTERS_H */
