/*
 * least_rows.c
 *		The ways in which a query keeps only the best of the rows at each place.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_opfamily.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analysis/conditions.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/query_shape.h"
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
} Comparison;

bool
uses_history(Node *node, Index rtindex, const History *history, List *ignored)
{
	Bitmapset *used = has_history(history) ? columns_used(node, rtindex, ignored) : NULL;

	return bms_is_member(InvalidAttrNumber, used) || bms_overlap(used, history->columns);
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
				   is_ascending(order, (Node *) output->expr) && !query->hasDistinctOn &&
				   query->limitOffset == NULL && query->limitCount != NULL &&
				   value_is(query->limitCount, IS_ONE)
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
	return least != NULL &&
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
			   returns_least(comparison, child_level(level, (Query *) sublink->subselect),
							 1, 0);
	return IsA(value, Var) && column->varlevelsup == 0 &&
		   returns_least(comparison, source_at(level, column->varno), column->varattno,
						 column->varno);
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
		OpExpr *test = lfirst(cell);

		for (int side = 0; is_equality((Node *) test) && side < 2; side++)
		{
			comparison.rank = list_nth(test->args, side);
			if (bms_is_member(ranked_column(comparison.rank, rtindex, history),
							  history->decisive) &&
				is_equality_of(test->opno, exprType(comparison.rank)) &&
				is_least(&comparison, list_nth(test->args, 1 - side)))
				return true;
		}
	}
	return false;
}

/* Has the level "column = 1" or "column <= 1" for this entry? */
static bool
wants_first(const QueryLevel *level, Index rtindex, AttrNumber column)
{
	ListCell *cell;

	foreach(cell, level->query->setOperations ? NIL
											  : conditions_on(level->query, rtindex, NIL))
	{
		OpExpr *test = lfirst(cell);
		int strategy = IsA(test, OpExpr)
						   ? get_op_opfamily_strategy(test->opno, INTEGER_BTREE_FAM_OID)
						   : InvalidStrategy;

		if ((strategy == BTEqualStrategyNumber || strategy == BTLessEqualStrategyNumber) &&
			column_of_entry(linitial(test->args), rtindex) == column &&
			value_is(lsecond(test->args), IS_ONE))
			return true;
	}
	return false;
}

static bool
all_want_first(const QueryLevel *level, AttrNumber column)
{
	ListCell *cell;

	if (level->body_of == NULL)
		return level->rtindex != 0 && wants_first(level->parent, level->rtindex, column);
	foreach(cell, level->body_of->readers)
	{
		CteReader *reader = lfirst(cell);

		if (!wants_first(reader->level, reader->rtindex, column))
			return false;
	}
	return true;
}

static bool
is_rank_call(Expr *expression)
{
	WindowFunc *call = (WindowFunc *) expression;

	return IsA(expression, WindowFunc) &&
		   (call->winfnoid == F_ROW_NUMBER || call->winfnoid == F_RANK_ ||
			call->winfnoid == F_DENSE_RANK_);
}

bool
demands_first_rank(QueryLevel *level, Index rtindex, const History *history)
{
	Query *query = level->query;
	WindowClause *window = linitial(query->windowClause);
	bool is_demanded = false;
	ListCell *cell;

	if (list_length(query->windowClause) != 1 || is_limited(query) ||
		query->distinctClause != NIL ||
		uses_history(
			(Node *) get_sortgrouplist_exprs(window->partitionClause, query->targetList),
			rtindex, history, NIL) ||
		compare_by_keys(query, window->orderClause, rtindex, history) < SORTS_LATER)
		return false;

	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if (is_rank_call(entry->expr))
			is_demanded |= !entry->resjunk && all_want_first(level, entry->resno);
		else if (contain_windowfuncs((Node *) entry->expr))
			return false;
	}
	return is_demanded;
}
