/*
 * aggregate_branch.c
 *		Taking apart a subquery that aggregates, for fusion.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/syscache.h"

#include "analysis/filter.h"
#include "base/compat.h"
#include "rewrite/merging/aggregate_branch.h"

List *
branch_keys(Query *query)
{
	return (List *) expand_group_keys(
		query, (Node *) get_sortgrouplist_exprs(query->groupClause, query->targetList));
}

/* A column may go ungrouped if a key determines it, but the producer would lack it. */
static bool
uses_more_than_groups(Node *node, void *keys)
{
	if (node == NULL || IsA(node, Aggref) || list_member(keys, node))
		return false;
	if (IsA(node, Query))
		return contain_vars_of_level(node, 1) || contain_aggs_of_level(node, 1);
	return IsA(node, Var) || IsA(node, GroupingFunc) ||
		   expression_tree_walker(node, uses_more_than_groups, keys);
}

bool
is_branch(const QueryLevel *level)
{
	Query *query = level->query;
	List *keys;

	if (!query->hasAggs || query->groupingSets != NIL || query->hasWindowFuncs ||
		query->hasTargetSRFs || query->cteList != NIL ||
		query->jointree->fromlist == NIL)
		return false;

	keys = branch_keys(query);
	return !checkExprHasSubLink((Node *) keys) &&
		   !uses_more_than_groups(
			   expand_group_keys(
				   query, (Node *) list_make2(query->targetList, query->havingQual)),
			   keys);
}

/* The places of the clauses that all joined rows satisfy; the outer joins go aside. */
static void
find_clauses(Node *tree, List **clauses, List **outer_joins)
{
	JoinExpr *join = (JoinExpr *) tree;
	ListCell *cell;

	check_stack_depth();
	if (IsA(tree, FromExpr))
	{
		foreach(cell, ((FromExpr *) tree)->fromlist)
			find_clauses(lfirst(cell), clauses, outer_joins);
		*clauses = lappend(*clauses, &((FromExpr *) tree)->quals);
	}
	else if (IsA(tree, JoinExpr) && join->jointype == JOIN_INNER)
	{
		find_clauses(join->larg, clauses, outer_joins);
		find_clauses(join->rarg, clauses, outer_joins);
		*clauses = lappend(*clauses, &join->quals);
	}
	else if (IsA(tree, JoinExpr))
		*outer_joins = lappend(*outer_joins, join);
}

static List *
clause_places(Query *query)
{
	List *clauses = NIL;
	List *outer_joins = NIL;

	find_clauses((Node *) query->jointree, &clauses, &outer_joins);
	return clauses;
}

List *
branch_outer_joins(Query *query)
{
	List *clauses = NIL;
	List *outer_joins = NIL;

	find_clauses((Node *) query->jointree, &clauses, &outer_joins);
	return outer_joins;
}

List *
branch_conditions(Query *query)
{
	List *conditions = NIL;
	ListCell *cell;

	foreach(cell, clause_places(query))
		conditions = list_concat(conditions, filter_conjuncts(*(Node **) lfirst(cell)));
	return conditions;
}

/* Core may replace a call of a user's SQL function with its body. */
static bool
may_be_expanded(Oid function, void *context)
{
	HeapTuple tuple;
	Oid language;

	if (function < FirstNormalObjectId)
		return false;
	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	language = ((Form_pg_proc) GETSTRUCT(tuple))->prolang;
	ReleaseSysCache(tuple);
	return language == SQLlanguageId;
}

/* Folding constants can bring a part to the top, as in "(a AND b) = true". */
static bool
find_parts(Node *node, void *context)
{
	if (node == NULL || IsA(node, Aggref))
		return false;
	if (IsA(node, SubLink))
		return ((SubLink *) node)->subLinkType != EXPR_SUBLINK;
	return IsA(node, BoolExpr) ||
		   check_functions_in_node(node, may_be_expanded, NULL) ||
		   expression_tree_walker(node, find_parts, context);
}

bool
is_compound(Node *condition)
{
	return find_parts(condition, NULL);
}

void
reduce_to_source(Query *query)
{
	List *keys = NIL;
	ListCell *cell;

	foreach(cell, query->groupClause)
	{
		SortGroupClause *clause = lfirst(cell);
		TargetEntry *entry = get_sortgroupclause_tle(clause, query->targetList);
		AttrNumber position = (AttrNumber) (list_length(keys) + 1);
		TargetEntry *key =
			makeTargetEntry(entry->expr, position, entry->resname, false);

		key->ressortgroupref = clause->tleSortGroupRef = position;
		keys = lappend(keys, key);
	}

	foreach(cell, clause_places(query))
		*(Node **) lfirst(cell) = NULL;
	query->targetList = keys;
	query->havingQual = query->limitCount = query->limitOffset = NULL;
	query->sortClause = query->distinctClause = query->windowClause = NIL;
	query->hasDistinctOn = false;
	query->limitOption = LIMIT_OPTION_COUNT;
}

static bool
collect_aggregates(Node *node, void *context)
{
	List **aggregates = context;

	if (node == NULL)
		return false;
	if (!IsA(node, Aggref))
		return expression_tree_walker(node, collect_aggregates, context);
	*aggregates = lappend(*aggregates, node);
	return false;
}

List *
aggregates_in(Node *expression)
{
	List *aggregates = NIL;

	collect_aggregates(expression, &aggregates);
	return aggregates;
}
