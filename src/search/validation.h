/*
 * validation.h
 *		What follows if a changed plan fails validation.
 */
#ifndef SHARED_CTE_SEARCH_VALIDATION_H
#define SHARED_CTE_SEARCH_VALIDATION_H

#include "nodes/plannodes.h"

/* Is the plan valid?  If not, warns that stock's is used, or raises an error. */
extern bool plan_passes_validation(PlannedStmt *stmt);

#endif /* SHARED_CTE_SEARCH_VALIDATION_H */
