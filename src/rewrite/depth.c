/*
 * depth.c
 *		Ending a recursion at the greatest depth that its readers want.
 *
 * If each step adds a positive constant to a column, then a row that has reached
 * an upper bound on that column has no descendant within the bound.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "rewrite/constants.h"
#include "rewrite/depth.h"
#include "rewrite/filter.h"
#include "rewrite/walk.h"

/* Below "n" and at most "n - 1" are the same, and the latter ends a step sooner. */
static Node *
preceding_integer(Node *bound)
{
	Const *constant = (Const *) bound;

	if (!IsA(bound, Const) || constant->consttype != INT4OID || constant->constisnull ||
		DatumGetInt32(constant->constvalue) == PG_INT32_MIN)
		return bound;
	constant = copyObject(constant);
	constant->constvalue = Int32GetDatum(DatumGetInt32(constant->constvalue) - 1);
	return (Node *) constant;
}

static Node *
test_on_ancestor(Node *test, void *context)
{
	CteReader *work_table = context;
	OpExpr *comparison = (OpExpr *) test;
	int strategy;
	Var *depth;
	Node *bound;
	Oid less;

	if (!IsA(test, OpExpr))
		return NULL;
	strategy = get_op_opfamily_strategy(comparison->opno, INTEGER_BTREE_FAM_OID);
	if (strategy != BTLessStrategyNumber && strategy != BTLessEqualStrategyNumber &&
		strategy != BTEqualStrategyNumber)
		return NULL;

	depth = linitial(comparison->args);
	bound = lsecond(comparison->args);
	if (!IsA(depth, Var) || !is_constant_expression(bound) ||
		!step_increments(work_table, depth->varattno))
		return NULL;

	depth = copyObject(depth);
	depth->varnosyn = depth->varno = (int) work_table->rtindex;
	less = get_opfamily_member(INTEGER_BTREE_FAM_OID, depth->vartype, exprType(bound),
							   BTLessStrategyNumber);
	if (strategy == BTLessStrategyNumber)
		bound = preceding_integer(bound);
	return (Node *) make_opclause(less, BOOLOID, false, (Expr *) depth, (Expr *) bound,
								  InvalidOid, InvalidOid);
}

Node *
depth_bound(const Step *step, Node *filter)
{
	CteReader *work_table = step_direct_reader(step);

	if (work_table == NULL || filter_passes_nothing(filter))
		return NULL;
	return filter_map(filter, test_on_ancestor, work_table);
}
