/*
 * least_rows.c
 *		The ways in which a query keeps only the best of the rows at each place.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"

#include "analysis/conditions.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/hazard.h"
#include "analysis/query_shape.h"
#include "analysis/sums.h"
#include "base/aggregates.h"
#include "base/compat.h"
#include "context/assumption.h"
#include "rewrite/narrowing/least_rows.h"

/* An expression of a level, on one entry, that is compared with a subquery's least. */
typedef struct Comparison
{
	QueryLevel *level;
	Index rtindex;
	List *conditions;
	Node *rank;

	/* The subquery of an IN, which the conditions name as an entry beyond the last */
	QueryLevel *in_subquery;
} Comparison;

bool
uses_history(Node *node, Index rtindex, const History *history, List *ignored)
{
	Bitmapset *used =
		has_history(history) ? columns_used(node, rtindex, ignored) : NULL;

	return bms_is_member(InvalidAttrNumber, used) ||
		   bms_overlap(used, history->columns);
}

static bool
is_ascending(const SortGroupClause *order, Node *key)
{
	return !order->nulls_first && is_less_than(order->sortop, key);
}

/* The argument of a call of min(), or NULL. */
static Node *
minimized_value(Aggref *call)
{
	Node *value;

	if (!IsA(call, Aggref) || list_length(call->args) != 1)
		return NULL;
	value = (Node *) linitial_node(TargetEntry, call->args)->expr;
	return is_less_than(extreme_aggregate_order(call->aggfnoid), value) ? value : NULL;
}

bool
is_least_rank(Aggref *call, Index rtindex, const History *history)
{
	Node *value = minimized_value(call);

	return value != NULL && ranked_column(value, rtindex, history);
}

static bool
selects_only_keys(Query *query, List *keys, Index rtindex, const History *history)
{
	ListCell *cell;

	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if (uses_history((Node *) entry->expr, rtindex, history, NIL) &&
			get_sortgroupref_clause_noerr(entry->ressortgroupref, keys) == NULL)
			return false;
	}
	return true;
}

/*
 * Here the row that is left out comes first:
 *
 *		SELECT DISTINCT ON (id) id, depth FROM r ORDER BY id, depth DESC
 */
SortsLater
compare_by_keys(Query *query, List *keys, Index rtindex, const History *history)
{
	bool is_decided = false;
	ListCell *cell;

	foreach(cell, keys)
	{
		Node *key = get_sortgroupclause_expr(lfirst(cell), query->targetList);
		AttrNumber column = ranked_column(key, rtindex, history);

		if (!uses_history(key, rtindex, history, NIL))
			continue;
		if (is_decided)
			return SORTS_LATER_UNTIED;
		if (column == InvalidAttrNumber || !is_ascending(lfirst(cell), key))
			return MAY_SORT_EARLIER;
		is_decided = bms_is_member(column, history->decisive);
	}
	if (is_decided)
		return SORTS_LATER;
	return selects_only_keys(query, keys, rtindex, history) ? SORTS_NO_EARLIER
															: MAY_SORT_EARLIER;
}

/* An expression of the subquery, as if its one entry were the compared one; or NULL. */
static Node *
restate(const Comparison *comparison, const QueryLevel *subquery, Node *expression)
{
	Index rtindex = sole_from_item(subquery->query);

	expression = copyObject(expand_group_keys(subquery->query, expression));
	if (subquery->parent != comparison->level || subquery->body_of != NULL)
	{
		if (checkExprHasSubLink(expression) || sole_relation(expression) < 0)
			return NULL;
	}
	ChangeVarNodes(expression, (int) rtindex, (int) comparison->rtindex, 0);
	IncrementVarSublevelsUp(expression, -1, 1);
	return expression;
}

static bool
equates(Node *condition, Node *a, Node *b)
{
	OpExpr *equality = (OpExpr *) condition;

	return IsA(condition, OpExpr) && list_length(equality->args) == 2 &&
		   is_equality_of(equality->opno, exprType(a)) &&
		   equality->inputcollid == exprCollation(a) &&
		   ((same_value(linitial(equality->args), a) &&
			 same_value(lsecond(equality->args), b)) ||
			(same_value(linitial(equality->args), b) &&
			 same_value(lsecond(equality->args), a)));
}

static bool
any_equates(List *conditions, Node *a, Node *b)
{
	ListCell *cell;

	foreach(cell, conditions)
	{
		if (a != NULL && equates(lfirst(cell), a, b))
			return true;
	}
	return false;
}

/*
 * Is each row that the level wants among those that the subquery takes the least of?
 * If not, a row that ties with that may be beaten at its own place:
 *
 *		SELECT * FROM r WHERE depth = (SELECT min(depth) FROM r WHERE node = 7)
 */
static bool
covers_compared_rows(const Comparison *comparison, const QueryLevel *subquery)
{
	ListCell *cell;

	foreach(cell, filter_conjuncts(subquery->query->jointree->quals))
	{
		Node *condition = restate(comparison, subquery, lfirst(cell));
		Node *operand = condition && is_opclause(condition)
							? linitial(((OpExpr *) condition)->args)
							: NULL;

		/* "x.node = r.node" has become "r.node = r.node". */
		if (condition == NULL || !(list_member(comparison->conditions, condition) ||
								   (operand && equates(condition, operand, operand))))
			return false;
	}
	return true;
}

