/*
 * plan_tools.c
 *		Inspecting, copying and making parts of a finished plan, for the passes
 *		over recursions.
 */
#include "postgres.h"

#include "access/transam.h"
#include "base/compat.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "base/other_extensions.h"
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
renumber(Plan **link, void *context)
{
	(*link)->plan_node_id = ((PlanEdit *) context)->next_node_id++;
	return plan_visit_children(*link, renumber, context);
}

Plan *
copy_plan(PlanEdit *edit, const Plan *plan)
{
	Plan *copy = (Plan *) copyObjectImpl(plan);

	renumber(&copy, edit);
	return copy;
}

/*
 * Copies of a SubPlan share its plan, which is fine if each call runs it afresh.
 * But each would fill a hash table of its own, and only the first to be called
 * would notice that a parameter has changed.
 */
static bool
subplan_resists_duplication(SubPlan *subplan, void *context)
{
	PlannedStmt *stmt = context;
	Plan *plan = *subplan_link(stmt, subplan->plan_id);

	return subplan->useHashTable && (!bms_is_empty(plan->extParam) ||
									 plan_hazards(stmt, plan, HAZARDS_OF_REPEATING));
}

bool
expressions_can_be_duplicated(PlanEdit *edit, Plan *plan)
{
	return !plan_visit_subplans(edit->stmt, plan, subplan_resists_duplication,
								edit->stmt);
}

static bool
resists_duplication(Plan **link, void *context)
{
	PlanEdit *edit = context;
	Plan *plan = *link;

	/* An initplan's output, and the state of partition pruning, have one owner. */
	if (plan->initPlan != NIL ||
		(IsA(plan, Append) && partition_prune_info(edit->stmt, (Append *) plan)) ||
		(IsA(plan, MergeAppend) &&
		 partition_prune_info(edit->stmt, (MergeAppend *) plan)))
		return true;

	if (IsA(plan, CustomScan) && !neighbor_only_reads((CustomScan *) plan))
		return true;

	return !expressions_can_be_duplicated(edit, plan) ||
		   plan_visit_children(plan, resists_duplication, edit);
}

