/*
 * plan_tools.h
 *		Making new nodes for a finished plan, and small questions about its old ones.
 */
#ifndef SHARED_CTE_POSTPLAN_PLAN_TOOLS_H
#define SHARED_CTE_POSTPLAN_PLAN_TOOLS_H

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

/* Does the node, or one below it, have one of these tags? */
extern bool plan_contains(Plan *plan, NodeTag tag, NodeTag other_tag);

/* Does the node return the columns of its lefttree, and nothing else? */
extern bool passes_columns_through(const Plan *plan);

/* Of the whole target list; plan_width counts only the columns that are needed. */
extern int output_width(const Plan *plan);

/* Replaces each Var with this varno by a copy of that entry of the target list. */
extern Node *substitute_columns(Node *expression, int varno, List *target_list);

/* Adds each Var to the node's output, and refers to it there by this varno. */
extern Node *refer_to_output(Node *expression, Plan *plan, int varno);

/* The lefttree, or the subplan of a SubqueryScan. */
extern Plan *sole_input(const Plan *plan);

/*
 * An expression over the node's output, as one over that input's, or a reader's
 * producer's; both are OUTER_VAR.  NULL if it needs more than their columns.
 */
extern Node *restate_for_input(Node *expression, const Plan *plan);

/* Is it a built-in + or - of integers, dates or the like? */
extern bool is_sum_or_difference(Node *node);

/* The scan's place in the range table; for a remote join, that of its first table. */
extern Index first_scanned_entry(const PlannedStmt *stmt, const Scan *scan);

/* A cost in units of cpu_tuple_cost. */
extern double in_tuple_costs(Cost cost);

#endif /* SHARED_CTE_POSTPLAN_PLAN_TOOLS_H */