/* Likewise, is it joined to its own group? */
static bool
joins_own_group(const Comparison *comparison, const QueryLevel *subquery, int rtindex)
{
	Query *query = subquery->query;
	ListCell *cell;

	foreach(cell, query->groupClause)
	{
		TargetEntry *key = get_sortgroupclause_tle(lfirst(cell), query->targetList);

		if (rtindex == 0 ||
			!any_equates(comparison->conditions,
						 restate(comparison, subquery, (Node *) key->expr),
						 (Node *) makeVarFromTargetEntry(rtindex, key)))
			return false;
	}
	return query->groupingSets == NIL;
}

/* x, if the output is min(x), or x in the first row by x; or NULL. */
static Node *
least_value(Query *query, TargetEntry *output)
{
	SortGroupClause *order = query->sortClause ? linitial(query->sortClause) : NULL;

	if (is_grouped(query))
		return IsA(output->expr, Aggref) && ((Aggref *) output->expr)->aggfilter == NULL
				   ? minimized_value((Aggref *) output->expr)
				   : NULL;
	return order != NULL && order->tleSortGroupRef == output->ressortgroupref &&
				   is_ascending(order, (Node *) output->expr) &&
				   !query->hasDistinctOn && query->limitOffset == NULL &&
				   query->limitCount != NULL && value_is(query->limitCount, IS_ONE)
			   ? (Node *) output->expr
			   : NULL;
}

/* rtindex is the subquery's place in the compared level, or 0 if it has none. */
static bool
returns_least(const Comparison *comparison, QueryLevel *subquery, AttrNumber column,
			  int rtindex)
{
	Query *query = subquery ? subquery->query : NULL;
	Index input = query && query->setOperations == NULL ? sole_from_item(query) : 0;
	TargetEntry *output;
	Node *least;

	check_stack_depth();
	if (input == 0 || column <= 0 || query->commandType != CMD_SELECT ||
		query->cteList != NIL || query->hasTargetSRFs)
		return false;

	output = get_tle_by_resno(query->targetList, column);
	if (source_at(subquery, input) != source_at(comparison->level, comparison->rtindex))
		return returns_least(comparison, source_at(subquery, input),
							 column_of_entry((Node *) output->expr, input), 0);

	least = least_value(query, output);
	return least != NULL && sole_relation(least) > 0 &&
		   equal(restate(comparison, subquery, least), comparison->rank) &&
		   covers_compared_rows(comparison, subquery) &&
		   joins_own_group(comparison, subquery, rtindex);
}

static bool
is_least(const Comparison *comparison, Node *value)
{
	QueryLevel *level = comparison->level;
	SubLink *sublink = (SubLink *) value;
	Var *column = (Var *) value;

	if (IsA(value, SubLink))
		return sublink->subLinkType == EXPR_SUBLINK &&
			   returns_least(comparison,
							 child_level(level, (Query *) sublink->subselect), 1, 0);
	if (!IsA(value, Var) || column->varlevelsup != 0)
		return false;
	return returns_least(comparison,
						 column->varno > list_length(level->query->rtable)
							 ? comparison->in_subquery
							 : source_at(level, column->varno),
						 column->varattno, column->varno);
}

static bool
any_equals_least(Comparison *comparison, List *tests, const History *history)
{
	ListCell *cell;

	foreach(cell, tests)
	{
		OpExpr *test = lfirst(cell);

		for (int side = 0; is_equality((Node *) test) && side < 2; side++)
		{
			comparison->rank = list_nth(test->args, side);
			if (bms_is_member(
					ranked_column(comparison->rank, comparison->rtindex, history),
					history->decisive) &&
				is_equality_of(test->opno, exprType(comparison->rank)) &&
				is_least(comparison, list_nth(test->args, 1 - side)))
				return true;
		}
	}
	return false;
}

static Node *
outputs_to_columns(Node *node, void *rtindex)
{
	Param *output = (Param *) node;

	if (node == NULL || IsA(node, SubLink))
		return node;
	if (!IsA(node, Param) || output->paramkind != PARAM_SUBLINK)
		return expression_tree_mutator(node, outputs_to_columns, rtindex);
	return (Node *) makeVar(*(int *) rtindex, (AttrNumber) output->paramid,
							output->paramtype, output->paramtypmod, output->paramcollid,
							0);
}

/* "(node, cost) IN (SELECT node, min(cost) ...)" is a join like any other. */
static bool
is_among_least(Comparison comparison, SubLink *test, const History *history)
{
	int rtindex = list_length(comparison.level->query->rtable) + 1;
	List *tests;

	if (!IsA(test, SubLink) || test->subLinkType != ANY_SUBLINK)
		return false;
	tests = filter_conjuncts(outputs_to_columns(test->testexpr, &rtindex));
	comparison.in_subquery = child_level(comparison.level, (Query *) test->subselect);
	comparison.conditions = list_concat_copy(comparison.conditions, tests);
	return any_equals_least(&comparison, tests, history);
}

