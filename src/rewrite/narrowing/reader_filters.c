/*
 * reader_filters.c
 *		Which rows of a CTE its readers can use.
 *
 * A reader's filter may be written several levels above it, outside a view for
 * instance.  We follow filters down through those levels without changing them.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "analysis/conditions.h"
#include "analysis/core_behavior.h"
#include "analysis/filter.h"
#include "analysis/query_shape.h"
#include "rewrite/narrowing/filter_translation.h"
#include "rewrite/narrowing/implied_filters.h"
#include "rewrite/narrowing/reader_filters.h"
#include "rewrite/narrowing/semijoin_reduction.h"

typedef enum CachedAnswer
{
	NOT_ASKED,
	ANSWER_NO,
	ANSWER_YES,
} CachedAnswer;

typedef struct LevelFilters
{
	bool known;
	Node *filter; /* on its result */
	bool inputs_known;
	List *conditions;			 /* the same, as conjuncts on its range table */
	CachedAnswer stops_early[2]; /* by whether the rows that it reads come sorted */
} LevelFilters;

struct ReaderFilters
{
	Narrowing *narrowing;
	LevelFilters levels[FLEXIBLE_ARRAY_MEMBER];
};

static Node *result_filter(ReaderFilters *cache, QueryLevel *level);

ReaderFilters *
reader_filters_create(Narrowing *narrowing)
{
	ReaderFilters *cache =
		palloc0(offsetof(ReaderFilters, levels) +
				list_length(narrowing->inventory->levels) * sizeof(LevelFilters));

	cache->narrowing = narrowing;
	return cache;
}

/* Conjuncts on a level's range table that are implied by filters further up. */
static List *
outside_conditions(ReaderFilters *cache, QueryLevel *level)
{
	LevelFilters *answer = &cache->levels[level->index];
	Query *query = level->query;
	const Reason *obstacle;

	if (answer->inputs_known)
		return answer->conditions;
	answer->inputs_known = true;

	/*
	 * Without GROUP BY, fewer rows give other aggregates instead of no row:
	 *
	 *		SELECT * FROM (SELECT 'a' AS k, 1 / count(*) FROM c) s WHERE k = 'x'
	 */
	if (query->commandType != CMD_SELECT || query->rowMarks != NIL ||
		(is_grouped(query) && query->groupClause == NIL) ||
		result_filter(cache, level) == NULL ||
		removal_hazards(cache->narrowing, (Node *) query->targetList))
		return NIL;

	answer->conditions = filter_conjuncts(filter_as_where(
		cache->narrowing, level, result_filter(cache, level), &obstacle));
	return answer->conditions;
}

static Node *
entry_filter(ReaderFilters *cache, QueryLevel *level, Index rtindex)
{
	Narrowing *narrowing = cache->narrowing;
	List *conditions =
		conditions_on(level->query, rtindex, outside_conditions(cache, level));
	Node *filter;

	if (conditions == NIL)
		return NULL;
	filter = implied_filter(narrowing, rtindex, conditions);
	if (!narrowing->unconditional)
		filter = filter_and(
			list_make2(filter, semijoin_filter(narrowing, level, rtindex, conditions)));

	/*
	 * A volatile filter may be evaluated first, for rows that the others reject:
	 *
	 *		SELECT * FROM c WHERE nextval('s') > 0 AND a + b + d = 1
	 */
	return filter == NULL || row_source_hazards(narrowing, level) ? NULL : filter;
}

/*
 * Below a security barrier, a filter would see the rows that the view hides:
 *
 *		SELECT * FROM barrier_view WHERE leak(secret)
 */
static Node *
test_if_leakproof(Node *test, void *context)
{
	return expression_hazards(test, HAZARD_LEAKS | HAZARD_SUBQUERY) ? NULL : test;
}

