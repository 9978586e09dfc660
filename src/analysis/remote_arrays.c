/*
 * remote_arrays.c
 *		When "column = ANY (keys)" is a quick way to ask a server for rows.
 *
 * Without an index, each row is compared with every key, unless the array is hashed.
 * That happens only on the server, to which a parameter is a constant, and only if
 * both sides of the equality have the same hash function.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_collation.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "analysis/hazard.h"
#include "analysis/remote_arrays.h"

bool
server_hashes_keys(Oid equality)
{
	RegProcedure left;
	RegProcedure right;

	return get_op_hash_functions(equality, &left, &right) && left == right;
}

static bool
is_user_defined(Oid object, void *context)
{
	return object >= FirstGenbkiObjectId;
}

static bool
is_named_collation(Oid collation)
{
	return OidIsValid(collation) && collation != DEFAULT_COLLATION_OID;
}

static bool
may_stay_local(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, List))
		return expression_tree_walker(node, may_stay_local, context);
	if (is_user_defined(exprType(node), NULL) ||
		is_named_collation(exprCollation(node)))
		return true;

	switch (nodeTag(node))
	{
		case T_Var:
			return ((Var *) node)->varattno <= 0;
		case T_SubLink:
			/* These two become parameters. */
			return ((SubLink *) node)->subLinkType != EXPR_SUBLINK &&
				   ((SubLink *) node)->subLinkType != ARRAY_SUBLINK;
		case T_ArrayExpr:
		case T_BoolExpr:
		case T_Const:
		case T_DistinctExpr:
		case T_FuncExpr:
		case T_NullTest:
		case T_OpExpr:
		case T_Param:
		case T_RelabelType:
		case T_ScalarArrayOpExpr:
			return check_functions_in_node(node, is_user_defined, NULL) ||
				   node_hazards(node, HAZARD_STABLE | HAZARD_VOLATILE) ||
				   expression_tree_walker(node, may_stay_local, context);
		default:
			return true;
	}
}

bool
is_sure_to_be_sent(Node *filter)
{
	return !may_stay_local(filter, NULL);
}
