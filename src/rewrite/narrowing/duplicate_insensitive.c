/*
 * duplicate_insensitive.c
 *		Whether a CTE's readers would notice if some of its rows were missing.
 *
 * Filters, joins and projections turn a repeated row into repeated rows, so we
 * follow them upward until something removes the repeats, or counts them.  A row that
 * differs from another only in its history is a repeat to those who ignore that, or who
 * keep only the best row (least_rows.c).
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "analysis/conditions.h"
#include "analysis/filter.h"
#include "analysis/query_shape.h"
#include "base/aggregates.h"
#include "context/assumption.h"
#include "rewrite/narrowing/duplicate_insensitive.h"
#include "rewrite/narrowing/least_rows.h"

/* Readers of readers multiply down a chain of CTEs.  Past this many we give up. */
#define MAX_LEVELS_FOLLOWED 1000

typedef struct DuplicateContext
{
	Narrowing *narrowing;
	int levels_followed;
	bool kept_row_may_be_later;
	bool minds_ties;
} DuplicateContext;

typedef struct AggregateContext
{
	Index rtindex;
	const History *history;
	Index depth;
	List *least_ranks; /* the arguments of calls of min() on a rank */
} AggregateContext;

static bool level_ignores_duplicates(DuplicateContext *cxt, QueryLevel *level,
									 Index rtindex, const History *history);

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
		if (aggregates->depth == 0 &&
			is_least_rank(call, aggregates->rtindex, aggregates->history))
			aggregates->least_ranks = list_concat(aggregates->least_ranks, call->args);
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

static bool
takes_first_row(Query *query)
{
	return query->sortClause != NIL && query->limitCount != NULL &&
		   query->limitOffset == NULL && value_is(query->limitCount, IS_ONE);
}

/* For a query that keeps the first row by its ORDER BY, of each group or of all. */
static bool
never_comes_first(DuplicateContext *cxt, Query *query, Index rtindex,
				  const History *history, bool is_distinct)
{
	SortsLater order = compare_by_keys(query, query->sortClause, rtindex, history);
	bool keeps_ties = !is_distinct && query->limitOption == LIMIT_OPTION_WITH_TIES;

	cxt->minds_ties |= keeps_ties || order == SORTS_LATER_UNTIED;
	return order >= (keeps_ties ? SORTS_LATER : SORTS_NO_EARLIER);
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
all_ignore_duplicates(DuplicateContext *cxt, Cte *cte, const History *history)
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
							const History *history)
{
	/*
	 * Duplicates use up a limit:
	 *
	 *		SELECT DISTINCT id FROM (SELECT id FROM r ORDER BY id LIMIT 5) s
	 */
	if (level->parent == NULL || is_limited(level->query))
		return false;

	/* EXISTS would read on to a later row, and might meet an error on the way. */
	if (level->sublink != NULL && cxt->kept_row_may_be_later)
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
								 Index rtindex, const History *history)
{
	Node *tree = level->query->setOperations;

	if (has_history(history))
		return false;
	return is_deduplicated_leaf(tree, rtindex, false) ||
		   (is_deduplicated_leaf(tree, rtindex, true) &&
			consumer_ignores_duplicates(cxt, level, history));
}

/* The entries of a select list that pass the history on, as that of its result. */
static History
selected_history(Query *query, Index rtindex, const History *history)
{
	History result = {.mark = history->mark};
	ListCell *cell;

	result.mark.column = InvalidAttrNumber;
	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);
		AttrNumber rank = ranked_column((Node *) entry->expr, rtindex, history);
		AttrNumber column = column_of_entry((Node *) entry->expr, rtindex);

		if (entry->resjunk ||
			!uses_history((Node *) entry->expr, rtindex, history, NIL))
			continue;
		result.columns = bms_add_member(result.columns, entry->resno);
		if (rank != InvalidAttrNumber)
			result.ranks = bms_add_member(result.ranks, entry->resno);
		else if (bms_is_member(column, history->paths))
			result.paths = bms_add_member(result.paths, entry->resno);
		else if (column != InvalidAttrNumber && column == history->mark.column)
			result.mark.column = entry->resno;
		if (bms_is_member(rank ? rank : column, history->decisive))
			result.decisive = bms_add_member(result.decisive, entry->resno);
	}
	return result;
}

static bool
groups_ignore_duplicates(Query *query, Index rtindex, const History *history,
						 List *harmless)
{
	AggregateContext aggregates = {.rtindex = rtindex, .history = history};

	return !has_counting_aggregate((Node *) query->targetList, &aggregates) &&
		   !has_counting_aggregate(query->havingQual, &aggregates) &&
		   !uses_history((Node *) query, rtindex, history,
						 list_concat(harmless, aggregates.least_ranks));
}

static bool
result_ignores_duplicates(DuplicateContext *cxt, QueryLevel *level, Index rtindex,
						  const History *history)
{
	Query *query = level->query;
	List *harmless = NIL;
	History selected;

	if (query->setOperations != NULL)
		return set_operation_ignores_duplicates(cxt, level, rtindex, history);
	if (demands_least(level, rtindex, history))
	{
		cxt->minds_ties = true;
		return true;
	}

	if (has_history(history))
		harmless = harmless_uses(conditions_on(query, rtindex, NIL), rtindex, history);
	if (is_grouped(query))
		return groups_ignore_duplicates(query, rtindex, history, harmless);

	/* With "unnest(path)", the history decides how many rows there are. */
	if (uses_history((Node *) query, rtindex, history,
					 query->hasTargetSRFs ? harmless
										  : list_concat(harmless, query->targetList)))
		return false;
	if (query->hasWindowFuncs)
	{
		cxt->minds_ties = true;
		return demands_best_of_window(level, rtindex, history);
	}

	if (query->distinctClause != NIL &&
		!uses_history(
			(Node *) get_sortgrouplist_exprs(query->distinctClause, query->targetList),
			rtindex, history, NIL))
		return never_comes_first(cxt, query, rtindex, history, true);
	if (takes_first_row(query) && !query->hasDistinctOn)
		return never_comes_first(cxt, query, rtindex, history, false);

	selected = selected_history(query, rtindex, history);
	return query->distinctClause == NIL &&
		   consumer_ignores_duplicates(cxt, level, &selected);
}

/*
 * Duplicates may show in side effects, even if not in the result:
 *
 *		SELECT DISTINCT id FROM r WHERE log_visit(id)
 */
static bool
level_ignores_duplicates(DuplicateContext *cxt, QueryLevel *level, Index rtindex,
						 const History *history)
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
readers_ignore_duplicates(Narrowing *narrowing, Cte *cte, const History *history)
{
	DuplicateContext cxt = {.narrowing = narrowing};

	return all_ignore_duplicates(&cxt, cte, history);
}

bool
readers_ignore_beaten_rows(Narrowing *narrowing, Cte *cte, const History *history,
						   bool *minds_ties)
{
	DuplicateContext cxt = {.narrowing = narrowing, .kept_row_may_be_later = true};
	bool is_ignored = all_ignore_duplicates(&cxt, cte, history);

	*minds_ties = cxt.minds_ties;
	return is_ignored;
}
