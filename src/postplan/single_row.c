/*
 * single_row.c
 *		Recognizing the plans of short transactions.
 *
 * They take some tens of microseconds, and could not repay even our setting up.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_index.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "postplan/single_row.h"

static bool
probes_unique_key(Oid index_id, List *conditions)
{
	HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index_id));
	Bitmapset *keys = NULL;
	int key_count;
	bool unique;
	ListCell *cell;

	/* An index advisor's index is not in the catalog. */
	if (!HeapTupleIsValid(tuple))
		return false;
	key_count = ((Form_pg_index) GETSTRUCT(tuple))->indnkeyatts;
	unique = ((Form_pg_index) GETSTRUCT(tuple))->indisunique;
	ReleaseSysCache(tuple);

	foreach(cell, unique ? conditions : NIL)
	{
		OpExpr *condition = lfirst(cell);

		if (is_opclause(condition) && IsA(get_leftop(condition), Var) &&
			get_oprrest(condition->opno) == F_EQSEL)
			keys = bms_add_member(keys, ((Var *) get_leftop(condition))->varattno);
	}
	return bms_num_members(keys) == key_count;
}

bool
handles_single_row(PlanEdit *edit, const Plan *plan)
{
	const Plan *input = outerPlan(plan);

	check_stack_depth();
	if (plan->plan_rows > 1)
		return false;

	switch (nodeTag(plan))
	{
		case T_IndexScan:
			return probes_unique_key(((const IndexScan *) plan)->indexid,
									 ((const IndexScan *) plan)->indexqual);
		case T_IndexOnlyScan:
			return probes_unique_key(((const IndexOnlyScan *) plan)->indexid,
									 ((const IndexOnlyScan *) plan)->indexqual);
		case T_CteScan:
			return plan_edit_find_cte(edit, ((const CteScan *) plan)->ctePlanId)
				->single_row;
		case T_NestLoop:
			return handles_single_row(edit, input) &&
				   handles_single_row(edit, innerPlan(plan));
		case T_ModifyTable:
			return (IsA(input, Result) && outerPlan(input) == NULL) ||
				   handles_single_row(edit, input);
		case T_Limit:
		case T_LockRows:
		case T_Material:
		case T_Result:
		case T_Sort:
			return input != NULL && handles_single_row(edit, input);
		default:
			return false;
	}
}
