/*
 * row_order.c
 *		Whether a result depends on the order in which a plan delivers rows.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/transam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analysis/equality.h"
#include "analysis/extent.h"
#include "analysis/row_order.h"
#include "base/aggregates.h"

typedef struct CallSearch
{
	Query *query;
	Ties ties;
	const Reason *dependence;
} CallSearch;

static bool
keys_are_identical(List *clauses, List *target_list)
{
	ListCell *cell;

	foreach(cell, clauses)
	{
		if (!equals_are_identical(get_sortgroupclause_expr(lfirst(cell), target_list)))
			return false;
	}
	return true;
}

/* Core would push a condition that tells them apart below the window. */
static bool
partition_keys_are_identical(Query *query)
{
	ListCell *cell;

	foreach(cell, query->windowClause)
	{
		if (!keys_are_identical(lfirst_node(WindowClause, cell)->partitionClause,
								query->targetList))
			return false;
	}
	return true;
}

static bool
set_keys_are_identical(Node *node)
{
	SetOperationStmt *operation = (SetOperationStmt *) node;
	ListCell *type;
	ListCell *typmod;
	ListCell *collation;

	check_stack_depth();
	if (node == NULL || !IsA(node, SetOperationStmt))
		return true;

	forthree(type, operation->colTypes, typmod, operation->colTypmods, collation,
			 operation->colCollations)
	{
		if (operation->groupClauses != NIL &&
			!equal_means_identical(lfirst_oid(type), lfirst_int(typmod),
								   lfirst_oid(collation)))
			return false;
	}
	return set_keys_are_identical(operation->larg) &&
		   set_keys_are_identical(operation->rarg);
}

static bool
includes_clauses(List *keys, List *clauses)
{
	ListCell *cell;

	foreach(cell, clauses)
	{
		if (!get_sortgroupref_clause_noerr(
				lfirst_node(SortGroupClause, cell)->tleSortGroupRef, keys))
			return false;
	}
	return true;
}

/* A change to the key, or a new child table, invalidates the plans that use it. */
Bitmapset *
primary_key_of(const RangeTblEntry *rte)
{
	Oid constraint;

	if (rte->rtekind != RTE_RELATION ||
		(rte->relkind != RELKIND_PARTITIONED_TABLE && has_subclass(rte->relid)))
		return NULL;
	return get_primary_key_attnos(rte->relid, false, &constraint);
}

static bool
includes_primary_key(Query *query, List *keys)
{
	Index rtindex = sole_from_item(query);
	Bitmapset *missing =
		rtindex ? primary_key_of(rt_fetch(rtindex, query->rtable)) : NULL;
	ListCell *cell;

	if (missing == NULL)
		return false;

	foreach(cell, keys)
	{
		Var *var = (Var *) get_sortgroupclause_expr(lfirst(cell), query->targetList);

		if (IsA(var, Var) && var->varlevelsup == 0)
			missing = bms_del_member(missing, var->varattno -
												  FirstLowInvalidHeapAttributeNumber);
	}
	return bms_is_empty(missing);
}

/* Do these sort keys decide the order of the query's rows, as far as we need? */
static bool
order_is_settled(Query *query, List *keys, Ties ties)
{
	if (query->groupingSets == NIL && query->groupClause == NIL && query->hasAggs)
		return true;
	if (ties == TIES_ARE_ARBITRARY)
		return keys != NIL;
	if (query->groupingSets != NIL || query->hasTargetSRFs)
		return false;
	if (query->groupClause != NIL)
		return includes_clauses(keys, query->groupClause);
	return includes_primary_key(query, keys);
}

/* Sums of integers and numerics are exact; those of floats are not. */
bool
aggregate_ignores_order(Oid aggregate, Oid result_type, Node *argument)
{
	if (aggregate >= FirstGenbkiObjectId)
		return false;
	if (OidIsValid(extreme_aggregate_order(aggregate)))
		return equals_are_identical(argument);

	/* One that returns whatever type it is given picks a value, as any_value does. */
	if (get_func_rettype(aggregate) != result_type)
		return false;
	return result_type == INT2OID || result_type == INT4OID || result_type == INT8OID ||
		   result_type == NUMERICOID;
}

