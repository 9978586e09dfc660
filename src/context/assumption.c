/*
 * assumption.c
 *		What is known about a constant, or assumed about an execution.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/string.h"
#include "executor/executor.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/numeric.h"

#include "base/attempt.h"
#include "context/assumption.h"
#include "context/planning.h"

typedef struct Value
{
	Oid type;
	Datum datum;
	bool isnull;
} Value;

typedef struct Computation
{
	List *expressions;
	ParamListInfo parameters;
} Computation;

/* The sign of number - n. */
static int
compare_number(Value number, int64 n)
{
	int64 integer;

	if (number.type == NUMERICOID)
		return DatumGetInt32(DirectFunctionCall2(numeric_cmp, number.datum,
												 NumericGetDatum(int64_to_numeric(n))));
	if (number.type == INT2OID)
		integer = DatumGetInt16(number.datum);
	else if (number.type == INT4OID)
		integer = DatumGetInt32(number.datum);
	else
		integer = DatumGetInt64(number.datum);
	return (integer > n) - (integer < n);
}

static bool
names_calendar_unit(const char *name)
{
	static const char *const units[] = {"year", "quarter", "month", "week", "day"};

	for (size_t i = 0; i < lengthof(units); i++)
	{
		if (pg_strcasecmp(name, units[i]) == 0)
			return true;
	}
	return false;
}

static bool
is_written_in_ascii(Value value)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(value.type, &output, &is_varlena);
	return pg_is_ascii(OidOutputFunctionCall(output, value.datum));
}

static bool
is_about_text(Property property)
{
	return property == IS_CALENDAR_UNIT || property == IS_LIKE_PATTERN ||
		   property == IS_ASCII;
}

static bool
applies_to_type(Property property, Oid type)
{
	if (property == IS_ASCII)
		return true;
	if (is_about_text(property))
		return type == TEXTOID || type == VARCHAROID;
	return type == INT2OID || type == INT4OID || type == INT8OID || type == NUMERICOID;
}

static bool
has_property(Value value, Property property)
{
	if (value.isnull)
		return property == IS_NOT_NEGATIVE || is_about_text(property);

	switch (property)
	{
		case IS_POSITIVE:
			return compare_number(value, 0) > 0;
		case IS_NOT_NEGATIVE:
			return compare_number(value, 0) >= 0;
		case IS_NOT_ZERO:
			return compare_number(value, 0) != 0;
		case IS_ZERO:
			return compare_number(value, 0) == 0;
		case IS_ONE:
			return compare_number(value, 1) == 0;
		case IS_SMALL_STEP:
			return compare_number(value, -SMALL_STEP) >= 0 &&
				   compare_number(value, SMALL_STEP) <= 0;
		case IS_SMALL_START:
			return compare_number(value, -SMALL_START) >= 0 &&
				   compare_number(value, SMALL_START) <= 0;
		case IS_CALENDAR_UNIT:
			return names_calendar_unit(TextDatumGetCString(value.datum));
		case IS_LIKE_PATTERN:
			return !pg_str_endswith(TextDatumGetCString(value.datum), "\\");
		case IS_ASCII:
			return is_written_in_ascii(value);
		case IS_COMPUTABLE:
		case IS_READ_TO_END:
			return true;
	}
	pg_unreachable();
}

Node *
without_widening(Node *node)
{
	if (IsA(node, RelabelType))
		return without_widening((Node *) ((RelabelType *) node)->arg);

	switch (IsA(node, FuncExpr) ? ((FuncExpr *) node)->funcid : InvalidOid)
	{
		case F_INT4_INT2:
		case F_INT8_INT2:
		case F_INT8_INT4:
		case F_NUMERIC_INT2:
		case F_NUMERIC_INT4:
		case F_NUMERIC_INT8:
			return without_widening(linitial(((FuncExpr *) node)->args));
		default:
			return node;
	}
}

