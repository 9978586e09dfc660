/*
 * surroundings.c
 *		Whether the queries around a subquery can bear its becoming a reader.
 *
 * A reader has other costs and estimates than the subquery had, and takes in no
 * conditions.  So the queries above it may join their inputs, and test their
 * conditions, in another order.  Where there is no such choice, the rest of the
 * statement is free to do what it likes.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "analysis/column_use.h"
#include "analysis/filter.h"
#include "analysis/row_order.h"
#include "rewrite/merging/certainty.h"
#include "rewrite/merging/surroundings.h"

/* Core runs such a subquery once, and plans the query above it without a look. */
static bool
is_initplan(const Analysis *analysis, const QueryLevel *level)
{
	return level->sublink != NULL && !is_correlated(analysis->profiles, level) &&
		   (level->sublink->subLinkType == EXPR_SUBLINK ||
			level->sublink->subLinkType == ARRAY_SUBLINK);
}

static bool
may_replan_above(const Analysis *analysis, const QueryLevel *level)
{
	int conditions = 0;
	bool raises = false;
	ItemColumn item;

	for (; level->parent != NULL && !is_initplan(analysis, level); level = item.level)
	{
		Query *query;

		if (!find_consumer(level, &item))
			return true;
		query = item.level->query;
		if (query->setOperations != NULL)
			continue;
		if (query->commandType != CMD_SELECT && query->commandType != CMD_INSERT)
			return true;
		if (has_sublink_join(query) ||
			(sole_from_item(query) == 0 && !joins_single_rows(item.level)))
			return true;

		/* One condition may guard another, or a column that another uses. */
		conditions += list_length(filter_conjuncts(query->jointree->quals)) +
					  list_length(filter_conjuncts(query->havingQual));
		raises = raises || may_raise(item.level, query->jointree->quals) ||
				 may_raise(item.level, query->havingQual) ||
				 (item.level->parent != NULL && item.level->sublink == NULL &&
				  may_raise(item.level, (Node *) query->targetList));
	}
	return raises && conditions > 1;
}

/* Like replanning_obstacle(), but the members' own errors are the caller's concern. */
static const Reason *
join_obstacle(const Analysis *analysis, List *members)
{
	const Sensitivity *sensitivity = analysis->sensitivity;
	Bitmapset *indexes = NULL;
	ListCell *cell;

	if (sensitivity->obstacle != NULL)
		return sensitivity->obstacle;

	foreach(cell, members)
		indexes = bms_add_member(indexes, ((QueryLevel *) lfirst(cell))->index);
	foreach(cell, sensitivity->raising_levels)
	{
		QueryLevel *level = lfirst(cell);

		if (!is_within(level, indexes) &&
			level_extent(sensitivity->extents, level) == EXTENT_UNKNOWN &&
			!(reads_input_first(level) && is_sure_to_run(analysis, level)))
			return because(REASON_COLUMN_MAY_RAISE);
	}
	return NULL;
}

static const Reason *
order_dependence_within(const QueryLevel *level)
{
	const Reason *dependence = row_order_dependence(level->query, TIES_ARE_ARBITRARY);
	ListCell *cell;

	check_stack_depth();
	foreach(cell, level->children)
	{
		if (dependence == NULL)
			dependence = order_dependence_within(lfirst(cell));
	}
	return dependence;
}

/* A producer's rows may come in another order than those of a subquery fitted in. */
static const Reason *
order_dependence(const Analysis *analysis, const QueryLevel *level)
{
	const Reason *dependence = order_dependence_within(level);
	ItemColumn item;

	if (has_one_row_at_most(level))
		return dependence;

	for (; dependence == NULL && find_consumer(level, &item); level = item.level)
	{
		if (!analysis->ignores_order[item.level->index])
			dependence = row_order_dependence(item.level->query, TIES_ARE_ARBITRARY);
		analysis->ignores_order[item.level->index] = dependence == NULL;
	}
	return dependence;
}

List *
safe_to_replace(const Analysis *analysis, List *members, bool keeps_plan,
				const Reason **obstacle)
{
	List *ordered = NIL;
	List *unjoined = NIL;
	const Reason *reason;
	ListCell *cell;

	foreach(cell, members)
	{
		QueryLevel *level = lfirst(cell);

		reason = order_dependence(analysis, level);
		if (reason != NULL && !(keeps_plan && is_taken_as_it_is(analysis, level)))
		{
			*obstacle = said_of("the statement", reason);
			continue;
		}
		ordered = lappend(ordered, level);
		if (!may_replan_above(analysis, level))
			unjoined = lappend(unjoined, level);
	}

	if (list_length(unjoined) == list_length(ordered) ||
		(reason = join_obstacle(analysis, ordered)) == NULL)
		return ordered;
	*obstacle = said_of("the statement", reason);
	return unjoined;
}
