/*
 * constants.c
 *		Expressions that have one value for a whole statement.
 */
#include "postgres.h"

#include "access/transam.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "optimizer/optimizer.h"

#include "assumption.h"
#include "attempt.h"
#include "hazard.h"
#include "rewrite/constants.h"

typedef struct Trial
{
	Node *expression;
	ParamListInfo parameters;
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
			return expression_tree_walker(node, varies, context);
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
resists_folding(Node *node, void *context)
{
	if (node == NULL)
		return false;
	switch (nodeTag(node))
	{
		case T_ArrayCoerceExpr:
		case T_ArrayExpr:
		case T_BooleanTest:
		case T_BoolExpr:
		case T_CaseExpr:
		case T_CaseTestExpr:
		case T_CoalesceExpr:
		case T_CoerceViaIO:
		case T_CollateExpr:
		case T_Const:
		case T_DistinctExpr:
		case T_FuncExpr:
		case T_List:
		case T_MinMaxExpr:
		case T_NamedArgExpr:
		case T_NullIfExpr:
		case T_NullTest:
		case T_OpExpr:
		case T_RelabelType:
		case T_RowExpr:
		case T_ScalarArrayOpExpr:
		case T_SQLValueFunction:
		case T_SubscriptingRef:
			return expression_tree_walker(node, resists_folding, context);
		default:
			return true;
	}
}

bool
core_evaluates(Node *constant, bool is_estimated)
{
	return !resists_folding(constant, NULL) &&
		   (is_estimated || !contain_mutable_functions(constant));
}

static bool
is_user_function(Oid function, void *context)
{
	return function >= FirstUnpinnedObjectId;
}

static bool
runs_user_code(Node *node, void *context)
{
	if (node == NULL)
		return false;
	return IsA(node, CoerceToDomain) ||
		   check_functions_in_node(node, is_user_function, context) ||
		   expression_tree_walker(node, runs_user_code, context);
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

	if (has_parameter(folded, NULL))
	{
		fix_opfuncids(folded);
		assume(folded, IS_COMPUTABLE);
	}
	else if (!IsA(folded, Const))
		(void) evaluate_expr((Expr *) folded, exprType(folded), exprTypmod(folded),
							 exprCollation(folded));
	trial->result = folded;
}

Node *
safe_constant(Planning *planning, Node *expression)
{
	Trial trial = {.expression = expression, .parameters = planning->bound_params};
	Hazards hazards =
		expression_hazards(expression, HAZARD_VOLATILE | HAZARD_RAISES |
										   HAZARD_ENDLESS | HAZARD_RESTRICTED);

	if (hazards == 0)
		return expression;
	if (hazards != HAZARD_RAISES || runs_user_code(expression, NULL) ||
		(has_parameter(expression, NULL) && !may_assume(IS_COMPUTABLE)))
		return NULL;
	return attempt_evaluation(fold_and_evaluate, &trial) ? trial.result : NULL;
}
