/*
 * window_bounds.c
 *		How many rows of a partition a WindowAgg needs, if it has a run condition.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"

#include "postplan/window_bounds.h"

int64
greatest_rank(const WindowAgg *window)
{
	OpExpr *test = window->runConditionOrig ? linitial(window->runConditionOrig) : NULL;
	Const *bound = test != NULL ? lsecond(test->args) : NULL;

	if (bound == NULL || !IsA(bound, Const) || bound->constisnull)
		return 0;

	switch (test->opfuncid)
	{
		case F_INT84LE:
			return Max(DatumGetInt32(bound->constvalue), 0);
		case F_INT84LT:
			return Max(DatumGetInt32(bound->constvalue), 1) - 1;
		case F_INT8LE:
			return Max(DatumGetInt64(bound->constvalue), 0);
		case F_INT8LT:
			return Max(DatumGetInt64(bound->constvalue), 1) - 1;
		default:
			return 0;
	}
}

static bool
calls_other_function(Node *node, void *allowed)
{
	if (node == NULL)
		return false;
	if (IsA(node, WindowFunc))
		return !list_member_oid(allowed, ((WindowFunc *) node)->winfnoid);
	return expression_tree_walker(node, calls_other_function, allowed);
}

static bool
calls_only(const WindowAgg *window, List *functions)
{
	return !calls_other_function((Node *) list_make3(window->plan.targetlist,
													 window->plan.qual,
													 window->runConditionOrig),
								 functions);
}

bool
only_numbers_rows(const WindowAgg *window)
{
	return calls_only(window, list_make1_oid(F_ROW_NUMBER));
}

bool
only_ranks_rows(const WindowAgg *window)
{
	return calls_only(window, list_make2_oid(F_ROW_NUMBER, F_RANK_));
}
