/*
 * value_limits.c
 *		Calls that cannot fail, given the values that their arguments can have.
 *
 * People store 2147483647 to mean "no bound", so a table's column may hold any value
 * of its type.  A count, a rank, a narrower type and a recursion's depth may not.
 */
#include "postgres.h"

#include <float.h>
#include <math.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"

#include "analysis/sums.h"
#include "analysis/value_limits.h"
#include "context/assumption.h"

/* To pass either of these is to run out of time or disk. */
#define MOST_ROWS 1e15
#define MOST_STEPS 1e8

/* Columns that are each defined by two others would double the work at each level. */
#define MOST_COLUMNS_FOLLOWED 100

typedef struct Range
{
	double low;
	double high;
	bool is_relative; /* to the value that the traced column had a step earlier */
} Range;

typedef struct Trace
{
	int columns_left;

	/* The column of a recursion whose definition is being examined, if any */
	const QueryLevel *recursion;
	AttrNumber column;
} Trace;

/* One of the expressions that give a column its values. */
typedef struct Definition
{
	const QueryLevel *level;
	Node *expression;
} Definition;

static const Range unbounded = {-INFINITY, INFINITY};

static List *
definitions_of(const QueryLevel *level, AttrNumber column)
{
	List *definitions = NIL;
	ListCell *cell;

	check_stack_depth();
	if (level->query->setOperations == NULL)
	{
		Definition *definition = palloc(sizeof(Definition));

		definition->level = level;
		definition->expression =
			(Node *) get_tle_by_resno(level->query->targetList, column)->expr;
		return list_make1(definition);
	}

	foreach(cell, level->children)
	{
		if (((QueryLevel *) lfirst(cell))->rtindex != 0)
			definitions =
				list_concat(definitions, definitions_of(lfirst(cell), column));
	}
	return definitions;
}

/* The SELECT that defines the column, or NULL. */
static const QueryLevel *
follow_column(Trace *trace, const QueryLevel *level, const Var *var)
{
	if (level == NULL)
		return NULL;
	for (Index up = 0; up < var->varlevelsup; up++)
		level = level->parent;
	level = source_at(level, var->varno);
	return level != NULL && level->query->commandType == CMD_SELECT &&
				   var->varattno > 0 && --trace->columns_left >= 0
			   ? level
			   : NULL;
}

static Range
type_range(Oid type)
{
	if (type == INT2OID)
		return (Range){PG_INT16_MIN, PG_INT16_MAX};
	if (type == INT4OID)
		return (Range){PG_INT32_MIN, PG_INT32_MAX};
	return type == INT8OID ? (Range){(double) PG_INT64_MIN, (double) PG_INT64_MAX}
						   : unbounded;
}

static Range
constant_range(const Const *constant)
{
	double value;

	if (constant->constisnull)
		value = 0;
	else if (constant->consttype == INT2OID)
		value = DatumGetInt16(constant->constvalue);
	else if (constant->consttype == INT4OID)
		value = DatumGetInt32(constant->constvalue);
	else if (constant->consttype == INT8OID)
		value = (double) DatumGetInt64(constant->constvalue);
	else
		return unbounded;
	return (Range){value, value};
}

static double
magnitude(Range range)
{
	return range.is_relative ? INFINITY : Max(fabs(range.low), fabs(range.high));
}

static Range range_of(Trace *trace, const QueryLevel *level, Node *node);

/* A recursion's column starts from what other columns give, and moves in each step. */
static Range
column_range(Trace *trace, const QueryLevel *level, const Var *var)
{
	const QueryLevel *source = follow_column(trace, level, var);
	Trace outer = *trace;
	Range start = {INFINITY, -INFINITY};
	Range step = {0, 0};
	List *definitions;
	ListCell *cell;

	if (source == NULL)
		return unbounded;
	if (source == trace->recursion && var->varattno == trace->column)
		return (Range){.is_relative = true};

	definitions = definitions_of(source, var->varattno);
	if (!is_recursion(source) && list_length(definitions) == 1)
		return range_of(trace, source,
						((Definition *) linitial(definitions))->expression);

	trace->recursion = is_recursion(source) ? source : NULL;
	trace->column = var->varattno;
	foreach(cell, definitions)
	{
		Definition *definition = lfirst(cell);
		Range range =
			trace->recursion && value_is(definition->expression, IS_SMALL_START)
				? (Range){-SMALL_START, SMALL_START}
				: range_of(trace, definition->level, definition->expression);
		Range *hull = range.is_relative ? &step : &start;

		hull->low = Min(hull->low, range.low);
		hull->high = Max(hull->high, range.high);
	}
	trace->recursion = outer.recursion;
	trace->column = outer.column;
	return (Range){start.low + MOST_STEPS * step.low,
				   start.high + MOST_STEPS * step.high};
}

