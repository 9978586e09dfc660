/*
 * subquery_fence.c
 *		Putting a subquery boundary where core will not remove it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "base/compat.h"
#include "rewrite/inlining/cte_inlining.h"
#include "rewrite/inlining/subquery_fence.h"

/* Where the range table entries stand in a level whose FROM has been fenced. */
#define FENCE_RTINDEX 1
#define GROUP_RTINDEX 2

/* State for pointing a level's Vars at the fence that has taken over its FROM. */
typedef struct Redirection
{
	Query *fence;
	List *names;
	Index depth;
} Redirection;

/* SELECT ... OFFSET 0, for which core adds no Limit node. */
static Query *
make_fence(List *rtable, FromExpr *jointree)
{
	Query *fence = makeNode(Query);

	fence->commandType = CMD_SELECT;
	fence->canSetTag = true;
	fence->rtable = rtable;
	fence->jointree = jointree;
	fence->limitOption = LIMIT_OPTION_COUNT;
	fence->limitOffset = (Node *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
											Int64GetDatum(0), false, FLOAT8PASSBYVAL);
	return fence;
}

static FromExpr *
from_first_entry(List *conditions)
{
	RangeTblRef *item = makeNode(RangeTblRef);

	item->rtindex = 1;
	return makeFromExpr(list_make1(item),
						conditions ? (Node *) make_ands_explicit(conditions) : NULL);
}

static AttrNumber
add_output(Query *fence, Var *var, char *name)
{
	AttrNumber attno = (AttrNumber) (list_length(fence->targetList) + 1);

	fence->targetList =
		lappend(fence->targetList, makeTargetEntry((Expr *) var, attno, name, false));
	return attno;
}

/* The fence has the reader's columns, and core drops those that go unused. */
static void
fence_reader(const Fence *fence)
{
	CteReader *reader = fence->reader;
	RangeTblEntry *rte = copyObject(reader->rte);
	List *inside = copyObject(fence->inside);
	Query *subquery;
	ListCell *cell;

	rte->ctelevelsup++;
	ChangeVarNodes((Node *) inside, (int) reader->rtindex, 1, 0);
	subquery = make_fence(list_make1(rte), from_first_entry(inside));

	foreach(cell, rte->eref->colnames)
	{
		int i = foreach_current_index(cell);

		add_output(subquery,
				   makeVar(1, (AttrNumber) (i + 1), list_nth_oid(rte->coltypes, i),
						   list_nth_int(rte->coltypmods, i),
						   list_nth_oid(rte->colcollations, i), 0),
				   strVal(lfirst(cell)));
	}

	replace_reader(reader, subquery);
	reader->level->query->jointree->quals =
		fence->outside ? (Node *) make_ands_explicit(fence->outside) : NULL;
}

/* The WITH list stays outside the fence, and so is one level further away. */
static bool
lengthen_cte_references(Node *node, void *context)
{
	Index *depth = context;

	if (node == NULL)
		return false;
	if (IsA(node, RangeTblEntry))
	{
		RangeTblEntry *rte = (RangeTblEntry *) node;

		if (rte->rtekind == RTE_CTE && rte->ctelevelsup + 1 >= *depth)
			rte->ctelevelsup++;
		return false;
	}
	if (!IsA(node, Query))
		return expression_tree_walker(node, lengthen_cte_references, depth);

	(*depth)++;
	query_tree_walker((Query *) node, lengthen_cte_references, depth,
					  QTW_EXAMINE_RTES_BEFORE);
	(*depth)--;
	return false;
}

static AttrNumber
output_for(Redirection *redirection, const Var *outer_var)
{
	Query *fence = redirection->fence;
	Var *var = (Var *) copyObjectImpl(outer_var);
	char *name;
	ListCell *cell;

	var->varlevelsup = 0;
	foreach(cell, fence->targetList)
	{
		if (equal(lfirst_node(TargetEntry, cell)->expr, var))
			return lfirst_node(TargetEntry, cell)->resno;
	}

	name = get_rte_attribute_name(rt_fetch(var->varno, fence->rtable), var->varattno);
	redirection->names = lappend(redirection->names, makeString(name));
	return add_output(fence, var, name);
}

static bool
redirect_vars(Node *node, void *context)
{
	Redirection *redirection = context;
	Var *var = (Var *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Var) && var->varlevelsup == redirection->depth)
	{
		bool is_group_key = var->varno > list_length(redirection->fence->rtable);
		AttrNumber attno = is_group_key ? var->varattno : output_for(redirection, var);

		*var = *makeVar(is_group_key ? GROUP_RTINDEX : FENCE_RTINDEX, attno,
						var->vartype, var->vartypmod, var->varcollid, var->varlevelsup);
	}
	if (!IsA(node, Query))
		return expression_tree_walker(node, redirect_vars, redirection);

	redirection->depth++;
	query_tree_walker((Query *) node, redirect_vars, redirection, 0);
	redirection->depth--;
	return false;
}

static void
fence_join(const Fence *fence)
{
	Query *query = fence->reader->level->query;
	RangeTblEntry *last = llast(query->rtable);
	RangeTblEntry *rte = makeNode(RangeTblEntry);
	Query *subquery = make_fence(query->rtable, query->jointree);
	Redirection redirection = {.fence = subquery};
	Index depth = 0;

	query_permissions(subquery) = query_permissions(query);
	query_permissions(query) = NIL;
	subquery->hasSubLinks = query->hasSubLinks;
	subquery->hasRowSecurity = query->hasRowSecurity;
	query->rtable = list_make1(rte);
	query->jointree = from_first_entry(NIL);

	if (rte_group_keys(last) != NIL)
	{
		subquery->rtable = list_delete_last(subquery->rtable);
		query->rtable = lappend(query->rtable, last);
	}

	lengthen_cte_references((Node *) subquery, &depth);
	redirect_vars(
		(Node *) list_make3(query->targetList, query->havingQual, rte_group_keys(last)),
		&redirection);

	rte->rtekind = RTE_SUBQUERY;
	rte->subquery = subquery;
	rte->eref = makeAlias(fence->reader->rte->eref->aliasname, redirection.names);
	rte->inFromCl = true;
}

bool
put_up_fence(const Fence *fence)
{
	if (!list_member_ptr(fence->reader->level->query->rtable, fence->reader->rte))
		return false;
	if (fence->around_join)
		fence_join(fence);
	else
		fence_reader(fence);
	return true;
}