bool
aggref_ignores_order(Aggref *call, Ties ties)
{
	Node *argument =
		call->args ? (Node *) linitial_node(TargetEntry, call->args)->expr : NULL;
	ListCell *cell;

	if (call->aggfnoid == F_COUNT_ || call->aggfnoid == F_COUNT_ANY)
		return true;
	if (call->aggorder == NIL && call->aggdistinct == NIL)
		return aggregate_ignores_order(call->aggfnoid, call->aggtype, argument);
	if (ties == TIES_ARE_ARBITRARY && call->aggorder != NIL)
		return true;

	/* The input is sorted, and ties do not matter if they are the same in all. */
	foreach(cell, call->args)
	{
		TargetEntry *entry = lfirst(cell);

		if (entry->ressortgroupref == 0 || !equals_are_identical((Node *) entry->expr))
			return false;
	}
	return true;
}

bool
window_call_ignores_ties(const WindowFunc *call, int frame_options)
{
	if (call->winfnoid == F_RANK_ || call->winfnoid == F_DENSE_RANK_ ||
		call->winfnoid == F_PERCENT_RANK_ || call->winfnoid == F_CUME_DIST_)
		return true;

	/* Any frame but one of ROWS takes in all of a row's peers or none. */
	return call->winagg && !(frame_options & FRAMEOPTION_ROWS) &&
		   aggregate_ignores_order(call->winfnoid, call->wintype,
								   call->args != NIL ? linitial(call->args) : NULL);
}

WindowClause *
window_of(const Query *query, const WindowFunc *call)
{
	ListCell *cell;

	foreach(cell, query->windowClause)
	{
		if (lfirst_node(WindowClause, cell)->winref == call->winref)
			return lfirst(cell);
	}
	elog(ERROR, "could not find window %u", call->winref);
}

static bool
window_call_ignores_order(WindowFunc *call, Query *query, Ties ties)
{
	WindowClause *window = window_of(query, call);

	if (window_call_ignores_ties(call, window->frameOptions))
		return true;
	return window->orderClause != NIL &&
		   order_is_settled(
			   query, list_concat_copy(window->partitionClause, window->orderClause),
			   ties);
}

static bool
find_dependent_call(Node *node, void *context)
{
	CallSearch *search = context;

	if (node == NULL || IsA(node, Var))
		return false;

	if (IsA(node, Aggref) && !aggref_ignores_order((Aggref *) node, search->ties))
		search->dependence = because_of(REASON_ROW_ORDER_SHOWS, "an aggregate");
	else if (IsA(node, WindowFunc) &&
			 !window_call_ignores_order((WindowFunc *) node, search->query,
										search->ties))
		search->dependence = because_of(REASON_ROW_ORDER_SHOWS, "a window function");
	else if (IsA(node, SubLink) && ((SubLink *) node)->subLinkType == ARRAY_SUBLINK)
	{
		Query *subquery = castNode(Query, ((SubLink *) node)->subselect);

		if (!order_is_settled(subquery, subquery->sortClause, search->ties))
			search->dependence =
				because_of(REASON_ROW_ORDER_SHOWS, "an ARRAY subquery");
	}
	return search->dependence != NULL ||
		   expression_tree_walker(node, find_dependent_call, search);
}

static bool
limit_is_settled(Query *query, Ties ties)
{
	if (query->limitCount == NULL && query->limitOffset == NULL)
		return true;

	/* No CTE has a say in which rows of a table come first. */
	if (ties == TIES_ARE_ARBITRARY && sole_from_item(query) != 0 &&
		!query->hasSubLinks &&
		rt_fetch(sole_from_item(query), query->rtable)->rtekind == RTE_RELATION)
		return true;
	return order_is_settled(query, query->sortClause, ties);
}

const Reason *
row_order_dependence(Query *query, Ties ties)
{
	CallSearch search = {.query = query, .ties = ties};

	if (!limit_is_settled(query, ties))
		return because_of(REASON_ROW_ORDER_SHOWS, "a LIMIT or OFFSET");
	if (query->hasDistinctOn &&
		!order_is_settled(
			query,
			list_difference(query->sortClause,
							ties == TIES_MUST_AGREE ? NIL : query->distinctClause),
			ties))
		return because_of(REASON_ROW_ORDER_SHOWS, "a DISTINCT ON");
	if (!keys_are_identical(query->groupClause, query->targetList) ||
		!keys_are_identical(query->distinctClause, query->targetList) ||
		!partition_keys_are_identical(query) ||
		!set_keys_are_identical(query->setOperations))
		return because(REASON_EQUAL_VALUES_DIFFER);

	if (query->hasAggs || query->hasWindowFuncs || query->hasSubLinks)
		query_tree_walker(query, find_dependent_call, &search,
						  QTW_IGNORE_RC_SUBQUERIES | QTW_IGNORE_JOINALIASES);
	return search.dependence;
}