bool
value_is(Node *node, Property property)
{
	Node *bare = without_widening(node);
	Const *constant = (Const *) bare;
	Param *parameter = (Param *) bare;

	if (IsA(bare, Const))
		return applies_to_type(property, constant->consttype) &&
			   has_property((Value){constant->consttype, constant->constvalue,
									constant->constisnull},
							property);

	/* One without a number is a stand-in of our own. */
	if (!IsA(bare, Param) || parameter->paramkind != PARAM_EXTERN ||
		parameter->paramid == 0 || !applies_to_type(property, parameter->paramtype) ||
		!may_assume(property))
		return false;
	assume(bare, property);
	return true;
}

static Boldness
boldness_of(Property property)
{
	if (property == IS_ZERO || property == IS_ONE)
		return ASSUME_ANYTHING;
	return property == IS_READ_TO_END ? ASSUME_WHOLE_READ : ASSUME_THE_USUAL;
}

bool
may_assume(Property property)
{
	Planning *planning = current_planning();
	Boldness needed = boldness_of(property);

	if (planning == NULL)
		return false;
	if (needed <= planning->boldness)
		return true;
	if (planning->wanted_boldness == ASSUME_NOTHING ||
		needed < planning->wanted_boldness)
		planning->wanted_boldness = needed;
	return false;
}

/* Assumptions are nodes, so that a plan can carry them. */
void
assume(Node *expression, Property property)
{
	Candidate *candidate = current_planning()->candidate;
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(candidate));

	Assert(boldness_of(property) <= current_planning()->boldness);
	candidate->assumptions = list_append_unique(
		candidate->assumptions,
		list_make2(copyObject(expression), makeInteger((int) property)));
	MemoryContextSwitchTo(caller);
}

/*
 * SELECT INTO, an SQL function and a driver's fetch size all stop early, and the
 * planner is not told.  A cursor is expected to.  An executor that has data to modify
 * cannot be exchanged for another.
 */
bool
statement_is_read_to_end(void)
{
	Planning *planning = current_planning();

	if (planning->for_export)
		return true;
	if ((planning->cursor_options & (CURSOR_OPT_FAST_PLAN | CURSOR_OPT_SCROLL)) ||
		planning->as_written->hasModifyingCTE || !may_assume(IS_READ_TO_END))
		return false;

	assume(NULL, IS_READ_TO_END);
	return true;
}

bool
assumes_whole_read(List *made)
{
	ListCell *cell;

	foreach(cell, made)
	{
		if (intVal(lsecond(lfirst(cell))) == IS_READ_TO_END)
			return true;
	}
	return false;
}

static bool
parameter_is(const Param *parameter, Property property, ParamListInfo parameters)
{
	ParamExternData workspace;
	ParamExternData *actual;

	if (parameter->paramid > parameters->numParams)
		return false;
	actual =
		parameters->paramFetch != NULL
			? parameters->paramFetch(parameters, parameter->paramid, true, &workspace)
			: &parameters->params[parameter->paramid - 1];
	return actual->ptype == parameter->paramtype &&
		   has_property((Value){actual->ptype, actual->value, actual->isnull},
						property);
}

static void
compute_all(void *argument)
{
	Computation *computation = argument;
	ExprContext *context = CreateStandaloneExprContext();
	ListCell *cell;

	context->ecxt_param_list_info = computation->parameters;
	MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	foreach(cell, computation->expressions)
	{
		bool isnull;

		(void) ExecEvalExpr(
			ExecInitExprWithParams(lfirst(cell), computation->parameters), context,
			&isnull);
	}
	MemoryContextSwitchTo(context->ecxt_per_query_memory);
	FreeExprContext(context, true);
}

bool
assumptions_hold(List *made, ParamListInfo parameters)
{
	Computation computation = {.parameters = parameters};
	ListCell *cell;

	foreach(cell, made)
	{
		Node *expression = linitial(lfirst(cell));
		Property property = (Property) intVal(lsecond(lfirst(cell)));

		if (property == IS_COMPUTABLE)
			computation.expressions = lappend(computation.expressions, expression);
		else if (property != IS_READ_TO_END &&
				 !parameter_is(castNode(Param, expression), property, parameters))
			return false;
	}
	return computation.expressions == NIL ||
		   attempt_evaluation(compute_all, &computation);
}
