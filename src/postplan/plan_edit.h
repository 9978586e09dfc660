/*
 * plan_edit.h
 *		Tools for changing a finished plan.
 */
#ifndef SHARED_CTE_POSTPLAN_PLAN_EDIT_H
#define SHARED_CTE_POSTPLAN_PLAN_EDIT_H

#include "nodes/extensible.h"

#include "analysis/hazard.h"
#include "context/planning.h"
#include "postplan/plan_context.h"

/* What the plan says about one CTE that core did not inline. */
typedef struct PlannedCte
{
	const char *name;
	int plan_id;  /* its producer, in PlannedStmt.subplans */
	int param_id; /* the parameter through which its readers meet */
	bool recursive;
	bool single_row; /* as for handles_single_row */
	List *readers;	 /* CteScans */

	struct PlannedSearch *search; /* for graph_searches.c */

	/* For producers.c */
	List *lookups;
	List *indexes; /* as for plan_lookup */
	bool shared;
	bool streams;
} PlannedCte;

/* One plan under improvement. */
typedef struct PlanEdit
{
	Planning *planning;
	PlannedStmt *stmt;
	List *ctes; /* PlannedCtes that have readers, producers before their readers */
	PlannedCte **ctes_by_plan_id;
	int next_node_id;

	bool has_expression_subplans; /* are there subplans other than initplans? */
	Bitmapset *initplan_params;	  /* the parameters that initplans set */
	Bitmapset *constant_params;	  /* those of them that never change */

	bool knows_side_effects; /* for stability.c */
	Hazards side_effects;

	bool knows_extremes; /* for min_max.c */
	List *extremes;

	/* Of the plan as the current pass found it, if that pass needs one */
	PlanContext *context;

	Cost *savings; /* for recost.c; by plan_node_id */
	int savings_length;
	Bitmapset
		*late_savings; /* the plan_node_ids of those that take many runs to begin */
} PlanEdit;

extern void plan_edit_begin(PlanEdit *edit, Planning *planning, PlannedStmt *stmt);

/* Call this before changing the plan of a statement that may have no CTE. */
extern void plan_edit_save_original(PlanEdit *edit);

extern PlannedCte *plan_edit_find_cte(PlanEdit *edit, int plan_id);

/* For a pass that has copied or dropped inputs, and with them their readers. */
extern void plan_edit_list_readers(PlanEdit *edit);

/* The name of a CTE that the plan, or one of its subplans, reads; or NULL. */
extern const char *plan_edit_cte_below(PlanEdit *edit, Plan *plan);

/* A reference to a PARAM_EXEC slot that holds values of the given expression. */
extern Param *make_exec_param(int id, const Node *value);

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

#endif /* SHARED_CTE_POSTPLAN_PLAN_EDIT_H */
