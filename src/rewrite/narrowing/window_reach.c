/*
 * window_reach.c
 *		How far from a row, along one column, its window functions may look.
 */
#include "postgres.h"

#include <math.h>

#include "access/stratnum.h"
#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"

#include "analysis/row_order.h"
#include "base/aggregates.h"
#include "context/assumption.h"
#include "rewrite/narrowing/window_reach.h"

/* A double holds every integer up to twice this.  As a time, it is 126 years. */
#define GREATEST_DISTANCE 4e15

/*
 * No two time zones, nor one before and after a change of its clocks, differ by more.
 */
#define TIME_ZONE_SLACK (2.0 * USECS_PER_DAY)

#define LONGEST_MONTH 31.0

/* In the order of one window. */
typedef struct Span
{
	double back;
	double ahead;
} Span;

/* "1 month" is longer in some months, and "1 day" where the clocks change. */
static double
longest_duration(const Interval *span, Oid column_type)
{
	double days = span->month * LONGEST_MONTH + span->day;

	if (span->month < 0 || span->day < 0 || span->time < 0)
		return INFINITY;
	return days * USECS_PER_DAY + (double) span->time +
		   (days > 0 && column_type == TIMESTAMPTZOID ? TIME_ZONE_SLACK : 0);
}

static double
offset_value(const Const *offset, Oid column_type)
{
	Datum value = offset->constvalue;

	switch (offset->consttype)
	{
		case INT2OID:
			return DatumGetInt16(value);
		case INT4OID:
			return DatumGetInt32(value);
		case INT8OID:
			return (double) DatumGetInt64(value);
		case FLOAT8OID:
			return DatumGetFloat8(value);
		case NUMERICOID:
			return DatumGetFloat8(
					   DirectFunctionCall1(numeric_float8_no_overflow, value)) +
				   1;
		case INTERVALOID:
			return longest_duration(DatumGetIntervalP(value), column_type);
		default:
			return INFINITY;
	}
}

/* ROWS and GROUPS count rows, between which the gaps may have any length. */
static double
offset_distance(const WindowClause *window, Node *offset, Oid column_type)
{
	double distance;

	if (!(window->frameOptions & FRAMEOPTION_RANGE))
		return INFINITY;

	/* Core has computed it for the first plan, so this does not fail. */
	offset = eval_const_expressions(NULL, offset);
	if (!IsA(offset, Const) || ((Const *) offset)->constisnull)
		return INFINITY;
	distance = offset_value((Const *) offset, column_type);
	return distance >= 0 && distance <= GREATEST_DISTANCE ? ceil(distance) : INFINITY;
}

/* "RANGE BETWEEN '-1 day' FOLLOWING" is an error, and '1 month -30 days' is not. */
static Span
frame_span(const WindowClause *window, Oid column_type)
{
	int options = window->frameOptions;
	bool is_range = options & FRAMEOPTION_RANGE;
	double start = window->startOffset
					   ? offset_distance(window, window->startOffset, column_type)
					   : 0;
	double end =
		window->endOffset ? offset_distance(window, window->endOffset, column_type) : 0;
	Span span = {start, end};

	if (options & FRAMEOPTION_START_UNBOUNDED_PRECEDING)
		span.back = INFINITY;
	else if ((options & FRAMEOPTION_START_OFFSET_FOLLOWING) &&
			 !(is_range && isinf(start)))
		span.back = 0;

	if (options & FRAMEOPTION_END_UNBOUNDED_FOLLOWING)
		span.ahead = INFINITY;
	else if ((options & FRAMEOPTION_END_OFFSET_PRECEDING) && !(is_range && isinf(end)))
		span.ahead = 0;
	return span;
}

