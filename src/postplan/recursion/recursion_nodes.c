/*
 * recursion_nodes.c
 *		Replacing RecursiveUnion and WorkTableScan with nodes that make steps cheap.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "parser/parsetree.h"

#include "base/plan_walker.h"
#include "base/settings.h"
#include "base/with_list.h"
#include "executor/recursion.h"
#include "postplan/display_names.h"
#include "postplan/recursion/graph_searches.h"
#include "postplan/recursion/steps.h"

typedef struct Replacement
{
	PlanEdit *edit;
	RecursiveUnion **recursions; /* by wtParam */

	/* Of the scan in hand */
	RecursiveUnion *recursion;
	RangeTblEntry *work_table;
} Replacement;

static Plan **
find_recursive_union(PlanEdit *edit, const PlannedCte *cte)
{
	Plan **link = subplan_link(edit->stmt, cte->plan_id);

	/* A recursive CTE has no clauses of its own, but a pass may have wrapped it. */
	while (*link != NULL && !IsA(*link, RecursiveUnion))
		link = &(*link)->lefttree;
	return *link != NULL ? link : NULL;
}

/* A CustomScan with the estimates, children, expressions and parameters of a node. */
static CustomScan *
make_stand_in(Plan *original, const CustomScanMethods *methods)
{
	CustomScan *scan = makeNode(CustomScan);

	scan->scan.plan = *original;
	NodeSetTag(scan, T_CustomScan);
	scan->methods = methods;
	return scan;
}

static Node *
whole_row(Replacement *replacement)
{
	RowExpr *row = makeNode(RowExpr);
	ListCell *cell;

	foreach(cell, replacement->recursion->plan.targetlist)
		row->args = lappend(row->args, makeVarFromTargetEntry(INDEX_VAR, lfirst(cell)));
	row->row_typeid = RECORDOID;
	row->row_format = COERCE_IMPLICIT_CAST;
	row->colnames = copyObject(replacement->work_table->eref->colnames);
	row->location = -1;
	return (Node *) row;
}

/* A CustomScan that is not over a table refers to its scan tuple as INDEX_VAR. */
static Node *
refer_to_scan_tuple(Node *node, void *context)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Var))
	{
		Var *var = (Var *) copyObject(node);

		var->varno = INDEX_VAR;
		return var->varattno == InvalidAttrNumber ? whole_row(context) : (Node *) var;
	}
	return expression_tree_mutator(node, refer_to_scan_tuple, context);
}

static bool
replace_work_table_scan(Plan **link, void *context)
{
	Replacement *replacement = context;
	WorkTableScan *original = (WorkTableScan *) *link;
	Index relid;
	CustomScan *scan;

	if (!IsA(original, WorkTableScan) ||
		replacement->recursions[original->wtParam] == NULL)
		return false;
	replacement->recursion = replacement->recursions[original->wtParam];
	relid = original->scan.scanrelid;
	replacement->work_table = rt_fetch(relid, replacement->edit->stmt->rtable);

	scan = make_stand_in(*link, &work_table_methods);
	scan->scan.plan.targetlist =
		(List *) refer_to_scan_tuple((Node *) (*link)->targetlist, replacement);
	scan->scan.plan.qual =
		(List *) refer_to_scan_tuple((Node *) (*link)->qual, replacement);
	scan->custom_scan_tlist = name_record_fields(
		replacement->edit,
		passthrough_target_list(replacement->recursion->plan.targetlist, (int) relid));
	scan->custom_relids = bms_make_singleton(relid);
	scan->custom_private = list_make2(makeInteger(original->wtParam),
									  makeString(replacement->work_table->ctename));
	*link = &scan->scan.plan;
	return false;
}

static bool
was_union_all(PlanEdit *edit, const PlannedCte *cte)
{
	PlannerInfo *root =
		list_nth(edit->planning->candidate->core->subroots, cte->plan_id - 1);

	return may_keep_duplicates(castNode(SetOperationStmt, root->parse->setOperations));
}

static void
replace_recursion(PlanEdit *edit, const PlannedCte *cte)
{
	Plan **link = find_recursive_union(edit, cte);
	RecursiveUnion *original = castNode(RecursiveUnion, *link);
	CustomScan *scan = make_stand_in(*link, &recursion_methods);

	scan->scan.plan.targetlist =
		passthrough_target_list(original->plan.targetlist, INDEX_VAR);
	scan->custom_scan_tlist =
		passthrough_target_list(original->plan.targetlist, OUTER_VAR);
	original->plan = (Plan){.type = T_RecursiveUnion};
	scan->custom_private = list_make2(
		original, makeBoolean(original->numCols > 0 && was_union_all(edit, cte)));
	install_graph_search(edit, cte, scan);
	*link = &scan->scan.plan;
}

void
install_recursion_nodes(PlanEdit *edit)
{
	Replacement replacement = {.edit = edit};
	List *ctes = NIL;
	ListCell *cell;

	foreach(cell, settings.enable_recursion ? edit->ctes : NIL)
	{
		if (find_recursive_union(edit, lfirst(cell)) != NULL)
			ctes = lappend(ctes, lfirst(cell));
	}
	if (ctes == NIL)
		return;

	replacement.recursions =
		palloc0(list_length(edit->stmt->paramExecTypes) * sizeof(RecursiveUnion *));
	foreach(cell, ctes)
	{
		RecursiveUnion *recursion =
			(RecursiveUnion *) *find_recursive_union(edit, lfirst(cell));

		replacement.recursions[recursion->wtParam] = recursion;
	}

	/* A scan may be in a subplan: the term can have a WITH list of its own. */
	statement_visit_plans(edit->stmt, replace_work_table_scan, &replacement);
	foreach(cell, ctes)
		replace_recursion(edit, lfirst(cell));
}
