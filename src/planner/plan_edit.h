/*
 * plan_edit.h
 *		Tools for changing a finished plan.
 */
#ifndef SHARED_CTE_PLAN_EDIT_H
#define SHARED_CTE_PLAN_EDIT_H

#include "nodes/extensible.h"

#include "planning.h"

/* What the plan says about one CTE that core did not inline. */
typedef struct PlannedCte
{
	const char *name;
	int plan_id;   /* its producer, in PlannedStmt.subplans */
	int param_id;  /* the parameter through which its readers meet */
	List *readers; /* CteScans */
} PlannedCte;

/* One plan under improvement. */
typedef struct PlanEdit
{
	Planning *planning;
	PlannedStmt *stmt;
	List *ctes; /* PlannedCtes that have readers, producers before their readers */
	int next_node_id;
} PlanEdit;

extern void plan_edit_begin(PlanEdit *edit, Planning *planning, PlannedStmt *stmt);

extern PlannedCte *plan_edit_find_cte(PlanEdit *edit, int plan_id);

/* A new PARAM_EXEC slot; InvalidOid for one that never holds a SQL value. */
extern int plan_edit_new_param(PlanEdit *edit, Oid type);

/* A target list of Vars with the given varno that repeats the columns of another. */
extern List *passthrough_target_list(List *target_list, int varno);

/*
 * A CustomScan that returns the rows of child, its lefttree, unchanged, and has
 * its estimates and parameters.
 */
extern CustomScan *plan_edit_wrap(PlanEdit *edit, Plan *child,
								  const CustomScanMethods *methods);

#endif /* SHARED_CTE_PLAN_EDIT_H */
