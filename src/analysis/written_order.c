/*
 * written_order.c
 *		Orders that a statement spells out, and then counts on without saying so again.
 *
 *		WITH s AS (SELECT * FROM t ORDER BY depth DESC)
 *		SELECT string_agg(name, '>') FROM s GROUP BY leaf
 *
 * SQL promises nothing here, but if stock hashes the groups the author gets what was
 * meant, and a plan that sorts them gives what is called a wrong result.  We follow the
 * order of each ORDER BY, and of each recursion's steps, upward to whatever could
 * notice it.  The client counts only for an ORDER BY.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "analysis/extent.h"
#include "analysis/level_hazards.h"
#include "analysis/row_order.h"
#include "analysis/written_order.h"
#include "base/aggregates.h"

/* The orders that some rows may have.  Each is NO_ORDER or an OrderAtRisk. */
typedef struct Orders
{
	int sorted;
	int recursive;
} Orders;

#define NO_ORDER (-1)

static const Orders no_orders = {NO_ORDER, NO_ORDER};

typedef struct OrderSearch
{
	Orders *results; /* by QueryLevel.index */
	bool *is_known;
	int risk; /* the greatest, among the orders that are noticed */
} OrderSearch;

static Orders
either(Orders a, Orders b)
{
	return (Orders){Max(a.sorted, b.sorted), Max(a.recursive, b.recursive)};
}

static Orders
at_risk(Orders orders, OrderAtRisk risk)
{
	if (orders.sorted != NO_ORDER)
		orders.sorted = Max(orders.sorted, (int) risk);
	if (orders.recursive != NO_ORDER)
		orders.recursive = Max(orders.recursive, (int) risk);
	return orders;
}

static void
notice(OrderSearch *search, Orders orders)
{
	search->risk = Max(search->risk, Max(orders.sorted, orders.recursive));
}

/* An aggregate may be written in a subquery of the level whose rows it takes. */
static bool
collects_in_order(Node *node, void *context)
{
	Aggref *call = (Aggref *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, collects_in_order, context,
								 QTW_IGNORE_JOINALIASES);
	if (IsA(node, Aggref) && call->aggorder == NIL && call->aggdistinct == NIL &&
		call->aggkind == AGGKIND_NORMAL && aggregate_shows_order(call->aggfnoid))
		return true;
	return expression_tree_walker(node, collects_in_order, context);
}

static bool
numbers_in_order(Node *node, void *query)
{
	WindowFunc *call = (WindowFunc *) node;

	if (node == NULL)
		return false;
	if (IsA(node, WindowFunc))
	{
		WindowClause *window = window_of(query, call);

		if (window->orderClause == NIL &&
			(!call->winagg || (window->frameOptions & FRAMEOPTION_ROWS) ||
			 aggregate_shows_order(call->winfnoid)))
			return true;
	}
	return expression_tree_walker(node, numbers_in_order, query);
}

/* Does the level's result show the order of its input, even if it is then sorted? */
static bool
shows_input_order(Query *query)
{
	Node *results = (Node *) list_make3(query->targetList, query->havingQual,
										query->mergeActionList);

	return (query->hasAggs && collects_in_order(results, NULL)) ||
		   (query->hasWindowFuncs &&
			numbers_in_order((Node *) query->targetList, query)) ||
		   (query->hasDistinctOn &&
			list_length(query->sortClause) <= list_length(query->distinctClause)) ||
		   (query->sortClause == NIL &&
			(query->limitCount != NULL || query->limitOffset != NULL)) ||
		   expression_hazards(results, HAZARD_VOLATILE);
}

/* What core's freedom in planning this one level does to the order of its input. */
static OrderAtRisk
risk_within(Query *query)
{
	ListCell *cell;

	if (query->setOperations != NULL)
		return removes_duplicates(query->setOperations) ? ORDER_IS_FRAGILE
														: ORDER_IN_UNION;
	if (sole_from_item(query) == 0 || has_sublink_join(query) ||
		query->groupClause != NIL || query->distinctClause != NIL)
		return ORDER_IS_FRAGILE;

	foreach(cell, query->windowClause)
	{
		WindowClause *window = lfirst(cell);

		if (window->partitionClause != NIL || window->orderClause != NIL)
			return ORDER_IS_FRAGILE;
	}
	return ORDER_IS_SAFE;
}

static Orders result_orders(OrderSearch *search, const QueryLevel *level);

static Orders
input_orders(OrderSearch *search, const QueryLevel *level)
{
	Orders orders = no_orders;
	ListCell *cell;

	foreach(cell, level->children)
	{
		if (((QueryLevel *) lfirst(cell))->rtindex != 0)
			orders = either(orders, result_orders(search, lfirst(cell)));
	}
	foreach(cell, level->readers)
	{
		CteReader *reader = lfirst(cell);

		if (!reader->rte->self_reference)
			orders = either(orders, result_orders(search, reader->cte->body));
	}

	if (orders.sorted == NO_ORDER && orders.recursive == NO_ORDER)
		return orders;
	orders = at_risk(orders, risk_within(level->query));
	if (shows_input_order(level->query))
		notice(search, orders);
	return orders;
}

static Orders
result_orders(OrderSearch *search, const QueryLevel *level)
{
	Orders *orders = &search->results[level->index];

	if (search->is_known[level->index])
		return *orders;

	check_stack_depth();
	*orders = input_orders(search, level);
	if (level->query->sortClause != NIL)
		*orders = (Orders){ORDER_IS_SAFE, NO_ORDER};

	/* The order of a sorted anchor is handed down through the term's joins. */
	if (level->body_of != NULL && level->body_of->expr->cterecursive)
		*orders = either(at_risk(*orders, ORDER_IS_FRAGILE),
						 (Orders){NO_ORDER, ORDER_IS_SAFE});
	else if ((orders->sorted != NO_ORDER || orders->recursive != NO_ORDER) &&
			 has_one_row_at_most(level))
		*orders = no_orders;

	search->is_known[level->index] = true;
	return *orders;
}

/* A table keeps the order in which rows are inserted. */
static bool
delivers_rows(const QueryLevel *level)
{
	Query *query = level->query;

	return query->commandType == CMD_INSERT ||
		   (level->parent == NULL &&
			(query->commandType == CMD_SELECT || query->returningList != NIL));
}

OrderAtRisk
order_at_risk(const Inventory *inventory)
{
	int count = list_length(inventory->levels);
	OrderSearch search = {
		.results = palloc(count * sizeof(Orders)),
		.is_known = palloc0(count * sizeof(bool)),
		.risk = ORDER_IS_SAFE,
	};
	ListCell *cell;

	/* Inputs come first, so a long chain of CTEs does not take a deep stack. */
	foreach(cell, inventory->ctes)
		result_orders(&search, ((Cte *) lfirst(cell))->body);

	foreach(cell, inventory->levels)
	{
		QueryLevel *level = lfirst(cell);
		Orders orders = result_orders(&search, level);

		if (level->sublink != NULL && level->sublink->subLinkType == ARRAY_SUBLINK)
			notice(&search, orders);
		else if (delivers_rows(level))
			notice(&search, (Orders){orders.sorted, NO_ORDER});
	}
	return search.risk;
}

const Reason *
written_order_obstacle(const Inventory *inventory)
{
	return order_at_risk(inventory) == ORDER_IS_FRAGILE ? because(REASON_WRITTEN_ORDER)
														: NULL;
}
