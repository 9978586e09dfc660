/*
 * duplicate_insensitive.c
 *		Whether a CTE's readers would notice if some of its rows were missing.
 *
 * Filters, joins and projections turn a repeated row into repeated rows, so we
 * follow them upward until something removes the repeats, or counts them.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_opfamily.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analysis/conditions.h"
#include "analysis/constants.h"
#include "analysis/filter.h"
#include "analysis/query_shape.h"
#include "base/aggregates.h"
#include "context/assumption.h"
#include "rewrite/narrowing/duplicate_insensitive.h"
#include "rewrite/narrowing/filter_translation.h"

/* Readers of readers multiply down a chain of CTEs.  Past this many we give up. */
#define MAX_LEVELS_FOLLOWED 1000

typedef struct DuplicateContext
{
	Narrowing *narrowing;
	int levels_followed;
} DuplicateContext;

typedef struct AggregateContext
{
	Index rtindex;
	const HistoryColumns *history;
	Index depth;
	int least_counts; /* calls of min() on a step count */
} AggregateContext;

static bool level_ignores_duplicates(DuplicateContext *cxt, QueryLevel *level,
									 Index rtindex, const HistoryColumns *history);

/*
 * Of these, only the first can tell that a row came twice:
 *
 *		SELECT sum(a), sum(DISTINCT a), max(a) FROM r
 */
static bool
has_counting_aggregate(Node *node, void *context)
{
	AggregateContext *aggregates = context;
	Aggref *call = (Aggref *) node;
	bool found;

	if (node == NULL)
		return false;
	if (IsA(node, Aggref) && call->agglevelsup == aggregates->depth)
	{
		if ((call->aggfnoid == F_MIN_INT4 || call->aggfnoid == F_MIN_INT8) &&
			aggregates->depth == 0 &&
			is_step_count((Node *) linitial_node(TargetEntry, call->args)->expr,
						  aggregates->rtindex, aggregates->history))
			aggregates->least_counts++;
		return call->aggdistinct == NIL &&
			   !OidIsValid(extreme_aggregate_order(call->aggfnoid));
	}
	if (!IsA(node, Query))
		return expression_tree_walker(node, has_counting_aggregate, aggregates);

	aggregates->depth++;
	found = query_tree_walker((Query *) node, has_counting_aggregate, aggregates, 0);
	aggregates->depth--;
	return found;
}

static int
integer_strategy(Oid comparison)
{
	return get_op_opfamily_strategy(comparison, INTEGER_BTREE_FAM_OID);
}

/*
 * A duplicate passes "depth < 5" only if the row that it repeats does.  Any other test
 * of the depth may pass the duplicate alone:
 *
 *		SELECT DISTINCT id FROM r WHERE depth = 5
 */
static int
count_upper_bounds(Query *query, Index rtindex, const HistoryColumns *history)
{
	int bounds = 0;
	ListCell *cell;

	foreach(cell, filter_conjuncts(query->jointree->quals))
	{
		OpExpr *test = lfirst(cell);

		if (IsA(test, OpExpr) &&
			(integer_strategy(test->opno) == BTLessStrategyNumber ||
			 integer_strategy(test->opno) == BTLessEqualStrategyNumber) &&
			is_step_count(linitial(test->args), rtindex, history) &&
			is_constant_expression(lsecond(test->args)))
			bounds++;
	}
	return bounds;
}

static bool
takes_first_row(Query *query)
{
	return query->limitCount != NULL && query->limitOffset == NULL &&
		   query->limitOption != LIMIT_OPTION_WITH_TIES &&
		   value_is(query->limitCount, IS_ONE);
}

/*
 * If duplicates sort no earlier than the rows they repeat, they never come first.
 * Here they do:
 *
 *		SELECT DISTINCT ON (id) id, depth FROM r ORDER BY id, depth DESC
 */
static bool
duplicates_sort_later(Query *query, const Bitmapset *counts)
{
	ListCell *cell;

	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);
		SortGroupClause *order =
			get_sortgroupref_clause_noerr(entry->ressortgroupref, query->sortClause);

		if (bms_is_member(entry->resno, counts) &&
			(order == NULL || integer_strategy(order->sortop) != BTLessStrategyNumber ||
			 get_sortgroupref_clause_noerr(entry->ressortgroupref,
										   query->distinctClause)))
			return false;
	}
	return true;
}

/* Does the leaf's result go through a set operation that removes duplicates? */
static bool
is_deduplicated_leaf(Node *tree, Index rtindex, bool deduplicated)
{
	SetOperationStmt *operation = (SetOperationStmt *) tree;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
		return ((RangeTblRef *) tree)->rtindex == rtindex && deduplicated;

	/*
	 * EXCEPT ALL and INTERSECT ALL count, whatever is done with their result:
	 *
	 *		SELECT DISTINCT id FROM (TABLE r EXCEPT ALL VALUES (1)) s
	 */
	deduplicated = !operation->all || (deduplicated && operation->op == SETOP_UNION);
	return is_deduplicated_leaf(operation->larg, rtindex, deduplicated) ||
		   is_deduplicated_leaf(operation->rarg, rtindex, deduplicated);
}

