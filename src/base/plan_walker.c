/*
 * plan_walker.c
 *		Walking a finished plan.  Core walks only PlanStates.
 */
#include "postgres.h"

#include "base/compat.h"
#include "miscadmin.h"
#include "nodes/extensible.h"
#include "nodes/nodeFuncs.h"

#include "base/plan_walker.h"

bool
is_our_node(const Plan *plan)
{
	static const char prefix[] = "SharedCte";

	return IsA(plan, CustomScan) &&
		   strncmp(((const CustomScan *) plan)->methods->CustomName, prefix,
				   sizeof(prefix) - 1) == 0;
}

static bool
visit_plan_list(List *plans, PlanVisitor visit, void *context)
{
	ListCell *cell;

	foreach(cell, plans)
	{
		if (visit((Plan **) &lfirst(cell), context))
			return true;
	}
	return false;
}

bool
plan_visit_children(Plan *plan, PlanVisitor visit, void *context)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	if (plan->lefttree && visit(&plan->lefttree, context))
		return true;
	if (plan->righttree && visit(&plan->righttree, context))
		return true;

	switch (nodeTag(plan))
	{
		case T_Append:
			return visit_plan_list(((Append *) plan)->appendplans, visit, context);
		case T_MergeAppend:
			return visit_plan_list(((MergeAppend *) plan)->mergeplans, visit, context);
		case T_BitmapAnd:
			return visit_plan_list(((BitmapAnd *) plan)->bitmapplans, visit, context);
		case T_BitmapOr:
			return visit_plan_list(((BitmapOr *) plan)->bitmapplans, visit, context);
		case T_CustomScan:
			return visit_plan_list(((CustomScan *) plan)->custom_plans, visit, context);
		case T_SubqueryScan:
			return visit(&((SubqueryScan *) plan)->subplan, context);
		default:
			return false;
	}
}

#define VISIT(expression)                                                              \
	((expression) != NULL && visit((Node *) (expression), context))

static bool
visit_pruning_steps(PartitionPruneInfo *pruning, ExpressionVisitor visit, void *context)
{
	ListCell *hierarchy;
	ListCell *cell;

	if (pruning == NULL)
		return false;

	foreach(hierarchy, pruning->prune_infos)
	{
		foreach(cell, (List *) lfirst(hierarchy))
		{
			PartitionedRelPruneInfo *table = lfirst(cell);

			if (VISIT(table->initial_pruning_steps) || VISIT(table->exec_pruning_steps))
				return true;
		}
	}
	return false;
}

