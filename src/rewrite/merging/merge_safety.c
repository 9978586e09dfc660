/*
 * merge_safety.c
 *		What stock is sure to compute of a subquery, and whether a reader may replace
 *it.
 *
 * A shared producer computes every row and column that any of its readers wants, as
 * soon as one of them runs.  If that may raise an error, stock must be sure to
 * compute it too.  Stock is spared work by a branch that it does not take, a column
 * that it prunes, a condition that it pushes down, and a reader that stops early.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "analysis/core_behavior.h"
#include "analysis/query_shape.h"
#include "analysis/replanning.h"
#include "analysis/row_count.h"
#include "rewrite/merging/merge_safety.h"

/* Core merges any other into the query above it, and computes its columns there. */
static bool
is_planned_apart(const QueryLevel *level)
{
	return level->sublink != NULL || is_producer(level) ||
		   (level->query->setOperations == NULL && !is_flat_query(level->query));
}

/* Does stock plan and read it as it would a statement of its own? */
static bool
is_taken_as_it_is(const MergeAnalysis *analysis, const QueryLevel *level)
{
	return is_planned_apart(level) && restriction_on(level) != RESTRICTS_INPUT &&
		   (is_plain_aggregation(level->query) ||
			result_is_drained(analysis->properties, level));
}

bool
is_computed_in_full(const MergeAnalysis *analysis, const QueryLevel *level,
					AttrNumber column)
{
	TargetEntry *entry = get_tle_by_resno(level->query->targetList, column);
	bool follows_aggregation =
		entry ? !IsA(entry->expr, Aggref) && may_raise(level, (Node *) entry->expr)
			  : may_raise(level, level->query->havingQual);

	return is_taken_as_it_is(analysis, level) &&
		   (!follows_aggregation || restriction_on(level) == RESTRICTS_NOTHING) &&
		   (entry == NULL || entry->ressortgroupref != 0 ||
			core_keeps_column(level, column));
}

/* In "SELECT CASE WHEN x THEN (SELECT ...) END", or over no rows, it need not run. */
static bool
is_computed_for_only_row(const MergeAnalysis *analysis, const QueryLevel *level)
{
	const Profile *profile = &analysis->profiles[level->index];
	const QueryLevel *parent = level->parent;

	return profile->guard == NULL && profile->entry != InvalidAttrNumber &&
		   level->sublink->testexpr == NULL && yields_one_row(parent) &&
		   (parent->parent == NULL || is_planned_apart(parent) ||
			(parent->rtindex != 0 && parent->parent->query->setOperations != NULL)) &&
		   restriction_on(parent) == RESTRICTS_NOTHING &&
		   core_keeps_column(parent, profile->entry);
}

bool
stock_always_runs(const MergeAnalysis *analysis, const QueryLevel *level)
{
	ItemColumn item;

	check_stack_depth();
	if (level->sublink != NULL)
		return is_computed_for_only_row(analysis, level) &&
			   stock_always_runs(analysis, level->parent);
	if (restriction_on(level) == RESTRICTS_INPUT)
		return false;
	if (is_sure_to_run(analysis->properties, level))
		return true;

	/* The table does not know which expressions are sure to be computed. */
	return find_consumer(level, &item) &&
		   runs_with_level(analysis->properties, item.level, item.rtindex,
						   CALLER_MAY_STOP) == RUNS_ALWAYS &&
		   stock_always_runs(analysis, item.level);
}

/*
 * A reader has other costs and estimates than the subquery had, and takes in no
 * conditions.  The members' own errors are the caller's concern.
 */
List *
safe_to_replace(const MergeAnalysis *analysis, List *members, bool keeps_plan,
				const Reason **obstacle)
{
	Verdicts *verdicts = replacement_verdicts(analysis->properties, members);
	List *safe = NIL;
	ListCell *cell;

	foreach(cell, members)
	{
		QueryLevel *level = lfirst(cell);
		const Reason *reason = order_obstacle_within(verdicts, level);

		if (reason == NULL || (keeps_plan && is_taken_as_it_is(analysis, level)))
			reason = replacement_obstacle(verdicts, level);
		if (reason == NULL)
			safe = lappend(safe, level);
		else
			*obstacle = said_of("the statement", reason);
	}
	return safe;
}
