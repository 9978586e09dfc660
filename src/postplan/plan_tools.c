/*
 * plan_tools.c
 *		Making new nodes for a finished plan, and small questions about its old ones.
 */
#include "postgres.h"

#include "access/transam.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "base/plan_walker.h"
#include "postplan/plan_tools.h"

Plan *
make_plan_like(PlanEdit *edit, NodeTag tag, Size size, const Plan *model)
{
	Plan *plan = palloc0(size);

	NodeSetTag(plan, tag);
	plan->plan_node_id = edit->next_node_id++;
	plan->startup_cost = model->startup_cost;
	plan->total_cost = model->total_cost;
	plan->plan_rows = model->plan_rows;
	plan->plan_width = model->plan_width;
	plan->targetlist = model->targetlist;
	plan_add_params(plan, model->extParam);
	return plan;
}

Plan *
put_plan_over(Plan *plan, Plan *child)
{
	plan->targetlist = passthrough_target_list(child->targetlist, OUTER_VAR);
	plan->lefttree = child;
	return plan;
}

void
plan_add_params(Plan *plan, const Bitmapset *params)
{
	plan->extParam = bms_union(plan->extParam, params);
	plan->allParam = bms_union(plan->allParam, params);
}

static bool
has_tag(Plan **link, void *context)
{
	const NodeTag *tags = context;

	return nodeTag(*link) == tags[0] || nodeTag(*link) == tags[1] ||
		   plan_visit_children(*link, has_tag, context);
}

bool
plan_contains(Plan *plan, NodeTag tag, NodeTag other_tag)
{
	NodeTag tags[] = {tag, other_tag};

	return has_tag(&plan, tags);
}

bool
passes_columns_through(const Plan *plan)
{
	ListCell *output;
	ListCell *input;

	if (list_length(plan->targetlist) != list_length(plan->lefttree->targetlist))
		return false;

	forboth(output, plan->targetlist, input, plan->lefttree->targetlist)
	{
		TargetEntry *entry = lfirst_node(TargetEntry, output);

		if (!IsA(entry->expr, Var) || ((Var *) entry->expr)->varattno != entry->resno ||
			entry->resjunk != lfirst_node(TargetEntry, input)->resjunk)
			return false;
	}
	return true;
}

int
output_width(const Plan *plan)
{
	int width = 0;
	ListCell *cell;

	foreach(cell, plan->targetlist)
	{
		Node *column = (Node *) lfirst_node(TargetEntry, cell)->expr;

		width += get_typavgwidth(exprType(column), exprTypmod(column));
	}
	return width;
}

typedef struct Substitution
{
	int varno;
	List *target_list;
} Substitution;

static Node *
substitute(Node *node, void *context)
{
	Substitution *substitution = context;
	Var *var = (Var *) node;

	if (node == NULL)
		return NULL;
	if (IsA(node, Var) && var->varno == substitution->varno)
		return copyObjectImpl(
			get_tle_by_resno(substitution->target_list, var->varattno)->expr);
	return expression_tree_mutator(node, substitute, context);
}

Node *
substitute_columns(Node *expression, int varno, List *target_list)
{
	Substitution substitution = {varno, target_list};

	return substitute(expression, &substitution);
}

typedef struct OutputColumns
{
	Plan *plan;
	int varno;
} OutputColumns;

static Node *
add_vars_to_output(Node *node, void *context)
{
	OutputColumns *output = context;
	List **columns = &output->plan->targetlist;
	TargetEntry *entry;

	if (node == NULL)
		return NULL;
	if (!IsA(node, Var))
		return expression_tree_mutator(node, add_vars_to_output, context);

	entry = tlist_member((Expr *) node, *columns);
	if (entry == NULL)
	{
		entry = makeTargetEntry(copyObjectImpl(node),
								(AttrNumber) (list_length(*columns) + 1), NULL, false);
		*columns = lappend(*columns, entry);
	}
	return (Node *) makeVarFromTargetEntry(output->varno, entry);
}

Node *
refer_to_output(Node *expression, Plan *plan, int varno)
{
	return add_vars_to_output(expression, &(OutputColumns){plan, varno});
}

Plan *
sole_input(const Plan *plan)
{
	return IsA(plan, SubqueryScan) ? ((const SubqueryScan *) plan)->subplan
								   : outerPlan(plan);
}

/* Makes Vars with this varno OUTER_VARs, and returns true if there is anything else. */
static bool
uses_more_than_input(Node *node, void *varno)
{
	if (node == NULL)
		return false;
	if (!IsA(node, Var))
		return IsA(node, Aggref) || IsA(node, WindowFunc) || IsA(node, GroupingFunc) ||
			   expression_tree_walker(node, uses_more_than_input, varno);
	if (((Var *) node)->varno != *(int *) varno || ((Var *) node)->varattno <= 0)
		return true;
	((Var *) node)->varno = OUTER_VAR;
	return false;
}

Node *
restate_for_input(Node *expression, const Plan *plan)
{
	int varno = IsA(plan, SubqueryScan) || IsA(plan, CteScan)
					? (int) ((const Scan *) plan)->scanrelid
					: OUTER_VAR;
	Node *restated = substitute_columns(expression, OUTER_VAR, plan->targetlist);

	return uses_more_than_input(restated, &varno) ? NULL : restated;
}

bool
is_sum_or_difference(Node *node)
{
	char *name;

	if (!IsA(node, OpExpr) || ((OpExpr *) node)->opno >= FirstGenbkiObjectId ||
		!get_typbyval(exprType(node)))
		return false;
	name = get_opname(((OpExpr *) node)->opno);
	return strcmp(name, "+") == 0 || strcmp(name, "-") == 0;
}

Index
first_scanned_entry(const PlannedStmt *stmt, const Scan *scan)
{
	int entry = -1;

	if (!IsA(scan, ForeignScan))
		return scan->scanrelid;

	/* From 16, the outer joins that a server performs are among these. */
	do
		entry = bms_next_member(((const ForeignScan *) scan)->fs_relids, entry);
	while (rt_fetch(entry, stmt->rtable)->rtekind == RTE_JOIN);
	return entry;
}

double
in_tuple_costs(Cost cost)
{
	return cost / (cpu_tuple_cost > 0 ? cpu_tuple_cost : DEFAULT_CPU_TUPLE_COST);
}
