/*
 * partial_aggregates.c
 *		Computing an aggregate from its results for parts of the rows.
 *
 * Core's own partial aggregation passes states of type internal, which a CTE cannot
 * hold.  So this is done in SQL, for the aggregates whose value then stays the same
 * to the last digit.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analysis/row_order.h"
#include "base/aggregates.h"
#include "rewrite/merging/partial_aggregates.h"

/* The argument is NULL for count(*). */
static Aggref *
make_aggregate(Oid function, Oid type, Expr *argument, Expr *filter)
{
	Aggref *call = makeNode(Aggref);

	call->aggfnoid = function;
	call->aggtype = type;
	call->aggstar = argument == NULL;
	if (argument != NULL)
	{
		call->args = list_make1(makeTargetEntry(argument, 1, NULL, false));
		call->aggargtypes = list_make1_oid(exprType((Node *) argument));
	}
	call->aggfilter = filter;
	call->aggkind = AGGKIND_NORMAL;
	call->aggsplit = AGGSPLIT_SIMPLE;
	call->aggno = call->aggtransno = call->location = -1;
	return call;
}

static Node *
make_zero(void)
{
	return (Node *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(0),
							  false, FLOAT8PASSBYVAL);
}

Node *
make_row_exists_test(Node *filter)
{
	Aggref *count = make_aggregate(F_COUNT_, INT8OID, NULL, (Expr *) filter);
	OpExpr *test =
		(OpExpr *) make_opclause(Int8LessOperator, BOOLOID, false, (Expr *) make_zero(),
								 (Expr *) count, InvalidOid, InvalidOid);

	test->opfuncid = F_INT8LT;
	return (Node *) test;
}

static Expr *
argument_of(const Aggref *call)
{
	return linitial_node(TargetEntry, call->args)->expr;
}

static bool
picks_extreme(Aggref *call)
{
	return OidIsValid(extreme_aggregate_order(call->aggfnoid)) &&
		   aggregate_ignores_order(call->aggfnoid, call->aggtype,
								   (Node *) argument_of(call));
}

bool
aggregate_ignores_repeats(Aggref *call)
{
	return call->aggdistinct != NIL || picks_extreme(call);
}

/* The sum of a column of bigints or numerics, which is a numeric. */
static Node *
total(Var *column)
{
	return (Node *) make_aggregate(column->vartype == INT8OID ? F_SUM_INT8
															  : F_SUM_NUMERIC,
								   NUMERICOID, (Expr *) column, NULL);
}

static Node *
bigint_total(Var *column)
{
	return (Node *) makeFuncExpr(F_INT8_NUMERIC, INT8OID, list_make1(total(column)),
								 InvalidOid, InvalidOid, COERCE_EXPLICIT_CAST);
}

static Node *
or_zero(Node *count)
{
	CoalesceExpr *result = makeNode(CoalesceExpr);

	result->coalescetype = INT8OID;
	result->args = list_make2(count, make_zero());
	result->location = -1;
	return (Node *) result;
}

/* This is the division that avg ends with.  If the count is zero the sum is null. */
static Node *
split_average(Aggref *call, Oid sum_function, PartialColumn column, void *context)
{
	Aggref *sum = make_aggregate(sum_function, get_func_rettype(sum_function),
								 argument_of(call), call->aggfilter);
	Aggref *count =
		make_aggregate(F_COUNT_ANY, INT8OID, argument_of(call), call->aggfilter);
	Node *dividend = total(column(sum, context));
	Node *divisor = total(column(count, context));

	return (Node *) makeFuncExpr(F_NUMERIC_DIV, NUMERICOID,
								 list_make2(dividend, divisor), InvalidOid, InvalidOid,
								 COERCE_EXPLICIT_CALL);
}

static Node *
split_extreme(Aggref *call, PartialColumn column, void *context)
{
	Aggref *whole = make_aggregate(call->aggfnoid, call->aggtype,
								   (Expr *) column(call, context), NULL);

	whole->aggcollid = call->aggcollid;
	whole->inputcollid = call->inputcollid;
	return (Node *) whole;
}

Node *
split_aggregate(Aggref *call, PartialColumn column, void *context)
{
	if (call->aggdistinct != NIL || call->aggorder != NIL)
		return NULL;

	switch (call->aggfnoid)
	{
		case F_COUNT_:
		case F_COUNT_ANY:
			return or_zero(bigint_total(column(call, context)));
		case F_SUM_INT2:
		case F_SUM_INT4:
			return bigint_total(column(call, context));
		case F_SUM_INT8:
		case F_SUM_NUMERIC:
			return total(column(call, context));
		case F_AVG_INT2:
			return split_average(call, F_SUM_INT2, column, context);
		case F_AVG_INT4:
			return split_average(call, F_SUM_INT4, column, context);
		case F_AVG_INT8:
			return split_average(call, F_SUM_INT8, column, context);
		case F_AVG_NUMERIC:
			return split_average(call, F_SUM_NUMERIC, column, context);
		default:
			return picks_extreme(call) ? split_extreme(call, column, context) : NULL;
	}
}
