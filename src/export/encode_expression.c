/*
 * encode_expression.c
 *		From expressions to records, one for each that is distinct.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "analysis/hazard.h"
#include "export/anonymous_records.h"
#include "export/describe.h"
#include "export/encoder.h"
#include "export/intern.h"
#include "export/native.h"

typedef struct ArgumentEncoder
{
	Encoder *encoder;
	DagExpression *record;
} ArgumentEncoder;

static DagExpression *encode_subexpression(Encoder *encoder, Node *original);

char *
encode_type(Encoder *encoder, Oid type, int32 typmod)
{
	const uint32 key[] = {type, typmod};
	uint32 *id = intern(encoder->type_ids, key, sizeof(key));

	if (*id == 0)
	{
		encoder->type_names =
			lappend(encoder->type_names,
					to_record_string(format_type_with_typemod(type, typmod)));
		*id = list_length(encoder->type_names);
		if (encoder->dependencies != NULL)
			depend_on(encoder->dependencies, DAG(DEPENDENCY_KIND, TYPE), type);
	}
	return list_nth(encoder->type_names, (int) *id - 1);
}

static Node *
encode_argument(Node *expression, void *context)
{
	ArgumentEncoder *walk = context;
	DagExpression *argument = encode_subexpression(walk->encoder, expression);

	record_append(walk->record, arguments, argument->id);
	walk->record->is_volatile |= argument->is_volatile;
	return native_placeholder();
}

static bool
is_volatile_call(const Encoder *encoder, Node *expression)
{
	if (IsA(expression, SubPlan))
		return ((SubPlan *) expression)->subLinkType != CTE_SUBLINK &&
			   plan_expression_hazards(encoder->stmt, expression, HAZARD_VOLATILE) != 0;
	return node_hazards(expression, HAZARD_VOLATILE) != 0;
}

/* Where to find, or to put, the id of the record that this one would repeat. */
static uint32 *
find_equal(Encoder *encoder, Node *expression, const DagExpression *record)
{
	StringInfoData key;
	uint32 *id;

	initStringInfo(&key);
	appendBinaryStringInfo(&key, (const char *) record->native.data,
						   (int) record->native.len + 1);
	for (size_t i = 0; i < record->n_arguments; i++)
		appendBinaryStringInfo(&key, (const char *) &record->arguments[i],
							   sizeof(uint32));

	/* The first column of one node's input is not that of another's. */
	if (IsA(expression, Var) && IS_SPECIAL_VARNO(((Var *) expression)->varno))
		appendBinaryStringInfo(&key, (const char *) &encoder->frame.plan,
							   sizeof(Plan *));

	id = intern(encoder->expression_ids, key.data, key.len);
	pfree(key.data);
	return id;
}

static void
describe_column(DagExpression *record, const Var *var)
{
	record->column = var->varattno;
	if (var->varno == OUTER_VAR)
		record->input = DAG(INPUT, OUTER);
	else if (var->varno == INNER_VAR)
		record->input = DAG(INPUT, INNER);
	else if (var->varno == INDEX_VAR)
		record->input = DAG(INPUT, SCAN);
	else if (!IS_SPECIAL_VARNO(var->varno))
		record->relation = var->varno;
}

static void
describe_parameter(const Encoder *encoder, DagExpression *record, const Param *param)
{
	if (param->paramkind == PARAM_EXEC)
		record->parameter =
			list_length(encoder->request->parameter_types) + param->paramid + 1;
	else if (param->paramkind == PARAM_EXTERN)
	{
		record->parameter = param->paramid;
		record->text = psprintf("$%d", param->paramid);
	}
}

