/*
 * statement_constants.h
 *		Computing once what has one value for the whole statement.
 */
#ifndef SHARED_CTE_POSTPLAN_STATEMENT_CONSTANTS_H
#define SHARED_CTE_POSTPLAN_STATEMENT_CONSTANTS_H

#include "context/planning.h"

/* For a rewritten plan, once it has been chosen; no other edit may follow. */
extern void compute_constants_once(Planning *planning, PlannedStmt *stmt,
								   PlannedStmt *first_plan);

#endif /* SHARED_CTE_POSTPLAN_STATEMENT_CONSTANTS_H */