/*
 * The subquery reads the same rows as the level, and has to pass muster as a reader in
 * its own right.  So it sees the kept row, which is less, if it sees the other.
 */
bool
demands_least(QueryLevel *level, Index rtindex, const History *history)
{
	Comparison comparison = {level, rtindex};
	ListCell *cell;

	if (history->decisive == NULL)
		return false;
	comparison.conditions = conditions_on(level->query, rtindex, NIL);
	foreach(cell, comparison.conditions)
	{
		if (is_among_least(comparison, lfirst(cell), history))
			return true;
	}
	return any_equals_least(&comparison, comparison.conditions, history);
}

/* A window function's output, and the output that it must equal; or zero, for 1. */
typedef struct Demand
{
	AttrNumber column;
	AttrNumber other;
} Demand;

static bool
is_demand(Node *condition, Index rtindex, Demand demand)
{
	OpExpr *test = (OpExpr *) condition;

	if (!IsA(condition, OpExpr) || list_length(test->args) != 2)
		return false;
	for (int side = 0; side < 2; side++)
	{
		Node *value = list_nth(test->args, side);
		Node *other = list_nth(test->args, 1 - side);

		if (column_of_entry(value, rtindex) != demand.column)
			continue;
		if (demand.other != InvalidAttrNumber)
			return is_equality_of(test->opno, exprType(value)) &&
				   column_of_entry(other, rtindex) == demand.other;
		return (is_equality_of(test->opno, exprType(value)) ||
				lesser_operand(condition) == value) &&
			   value_is(other, IS_ONE);
	}
	return false;
}

/*
 * A condition that is tested before the demand sees the beaten rows too:
 *
 *		SELECT * FROM ranked WHERE log_visit(node) AND rank = 1
 */
static bool
makes_demand(const QueryLevel *level, Index rtindex, Demand demand)
{
	ListCell *cell;

	if (expression_hazards((Node *) level->query->jointree, HAZARDS_OF_REPEATING))
		return false;
	foreach(cell, level->query->setOperations
					  ? NIL
					  : conditions_on(level->query, rtindex, NIL))
	{
		if (is_demand(lfirst(cell), rtindex, demand))
			return true;
	}
	return false;
}

static bool
readers_demand(const QueryLevel *level, Demand demand)
{
	ListCell *cell;

	if (level->body_of == NULL)
		return level->rtindex != 0 &&
			   makes_demand(level->parent, level->rtindex, demand);
	foreach(cell, level->body_of->readers)
	{
		CteReader *reader = lfirst(cell);

		if (!makes_demand(reader->level, reader->rtindex, demand))
			return false;
	}
	return true;
}

/* The output that a call of min() over whole partitions is the least of; or NULL. */
static TargetEntry *
minimized_output(Query *query, const WindowClause *window, const WindowFunc *call)
{
	if (window->orderClause != NIL || window->frameOptions != FRAMEOPTION_DEFAULTS ||
		!call->winagg || call->aggfilter != NULL || list_length(call->args) != 1 ||
		!is_less_than(extreme_aggregate_order(call->winfnoid), linitial(call->args)))
		return NULL;
	return tlist_member(linitial(call->args), query->targetList);
}

/* Sets what would have to be demanded of a window function to rule out beaten rows. */
static bool
singles_out_best(Query *query, const TargetEntry *entry, Index rtindex,
				 const History *history, Demand *demand)
{
	WindowClause *window = linitial(query->windowClause);
	WindowFunc *call = (WindowFunc *) entry->expr;
	TargetEntry *least;

	if (!IsA(call, WindowFunc))
		return false;
	*demand = (Demand){entry->resno};
	if (call->winfnoid == F_ROW_NUMBER || call->winfnoid == F_RANK_ ||
		call->winfnoid == F_DENSE_RANK_)
		return compare_by_keys(query, window->orderClause, rtindex, history) >=
			   SORTS_LATER;

	if ((least = minimized_output(query, window, call)) == NULL)
		return false;
	demand->other = least->resno;
	return bms_is_member(ranked_column((Node *) least->expr, rtindex, history),
						 history->decisive);
}

bool
demands_best_of_window(QueryLevel *level, Index rtindex, const History *history)
{
	Query *query = level->query;
	WindowClause *window = linitial(query->windowClause);
	bool is_demanded = false;
	ListCell *cell;

	if (list_length(query->windowClause) != 1 || is_limited(query) ||
		query->distinctClause != NIL ||
		uses_history((Node *) get_sortgrouplist_exprs(window->partitionClause,
													  query->targetList),
					 rtindex, history, NIL))
		return false;

	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);
		Demand demand;

		if (singles_out_best(query, entry, rtindex, history, &demand))
			is_demanded |= readers_demand(level, demand);
		else if (contain_windowfuncs((Node *) entry->expr))
			return false;
	}
	return is_demanded;
}