static const char *
called_name(const Node *expression)
{
	switch (nodeTag(expression))
	{
		case T_Aggref:
			return get_func_name(((const Aggref *) expression)->aggfnoid);
		case T_BoolExpr:
			if (is_notclause(expression))
				return "NOT";
			return is_andclause(expression) ? "AND" : "OR";
		case T_FuncExpr:
			return get_func_name(((const FuncExpr *) expression)->funcid);
		case T_DistinctExpr:
		case T_NullIfExpr:
		case T_OpExpr:
			return get_opname(((const OpExpr *) expression)->opno);
		case T_ScalarArrayOpExpr:
			return get_opname(((const ScalarArrayOpExpr *) expression)->opno);
		case T_WindowFunc:
			return get_func_name(((const WindowFunc *) expression)->winfnoid);
		default:
			return NULL;
	}
}

static bool
depend_on_function(Oid function, void *context)
{
	depend_on(context, DAG(DEPENDENCY_KIND, FUNCTION), function);
	return false;
}

static void
describe_expression(Encoder *encoder, DagExpression *record, Node *expression)
{
	const char *kind = (const char *) record->native.data + strlen("{");

	record->kind = pnstrdup(kind, strcspn(kind, " }"));
	record->name = to_record_string(called_name(expression));
	if (!IsA(expression, TableFunc))
		record->type =
			encode_type(encoder, exprType(expression), exprTypmod(expression));

	if (IsA(expression, Var))
		describe_column(record, (Var *) expression);
	else if (IsA(expression, Param))
		describe_parameter(encoder, record, (Param *) expression);
	else if (IsA(expression, SubPlan))
		record->subplan = ((SubPlan *) expression)->plan_id;

	if (encoder->dependencies != NULL)
		check_functions_in_node(expression, depend_on_function, encoder->dependencies);
}

static void
add_text(Encoder *encoder, DagExpression *record, Node *expression)
{
	char *text;

	if (*record->text != '\0' || !encoder->frame.deparsable)
		return;

	/* Core can show a call to a subplan, but not its declaration. */
	if (IsA(expression, SubPlan) && ((SubPlan *) expression)->setParam != NIL)
	{
		record->text = to_record_string(((SubPlan *) expression)->plan_name);
		return;
	}
	text = deparse_expression(expression,
							  set_deparse_context_plan(encoder->deparse_context,
													   encoder->frame.plan,
													   encoder->ancestors),
							  true, false);
	record->text = pstrdup(to_record_string(text));
	pfree(text);
}

static DagExpression *
encode_subexpression(Encoder *encoder, Node *original)
{
	Node *expression = without_anonymous_record(original);
	ArgumentEncoder walk = {encoder, new_record(expression)};
	DagExpression *record = walk.record;
	Node *shell;
	uint32 *id;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	if (IsA(expression, SubPlan))
		encode_subplan_use(encoder, (SubPlan *) expression);
	shell = replace_arguments(expression, encode_argument, &walk);

	/* These say how the query spelled the column. */
	if (IsA(shell, Var))
	{
		((Var *) shell)->varnosyn = 0;
		((Var *) shell)->varattnosyn = 0;
	}
	record->native = native_write(shell);

	if (is_volatile_call(encoder, expression))
	{
		/* Each is a call of its own, unless a codec hands us one that we have seen. */
		record->is_volatile = true;
		id = intern(encoder->volatile_ids, &original, sizeof(original));
		if (!encoder->frame.in_codec)
			*id = 0;
	}
	else
		id = find_equal(encoder, expression, record);

	if (*id == 0)
	{
		record_append(encoder->dag, expressions, record);
		record->id = *id = encoder->dag->n_expressions;
		describe_expression(encoder, record, expression);
	}
	record = encoder->dag->expressions[*id - 1];

	/* Text for every level of an expression would be quadratic in its depth. */
	if (IsA(original, Var) || IsA(original, Const) ||
		(IsA(original, FuncExpr) && record->n_arguments == 0))
		add_text(encoder, record, original);
	return record;
}

uint32
encode_expression(Encoder *encoder, Node *expression)
{
	DagExpression *record = encode_subexpression(encoder, expression);

	add_text(encoder, record, expression);
	return record->id;
}