static bool
all_ignore_duplicates(DuplicateContext *cxt, Cte *cte, const HistoryColumns *history)
{
	ListCell *cell;

	foreach(cell, cte->readers)
	{
		CteReader *reader = lfirst(cell);

		if (!reader->rte->self_reference &&
			!level_ignores_duplicates(cxt, reader->level, reader->rtindex, history))
			return false;
	}
	return true;
}

static bool
consumer_ignores_duplicates(DuplicateContext *cxt, QueryLevel *level,
							const HistoryColumns *history)
{
	/*
	 * Duplicates use up a limit:
	 *
	 *		SELECT DISTINCT id FROM (SELECT id FROM r ORDER BY id LIMIT 5) s
	 */
	if (level->parent == NULL || is_limited(level->query))
		return false;
	if (level->sublink != NULL)
		return level->sublink->subLinkType == EXISTS_SUBLINK ||
			   ((level->sublink->subLinkType == ANY_SUBLINK ||
				 level->sublink->subLinkType == ALL_SUBLINK) &&
				!has_history(history));
	if (level->body_of != NULL)
		return !level->body_of->expr->cterecursive &&
			   all_ignore_duplicates(cxt, level->body_of, history);
	return level_ignores_duplicates(cxt, level->parent, level->rtindex, history);
}

static bool
set_operation_ignores_duplicates(DuplicateContext *cxt, QueryLevel *level,
								 Index rtindex, const HistoryColumns *history)
{
	Node *tree = level->query->setOperations;

	if (has_history(history))
		return false;
	return is_deduplicated_leaf(tree, rtindex, false) ||
		   (is_deduplicated_leaf(tree, rtindex, true) &&
			consumer_ignores_duplicates(cxt, level, history));
}

/* The entries of a select list that pass the history on, as that of its result. */
static HistoryColumns
selected_history(Query *query, Index rtindex, const HistoryColumns *history)
{
	HistoryColumns result = {0};
	ListCell *cell;

	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);
		Var *column = (Var *) entry->expr;

		if (is_step_count((Node *) column, rtindex, history))
			result.counters = bms_add_member(result.counters, entry->resno);
		else if (IsA(column, Var) && sole_relation((Node *) column) == rtindex &&
				 bms_is_member(column->varattno, history->paths))
			result.paths = bms_add_member(result.paths, entry->resno);
	}
	return result;
}

static bool
result_ignores_duplicates(DuplicateContext *cxt, QueryLevel *level, Index rtindex,
						  const HistoryColumns *history)
{
	Query *query = level->query;
	AggregateContext aggregates = {.rtindex = rtindex, .history = history};
	HistoryColumns selected;
	int uses = 0;

	if (query->setOperations != NULL)
		return set_operation_ignores_duplicates(cxt, level, rtindex, history);

	if (has_history(history))
		uses = count_history_uses((Node *) query, rtindex, history) -
			   count_upper_bounds(query, rtindex, history);
	if (is_grouped(query))
		return !has_counting_aggregate((Node *) query->targetList, &aggregates) &&
			   !has_counting_aggregate(query->havingQual, &aggregates) &&
			   uses == aggregates.least_counts;

	selected = selected_history(query, rtindex, history);
	if (query->hasWindowFuncs ||
		uses != bms_num_members(selected.counters) + bms_num_members(selected.paths))
		return false;
	if (query->distinctClause != NIL ||
		(takes_first_row(query) && query->sortClause != NIL))
		return selected.paths == NULL &&
			   duplicates_sort_later(query, selected.counters);
	return consumer_ignores_duplicates(cxt, level, &selected);
}

/*
 * Duplicates may show in side effects, even if not in the result:
 *
 *		SELECT DISTINCT id FROM r WHERE log_visit(id)
 */
static bool
level_ignores_duplicates(DuplicateContext *cxt, QueryLevel *level, Index rtindex,
						 const HistoryColumns *history)
{
	Query *query = level->query;

	check_stack_depth();
	return ++cxt->levels_followed <= MAX_LEVELS_FOLLOWED &&
		   query->commandType == CMD_SELECT && query->rowMarks == NIL &&
		   result_ignores_duplicates(cxt, level, rtindex, history) &&
		   !row_source_hazards(cxt->narrowing, level) &&
		   !removal_hazards(cxt->narrowing, (Node *) query->targetList);
}

bool
readers_ignore_duplicates(Narrowing *narrowing, Cte *cte, const HistoryColumns *history)
{
	DuplicateContext cxt = {.narrowing = narrowing};

	return all_ignore_duplicates(&cxt, cte, history);
}