static Span
call_span(const WindowFunc *call, const WindowClause *window, Oid column_type)
{
	const Span behind = {INFINITY, 0};
	const Span ahead = {0, INFINITY};
	const Span anywhere = {INFINITY, INFINITY};

	switch (call->winfnoid)
	{
		case F_DENSE_RANK_:
		case F_LAG_ANYELEMENT:
		case F_RANK_:
		case F_ROW_NUMBER:
			return behind;
		case F_LAG_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE:
		case F_LAG_ANYELEMENT_INT4:
			return value_is(lsecond(call->args), IS_NOT_NEGATIVE) ? behind : anywhere;
		case F_LEAD_ANYELEMENT:
			return ahead;
		case F_LEAD_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE:
		case F_LEAD_ANYELEMENT_INT4:
			return value_is(lsecond(call->args), IS_NOT_NEGATIVE) ? ahead : anywhere;
		case F_FIRST_VALUE:
		case F_LAST_VALUE:
		case F_NTH_VALUE:
			return frame_span(window, column_type);
		default:
			return call->winagg ? frame_span(window, column_type) : anywhere;
	}
}

static bool
is_key_in_family(const SortGroupClause *key, const TargetEntry *column, Oid family)
{
	return key != NULL && key->tleSortGroupRef == column->ressortgroupref &&
		   op_in_opfamily(key->eqop, family);
}

static void
add_call(WindowReach *reach, const WindowFunc *call, const WindowClause *window,
		 TargetEntry *column, Oid family)
{
	SortGroupClause *key = window->orderClause ? linitial(window->orderClause) : NULL;
	bool ascends;
	Span span;

	if (is_key_in_family(get_sortgroupref_clause_noerr(column->ressortgroupref,
													   window->partitionClause),
						 column, family))
		return;
	if (!is_key_in_family(key, column, family) || !op_in_opfamily(key->sortop, family))
	{
		reach->distance[TO_LESSER] = reach->distance[TO_GREATER] = INFINITY;
		return;
	}

	span = call_span(call, window, getBaseType(exprType((Node *) column->expr)));
	ascends = get_op_opfamily_strategy(key->sortop, family) == BTLessStrategyNumber;
	reach->distance[TO_LESSER] =
		Max(reach->distance[TO_LESSER], ascends ? span.back : span.ahead);
	reach->distance[TO_GREATER] =
		Max(reach->distance[TO_GREATER], ascends ? span.ahead : span.back);
	reach->needs_nulls |= isinf(key->nulls_first ? span.back : span.ahead);
}

WindowReach
window_reach(const Query *query, List *calls, TargetEntry *column, Oid family)
{
	WindowReach reach = {0};
	ListCell *cell;

	foreach(cell, calls)
		add_call(&reach, lfirst(cell), window_of(query, lfirst(cell)), column, family);
	return reach;
}

static bool
is_time(Oid type)
{
	return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

/* What can be added to a value of the type, or NULL. */
static Const *
make_distance(Oid type, double distance)
{
	Interval *span;

	if (type == INT2OID || type == INT4OID || type == INT8OID)
		return makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
						 Int64GetDatum((int64) distance), false, FLOAT8PASSBYVAL);
	if (type == FLOAT4OID || type == FLOAT8OID)
		return makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8),
						 Float8GetDatum(distance), false, FLOAT8PASSBYVAL);
	if (type == NUMERICOID)
		return makeConst(NUMERICOID, -1, InvalidOid, -1,
						 NumericGetDatum(int64_to_numeric((int64) distance)), false,
						 false);
	if (!is_time(type))
		return NULL;

	span = palloc0(sizeof(Interval));
	span->time = (TimeOffset) distance;
	return makeConst(INTERVALOID, -1, InvalidOid, sizeof(Interval),
					 IntervalPGetDatum(span), false, false);
}

static Node *
make_sum(const char *sign, Node *left, Node *right)
{
	Oid opno = OpernameGetOprid(
		list_make2(makeString("pg_catalog"), makeString(pstrdup(sign))), exprType(left),
		exprType(right));
	Expr *sum = make_opclause(opno, get_op_rettype(opno), false, copyObjectImpl(left),
							  (Expr *) right, InvalidOid, InvalidOid);

	set_opfuncid((OpExpr *) sum);
	return (Node *) sum;
}

