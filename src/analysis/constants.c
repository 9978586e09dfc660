/*
 * constants.c
 *		Expressions that have one value for a whole statement.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analysis/constants.h"
#include "analysis/core_behavior.h"
#include "analysis/hazard.h"
#include "base/attempt.h"
#include "base/compat.h"
#include "context/assumption.h"

typedef struct Trial
{
	Node *expression;
	ParamListInfo parameters;
	bool may_run_user_code;
	Node *result;
} Trial;

static bool
varies(Node *node, void *context)
{
	if (node == NULL)
		return false;
	switch (nodeTag(node))
	{
		case T_Aggref:
		case T_CaseTestExpr:
		case T_CurrentOfExpr:
		case T_GroupingFunc:
		case T_SubLink:
		case T_Var:
		case T_WindowFunc:
			return true;
		case T_CTECycleClause:
		case T_CTESearchClause:
		case T_InferenceElem:
		case T_MergeAction:
		case T_OnConflictExpr:
		case T_SortGroupClause:
		case T_TableFunc:
		case T_TableSampleClause:
		case T_WithCheckOption:
			/* A clause has no value, and acts on each row. */
			return true;
		case T_Param:
			return ((Param *) node)->paramkind != PARAM_EXTERN;
		case T_ArrayCoerceExpr:
			/* The CaseTestExpr in its elemexpr stands for an element. */
			return varies((Node *) ((ArrayCoerceExpr *) node)->arg, context);
		default:
			return is_merge_action_call(node) ||
				   expression_tree_walker(node, varies, context);
	}
}

bool
is_constant_expression(Node *expression)
{
	return !varies(expression, NULL);
}

bool
is_computed_constant(Node *node)
{
	return !IsA(node, Const) && !IsA(node, List) && !IsA(node, CaseWhen) &&
		   !IsA(node, NamedArgExpr) && !IsA(node, Query) &&
		   is_constant_expression(node);
}

static bool
is_time_type(Oid type)
{
	return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID ||
		   type == TIMEOID || type == TIMETZOID || type == INTERVALOID;
}

static bool
returns_other_than_time(Oid function, void *context)
{
	return function >= FirstUnpinnedObjectId ||
		   !is_time_type(get_func_rettype(function));
}

static bool
computes_other_than_time(Node *node, void *context)
{
	return node != NULL &&
		   (check_functions_in_node(node, returns_other_than_time, NULL) ||
			expression_tree_walker(node, computes_other_than_time, NULL));
}

/*
 * Does one trial hold for every execution of a cached plan?  "now() - interval '1 day'"
 * will not fail tomorrow, but current_setting('app.tenant') may.
 */
static bool
fails_always_or_never(Node *constant)
{
	return !has_parameter(constant, NULL) &&
		   (!contain_mutable_functions(constant) ||
			!computes_other_than_time(constant, NULL));
}

/* Being stable is no promise of that: txid_current() assigns a transaction id. */
static bool
only_reads_clock_or_settings(Oid function)
{
	Oid *types;
	int count;
	Oid result;

	switch (function)
	{
		case F_ANYTEXTCAT:
		case F_ARRAY_IN:
		case F_ARRAY_TO_STRING_ANYARRAY_TEXT:
		case F_CONCAT:
		case F_CONCAT_WS:
		case F_CURRENT_DATABASE:
		case F_CURRENT_SETTING_TEXT:
		case F_CURRENT_SETTING_TEXT_BOOL:
		case F_ENUM_IN:
		case F_FORMAT_TEXT_ANY:
		case F_NOW:
		case F_PLAINTO_TSQUERY_TEXT:
		case F_STATEMENT_TIMESTAMP:
		case F_TEXTANYCAT:
		case F_TO_NUMBER:
		case F_TO_TSQUERY_TEXT:
		case F_TRANSACTION_TIMESTAMP:
		case F_WEBSEARCH_TO_TSQUERY_TEXT:
			return true;
		default:
			result = get_func_signature(function, &types, &count);
			if (count > 0 && (types[0] == TEXTOID || types[0] == CSTRINGOID) &&
				is_time_type(result))
				return true;
			return count > 0 &&
				   (is_time_type(types[0]) || is_time_type(types[count - 1]));
	}
}

