/*
 * report.h
 *		Telling the user what the validator found.
 */
#ifndef SHARED_CTE_VERIFY_REPORT_H
#define SHARED_CTE_VERIFY_REPORT_H

#include "nodes/plannodes.h"

/* Is the plan valid?  If not, warns that stock's is used, or raises an error. */
extern bool plan_passes_validation(PlannedStmt *stmt);

#endif /* SHARED_CTE_VERIFY_REPORT_H */
