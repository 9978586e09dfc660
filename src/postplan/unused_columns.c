/*
 * unused_columns.c
 *		Keeping a scan from returning columns that its parent ignores.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "base/plan_walker.h"
#include "postplan/unused_columns.h"

typedef struct ColumnUse
{
	int varno;
	Bitmapset *columns;
} ColumnUse;

static bool
note_used_columns(Node *node, void *context)
{
	ColumnUse *use = context;

	if (node != NULL && IsA(node, Var) && ((Var *) node)->varno == use->varno)
		use->columns = bms_add_member(use->columns, ((Var *) node)->varattno);
	return node != NULL && expression_tree_walker(node, note_used_columns, use);
}

static void
note_group_keys(const Agg *agg, ColumnUse *use)
{
	ListCell *cell;

	for (int i = 0; i < agg->numCols; i++)
		use->columns = bms_add_member(use->columns, agg->grpColIdx[i]);
	foreach(cell, agg->chain)
		note_group_keys(lfirst(cell), use);
}

void
blank_unused_columns(PlannedStmt *stmt, Plan *parent, Plan *scan)
{
	ColumnUse use = {scan == outerPlan(parent) ? OUTER_VAR : INNER_VAR};
	List *columns = NIL;
	ListCell *cell;

	if (IsA(parent, Agg))
		note_group_keys((Agg *) parent, &use);
	else if (IsA(parent, NestLoop))
	{
		foreach(cell, ((NestLoop *) parent)->nestParams)
			note_used_columns((Node *) lfirst_node(NestLoopParam, cell)->paramval,
							  &use);
	}
	else if (!IsA(parent, HashJoin) && !IsA(parent, MergeJoin) &&
			 !IsA(parent, Result) && !IsA(parent, ProjectSet))
		return;
	plan_visit_expressions(stmt, parent, note_used_columns, &use);

	foreach(cell, scan->targetlist)
	{
		TargetEntry *entry = flatCopyTargetEntry(lfirst(cell));
		Var *var = (Var *) entry->expr;

		if (IsA(var, Var) && !bms_is_member(entry->resno, use.columns))
			entry->expr =
				(Expr *) makeNullConst(var->vartype, var->vartypmod, var->varcollid);
		columns = lappend(columns, entry);
	}
	scan->targetlist = columns;
}
