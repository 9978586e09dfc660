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

typedef enum Answer
{
	NOT_ASKED,
	ANSWER_NO,
	ANSWER_YES,
} Answer;

typedef struct LevelDemand
{
	bool known;
	Node *filter; /* on its result */
	bool inputs_known;
	List *conditions;	   /* the same, as conjuncts on its range table */
	Answer stops_early[2]; /* by whether the rows that it reads come sorted */
} LevelDemand;

struct Demand
{
	Narrowing *narrowing;
	LevelDemand levels[FLEXIBLE_ARRAY_MEMBER];
};

static Node *result_demand(Demand *demand, QueryLevel *level);

Demand *
demand_create(Narrowing *narrowing)
{
	Demand *demand =
		palloc0(offsetof(Demand, levels) +
				list_length(narrowing->inventory->levels) * sizeof(LevelDemand));

	demand->narrowing = narrowing;
	return demand;
}

/* Conjuncts on a level's range table that are implied by filters further up. */
static List *
outside_conditions(Demand *demand, QueryLevel *level)
{
	LevelDemand *answer = &demand->levels[level->index];
	Query *query = level->query;
	const Reason *obstacle;

	if (answer->inputs_known)
		return answer->conditions;
	answer->inputs_known = true;

	/* Without GROUP BY, fewer rows give other aggregates instead of no row. */
	if (query->commandType != CMD_SELECT || query->rowMarks != NIL ||
		(is_grouped(query) && query->groupClause == NIL) ||
		result_demand(demand, level) == NULL ||
		removal_hazards(demand->narrowing, (Node *) query->targetList))
		return NIL;

	answer->conditions = filter_conjuncts(filter_as_where(
		demand->narrowing, level, result_demand(demand, level), &obstacle));
	return answer->conditions;
}

static Node *
entry_demand(Demand *demand, QueryLevel *level, Index rtindex)
{
	Narrowing *narrowing = demand->narrowing;
	List *conditions =
		conditions_on(level->query, rtindex, outside_conditions(demand, level));
	Node *filter;

	if (conditions == NIL)
		return NULL;
	filter = implied_filter(narrowing, rtindex, conditions);
	if (!narrowing->unconditional)
		filter = filter_and(
			list_make2(filter, join_key_filter(narrowing, level, rtindex, conditions)));

	/* A volatile filter may be evaluated first, for rows that the others reject. */
	return filter == NULL || row_source_hazards(narrowing, level) ? NULL : filter;
}

static Node *
test_if_leakproof(Node *test, void *context)
{
	return expression_hazards(test, HAZARD_LEAKS | HAZARD_SUBQUERY) ? NULL : test;
}

static void
pass_to_arms(Demand *demand, QueryLevel *level)
{
	const Reason *obstacle;
	ListCell *cell;

	foreach(cell, filter_arms(level, level->query->setOperations,
							  result_demand(demand, level), &obstacle))
	{
		Arm *arm = lfirst(cell);

		demand->levels[arm->level->index].filter = arm->filter;
		demand->levels[arm->level->index].known = true;
	}
}

/* A producer's demand is written into its WHERE, if at all, and is found there. */
static Node *
result_demand(Demand *demand, QueryLevel *level)
{
	LevelDemand *answer = &demand->levels[level->index];
	QueryLevel *parent = level->parent;

	check_stack_depth();
	if (answer->known || parent == NULL || level->sublink != NULL)
		return answer->filter;

	if (level->body_of != NULL)
	{
		if (core_inlines(level->body_of))
			answer->filter = demanded_rows(demand, level->body_of);
	}
	else if (parent->query->setOperations != NULL)
		pass_to_arms(demand, parent);
	else
	{
		answer->filter = entry_demand(demand, parent, level->rtindex);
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
demanded_rows(Demand *demand, Cte *cte)
{
	List *filters = NIL;
	ListCell *cell;

	foreach(cell, cte->readers)
	{
		CteReader *reader = lfirst(cell);

		if (!counts_as_reader(reader))
			continue;
		filters =
			lappend(filters, entry_demand(demand, reader->level, reader->rtindex));
		if (llast(filters) == NULL)
			return NULL;
	}
	return filter_or(filters);
}

static bool all_stop_early(Demand *demand, Cte *cte, bool sorted);

/* May the level stop reading its FROM before the end? */
static bool
stops_early(Demand *demand, QueryLevel *level, bool sorted)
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
		return (demand->narrowing->planning->cursor_options & CURSOR_OPT_FAST_PLAN) !=
			   0;
	if (level->sublink != NULL)
		return level->sublink->subLinkType == EXISTS_SUBLINK &&
			   !contain_vars_of_level((Node *) query, 1);
	if (level->body_of != NULL)
		return all_stop_early(demand, level->body_of, sorted);
	return stops_early(demand, level->parent, sorted);
}

static bool
all_stop_early(Demand *demand, Cte *cte, bool sorted)
{
	Answer *answer = &demand->levels[cte->body->index].stops_early[sorted];
	ListCell *cell;

	if (*answer == NOT_ASKED)
	{
		*answer = ANSWER_YES;
		foreach(cell, cte->readers)
		{
			CteReader *reader = lfirst(cell);

			if (counts_as_reader(reader) && !stops_early(demand, reader->level, sorted))
				*answer = ANSWER_NO;
		}
	}
	return *answer == ANSWER_YES;
}

bool
readers_may_stop_early(Demand *demand, Cte *cte)
{
	return all_stop_early(demand, cte, cte->body->query->sortClause != NIL);
}