static bool
function_resists_trial(Oid function, void *context)
{
	const Trial *trial = context;

	if (function >= FirstUnpinnedObjectId)
		return !trial->may_run_user_code;
	return func_volatile(function) != PROVOLATILE_IMMUTABLE &&
		   !only_reads_clock_or_settings(function);
}

/* The checks of a domain run in a cast to it, or in the input of an array of it. */
static bool
checks_domain(Node *node)
{
	return IsA(node, CoerceToDomain) ||
		   (IsA(node, CoerceViaIO) &&
			get_element_type(exprType(node)) >= FirstGenbkiObjectId);
}

/* Could computing it when stock does not have an effect, besides an error? */
static bool
resists_trial(Node *node, void *context)
{
	return node != NULL &&
		   (checks_domain(node) ||
			check_functions_in_node(node, function_resists_trial, context) ||
			expression_tree_walker(node, resists_trial, context));
}

bool
has_parameter(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, has_parameter, context,
								 QTW_IGNORE_JOINALIASES);
	if (IsA(node, Param))
		return ((Param *) node)->paramkind == PARAM_EXTERN;
	return expression_tree_walker(node, has_parameter, context);
}

static Node *
fold(Node *expression, ParamListInfo parameters)
{
	PlannerGlobal glob = {.type = T_PlannerGlobal, .boundParams = parameters};
	Query query = {.type = T_Query};
	PlannerInfo root = {.type = T_PlannerInfo, .glob = &glob, .parse = &query};

	return eval_const_expressions(&root, expression);
}

static Node *
put_values(Node *node, void *parameters)
{
	if (node == NULL || IsA(node, Var))
		return node;
	if (IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, put_values, parameters,
										   QTW_DONT_COPY_QUERY);
	if (IsA(node, Param))
		return fold(node, parameters);
	return expression_tree_mutator(node, put_values, parameters);
}

void
bind_parameters(Query *query, ParamListInfo parameters)
{
	put_values((Node *) query, parameters);
}

/* May raise.  A generic plan's parameters have no values to try until it is run. */
static void
fold_and_evaluate(void *argument)
{
	Trial *trial = argument;
	Node *folded = fold(trial->expression, trial->parameters);

	if (!IsA(folded, Const) && !has_parameter(folded, NULL))
		(void) evaluate_expr((Expr *) folded, exprType(folded), exprTypmod(folded),
							 exprCollation(folded));
	if (!fails_always_or_never(folded))
	{
		fix_opfuncids(folded);
		assume(folded, IS_COMPUTABLE);
	}
	trial->result = folded;
}

static Node *
try_constant(Trial *trial, Hazards forbidden)
{
	Node *expression = trial->expression;
	Hazards hazards = expression_hazards(
		expression, forbidden | HAZARD_VOLATILE | HAZARD_RAISES | HAZARD_ENDLESS);

	if (hazards == 0)
		return expression;
	if (hazards != HAZARD_RAISES || resists_trial(expression, trial) ||
		(!fails_always_or_never(expression) && !may_assume(IS_COMPUTABLE)))
		return NULL;
	return attempt(fold_and_evaluate, trial) ? trial->result : NULL;
}

Node *
safe_constant(Planning *planning, Node *expression)
{
	Trial trial = {.expression = expression, .parameters = planning->bound_params};

	return try_constant(&trial, HAZARD_RESTRICTED);
}

bool
is_proven_constant(Node *node, bool is_estimated)
{
	Trial trial = {.expression = node, .parameters = current_planning()->bound_params};

	if (IsA(node, SetOperationStmt) || IsA(node, TargetEntry) || IsA(node, Query) ||
		!is_constant_expression(node) || expression_returns_set(node))
		return false;

	/* Core folds what is immutable, and computes the rest if an estimate needs it. */
	trial.may_run_user_code =
		core_can_fold(node) && (is_estimated || !contain_mutable_functions(node));
	return (trial.may_run_user_code && fails_always_or_never(node)) ||
		   try_constant(&trial, 0) != NULL;
}