static Range
sum_range(Trace *trace, const QueryLevel *level, List *arguments, bool subtracts)
{
	Range left = range_of(trace, level, linitial(arguments));
	Range right = range_of(trace, level, lsecond(arguments));

	if (IsA(lsecond(arguments), Param) &&
		(left.is_relative || magnitude(left) < PG_INT32_MAX) &&
		value_is(lsecond(arguments), IS_SMALL_STEP))
		right = (Range){-SMALL_STEP, SMALL_STEP};
	if (right.is_relative && (left.is_relative || subtracts))
		return unbounded;
	if (subtracts)
		right = (Range){-right.high, -right.low};
	return (Range){left.low + right.low, left.high + right.high,
				   left.is_relative || right.is_relative};
}

/* What the call would return if no type limited it; unbounded if we cannot tell. */
static Range
result_range(Trace *trace, const QueryLevel *level, Node *call)
{
	List *arguments = NIL;
	double most;

	switch (called_function(call, &arguments))
	{
		INTEGER_OPERATOR(PL) : return sum_range(trace, level, arguments, false);
		INTEGER_OPERATOR(MI) : return sum_range(trace, level, arguments, true);
		INTEGER_OPERATOR(MUL)
			: most = magnitude(range_of(trace, level, linitial(arguments))) *
					 magnitude(range_of(trace, level, lsecond(arguments)));
		return isnan(most) ? unbounded : (Range){-most, most};
		case F_INT4MOD:
		case F_INT8MOD:
			most = magnitude(range_of(trace, level, lsecond(arguments)));
			return value_is(lsecond(arguments), IS_POSITIVE) ? (Range){-most, most}
															 : unbounded;
		case F_INT2_INT4:
		case F_INT2_INT8:
		case F_INT4_INT2:
		case F_INT4_INT8:
		case F_INT8_INT2:
		case F_INT8_INT4:
			return range_of(trace, level, linitial(arguments));
		case F_COUNT_:
		case F_COUNT_ANY:
		case F_DENSE_RANK_:
		case F_RANK_:
		case F_ROW_NUMBER:
			return (Range){0, MOST_ROWS};
		case F_ARRAY_LENGTH:
		case F_CARDINALITY:
		case F_LENGTH_TEXT:
			return (Range){0, MaxAllocSize};
		default:
			return unbounded;
	}
}

static Range
range_of(Trace *trace, const QueryLevel *level, Node *node)
{
	Range limits = type_range(exprType(node));
	Range range;

	check_stack_depth();
	if (IsA(node, Const))
		return constant_range((Const *) node);
	range = IsA(node, Var) ? column_range(trace, level, (Var *) node)
						   : result_range(trace, level, node);
	return range.is_relative
			   ? range
			   : (Range){Max(range.low, limits.low), Min(range.high, limits.high)};
}

