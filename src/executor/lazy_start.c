/*
 * lazy_start.c
 *		What it takes to put off initializing part of a plan until it is needed.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/transam.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"

#include "base/function_calls.h"
#include "base/plan_walker.h"
#include "executor/lazy_start.h"

typedef struct HeldIndexes
{
	EState *estate;
	List *indexes;
} HeldIndexes;

static bool
can_be_dropped(Oid object, void *context)
{
	return object >= FirstUnpinnedObjectId;
}

/* An operator is needed, besides its function, to find how to hash or sort by it. */
static Oid
operator_of(Node *node)
{
	if (IsA(node, OpExpr) || IsA(node, DistinctExpr))
		return ((OpExpr *) node)->opno;
	return IsA(node, ScalarArrayOpExpr) ? ((ScalarArrayOpExpr *) node)->opno
										: InvalidOid;
}

static bool
may_use_droppable_object(Node *node, void *context)
{
	/* A column's type lasts as long as the column. */
	if (node == NULL || IsA(node, Var))
		return false;

	switch (nodeTag(node))
	{
		case T_BooleanTest:
		case T_BoolExpr:
		case T_CaseWhen:
		case T_List:
		case T_NullTest:
		case T_SortGroupClause:
		case T_TargetEntry:
			break;
		case T_Aggref:
		case T_ArrayExpr:
		case T_CaseExpr:
		case T_CaseTestExpr:
		case T_CoalesceExpr:
		case T_CoerceViaIO:
		case T_Const:
		case T_DistinctExpr:
		case T_FuncExpr:
		case T_MinMaxExpr:
		case T_NullIfExpr:
		case T_OpExpr:
		case T_Param:
		case T_RelabelType:
		case T_ScalarArrayOpExpr:
		case T_SQLValueFunction:
		case T_WindowFunc:
			if (can_be_dropped(exprType(node), NULL) ||
				can_be_dropped(operator_of(node), NULL) ||
				check_functions_in_node(node, can_be_dropped, NULL))
				return true;
			break;
		default:
			return true;
	}
	return expression_tree_walker(node, may_use_droppable_object, context);
}

bool
may_start_lazily(Node *expression)
{
	ListCell *cell;

	foreach(cell, functions_in_expression(expression))
	{
		if (is_restricted_function(lfirst_oid(cell)))
			return false;
	}
	return !may_use_droppable_object(expression, NULL);
}

static Oid
scanned_index(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_IndexScan:
			return ((const IndexScan *) plan)->indexid;
		case T_IndexOnlyScan:
			return ((const IndexOnlyScan *) plan)->indexid;
		case T_BitmapIndexScan:
			return ((const BitmapIndexScan *) plan)->indexid;
		default:
			return InvalidOid;
	}
}

/* A lock would keep other sessions away, but only a reference stops our own. */
static bool
hold_index(Plan **link, void *context)
{
	HeldIndexes *holding = context;
	Oid index = scanned_index(*link);

	if (OidIsValid(index))
	{
		RangeTblEntry *table =
			exec_rt_fetch(((Scan *) *link)->scanrelid, holding->estate);

		holding->indexes =
			lappend(holding->indexes, index_open(index, table->rellockmode));
	}
	return plan_visit_children(*link, hold_index, holding);
}

List *
hold_indexes(List *held, Plan *plan, EState *estate)
{
	HeldIndexes holding = {estate, held};

	hold_index(&plan, &holding);
	return holding.indexes;
}

void
release_indexes(List *held)
{
	ListCell *cell;

	foreach(cell, held)
		index_close(lfirst(cell), NoLock);
}
