/*
 * table_scans.h
 *		Other ways to read a table than the one in the finished plan.
 */
#ifndef SHARED_CTE_POSTPLAN_TABLE_SCANS_H
#define SHARED_CTE_POSTPLAN_TABLE_SCANS_H

#include "context/reason.h"
#include "postplan/changeover/changeover_plan.h"

/* What a scan of a table does, in terms of the table's own columns. */
typedef struct TableScan
{
	Index relid;
	List *targetlist;
	List *conditions; /* in the order in which they are tested */
} TableScan;

/* False unless the plan is a scan of a table, which any other method could replace. */
extern bool describe_table_scan(Plan *plan, TableScan *scan);

/* The plan's cost if the tables that it scans are in memory, as probes are priced. */
extern Cost cost_if_cached(PlannedStmt *stmt, Plan *plan);

/*
 * A scan with parameters, as a scan of the whole table and what remains to be
 * done with its rows.  In the two lists INNER_VAR is that scan.
 */
typedef struct SplitScan
{
	Plan *scan;
	List *conditions;
	List *targetlist;
} SplitScan;

/* The new scan uses no parameters but fixed_params. */
extern bool split_table_scan(PlanEdit *edit, Plan *plan, const Bitmapset *fixed_params,
							 SplitScan *split);

/* Likewise, given a node that scans the table; it gets new columns and conditions. */
extern bool split_scan(const TableScan *original, Plan *whole,
					   const Bitmapset *fixed_params, SplitScan *split);

/*
 * Makes a stand-in for the plan that was split, which joins one empty row with a lookup
 * in the whole scan; or returns why not.  eager is as for join_add_lookup().
 */
extern const Reason *look_up_split_scan(PlanEdit *edit, Plan *plan,
										const SplitScan *split, bool eager,
										Plan **stand_in);

/* Has such a stand-in take over once the plan's runs, of so many, have paid for it. */
extern const Reason *change_over_to_lookup(PlanEdit *edit, Plan **link,
										   const SplitScan *split, Calls calls);

#endif /* SHARED_CTE_POSTPLAN_TABLE_SCANS_H */
