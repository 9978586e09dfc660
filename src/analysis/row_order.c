/*
 * row_order.c
 *		Whether one level's result depends on the order in which a plan delivers rows.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analysis/equality.h"
#include "analysis/query_shape.h"
#include "analysis/row_count.h"
#include "analysis/row_order.h"
#include "base/aggregates.h"
#include "base/compat.h"

typedef struct PartSearch
{
	Query *query;
	Node *part;
	int depth; /* of the subquery that is being searched */
} PartSearch;

static Node *
inexact_key_among(Query *query, List *clauses)
{
	ListCell *cell;

	foreach(cell, clauses)
	{
		Node *key = expand_group_keys(
			query, get_sortgroupclause_expr(lfirst(cell), query->targetList));

		if (!equals_are_identical(key))
			return key;
	}
	return NULL;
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

/* PARTITION BY counts since core would push "scale(n) = 2" below the window. */
Node *
inexact_key(Query *query)
{
	List *clauses = list_concat_copy(query->groupClause, query->distinctClause);
	ListCell *cell;

	if (!set_keys_are_identical(query->setOperations))
		return (Node *) linitial_node(TargetEntry, query->targetList)->expr;
	foreach(cell, query->windowClause)
		clauses =
			list_concat(clauses, lfirst_node(WindowClause, cell)->partitionClause);
	return inexact_key_among(query, clauses);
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

/* An aggregate may be written in a subquery of the level whose rows it takes. */
static bool
find_collecting_aggregate(Node *node, void *context)
{
	PartSearch *search = context;
	Aggref *call = (Aggref *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
	{
		if (contain_aggs_of_level(node, ++search->depth))
			query_tree_walker((Query *) node, find_collecting_aggregate, search,
							  QTW_IGNORE_JOINALIASES);
		search->depth--;
		return search->part != NULL;
	}
	if (IsA(node, Aggref) && call->aggorder == NIL && call->aggdistinct == NIL &&
		call->aggkind == AGGKIND_NORMAL && aggregate_shows_order(call->aggfnoid))
		search->part = node;
	return search->part != NULL ||
		   expression_tree_walker(node, find_collecting_aggregate, search);
}

static bool
find_unsorted_window(Node *node, void *context)
{
	PartSearch *search = context;
	WindowFunc *call = (WindowFunc *) node;
	WindowClause *window =
		node != NULL && IsA(node, WindowFunc) ? window_of(search->query, call) : NULL;

	if (window != NULL && window->orderClause == NIL &&
		(call->winagg ? (window->frameOptions & FRAMEOPTION_ROWS) ||
							aggregate_shows_order(call->winfnoid)
					  : !window_call_ignores_ties(call, window->frameOptions)))
		search->part = node;
	return search->part != NULL ||
		   expression_tree_walker(node, find_unsorted_window, search);
}

static Node *
limit_of(const Query *query)
{
	return query->limitCount ? query->limitCount : query->limitOffset;
}

static Node *
distinct_on_key(Query *query)
{
	return get_sortgroupclause_expr(linitial(query->distinctClause), query->targetList);
}

Node *
order_showing_part(Query *query)
{
	PartSearch search = {.query = query};
	Index rtindex = sole_from_item(query);

	if ((query->hasAggs &&
		 find_collecting_aggregate(
			 (Node *) list_make2(query->targetList, query->havingQual), &search)) ||
		(query->hasWindowFuncs &&
		 find_unsorted_window((Node *) query->targetList, &search)))
		return search.part;
	if (query->hasDistinctOn &&
		list_length(query->sortClause) <= list_length(query->distinctClause))
		return distinct_on_key(query);

	/* No CTE has a say in which rows of a table come first. */
	if (query->sortClause != NIL || is_plain_aggregation(query) ||
		(rtindex != 0 && !query->hasSubLinks &&
		 rt_fetch(rtindex, query->rtable)->rtekind == RTE_RELATION))
		return NULL;
	return limit_of(query);
}

const Reason *
order_reason(const Node *part)
{
	if (IsA(part, Aggref))
		return because_of(REASON_ROW_ORDER_SHOWS, "an aggregate");
	if (IsA(part, WindowFunc))
		return because_of(REASON_ROW_ORDER_SHOWS, "a window function");
	if (IsA(part, SubLink))
		return because_of(REASON_ROW_ORDER_SHOWS, "an ARRAY subquery");
	return equals_are_identical(part)
			   ? because_of(REASON_ROW_ORDER_SHOWS,
							"a LIMIT, an OFFSET or a DISTINCT ON")
			   : because(REASON_EQUAL_VALUES_DIFFER);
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

/* Do these sort keys leave no two of the query's rows tied? */
static bool
order_is_total(Query *query, List *keys)
{
	if (is_plain_aggregation(query))
		return true;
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
aggref_ignores_order(Aggref *call)
{
	Node *argument =
		call->args ? (Node *) linitial_node(TargetEntry, call->args)->expr : NULL;
	ListCell *cell;

	if (call->aggfnoid == F_COUNT_ || call->aggfnoid == F_COUNT_ANY)
		return true;
	if (call->aggorder == NIL && call->aggdistinct == NIL)
		return aggregate_ignores_order(call->aggfnoid, call->aggtype, argument);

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

static bool
window_call_ignores_order(WindowFunc *call, Query *query)
{
	WindowClause *window = window_of(query, call);

	return window_call_ignores_ties(call, window->frameOptions) ||
		   (window->orderClause != NIL &&
			order_is_total(
				query, list_concat_copy(window->partitionClause, window->orderClause)));
}

static bool
find_tie_breaking_call(Node *node, void *context)
{
	PartSearch *search = context;
	Query *array = node != NULL && IsA(node, SubLink) &&
						   ((SubLink *) node)->subLinkType == ARRAY_SUBLINK
					   ? castNode(Query, ((SubLink *) node)->subselect)
					   : NULL;

	if (node == NULL || IsA(node, Var))
		return false;
	if ((IsA(node, Aggref) && !aggref_ignores_order((Aggref *) node)) ||
		(IsA(node, WindowFunc) &&
		 !window_call_ignores_order((WindowFunc *) node, search->query)) ||
		(array != NULL && !order_is_total(array, array->sortClause)))
		search->part = node;
	return search->part != NULL ||
		   expression_tree_walker(node, find_tie_breaking_call, search);
}

/*
 * Two copies of "ORDER BY k LIMIT 1" may each find another of the rows with the least
 * k.
 */
const Reason *
copies_may_differ(Query *query)
{
	PartSearch search = {.query = query};

	if (is_limited(query) && !order_is_total(query, query->sortClause))
		return because_of(REASON_ROW_ORDER_SHOWS, "a LIMIT or OFFSET");
	if (query->hasDistinctOn && !order_is_total(query, query->sortClause))
		return because_of(REASON_ROW_ORDER_SHOWS, "a DISTINCT ON");
	if (inexact_key(query) != NULL)
		return because(REASON_EQUAL_VALUES_DIFFER);

	if (query->hasAggs || query->hasWindowFuncs || query->hasSubLinks)
		query_tree_walker(query, find_tie_breaking_call, &search,
						  QTW_IGNORE_RC_SUBQUERIES | QTW_IGNORE_JOINALIASES);
	return search.part ? order_reason(search.part) : NULL;
}
