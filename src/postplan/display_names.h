/*
 * display_names.h
 *		Names for the columns and inputs of our nodes, in EXPLAIN and in decisions.
 */
#ifndef SHARED_CTE_POSTPLAN_DISPLAY_NAMES_H
#define SHARED_CTE_POSTPLAN_DISPLAY_NAMES_H

#include "postplan/plan_edit.h"

/*
 * EXPLAIN finds the names of an anonymous record's fields only below core's own
 * scans, and fails otherwise.  This gives them names in a custom_scan_tlist.
 */
extern List *name_record_fields(PlanEdit *edit, List *columns);

/*
 * A custom_scan_tlist with which EXPLAIN can name the plan's columns, for a
 * node that does not have the plan as its child.
 */
extern List *describe_columns(PlanEdit *edit, Plan *plan);

/* What a user would call an input: its first table or CTE. */
extern const char *input_name(PlanEdit *edit, Plan *plan);

#endif /* SHARED_CTE_POSTPLAN_DISPLAY_NAMES_H */
