/*
 * keyed_joins.h
 *		Joins that compute a grouped input only for the keys that they need.
 */
#ifndef SHARED_CTE_POSTPLAN_KEYED_JOINS_H
#define SHARED_CTE_POSTPLAN_KEYED_JOINS_H

#include "postplan/plan_edit.h"

/* A quick test, which most plans fail. */
extern bool may_gain_by_keys(const Planning *planning, const PlannedStmt *stmt);

/* This sees through none of our other nodes, so it comes before most passes. */
extern void add_keyed_joins(PlanEdit *edit);

#endif /* SHARED_CTE_POSTPLAN_KEYED_JOINS_H */
