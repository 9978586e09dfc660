/*
 * primary_keys.h
 *		Which columns of a plan a table's primary key decides.
 */
#ifndef SHARED_CTE_POSTPLAN_PRIMARY_KEYS_H
#define SHARED_CTE_POSTPLAN_PRIMARY_KEYS_H

#include "nodes/plannodes.h"

/*
 * Those of an Agg's or Group's keys that it compares as an index would, as OUTER_VARs.
 */
extern List *plain_group_keys(const Plan *plan);

/* In the following, the columns are Vars over the plan's output, as OUTER_VAR. */

/* Is the plan a scan of a table, with its primary key among the columns? */
extern bool scans_primary_key(PlannedStmt *stmt, Plan *plan, List *columns);

/*
 * Do rows that agree in the keys have the column from one and the same row of a table?
 */
extern bool keys_decide_column(PlannedStmt *stmt, Plan *plan, List *keys, Var *column);

/*
 * Those of the columns that the node takes unchanged from that input, as the input's.
 */
extern List *columns_below(List *columns, const Plan *plan, const Plan *input);

#endif /* SHARED_CTE_POSTPLAN_PRIMARY_KEYS_H */
