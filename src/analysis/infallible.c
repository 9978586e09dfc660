/*
 * infallible.c
 *		Which calls cannot raise an error.
 *
 * The catalogs say only whether a function is leakproof.  That leaves out such
 * everyday functions as numeric comparison, and allows an error whose message shows
 * no argument.  Running out of memory, disk or numeric's 131,072 digits does not count
 *as raising.
 */
#include "postgres.h"

#include <math.h>

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "analysis/constants.h"
#include "analysis/equality.h"
#include "analysis/infallible.h"
#include "analysis/overflow.h"
#include "analysis/value_limits.h"
#include "base/aggregates.h"
#include "context/assumption.h"

#define COMPARISONS(prefix, suffix)                                                    \
	F_##prefix##_EQ##suffix, F_##prefix##_NE##suffix, F_##prefix##_LT##suffix,         \
		F_##prefix##_LE##suffix, F_##prefix##_GT##suffix, F_##prefix##_GE##suffix

static const Oid infallible_functions[] = {
	COMPARISONS(NUMERIC, ),
	COMPARISONS(DATE, _TIMESTAMP),
	COMPARISONS(DATE, _TIMESTAMPTZ),
	COMPARISONS(TIMESTAMP, _DATE),
	COMPARISONS(TIMESTAMPTZ, _DATE),
	COMPARISONS(TIMESTAMP, _TIMESTAMPTZ),
	COMPARISONS(TIMESTAMPTZ, _TIMESTAMP),
	F_ENUM_EQ,
	F_ENUM_NE,
	F_NUMERIC_INT2,
	F_NUMERIC_INT4,
	F_NUMERIC_INT8,
	F_NUMERIC_ABS,
	F_ABS_NUMERIC,
	F_NUMERIC_UMINUS,
	F_NUMERIC_ADD,
	F_NUMERIC_SUB,
	F_NUMERIC_MUL,
	F_TEXT_BPCHAR,
	F_LENGTH_TEXT,
	F_LOWER_TEXT,
	F_UPPER_TEXT,
	F_BTRIM_TEXT,
	F_BTRIM_TEXT_TEXT,
	F_LEFT,
	F_RIGHT,
	F_TEXTCAT,
	F_MD5_TEXT,
	F_TEXTIN,
	F_INT2OUT,
	F_INT4OUT,
	F_INT8OUT,
	F_NUMERIC_OUT,
	F_UUID_OUT,
	F_INTERVAL_OUT,
	F_JSONB_ARRAY_ELEMENT,
	F_JSONB_ARRAY_ELEMENT_TEXT,
	F_JSONB_CONTAINS,
	F_JSONB_EXISTS,
	F_JSONB_OBJECT_FIELD,
	F_JSONB_OBJECT_FIELD_TEXT,
	F_JSONB_TYPEOF,
	F_DATE_TIMESTAMP,
	F_DATE_TIMESTAMPTZ,
	F_NOW,
	F_ROUND_NUMERIC,
	F_SCALE,
	F_OCTET_LENGTH_BPCHAR,
	F_OCTET_LENGTH_TEXT,
	F_ARRAY_LENGTH,
	F_CARDINALITY,
	F_UNNEST_ANYARRAY,
	F_ARRAY_AGG_ANYNONARRAY,
	F_STRING_AGG_TEXT_TEXT,
	F_COUNT_,
	F_COUNT_ANY,
	F_SUM_INT2,
	F_SUM_INT4,
	F_SUM_INT8,
	F_AVG_INT2,
	F_AVG_INT4,
	F_AVG_INT8,
	F_SUM_NUMERIC,
	F_AVG_NUMERIC,
	F_ROW_NUMBER,
	F_RANK_,
	F_DENSE_RANK_,
	F_FIRST_VALUE,
	F_LAST_VALUE,
	F_LAG_ANYELEMENT,
	F_LEAD_ANYELEMENT,
};

/* The latest answers of function_is_infallible(), which is asked about every call. */
typedef struct Verdict
{
	Oid function;
	bool is_infallible;
} Verdict;

static Verdict verdicts[127];

static bool
is_listed(Oid function)
{
	for (size_t i = 0; i < lengthof(infallible_functions); i++)
	{
		if (infallible_functions[i] == function)
			return true;
	}
	return false;
}