static void
pass_to_arms(ReaderFilters *cache, QueryLevel *level)
{
	const Reason *obstacle;
	ListCell *cell;

	foreach(cell, filter_arms(level, level->query->setOperations,
							  result_filter(cache, level), &obstacle))
	{
		SetOpArm *arm = lfirst(cell);

		cache->levels[arm->level->index].filter = arm->filter;
		cache->levels[arm->level->index].known = true;
	}
}

/* The filter on a producer is written into its WHERE, if at all, and is found there. */
static Node *
result_filter(ReaderFilters *cache, QueryLevel *level)
{
	LevelFilters *answer = &cache->levels[level->index];
	QueryLevel *parent = level->parent;

	Assert(level->index < list_length(cache->narrowing->inventory->levels));
	check_stack_depth();
	if (answer->known || parent == NULL || level->sublink != NULL)
		return answer->filter;

	if (level->body_of != NULL)
	{
		if (core_inlines(level->body_of))
			answer->filter = combined_reader_filter(cache, level->body_of);
	}
	else if (parent->query->setOperations != NULL)
		pass_to_arms(cache, parent);
	else
	{
		answer->filter = entry_filter(cache, parent, level->rtindex);
		if (rt_fetch(level->rtindex, parent->query->rtable)->security_barrier)
			answer->filter = filter_map(answer->filter, test_if_leakproof, NULL);
	}
	answer->known = true;
	return answer->filter;
}

static bool
counts_as_reader(const CteReader *reader)
{
	for (QueryLevel *level = reader->level; level != reader->cte->owner;
		 level = level->parent)
	{
		if (level->body_of != NULL && cte_is_unused(level->body_of))
			return false;
	}
	return !reader->rte->self_reference;
}

Node *
combined_reader_filter(ReaderFilters *cache, Cte *cte)
{
	List *filters = NIL;
	ListCell *cell;

	foreach(cell, cte->readers)
	{
		CteReader *reader = lfirst(cell);

		if (!counts_as_reader(reader))
			continue;
		filters = lappend(filters, entry_filter(cache, reader->level, reader->rtindex));
		if (llast(filters) == NULL)
			return NULL;
	}
	return filter_or(filters);
}

static bool all_stop_early(ReaderFilters *cache, Cte *cte, bool sorted);

/* May the level stop reading its FROM before the end? */
static bool
stops_early(ReaderFilters *cache, QueryLevel *level, bool sorted)
{
	Query *query = level->query;

	check_stack_depth();
	if (query->commandType != CMD_SELECT ||
		(query->hasAggs && query->groupClause == NIL))
		return false;

	/* From 17, core knows the order of a CTE's rows, and may not have to sort them. */
	if (!sorted && (query->sortClause != NIL || query->groupClause != NIL))
		return false;

	if (query->limitCount != NULL)
		return true;
	if (level->parent == NULL)
		return (cache->narrowing->planning->cursor_options & CURSOR_OPT_FAST_PLAN) != 0;
	if (level->sublink != NULL)
		return level->sublink->subLinkType == EXISTS_SUBLINK &&
			   !contain_vars_of_level((Node *) query, 1);
	if (level->body_of != NULL)
		return all_stop_early(cache, level->body_of, sorted);
	return stops_early(cache, level->parent, sorted);
}

static bool
all_stop_early(ReaderFilters *cache, Cte *cte, bool sorted)
{
	CachedAnswer *answer = &cache->levels[cte->body->index].stops_early[sorted];
	ListCell *cell;

	if (*answer == NOT_ASKED)
	{
		*answer = ANSWER_YES;
		foreach(cell, cte->readers)
		{
			CteReader *reader = lfirst(cell);

			if (counts_as_reader(reader) && !stops_early(cache, reader->level, sorted))
				*answer = ANSWER_NO;
		}
	}
	return *answer == ANSWER_YES;
}

bool
readers_may_stop_early(ReaderFilters *cache, Cte *cte)
{
	return all_stop_early(cache, cte, cte->body->query->sortClause != NIL);
}
