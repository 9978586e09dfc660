/*
 * foreign_scans.h
 *		Other ways to read a foreign table than the one in the finished plan.
 *
 * An input, here, is a scan of one foreign table or an Append of such scans.  One
 * that has HAZARD_LOCKS cannot be split or restricted.
 */
#ifndef SHARED_CTE_POSTPLAN_FOREIGN_SCANS_H
#define SHARED_CTE_POSTPLAN_FOREIGN_SCANS_H

#include "context/reason.h"
#include "postplan/table_scans.h"

/* All of a statement's, of any kind. */
extern List *postgres_fdw_scans(PlannedStmt *stmt);

/* The ForeignScans of an input; NIL if the plan is anything else. */
extern List *remote_scans(PlanEdit *edit, Plan *plan);

/* Do the planner's estimates for the input rest on anything? */
extern bool remote_size_is_known(PlanEdit *edit, Plan *input);

/* Is the servers' work bounded?  A view may do any amount for its first row. */
extern bool remote_work_is_known(PlanEdit *edit, Plan *input);

/* The input's rows; or more, if the servers must read many that they do not send. */
extern double remote_work_in_rows(PlanEdit *edit, Plan *input);

/* Does the input send its servers a value that changes? */
extern bool sends_changing_value(PlanEdit *edit, Plan *input);

/* As split_table_scan, for the parameters that never change; or returns why not. */
extern const Reason *split_remote_input(PlanEdit *edit, Plan *input, SplitScan *split);

/*
 * A copy of the input whose servers also apply a condition, in which OUTER_VAR is
 * the input; or NULL.  Its rows are in no particular order.
 */
extern Plan *restrict_remote_input(PlanEdit *edit, Plan *input, Expr *condition);

#endif /* SHARED_CTE_POSTPLAN_FOREIGN_SCANS_H */