/* circle_lt() computes areas, which overflow, and an oidvector can be malformed. */
static bool
takes_shape_or_vector(Oid function)
{
	Oid *types;
	int count;
	char category;
	bool is_preferred;

	get_func_signature(function, &types, &count);
	if (count == 0)
		return false;
	get_type_category_preferred(types[0], &category, &is_preferred);
	return category == TYPCATEGORY_GEOMETRIC || category == TYPCATEGORY_ARRAY;
}

/* A superuser can change whether a built-in function is leakproof. */
static void
forget_verdicts(Datum argument, int cache, uint32 hash)
{
	memset(verdicts, 0, sizeof(verdicts));
}

bool
function_is_infallible(Oid function)
{
	static bool is_registered;
	Verdict *verdict = &verdicts[function % lengthof(verdicts)];

	if (function >= FirstGenbkiObjectId || !OidIsValid(function))
		return false;
	if (!is_registered)
		CacheRegisterSyscacheCallback(PROCOID, forget_verdicts, (Datum) 0);
	is_registered = true;

	if (verdict->function != function)
	{
		bool is_infallible = is_listed(function) || (get_func_leakproof(function) &&
													 !takes_shape_or_vector(function));

		*verdict = (Verdict){function, is_infallible};
	}
	return verdict->is_infallible;
}

static bool
is_collatable(Node *node, void *context)
{
	Oid type;

	if (node == NULL)
		return false;
	if (IsA(node, List) || IsA(node, TargetEntry))
		return expression_tree_walker(node, is_collatable, context);

	/* Most are one of these, and need no look at the catalog. */
	type = exprType(node);
	return type != INT4OID && type != INT8OID && type != NUMERICOID &&
		   type_is_collatable(type);
}

/* These calls also have children that are not expressions, and have no type. */
static bool
has_collatable_input(Node *call)
{
	if (IsA(call, Aggref))
		return is_collatable((Node *) ((Aggref *) call)->args, NULL) ||
			   is_collatable((Node *) ((Aggref *) call)->aggdirectargs, NULL);
	if (IsA(call, WindowFunc))
		return is_collatable((Node *) ((WindowFunc *) call)->args, NULL);
	return expression_tree_walker(call, is_collatable, NULL);
}

/* Even a leakproof comparison fails if its inputs' collations conflict. */
static bool
lacks_collation(Node *call)
{
	if (IsA(call, RowCompareExpr))
	{
		RowCompareExpr *comparison = (RowCompareExpr *) call;
		ListCell *collation;
		ListCell *argument;

		forboth(collation, comparison->inputcollids, argument, comparison->largs)
		{
			if (!OidIsValid(lfirst_oid(collation)) &&
				is_collatable(lfirst(argument), NULL))
				return true;
		}
		return false;
	}
	return !OidIsValid(exprInputCollation(call)) && has_collatable_input(call);
}

static bool
has_deterministic_collation(Node *call)
{
	Oid collation = exprInputCollation(call);

	return OidIsValid(collation) && get_collation_isdeterministic(collation);
}

/* LIKE rejects a pattern that ends with its escape, and some collations. */
static bool
is_valid_like(OpExpr *like)
{
	return has_deterministic_collation((Node *) like) &&
		   value_is(lsecond(like->args), IS_LIKE_PATTERN);
}

/* min, max, bool_and and the like only compare. */
static bool
aggregate_only_compares(Oid function)
{
	Oid comparison = extreme_aggregate_order(function);

	return OidIsValid(comparison) && function_is_infallible(get_opcode(comparison));
}

static bool
prints_infallibly(Node *value)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(exprType(value), &output, &is_varlena);
	return output == F_TEXTOUT || is_listed(output);
}

/*
 * Is it a built-in comparison of this name with zero?  Then returns what is compared.
 */
static Node *
compared_with_zero(Expr *condition, Expr *argument, const char *name)
{
	OpExpr *test = (OpExpr *) condition;
	Node *value;

	if (!IsA(test, OpExpr) && !IsA(test, NullIfExpr))
		return NULL;
	if (test->opno >= FirstGenbkiObjectId || list_length(test->args) != 2 ||
		strcmp(get_opname(test->opno), name) != 0 ||
		!value_is(lsecond(test->args), IS_ZERO))
		return NULL;
	value = without_widening(linitial(test->args));
	return IsA(value, CaseTestExpr) && argument != NULL
			   ? without_widening((Node *) argument)
			   : value;
}

