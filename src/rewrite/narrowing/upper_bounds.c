/*
 * upper_bounds.c
 *		Ending a recursion or a window at the greatest count that its readers want.
 *
 * A depth or a rank only grows, so nothing that comes after a row beyond an upper
 * bound on it is within the bound.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_oper.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analysis/conditions.h"
#include "analysis/constants.h"
#include "analysis/core_behavior.h"
#include "analysis/filter.h"
#include "analysis/query_shape.h"
#include "analysis/sums.h"
#include "rewrite/narrowing/filter_translation.h"
#include "rewrite/narrowing/graph_walk.h"
#include "rewrite/narrowing/upper_bounds.h"

/* "column <= limit", or "column < limit" if it is exclusive. */
typedef struct UpperBound
{
	Var *column;
	Node *limit;
	bool exclusive;
} UpperBound;

/* The upper bound that a test puts on an integer column, if any. */
static bool
find_bound(Node *test, UpperBound *bound)
{
	OpExpr *comparison = (OpExpr *) test;
	int strategy;

	if (!IsA(test, OpExpr))
		return false;
	strategy = get_op_opfamily_strategy(comparison->opno, INTEGER_BTREE_FAM_OID);
	if (strategy != BTLessStrategyNumber && strategy != BTLessEqualStrategyNumber &&
		strategy != BTEqualStrategyNumber)
		return false;

	bound->column = copyObject((Var *) linitial(comparison->args));
	bound->limit = lsecond(comparison->args);
	bound->exclusive = strategy == BTLessStrategyNumber;
	return IsA(bound->column, Var) && is_constant_expression(bound->limit);
}

static Node *
make_test(UpperBound bound)
{
	Oid comparison = get_opfamily_member(
		INTEGER_BTREE_FAM_OID, bound.column->vartype, exprType(bound.limit),
		bound.exclusive ? BTLessStrategyNumber : BTLessEqualStrategyNumber);
	Expr *test = make_opclause(comparison, BOOLOID, false, (Expr *) bound.column,
							   (Expr *) bound.limit, InvalidOid, InvalidOid);

	Assert(OidIsValid(comparison));

	set_opfuncid((OpExpr *) test);
	return (Node *) test;
}

/*
 * Leaves a limit alone if that might overflow, which only weakens the test:
 *
 *		SELECT * FROM r WHERE depth < -2147483648
 */
static Node *
one_less(Node *limit)
{
	Const *one = makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(1),
						   false, true);
	Expr *difference = make_op(make_parsestate(NULL),
							   list_make2(makeString("pg_catalog"), makeString("-")),
							   limit, (Node *) one, NULL, -1);
	Node *safe = safe_constant(current_planning(), (Node *) difference);

	return safe != NULL ? safe : limit;
}

static bool
step_increments(const CteReader *work_table, AttrNumber column)
{
	Node *counted = incremented_operand(
		(Node *) get_tle_by_resno(work_table->level->query->targetList, column)->expr);

	return counted != NULL && column_of_entry(counted, work_table->rtindex) == column;
}

/*
 * The column must only grow.  If the step has "n - 1", wanted rows descend from
 * unwanted ones:
 *
 *		SELECT * FROM r WHERE n < 5
 */
static Node *
test_on_ancestor(Node *test, void *context)
{
	CteReader *work_table = context;
	UpperBound bound;

	if (!find_bound(test, &bound) ||
		!step_increments(work_table, bound.column->varattno))
		return NULL;

	bound.column->varnosyn = bound.column->varno = (int) work_table->rtindex;
	if (bound.exclusive)
		bound.limit = one_less(bound.limit);
	bound.exclusive = true;
	return make_test(bound);
}

Node *
depth_bound(const RecursiveStep *step, Node *filter)
{
	CteReader *work_table = step_direct_reader(step);

	if (work_table == NULL || filter_passes_nothing(filter))
		return NULL;
	return filter_map(filter, test_on_ancestor, work_table);
}

/* Is the column a rank, with nothing above its window to stop core's pushdown? */
static bool
is_rank(QueryLevel *level, AttrNumber column)
{
	Query *query = level->query;
	Node *value = (Node *) get_tle_by_resno(query->targetList, column)->expr;
	CteReader *reader;

	if (query->setOperations != NULL || query->distinctClause != NIL ||
		is_limited(query))
		return false;
	if (IsA(value, WindowFunc))
	{
		Oid function = ((WindowFunc *) value)->winfnoid;

		return function == F_ROW_NUMBER || function == F_RANK_ ||
			   function == F_DENSE_RANK_;
	}
	if (query->hasWindowFuncs || is_grouped(query) || !IsA(value, Var) ||
		sole_relation(value) <= 0)
		return false;

	check_stack_depth();
	reader = reader_at(level, ((Var *) value)->varno);
	level = source_at(level, ((Var *) value)->varno);
	return level != NULL && (reader == NULL || core_inlines(reader->cte)) &&
		   is_rank(level, ((Var *) value)->varattno);
}

/* Unlike an equality, a run condition leaves core's estimate of the rows as it was. */
static Node *
test_as_run_condition(Node *test, void *level)
{
	UpperBound bound;

	return find_bound(test, &bound) && is_rank(level, bound.column->varattno)
			   ? make_test(bound)
			   : NULL;
}

Node *
rank_bound(QueryLevel *level, Node *filter)
{
	List *bounds = NIL;
	ListCell *cell;

	foreach(cell, filter_conjuncts(filter_map(filter, test_as_run_condition, level)))
	{
		if (IsA(lfirst(cell), OpExpr))
			bounds = lappend(bounds, lfirst(cell));
	}
	return filter_and(bounds);
}
