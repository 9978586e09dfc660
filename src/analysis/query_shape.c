/*
 * query_shape.c
 *		Which clauses a Query has.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analysis/query_shape.h"
#include "context/assumption.h"

/* MERGE also joins its target, which FROM does not list. */
static bool
has_one_join_tree(const Query *query)
{
	return list_length(query->jointree->fromlist) == 1 &&
		   query->commandType != CMD_MERGE;
}

Index
sole_from_item(const Query *query)
{
	List *items = query->jointree->fromlist;

	if (!has_one_join_tree(query) || !IsA(linitial(items), RangeTblRef))
		return 0;
	return linitial_node(RangeTblRef, items)->rtindex;
}

bool
leads_left_joins(const Query *query, Index rtindex)
{
	Node *item;

	if (!has_one_join_tree(query))
		return false;

	item = linitial(query->jointree->fromlist);
	while (IsA(item, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) item;

		if (join->jointype != JOIN_LEFT && join->jointype != JOIN_RIGHT)
			return false;
		item = join->jointype == JOIN_LEFT ? join->larg : join->rarg;
	}
	return IsA(item, RangeTblRef) && ((RangeTblRef *) item)->rtindex == (int) rtindex;
}

bool
has_outer_join(const Query *query)
{
	ListCell *cell;

	foreach(cell, query->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind == RTE_JOIN && IS_OUTER_JOIN(rte->jointype))
			return true;
	}
	return false;
}

bool
may_want_no_rows(const Query *query)
{
	return query->limitCount != NULL && !value_is(query->limitCount, IS_POSITIVE);
}

bool
only_unites(const Node *tree)
{
	const SetOperationStmt *operation = (const SetOperationStmt *) tree;

	check_stack_depth();
	return tree == NULL || !IsA(tree, SetOperationStmt) ||
		   (operation->op == SETOP_UNION && only_unites(operation->larg) &&
			only_unites(operation->rarg));
}

bool
removes_duplicates(Node *tree)
{
	SetOperationStmt *operation = (SetOperationStmt *) tree;

	check_stack_depth();
	return tree != NULL && IsA(tree, SetOperationStmt) &&
		   (operation->op != SETOP_UNION || !operation->all ||
			removes_duplicates(operation->larg) || removes_duplicates(operation->rarg));
}