bool
plan_can_be_duplicated(PlanEdit *edit, Plan *plan)
{
	return !resists_duplication(&plan, edit);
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

typedef struct Origin
{
	PlanEdit *edit;
	Plan *plan; /* the node that has the expression */
} Origin;

/* The node, and its target list, that a Var with a special varno refers to. */
static List *
referenced_columns(Plan **plan, int varno)
{
	if (varno == INDEX_VAR)
	{
		if (IsA(*plan, IndexOnlyScan))
			return ((IndexOnlyScan *) *plan)->indextlist;
		if (IsA(*plan, ForeignScan))
			return ((ForeignScan *) *plan)->fdw_scan_tlist;
		return castNode(CustomScan, *plan)->custom_scan_tlist;
	}

	if (IsA(*plan, Append))
		*plan = linitial(((Append *) *plan)->appendplans);
	else if (IsA(*plan, MergeAppend))
		*plan = linitial(((MergeAppend *) *plan)->mergeplans);
	else
		*plan = varno == OUTER_VAR ? outerPlan(*plan) : innerPlan(*plan);
	return (*plan)->targetlist;
}

static bool
selects_record_field(Node *node)
{
	return IsA(node, FieldSelect) &&
		   exprType((Node *) ((FieldSelect *) node)->arg) == RECORDOID;
}

/* Something that EXPLAIN prints as this name: the column of a relation nobody scans. */
static Node *
named_value(PlanEdit *edit, Node *value, const char *name)
{
	RangeTblEntry *rte = makeNode(RangeTblEntry);

	rte->rtekind = RTE_RESULT;
	rte->eref = makeAlias("*RESULT*", list_make1(makeString(pstrdup(name))));
	edit->stmt->rtable = lappend(edit->stmt->rtable, rte);
	return (Node *) makeVar(list_length(edit->stmt->rtable), 1, exprType(value),
							exprTypmod(value), exprCollation(value), 0);
}

static Node *
trace_to_scans(Node *node, void *context)
{
	Origin origin = *(Origin *) context;

	if (node == NULL)
		return NULL;
	if (IsA(node, Var) && IS_SPECIAL_VARNO(((Var *) node)->varno))
	{
		List *columns = referenced_columns(&origin.plan, ((Var *) node)->varno);

		return trace_to_scans(
			(Node *) get_tle_by_resno(columns, ((Var *) node)->varattno)->expr,
			&origin);
	}

	/* These can be printed only from their own place in the plan. */
	if (IsA(node, Aggref))
		return named_value(origin.edit, node,
						   get_func_name(((Aggref *) node)->aggfnoid));
	if (IsA(node, WindowFunc))
		return named_value(origin.edit, node,
						   get_func_name(((WindowFunc *) node)->winfnoid));
	if (selects_record_field(node))
		return named_value(origin.edit, node,
						   psprintf("f%d", ((FieldSelect *) node)->fieldnum));
	if (IsA(node, GroupingFunc) || IsA(node, SubPlan) ||
		(IsA(node, Param) && ((Param *) node)->paramkind != PARAM_EXTERN))
		return named_value(origin.edit, node, "?column?");
	return expression_tree_mutator(node, trace_to_scans, &origin);
}

typedef struct FieldCount
{
	PlannedStmt *stmt;
	int highest;
} FieldCount;

static bool
count_selected_fields(Node *node, void *context)
{
	FieldCount *count = context;

	if (node == NULL)
		return false;
	if (selects_record_field(node))
		count->highest = Max(count->highest, ((FieldSelect *) node)->fieldnum);
	return expression_tree_walker(node, count_selected_fields, context);
}

static bool
count_fields_in_node(Plan **link, void *count)
{
	return plan_visit_expressions(((FieldCount *) count)->stmt, *link,
								  count_selected_fields, count);
}

List *
name_record_fields(PlanEdit *edit, List *columns)
{
	ListCell *cell;

	foreach(cell, columns)
	{
		TargetEntry *entry = lfirst_node(TargetEntry, cell);
		FieldCount count = {edit->stmt};
		RowExpr *row;

		if (exprType((Node *) entry->expr) == RECORDOID)
			statement_visit_plans(edit->stmt, count_fields_in_node, &count);
		if (count.highest == 0)
			continue;

		row = makeNode(RowExpr);
		row->args = list_make1(entry->expr);
		row->row_typeid = RECORDOID;
		row->row_format = COERCE_EXPLICIT_CALL;
		row->location = -1;
		for (int field = 1; field <= count.highest; field++)
			row->colnames = lappend(row->colnames, makeString(psprintf("f%d", field)));
		entry->expr = (Expr *) row;
	}
	return columns;
}

List *
describe_columns(PlanEdit *edit, Plan *plan)
{
	Origin origin = {edit, plan};

	return name_record_fields(
		edit, (List *) trace_to_scans((Node *) plan->targetlist, &origin));
}

static bool
find_first_leaf(Plan **link, void *leaf)
{
	*(Plan **) leaf = *link;
	if (!IsA(*link, BitmapHeapScan))
		plan_visit_children(*link, find_first_leaf, leaf);
	return true;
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

const char *
input_name(PlanEdit *edit, Plan *plan)
{
	RangeTblEntry *rte;

	find_first_leaf(&plan, &plan);
	if (IsA(plan, Result) || first_scanned_entry(edit->stmt, (Scan *) plan) == 0)
		return "a subquery";

	rte = rt_fetch(first_scanned_entry(edit->stmt, (Scan *) plan), edit->stmt->rtable);
	if (rte->rtekind == RTE_RELATION)
		return quote_identifier(get_rel_name(rte->relid));
	return quote_identifier(rte->ctename ? rte->ctename : rte->eref->aliasname);
}

typedef struct HazardSum
{
	PlannedStmt *stmt;
	Hazards wanted;
	Hazards found;
} HazardSum;

static bool
add_expression_hazards(Node *expression, void *context)
{
	HazardSum *sum = context;

	sum->found |= plan_expression_hazards(sum->stmt, expression, sum->wanted);
	return false;
}

Hazards
hazards_after_first_row(PlanEdit *edit, Plan *plan, Hazards wanted)
{
	HazardSum sum = {edit->stmt, wanted};

	check_stack_depth();
	switch (nodeTag(plan))
	{
		case T_Sort:
		case T_Hash:
			return 0;
		case T_Material:
		case T_Unique:
			return hazards_after_first_row(edit, outerPlan(plan), wanted);
		case T_Agg:
			if (((Agg *) plan)->aggstrategy != AGG_HASHED)
				sum.found = hazards_after_first_row(edit, outerPlan(plan), wanted);
			break;
		case T_HashJoin:
		case T_MergeJoin:
			/* Only a row of an inner join shows that both sides have started. */
			if (((Join *) plan)->jointype != JOIN_INNER)
				return plan_hazards(edit->stmt, plan, wanted);
			sum.found = hazards_after_first_row(edit, outerPlan(plan), wanted) |
						hazards_after_first_row(edit, innerPlan(plan), wanted);
			break;
		default:
			return plan_hazards(edit->stmt, plan, wanted);
	}
	plan_visit_expressions(edit->stmt, plan, add_expression_hazards, &sum);
	return sum.found;
}
