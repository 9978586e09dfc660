/*
 * agreement.h
 *		Whether tasks that run apart would see the same things.
 */
#ifndef SHARED_CTE_EXPORT_AGREEMENT_H
#define SHARED_CTE_EXPORT_AGREEMENT_H

#include "nodes/plannodes.h"

/* Each returns a predicate to follow "it", or NULL.  Inputs are not looked into. */

/* Why a node might treat the same row differently in another task. */
extern const char *task_dependence(PlannedStmt *stmt, Plan *plan);

/* Why two runs of a node, on the same rows in some order, might give other rows. */
extern const char *repetition_obstacle(PlannedStmt *stmt, Plan *plan);

#endif /* SHARED_CTE_EXPORT_AGREEMENT_H */