CallSite
after_test(CallSite context, Expr *test, Expr *argument, bool passed)
{
	Node *nonzero = IsA(test, OpExpr)
						? compared_with_zero(test, argument, passed ? "<>" : "=")
						: NULL;
	Node *positive = IsA(test, OpExpr)
						 ? compared_with_zero(test, argument, passed ? ">" : "<=")
						 : NULL;

	if (nonzero != NULL)
		context.nonzero = lappend(list_copy(context.nonzero), nonzero);
	if (positive != NULL)
		context.positive = lappend(list_copy(context.positive), positive);
	return context;
}

static bool
division_is_infallible(OpExpr *division, const CallSite *context)
{
	Node *divisor = without_widening(lsecond(division->args));
	Node *unless_zero = IsA(divisor, NullIfExpr)
							? compared_with_zero((Expr *) divisor, NULL, "=")
							: NULL;
	bool is_tested = !contain_volatile_functions(divisor);

	if (division->opresulttype == NUMERICOID ||
		strcmp(get_opname(division->opno), "%") == 0)
		return unless_zero != NULL ||
			   (is_tested && (list_member(context->nonzero, divisor) ||
							  list_member(context->positive, divisor))) ||
			   value_is(divisor, IS_NOT_ZERO);

	/* Dividing the least integer by -1 overflows. */
	if (unless_zero != NULL || (is_tested && list_member(context->nonzero, divisor)))
		return is_never_negative(context->level, unless_zero ? unless_zero : divisor) ||
			   !may_be_least_integer(context->level, linitial(division->args));
	return (is_tested && list_member(context->positive, divisor)) ||
		   value_is(divisor, IS_POSITIVE);
}

/* Might a bound or a step of a series of times be near the end of its type? */
static bool
has_extreme_time(Node *node, void *context)
{
	const int years = 10000;
	Const *constant = (Const *) node;
	Interval *span;

	if (node == NULL)
		return false;
	if (!IsA(node, Const))
		return IsA(node, Param) || IsA(node, CoerceViaIO) ||
			   expression_tree_walker(node, has_extreme_time, context);
	if (constant->constisnull)
		return false;

	switch (constant->consttype)
	{
		case DATEOID:
			return fabs((double) DatumGetDateADT(constant->constvalue)) >
				   years * DAYS_PER_YEAR;
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return fabs((double) DatumGetTimestamp(constant->constvalue)) >
				   years * DAYS_PER_YEAR * USECS_PER_DAY;
		case INTERVALOID:
			span = DatumGetIntervalP(constant->constvalue);
			return span->month < 0 || span->day < 0 || span->time < 0 ||
				   span->month > years || span->day > years ||
				   span->time > years * USECS_PER_DAY;
		default:
			return false;
	}
}

static bool
is_positive_interval(Node *node)
{
	Interval *span = IsA(node, Const) && !((Const *) node)->constisnull
						 ? DatumGetIntervalP(((Const *) node)->constvalue)
						 : NULL;

	return span != NULL && (span->month > 0 || span->day > 0 || span->time > 0);
}

bool
is_finite_series(Node *call)
{
	List *arguments = IsA(call, FuncExpr) ? ((FuncExpr *) call)->args : NIL;

	if (arguments == NIL || !is_constant_expression((Node *) arguments))
		return false;
	switch (((FuncExpr *) call)->funcid)
	{
		case F_GENERATE_SERIES_INT4_INT4:
		case F_GENERATE_SERIES_INT8_INT8:
			return true;
		case F_GENERATE_SERIES_INT4_INT4_INT4:
		case F_GENERATE_SERIES_INT8_INT8_INT8:
			return value_is(lthird(arguments), IS_NOT_ZERO);
		case F_GENERATE_SERIES_TIMESTAMP_TIMESTAMP_INTERVAL:
		case F_GENERATE_SERIES_TIMESTAMPTZ_TIMESTAMPTZ_INTERVAL:
			return is_positive_interval(lthird(arguments)) &&
				   !has_extreme_time((Node *) arguments, NULL);
		default:
			return false;
	}
}

/* A longer unit may begin before the first timestamp, which is a midnight. */
static bool
is_day_or_shorter(Node *unit)
{
	static const char *const names[] = {"day", "hour", "minute", "second"};
	Const *name = (Const *) unit;

	if (!IsA(unit, Const) || name->constisnull)
		return false;
	for (size_t i = 0; i < lengthof(names); i++)
	{
		if (pg_strcasecmp(TextDatumGetCString(name->constvalue), names[i]) == 0)
			return true;
	}
	return false;
}

