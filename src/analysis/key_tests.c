/*
 * key_tests.c
 *		Tests of the form "column IN (SELECT key FROM ...)" that are safe to copy.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "analysis/conditions.h"
#include "analysis/equality.h"
#include "analysis/hazard.h"
#include "analysis/key_tests.h"
#include "analysis/query_shape.h"

/* Does it refer to anything outside itself, or have rows that depend on its plan? */
static bool
resists_copying(Node *node, void *context)
{
	int *depth = context;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return (int) ((Var *) node)->varlevelsup >= *depth;
	if (IsA(node, RangeTblEntry))
	{
		RangeTblEntry *rte = (RangeTblEntry *) node;

		return rte->rtekind == RTE_CTE || rte->securityQuals != NIL ||
			   rte->security_barrier;
	}
	if (IsA(node, Aggref) || IsA(node, GroupingFunc))
		return true;
	if (IsA(node, Query))
	{
		Query *query = (Query *) node;
		int inner = *depth + 1;

		return is_limited(query) || is_grouped(query) || query->hasWindowFuncs ||
			   query->distinctClause != NIL || query->setOperations != NULL ||
			   query_tree_walker(query, resists_copying, &inner,
								 QTW_EXAMINE_RTES_BEFORE);
	}
	return expression_tree_walker(node, resists_copying, depth);
}

bool
may_be_copied(Query *query)
{
	int depth = 0;

	return !resists_copying((Node *) query, &depth) &&
		   !expression_hazards((Node *) query, HAZARDS_OF_COPYING);
}

bool
is_harmless_key_test(SubLink *test)
{
	return test->subLinkType == ANY_SUBLINK && is_equality(test->testexpr) &&
		   IsA(without_relabeling(linitial(((OpExpr *) test->testexpr)->args)), Var) &&
		   !expression_hazards(test->testexpr, HAZARDS_OF_COPYING) &&
		   may_be_copied(castNode(Query, test->subselect));
}
