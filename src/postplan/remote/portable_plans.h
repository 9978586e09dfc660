/*
 * portable_plans.h
 *		Whether a plan asks foreign servers for other work on text than stock does.
 */
#ifndef SHARED_CTE_POSTPLAN_REMOTE_PORTABLE_PLANS_H
#define SHARED_CTE_POSTPLAN_REMOTE_PORTABLE_PLANS_H

#include "nodes/plannodes.h"

#include "context/reason.h"

/* Why a plan may not stand in for stock's, given what it asks of servers; or NULL. */
extern const Reason *portability_obstacle(PlannedStmt *stmt, PlannedStmt *stock);

#endif /* SHARED_CTE_POSTPLAN_REMOTE_PORTABLE_PLANS_H */
