/*
 * plan_objections.h
 *		What only a finished plan shows to be wrong with it.
 */
#ifndef SHARED_CTE_SEARCH_PLAN_OBJECTIONS_H
#define SHARED_CTE_SEARCH_PLAN_OBJECTIONS_H

#include "context/planning.h"
#include "context/reason.h"

/* Why a plan that is not stock's must not be used, or NULL. */
extern const Reason *objection_to_plan(Planning *planning, PlannedStmt *plan);

/* Likewise, for what a cursor can do with the rows of stock's plan. */
extern const Reason *cursor_objection(Planning *planning, PlannedStmt *plan,
									  PlannedStmt *stock);

#endif /* SHARED_CTE_SEARCH_PLAN_OBJECTIONS_H */
