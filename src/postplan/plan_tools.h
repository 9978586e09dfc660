/*
 * plan_tools.h
 *		Inspecting, copying and making parts of a finished plan, for the passes
 *		over recursions.
 */
#ifndef SHARED_CTE_POSTPLAN_PLAN_TOOLS_H
#define SHARED_CTE_POSTPLAN_PLAN_TOOLS_H

#include "analysis/hazard.h"
#include "postplan/plan_edit.h"

/* A node with a new id, and the output, estimates and parameters of the model. */
extern Plan *make_plan_like(PlanEdit *edit, NodeTag tag, Size size, const Plan *model);

#define makePlanLike(edit, type, model)                                                \
	((type *) make_plan_like(edit, T_##type, sizeof(type), model))

/* A node of this type over child, whose rows it returns unchanged. */
#define makePlanOver(edit, type, child)                                                \
	((type *) put_plan_over((Plan *) makePlanLike(edit, type, child), child))

extern Plan *put_plan_over(Plan *plan, Plan *child);

extern void plan_add_params(Plan *plan, const Bitmapset *params);

/* A copy with ids of its own.  It can replace the original, or else: */
extern Plan *copy_plan(PlanEdit *edit, const Plan *plan);

/* Can a copy of the plan run beside the original? */
extern bool plan_can_be_duplicated(PlanEdit *edit, Plan *plan);

/* Likewise for the node's own expressions. */
extern bool expressions_can_be_duplicated(PlanEdit *edit, Plan *plan);

/* Does the node, or one below it, have one of these tags? */
extern bool plan_contains(Plan *plan, NodeTag tag, NodeTag other_tag);

/* Does the node return the columns of its lefttree, and nothing else? */
extern bool passes_columns_through(const Plan *plan);

/* Of the whole target list; plan_width counts only the columns that are needed. */
extern int output_width(const Plan *plan);

/* Replaces each Var with this varno by a copy of that entry of the target list. */
extern Node *substitute_columns(Node *expression, int varno, List *target_list);

/* Is it a built-in + or - of integers, dates or the like? */
extern bool is_sum_or_difference(Node *node);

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

/* The scan's place in the range table; for a remote join, that of its first table. */
extern Index first_scanned_entry(const PlannedStmt *stmt, const Scan *scan);

/* A cost in units of cpu_tuple_cost. */
extern double in_tuple_costs(Cost cost);

/* What a user would call an input: its first table or CTE. */
extern const char *input_name(PlanEdit *edit, Plan *plan);

/* The hazards of the work that is left once the plan has returned its first row. */
extern Hazards hazards_after_first_row(PlanEdit *edit, Plan *plan, Hazards wanted);

#endif /* SHARED_CTE_POSTPLAN_PLAN_TOOLS_H */