/* Has it one dimension at most, which starts at 1? */
static bool
is_flat_array(Trace *trace, const QueryLevel *level, Node *node)
{
	List *arguments = NIL;
	const QueryLevel *source;
	Trace outer = *trace;
	bool is_flat = true;
	ListCell *cell;

	check_stack_depth();
	if (IsA(node, ArrayExpr))
		return !((ArrayExpr *) node)->multidims;
	if (IsA(node, Const))
	{
		ArrayType *array = ((Const *) node)->constisnull
							   ? NULL
							   : DatumGetArrayTypeP(((Const *) node)->constvalue);

		return array == NULL || ARR_NDIM(array) == 0 ||
			   (ARR_NDIM(array) == 1 && ARR_LBOUND(array)[0] == 1);
	}

	switch (called_function(node, &arguments))
	{
		case F_ARRAY_AGG_ANYNONARRAY:
			return true;
		case F_ARRAY_APPEND:
			return is_flat_array(trace, level, linitial(arguments));
		case F_ARRAY_PREPEND:
			return is_flat_array(trace, level, lsecond(arguments));
		case F_ARRAY_CAT:
			return is_flat_array(trace, level, linitial(arguments)) &&
				   is_flat_array(trace, level, lsecond(arguments));
		default:
			break;
	}

	source = IsA(node, Var) ? follow_column(trace, level, (Var *) node) : NULL;
	if (source == NULL ||
		(source == trace->recursion && ((Var *) node)->varattno == trace->column))
		return source != NULL;

	if (is_recursion(source))
	{
		trace->recursion = source;
		trace->column = ((Var *) node)->varattno;
	}
	foreach(cell, definitions_of(source, ((Var *) node)->varattno))
	{
		Definition *definition = lfirst(cell);

		is_flat =
			is_flat && is_flat_array(trace, definition->level, definition->expression);
	}
	trace->recursion = outer.recursion;
	trace->column = outer.column;
	return is_flat;
}

/* The rewriter counts the depth for SEARCH BREADTH FIRST in a field of a record. */
static bool
counts_search_depth(const QueryLevel *level, Node *argument)
{
	const Cte *cte = level && level->parent ? level->parent->body_of : NULL;

	return cte != NULL && cte->expr->search_clause != NULL &&
		   IsA(argument, FieldSelect);
}

/* Does the cast to numeric(p, s) leave room for whatever integer it is given? */
static bool
fits_precision(Trace *trace, const QueryLevel *level, Node *value, Node *modifier)
{
	List *arguments = NIL;
	Oid conversion = called_function(value, &arguments);
	int precision;
	int scale;

	if ((conversion != F_NUMERIC_INT2 && conversion != F_NUMERIC_INT4 &&
		 conversion != F_NUMERIC_INT8) ||
		!IsA(modifier, Const) || constant_range((Const *) modifier).low < VARHDRSZ)
		return false;

	/* Read like this, a negative scale is greater than any precision. */
	precision = (DatumGetInt32(((Const *) modifier)->constvalue) - VARHDRSZ) >> 16;
	scale = (DatumGetInt32(((Const *) modifier)->constvalue) - VARHDRSZ) & 0xffff;
	return scale < precision && magnitude(range_of(trace, level, linitial(arguments))) <
									pow(10, Min(precision - scale, DBL_MAX_10_EXP));
}

bool
stays_within_limits(const QueryLevel *level, Node *call)
{
	Trace trace = {.columns_left = MOST_COLUMNS_FOLLOWED};
	List *arguments = NIL;
	Range range;
	Range limits;

	switch (called_function(call, &arguments))
	{
		case InvalidOid:
			return false;
		case F_ARRAY_APPEND:
		case F_ARRAY_PREPEND:
		case F_ARRAY_CAT:
			return is_flat_array(&trace, level, call);
		case F_NUMERIC_NUMERIC_INT4:
			return fits_precision(&trace, level, linitial(arguments),
								  lsecond(arguments));
		case F_INT8INC:
			return counts_search_depth(level, linitial(arguments));
		default:
			range = result_range(&trace, level, call);
			limits = type_range(exprType(call));

			/* A double is too coarse to tell whether the very limit is passed. */
			return range.low > limits.low && range.high < limits.high;
	}
}

bool
is_never_negative(const QueryLevel *level, Node *integer)
{
	return range_of(&(Trace){.columns_left = MOST_COLUMNS_FOLLOWED}, level, integer)
			   .low >= 0;
}

bool
may_be_least_integer(const QueryLevel *level, Node *integer)
{
	return range_of(&(Trace){.columns_left = MOST_COLUMNS_FOLLOWED}, level, integer)
			   .low <= type_range(exprType(integer)).low;
}
