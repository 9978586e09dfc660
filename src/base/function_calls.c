/*
 * function_calls.c
 *		The functions that a statement calls, and the right to call them.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/syscache.h"

#include "base/compat.h"
#include "base/function_calls.h"
#include "base/plan_walker.h"

typedef struct CallList
{
	PlannedStmt *stmt;
	List *functions;
} CallList;

static bool
list_function(Oid function, void *context)
{
	CallList *calls = context;

	calls->functions = lappend_oid(calls->functions, function);
	return false;
}

static bool
list_expression_calls(Node *node, void *context)
{
	if (node == NULL || IsA(node, Var))
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, list_expression_calls, context,
								 QTW_IGNORE_JOINALIASES);
	check_functions_in_node(node, list_function, context);
	return expression_tree_walker(node, list_expression_calls, context);
}

static bool
list_plan_calls(Plan **link, void *context)
{
	return plan_visit_expressions(((CallList *) context)->stmt, *link,
								  list_expression_calls, context);
}

static List *
sorted_functions(CallList *calls)
{
	list_sort(calls->functions, list_oid_cmp);
	list_deduplicate_oid(calls->functions);
	return calls->functions;
}

List *
functions_in_expression(Node *expression)
{
	CallList calls = {0};

	list_expression_calls(expression, &calls);
	return sorted_functions(&calls);
}

List *
functions_in_plan(PlannedStmt *stmt)
{
	CallList calls = {.stmt = stmt};

	statement_visit_plans(stmt, list_plan_calls, &calls);
	return sorted_functions(&calls);
}

static bool
list_tree_calls(Plan **link, void *context)
{
	return list_plan_calls(link, context) ||
		   plan_visit_children(*link, list_tree_calls, context);
}

List *
functions_in_plan_node(PlannedStmt *stmt, Plan *plan)
{
	CallList calls = {.stmt = stmt};

	list_tree_calls(&plan, &calls);
	return sorted_functions(&calls);
}

bool
is_restricted_function(Oid function)
{
	return object_aclcheck(ProcedureRelationId, function, ACL_ID_PUBLIC, ACL_EXECUTE) !=
		   ACLCHECK_OK;
}

void
depend_on_functions(PlannedStmt *stmt, List *functions)
{
	ListCell *cell;

	foreach(cell, functions)
	{
		PlanInvalItem *item = makeNode(PlanInvalItem);

		item->cacheId = PROCOID;
		item->hashValue =
			GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(lfirst_oid(cell)));
		stmt->invalItems = lappend(stmt->invalItems, item);
	}
}