static bool
arguments_rule_out_errors(Oid function, Node *call, const CallSite *context)
{
	switch (function)
	{
		INTEGER_OPERATOR(DIV)
			: case F_INT2MOD : case F_INT4MOD : case F_INT8MOD : case F_NUMERIC_DIV
			: case F_NUMERIC_MOD : return IsA(call, OpExpr) &&
								   division_is_infallible((OpExpr *) call, context);

		case F_BPCHARLIKE:
		case F_BPCHARNLIKE:
		case F_TEXTICLIKE:
		case F_TEXTICNLIKE:
		case F_TEXTLIKE:
		case F_TEXTNLIKE:
			return IsA(call, OpExpr) && is_valid_like((OpExpr *) call);

		case F_STRING_TO_ARRAY_TEXT_TEXT:
			return has_deterministic_collation(call);

		case F_EXTRACT_TEXT_DATE:
		case F_EXTRACT_TEXT_TIMESTAMP:
		case F_EXTRACT_TEXT_TIMESTAMPTZ:
			return IsA(call, FuncExpr) &&
				   value_is(linitial(((FuncExpr *) call)->args), IS_CALENDAR_UNIT);

		case F_DATE_TRUNC_TEXT_TIMESTAMP:
			return IsA(call, FuncExpr) &&
				   is_day_or_shorter(linitial(((FuncExpr *) call)->args));

		case F_DATE_MII:
		case F_DATE_PLI:
		case F_INT4MI:
		case F_INT4PL:
		case F_INT84MI:
		case F_INT84PL:
			return is_null_on_overflow(call);

		case F_SUBSTR_TEXT_INT4_INT4:
		case F_SUBSTRING_TEXT_INT4_INT4:
		case F_ROUND_NUMERIC_INT4:
			return IsA(call, FuncExpr) &&
				   value_is(llast(((FuncExpr *) call)->args), IS_NOT_NEGATIVE);

		case F_ANYTEXTCAT:
		case F_TEXTANYCAT:
			return IsA(call, OpExpr) &&
				   prints_infallibly(linitial(((OpExpr *) call)->args)) &&
				   prints_infallibly(lsecond(((OpExpr *) call)->args));

		default:
			return (IsA(call, Aggref) || IsA(call, WindowFunc)) &&
				   aggregate_only_compares(function);
	}
}

/* The rewriter wraps each arm in a query that takes this for granted. */
static bool
arms_have_type_of(const Cte *cte, const Var *field)
{
	ListCell *cell;

	foreach(cell, cte->body->children)
	{
		const QueryLevel *wrapper = lfirst(cell);
		const QueryLevel *arm = wrapper->rtindex != 0 ? source_at(wrapper, 1) : NULL;
		TargetEntry *entry =
			arm ? get_tle_by_resno(arm->query->targetList, field->varattno) : NULL;

		if (wrapper->rtindex != 0 &&
			(entry == NULL || exprType((Node *) entry->expr) != field->vartype ||
			 exprCollation((Node *) entry->expr) != field->varcollid))
			return false;
	}
	return true;
}

/*
 * Records cannot be compared if their fields differ in type, as they do for a CYCLE
 * column that is text in the anchor and varchar in the term.
 */
static bool
tests_cycle_path(const QueryLevel *level, Node *call)
{
	const Cte *cte = level && level->parent ? level->parent->body_of : NULL;
	ScalarArrayOpExpr *test = (ScalarArrayOpExpr *) call;
	ListCell *cell;

	if (cte == NULL || cte->expr->cycle_clause == NULL ||
		!IsA(call, ScalarArrayOpExpr) || !IsA(linitial(test->args), RowExpr) ||
		!IsA(lsecond(test->args), Var))
		return false;
	foreach(cell, linitial_node(RowExpr, test->args)->args)
	{
		if (!IsA(lfirst(cell), Var) || !equals_are_identical(lfirst(cell)) ||
			!arms_have_type_of(cte, lfirst(cell)))
			return false;
	}
	return true;
}

bool
call_is_infallible(Oid function, Node *call, const CallSite *context)
{
	/* This is leakproof, yet rejects some collations. */
	if (function == F_STARTS_WITH)
		return has_deterministic_collation(call);
	if (function == F_RECORD_EQ && tests_cycle_path(context->level, call))
		return true;

	return (function_is_infallible(function) || call == context->finite_series ||
			arguments_rule_out_errors(function, call, context) ||
			stays_within_limits(context->level, call)) &&
		   !lacks_collation(call);
}
