/*
 * display_names.c
 *		Names for the columns and inputs of our nodes, in EXPLAIN and in decisions.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "base/plan_walker.h"
#include "postplan/display_names.h"
#include "postplan/plan_tools.h"

typedef struct ExpressionOwner
{
	PlanEdit *edit;
	Plan *plan; /* the node that has the expression */
} ExpressionOwner;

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

/* A subquery's scan may return the sort keys that are not among its columns. */
static bool
is_unnamed_column(const PlannedStmt *stmt, const Var *column)
{
	return column->varattno >
		   list_length(rt_fetch(column->varno, stmt->rtable)->eref->colnames);
}

static Node *
trace_to_scans(Node *node, void *context)
{
	ExpressionOwner owner = *(ExpressionOwner *) context;

	if (node == NULL)
		return NULL;
	if (IsA(node, Var) && IS_SPECIAL_VARNO(((Var *) node)->varno))
	{
		List *columns = referenced_columns(&owner.plan, ((Var *) node)->varno);

		return trace_to_scans(
			(Node *) get_tle_by_resno(columns, ((Var *) node)->varattno)->expr, &owner);
	}

	/* These can be printed only from their own place in the plan. */
	if (IsA(node, Aggref))
		return named_value(owner.edit, node,
						   get_func_name(((Aggref *) node)->aggfnoid));
	if (IsA(node, WindowFunc))
		return named_value(owner.edit, node,
						   get_func_name(((WindowFunc *) node)->winfnoid));
	if (selects_record_field(node))
		return named_value(owner.edit, node,
						   psprintf("f%d", ((FieldSelect *) node)->fieldnum));
	if (IsA(node, GroupingFunc) || IsA(node, SubPlan) ||
		(IsA(node, Var) && is_unnamed_column(owner.edit->stmt, (Var *) node)) ||
		(IsA(node, Param) && ((Param *) node)->paramkind != PARAM_EXTERN))
		return named_value(owner.edit, node, "?column?");
	return expression_tree_mutator(node, trace_to_scans, &owner);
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
	ExpressionOwner owner = {edit, plan};

	return name_record_fields(
		edit, (List *) trace_to_scans((Node *) plan->targetlist, &owner));
}

static bool
find_first_leaf(Plan **link, void *leaf)
{
	*(Plan **) leaf = *link;
	if (!IsA(*link, BitmapHeapScan))
		plan_visit_children(*link, find_first_leaf, leaf);
	return true;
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