bool
plan_visit_expressions(PlannedStmt *stmt, Plan *plan, ExpressionVisitor visit,
					   void *context)
{
#define FIELD(type, field) VISIT(((type *) plan)->field)

	if (VISIT(plan->targetlist) || VISIT(plan->qual))
		return true;

	switch (nodeTag(plan))
	{
		case T_Result:
			return FIELD(Result, resconstantqual);
		case T_ModifyTable:
			return FIELD(ModifyTable, withCheckOptionLists) ||
				   FIELD(ModifyTable, returningLists) ||
				   FIELD(ModifyTable, onConflictSet) ||
				   FIELD(ModifyTable, onConflictWhere) ||
				   FIELD(ModifyTable, mergeActionLists) ||
				   VISIT(merge_join_conditions((ModifyTable *) plan));
		case T_Append:
			return visit_pruning_steps(partition_prune_info(stmt, (Append *) plan),
									   visit, context);
		case T_MergeAppend:
			return visit_pruning_steps(partition_prune_info(stmt, (MergeAppend *) plan),
									   visit, context);
		case T_SampleScan:
			return FIELD(SampleScan, tablesample);
		case T_IndexScan:
			return FIELD(IndexScan, indexqual) || FIELD(IndexScan, indexqualorig) ||
				   FIELD(IndexScan, indexorderby) || FIELD(IndexScan, indexorderbyorig);
		case T_IndexOnlyScan:
			return FIELD(IndexOnlyScan, indexqual) ||
				   FIELD(IndexOnlyScan, recheckqual) ||
				   FIELD(IndexOnlyScan, indexorderby);
		case T_BitmapIndexScan:
			return FIELD(BitmapIndexScan, indexqual) ||
				   FIELD(BitmapIndexScan, indexqualorig);
		case T_BitmapHeapScan:
			return FIELD(BitmapHeapScan, bitmapqualorig);
		case T_TidScan:
			return FIELD(TidScan, tidquals);
		case T_TidRangeScan:
			return FIELD(TidRangeScan, tidrangequals);
		case T_FunctionScan:
			return FIELD(FunctionScan, functions);
		case T_TableFuncScan:
			return FIELD(TableFuncScan, tablefunc);
		case T_ValuesScan:
			return FIELD(ValuesScan, values_lists);
		case T_ForeignScan:
			return FIELD(ForeignScan, fdw_exprs) ||
				   FIELD(ForeignScan, fdw_recheck_quals);
		case T_CustomScan:
			return FIELD(CustomScan, custom_exprs);
		case T_NestLoop:
			return FIELD(Join, joinqual);
		case T_MergeJoin:
			return FIELD(Join, joinqual) || FIELD(MergeJoin, mergeclauses);
		case T_HashJoin:
			return FIELD(Join, joinqual) || FIELD(HashJoin, hashclauses) ||
				   FIELD(HashJoin, hashkeys);
		case T_Hash:
			return FIELD(Hash, hashkeys);
		case T_Memoize:
			return FIELD(Memoize, param_exprs);
		case T_WindowAgg:
			return FIELD(WindowAgg, startOffset) || FIELD(WindowAgg, endOffset) ||
				   FIELD(WindowAgg, runCondition);
		case T_Limit:
			return FIELD(Limit, limitOffset) || FIELD(Limit, limitCount);
		default:
			return false;
	}

#undef FIELD
}

typedef struct SubPlanWalk
{
	SubPlanVisitor visit;
	void *context;
} SubPlanWalk;

static bool
find_subplans(Node *node, void *context)
{
	SubPlanWalk *walk = context;

	if (node != NULL && IsA(node, TargetEntry))
		node = (Node *) ((TargetEntry *) node)->expr;
	if (node == NULL || IsA(node, Var) || IsA(node, Const))
		return false;
	if (IsA(node, SubPlan) && walk->visit((SubPlan *) node, walk->context))
		return true;
	return expression_tree_walker(node, find_subplans, context);
}

bool
plan_visit_subplans(PlannedStmt *stmt, Plan *plan, SubPlanVisitor visit, void *context)
{
	SubPlanWalk walk = {visit, context};

	return find_subplans((Node *) plan->initPlan, &walk) ||
		   plan_visit_expressions(stmt, plan, find_subplans, &walk);
}

typedef struct TreeWalk
{
	PlanVisitor visit;
	void *context;
} TreeWalk;

static bool
visit_tree(Plan **link, void *context)
{
	TreeWalk *walk = context;

	/* The planner leaves a hole in the list of subplans for each that it dropped. */
	if (*link == NULL)
		return false;
	return plan_visit_children(*link, visit_tree, walk) ||
		   walk->visit(link, walk->context);
}

bool
statement_visit_plans(PlannedStmt *stmt, PlanVisitor visit, void *context)
{
	TreeWalk walk = {visit, context};

	return visit_plan_list(stmt->subplans, visit_tree, &walk) ||
		   visit_tree(&stmt->planTree, &walk);
}

static bool
collect_params(Node *node, void *context)
{
	Bitmapset **params = context;

	if (node == NULL)
		return false;
	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		*params = bms_add_member(*params, ((Param *) node)->paramid);
	return expression_tree_walker(node, collect_params, context);
}

Bitmapset *
expression_params(Node *expression)
{
	Bitmapset *params = NULL;

	collect_params(expression, &params);
	return params;
}
