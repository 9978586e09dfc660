/*
 * late_columns.h
 *		Computing expensive columns only for the rows that a Limit returns.
 */
#ifndef SHARED_CTE_POSTPLAN_LATE_COLUMNS_H
#define SHARED_CTE_POSTPLAN_LATE_COLUMNS_H

#include "postplan/plan_edit.h"

typedef struct LateColumns LateColumns;

/* Those that are worth it, or NULL.  This needs edit->context. */
extern LateColumns *find_late_columns(PlanEdit *edit, Limit *limit);

/* Returns the node that computes them, which is to take the Limit's place. */
extern Plan *postpone_columns(PlanEdit *edit, const LateColumns *late);

/* Is it such a node?  Then stock computes its columns below the Limit. */
extern bool computes_late_columns(const Plan *plan);

#endif /* SHARED_CTE_POSTPLAN_LATE_COLUMNS_H */
