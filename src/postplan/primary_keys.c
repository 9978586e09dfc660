/*
 * primary_keys.c
 *		Which columns of a plan a table's primary key decides.
 *
 * In a plan for GROUP BY p.id, p.title, core groups by the primary key alone.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "analysis/equality.h"
#include "analysis/row_count.h"
#include "postplan/plan_tools.h"
#include "postplan/primary_keys.h"
#include "postplan/table_scans.h"

static List *
keys_with_default_equality(const Plan *input, int count, const AttrNumber *columns,
						   const Oid *operators)
{
	List *keys = NIL;

	for (int i = 0; i < count; i++)
	{
		Var *key = makeVarFromTargetEntry(
			OUTER_VAR, get_tle_by_resno(input->targetlist, columns[i]));

		if (is_default_equality(operators[i], getBaseType(key->vartype)))
			keys = lappend(keys, key);
	}
	return keys;
}

List *
plain_group_keys(const Plan *plan)
{
	const Agg *agg = (const Agg *) plan;
	const Group *group = (const Group *) plan;

	if (IsA(plan, Group))
		return keys_with_default_equality(outerPlan(plan), group->numCols,
										  group->grpColIdx, group->grpOperators);
	if (IsA(plan, Agg) && agg->groupingSets == NIL && agg->chain == NIL)
		return keys_with_default_equality(outerPlan(plan), agg->numCols, agg->grpColIdx,
										  agg->grpOperators);
	return NIL;
}

bool
scans_primary_key(PlannedStmt *stmt, Plan *plan, List *columns)
{
	TableScan scan;
	Bitmapset *missing;
	ListCell *cell;

	if (columns == NIL || !describe_table_scan(plan, &scan) ||
		(missing = primary_key_of(rt_fetch(scan.relid, stmt->rtable))) == NULL)
		return false;

	foreach(cell,
			(List *) substitute_columns((Node *) columns, OUTER_VAR, scan.targetlist))
	{
		Var *column = lfirst(cell);

		if (IsA(column, Var))
			missing = bms_del_member(missing, column->varattno -
												  FirstLowInvalidHeapAttributeNumber);
	}
	return bms_is_empty(missing);
}

List *
columns_below(List *columns, const Plan *plan, const Plan *input)
{
	int varno = input == innerPlan(plan) ? INNER_VAR : OUTER_VAR;
	List *below = NIL;
	ListCell *cell;

	if (IsA(plan, SubqueryScan))
		varno = (int) ((const Scan *) plan)->scanrelid;
	foreach(cell, columns)
	{
		Var *column =
			(Var *) substitute_columns(lfirst(cell), OUTER_VAR, plan->targetlist);

		if (IsA(column, Var) && column->varno == varno && column->varattno > 0)
			below = lappend(below, makeVar(OUTER_VAR, column->varattno, column->vartype,
										   column->vartypmod, column->varcollid, 0));
	}
	return below;
}

static bool
input_decides_column(PlannedStmt *stmt, Plan *plan, Plan *input, List *keys,
					 Var *column)
{
	List *below = input ? columns_below(list_make1(column), plan, input) : NIL;

	return below != NIL &&
		   keys_decide_column(stmt, input, columns_below(keys, plan, input),
							  linitial(below));
}

/* An outer join that makes the key null makes the rest of its row null too. */
bool
keys_decide_column(PlannedStmt *stmt, Plan *plan, List *keys, Var *column)
{
	check_stack_depth();
	if (keys == NIL)
		return false;

	switch (nodeTag(plan))
	{
		case T_Agg:
			if (((Agg *) plan)->groupingSets != NIL)
				return false;
			/* FALLTHROUGH */
		case T_Gather:
		case T_GatherMerge:
		case T_Group:
		case T_Hash:
		case T_HashJoin:
		case T_IncrementalSort:
		case T_Limit:
		case T_Material:
		case T_Memoize:
		case T_MergeJoin:
		case T_NestLoop:
		case T_Result:
		case T_Sort:
		case T_SubqueryScan:
		case T_WindowAgg:
			return input_decides_column(stmt, plan, sole_input(plan), keys, column) ||
				   input_decides_column(stmt, plan, innerPlan(plan), keys, column);
		default:
			return scans_primary_key(stmt, plan, keys) &&
				   IsA(get_tle_by_resno(plan->targetlist, column->varattno)->expr, Var);
	}
}