Node *
move_bound(Node *bound, Oid column_type, Direction direction, double distance)
{
	Oid type = exprType(bound);
	bool converts = (type == TIMESTAMPTZOID) != (column_type == TIMESTAMPTZOID);
	Const *step = make_distance(type, distance + (converts ? TIME_ZONE_SLACK : 0));

	return step ? make_sum(direction == TO_LESSER ? "-" : "+", bound, (Node *) step)
				: NULL;
}

static bool
is_valid_offset(const WindowClause *window, Node *offset, Oid key_type)
{
	if (offset == NULL)
		return true;
	if (window->frameOptions & FRAMEOPTION_RANGE)
		return !isinf(offset_distance(window, offset, key_type));
	return value_is(offset, IS_POSITIVE);
}

/*
 * Numbers are compared without overflow.  A date becomes a timestamp, which is shorter.
 */
bool
find_frame_overflows(const Query *query, const WindowClause *window,
					 bool overflows[DIRECTIONS])
{
	int options = window->frameOptions;
	bool has_distance = (options & FRAMEOPTION_RANGE) &&
						(options & (FRAMEOPTION_START_OFFSET | FRAMEOPTION_END_OFFSET));
	Oid type = has_distance ? getBaseType(exprType(get_sortgroupclause_expr(
								  linitial(window->orderClause), query->targetList)))
							: InvalidOid;
	bool looks_back = options & (FRAMEOPTION_START_OFFSET_PRECEDING |
								 FRAMEOPTION_END_OFFSET_PRECEDING);
	bool looks_ahead = options & (FRAMEOPTION_START_OFFSET_FOLLOWING |
								  FRAMEOPTION_END_OFFSET_FOLLOWING);

	overflows[TO_LESSER] =
		is_time(type) && (window->inRangeAsc ? looks_back : looks_ahead);
	overflows[TO_GREATER] =
		type == DATEOID ||
		(is_time(type) && (window->inRangeAsc ? looks_ahead : looks_back));
	return (!has_distance || make_distance(type, 0) != NULL) &&
		   is_valid_offset(window, window->startOffset, type) &&
		   is_valid_offset(window, window->endOffset, type);
}

/*
 * A margin, and then a frame, may each span the greatest distance.  The difference
 * fails for an infinite bound, which keeps nothing out.
 */
Node *
try_surroundings(Node *bound, Oid column_type)
{
	return make_sum("-",
					move_bound(bound, column_type, TO_GREATER, 2 * GREATEST_DISTANCE),
					move_bound(bound, column_type, TO_LESSER, 2 * GREATEST_DISTANCE));
}

/*
 * No table has enough such values for their sum, or that of their squares, to overflow.
 */
static bool
is_moderate_float(Node *value)
{
	FuncExpr *cast = (FuncExpr *) value;

	return exprType(value) == FLOAT4OID ||
		   (IsA(cast, FuncExpr) &&
			(cast->funcid == F_FLOAT8_INT2 || cast->funcid == F_FLOAT8_INT4 ||
			 cast->funcid == F_FLOAT8_INT8 || cast->funcid == F_FLOAT8_FLOAT4));
}

/* The sum of -1e308, 1e308 and 1e308 overflows without the first. */
bool
may_fail_on_part_of_frame(const WindowFunc *call)
{
	Oid result = call->wintype;

	if (call->winfnoid >= FirstGenbkiObjectId)
		return true;
	if (!call->winagg || OidIsValid(extreme_aggregate_order(call->winfnoid)))
		return false;
	if (result == FLOAT8OID)
		return list_length(call->args) > 1 || !is_moderate_float(linitial(call->args));
	return result == FLOAT4OID || result == INTERVALOID || result == MONEYOID;
}
