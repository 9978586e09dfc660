/*
 * culprit.c
 *		The text of what a Reason blames.
 *
 * Core deparses an expression only within one table, or in its place in a finished
 * plan.  A culprit comes from any level of a Query, or from a plan that is being
 * edited.  So we first detach it: each column gets an entry in a range table of our
 * own, and whatever would need more context than that becomes a placeholder.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "base/compat.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "parser/parsetree.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"

#include "base/attempt.h"
#include "context/culprit.h"

typedef struct DeparseState
{
	Culprit scope; /* of the expression that is being detached */
	List *rtable;
	List *names; /* one for each entry */
	char *text;
} DeparseState;

static Node *detach(Node *node, void *context);

/* Core prints a SubPlan as its name in parentheses. */
static Node *
placeholder(Node *node, const char *name)
{
	SubPlan *subplan = makeNode(SubPlan);

	subplan->subLinkType = EXPR_SUBLINK;
	subplan->plan_name = pstrdup(name);
	subplan->firstColType = exprType(node);
	subplan->firstColTypmod = exprTypmod(node);
	return (Node *) subplan;
}

static Node *
detach_within(Culprit scope, Node *node, DeparseState *state)
{
	Culprit saved = state->scope;

	state->scope = scope;
	node = detach(node, state);
	state->scope = saved;
	return node;
}

static RangeTblEntry *
entry_at(List *rtable, int rtindex)
{
	return rtindex > 0 && rtindex <= list_length(rtable) ? rt_fetch(rtindex, rtable)
														 : NULL;
}

static Node *
named_column(Var *var, const RangeTblEntry *rte, AttrNumber column, DeparseState *state)
{
	RangeTblEntry *own = makeNode(RangeTblEntry);
	bool is_unnamed;

	if (rte == NULL || column > list_length(rte->eref->colnames))
		return placeholder((Node *) var, "column");

	/* Core takes the columns of VALUES from their names alone. */
	own->rtekind = rte->rtekind == RTE_RELATION ? RTE_RELATION : RTE_VALUES;
	own->relid = rte->relid;
	own->alias = rte->alias;
	own->eref = rte->eref;
	is_unnamed = rte->rtekind == RTE_JOIN && rte->alias == NULL;
	state->rtable = lappend(state->rtable, own);
	state->names = lappend(state->names, is_unnamed ? NULL : rte->eref->aliasname);
	return (Node *) makeVar(list_length(state->rtable), column, var->vartype,
							var->vartypmod, var->varcollid, 0);
}

static Node *
detach_query_column(Var *var, DeparseState *state)
{
	Culprit scope = {.queries = list_copy_tail(state->scope.queries, var->varlevelsup)};
	Query *query;
	RangeTblEntry *rte;
	Node *meaning;

	if (scope.queries == NIL)
		return placeholder((Node *) var, "column");
	query = linitial_node(Query, scope.queries);
	rte = entry_at(query->rtable, var->varno);
	if (rte == NULL)
		return placeholder((Node *) var, "column");

	var = copyObject(var);
	var->varlevelsup = 0;
	if (rte->rtekind == RTE_JOIN && rte->alias == NULL && var->varattno > 0)
		meaning = list_nth(rte->joinaliasvars, var->varattno - 1);
	else
		meaning = expand_group_keys(query, (Node *) var);
	if (meaning != NULL && !equal(meaning, var))
		return detach_within(scope, meaning, state);
	return named_column(var, rte, var->varattno, state);
}

static Node *
detach_plan_column(Var *var, DeparseState *state)
{
	Culprit scope = state->scope;
	TargetEntry *entry;

	if ((int) var->varnosyn > 0)
		return named_column(var, entry_at(scope.stmt->rtable, var->varnosyn),
							var->varattnosyn, state);

	/* An input has computed it. */
	if (scope.plan == NULL || (var->varno != OUTER_VAR && var->varno != INNER_VAR))
		return placeholder((Node *) var, "column");
	scope.plan =
		var->varno == OUTER_VAR ? outerPlan(scope.plan) : innerPlan(scope.plan);
	entry = scope.plan ? get_tle_by_resno(scope.plan->targetlist, var->varattno) : NULL;
	return entry ? detach_within(scope, (Node *) entry->expr, state)
				 : placeholder((Node *) var, "column");
}

static Node *
detach(Node *node, void *context)
{
	DeparseState *state = context;

	if (node == NULL)
		return NULL;
	check_stack_depth();
	switch (nodeTag(node))
	{
		case T_Var:
			return state->scope.stmt ? detach_plan_column((Var *) node, state)
									 : detach_query_column((Var *) node, state);
		case T_PlaceHolderVar:
			return placeholder(node, "column");
		case T_Param:
			return ((Param *) node)->paramkind == PARAM_EXTERN
					   ? node
					   : placeholder(node, "parameter");
		case T_SubLink:
		case T_SubPlan:
		case T_AlternativeSubPlan:
			return placeholder(node, "subquery");
		case T_WindowFunc:
		{
			WindowFunc *call = (WindowFunc *) node;

			/* The window is defined elsewhere, so leave it out. */
			return (Node *) makeFuncExpr(call->winfnoid, call->wintype,
										 (List *) detach((Node *) call->args, state),
										 call->wincollid, call->inputcollid,
										 COERCE_EXPLICIT_CALL);
		}
		default:
			return expression_tree_mutator(node, detach, state);
	}
}

static void
deparse(void *context)
{
	DeparseState *state = context;
	PlannedStmt *stmt = makeNode(PlannedStmt);
	Node *expression = state->scope.expression;

	if (IsA(expression, TargetEntry))
		expression = (Node *) ((TargetEntry *) expression)->expr;
	expression = detach(expression, state);
	stmt->rtable = state->rtable;
	state->text = deparse_expression(
		expression, deparse_context_for_plan_tree(stmt, state->names), true, false);
}

const char *
culprit_text(const Culprit *culprit)
{
	DeparseState state = {.scope = *culprit};

	if (culprit->cte != NULL)
		return pstrdup(quote_identifier(culprit->cte));

	/* Core cannot name the field of an anonymous record without its source. */
	if (culprit->expression == NULL || !attempt_evaluation(deparse, &state))
		return NULL;
	return state.text;
}

/*
 * In a plan, a policy's conditions cannot be told from the user's own.  And a Query
 * still has parts of a view or a rule that EXPLAIN never shows, such as the key in
 *
 *		CREATE VIEW v AS SELECT a / length('key') AS b FROM t
 */
static bool
has_private_text(Oid relation)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
	Form_pg_class form;
	bool is_private;

	/* The plan does not lock a relation that a regclass constant names. */
	if (!HeapTupleIsValid(tuple))
		return false;
	form = (Form_pg_class) GETSTRUCT(tuple);
	is_private = form->relrowsecurity ||
				 (form->relhasrules && !has_privs_of_role(GetUserId(), form->relowner));
	ReleaseSysCache(tuple);
	return is_private;
}

bool
may_see_culprits(List *relations)
{
	ListCell *cell;

	foreach(cell, relations)
	{
		if (has_private_text(lfirst_oid(cell)))
			return false;
	}
	return true;
}
