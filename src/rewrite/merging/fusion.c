/*
 * fusion.c
 *		Finding the aggregating subqueries that one scan can serve.
 *
 * Such subqueries, the branches, have the same FROM and GROUP BY.  The fused scan
 * does the work of all of them as soon as any is wanted, so each branch must be
 * either sure to run or unable to raise an error, and should be likely to run.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "analysis/blame.h"
#include "analysis/core_behavior.h"
#include "analysis/query_shape.h"
#include "analysis/row_order.h"
#include "base/aggregates.h"
#include "base/compat.h"
#include "base/settings.h"
#include "rewrite/merging/aggregate_branch.h"
#include "rewrite/merging/fused_scan.h"
#include "rewrite/merging/fusion.h"
#include "rewrite/merging/merge_safety.h"
#include "rewrite/merging/standalone_subquery.h"
#include "rewrite/merging/subquery_lifting.h"
#include "rewrite/merging/subquery_matching.h"

/* A branch that costs less than this share of the dearest has a better way in. */
#define LEAST_SHARE 0.25

/* More would gain little, and core takes quadratic time to plan them. */
#define MAX_AGGREGATES 200

static Node *
make_form(Query *copy, const Profile *profile)
{
	ListCell *cell;

	reduce_to_source(copy);
	copy->hasSubLinks = copy->hasRowSecurity = false;
	copy->constraintDeps = NIL;

	/*
	 * The columns that each branch reads are checked all the same; see permissions.h.
	 */
	foreach(cell, query_permissions(copy))
		((RTEPermissionInfo *) lfirst(cell))->selectedCols = NULL;
	forget_names(copy, profile);
	return (Node *) copy;
}

static List *
find_specimens(const MergeAnalysis *analysis)
{
	List *specimens = NIL;
	ListCell *cell;

	foreach(cell, analysis->inventory->levels)
	{
		QueryLevel *level = lfirst(cell);
		Specimen *specimen;

		if (!is_movable(analysis, level) || !is_branch(level))
			continue;
		specimen = palloc(sizeof(Specimen));
		*specimen = (Specimen){level, analysis->profiles[level->index].from_hash};
		specimens = lappend(specimens, specimen);
	}
	return specimens;
}

static List *
conditions_of(const QueryLevel *level)
{
	return branch_conditions(level->query);
}

/* These are computed for the rows of every branch, before any FILTER is applied. */
static bool
source_may_raise(const QueryLevel *level)
{
	Query source = {
		.type = T_Query, .commandType = CMD_SELECT, .rtable = level->query->rtable};

	return query_may_raise(level, &source) ||
		   may_raise(level, (Node *) branch_keys(level->query)) ||
		   may_raise(level, (Node *) branch_outer_joins(level->query));
}

/* Whenever stock runs the branch, does it compute this column for every group? */
static bool
covers_all_groups(const MergeAnalysis *analysis, const QueryLevel *level,
				  AttrNumber column)
{
	return is_computed_in_full(analysis, level, column) &&
		   (level->query->limitCount == NULL || level->query->groupClause == NIL);
}

static bool
is_sure_to_compute(const MergeAnalysis *analysis, const QueryLevel *level,
				   AttrNumber column)
{
	return covers_all_groups(analysis, level, column) &&
		   stock_always_runs(analysis, level) && !may_want_no_rows(level->query);
}

static List *
aggregates_of(const Query *query)
{
	return aggregates_in((Node *) list_make2(query->targetList, query->havingQual));
}

/* For a branch with this one condition that may raise an error. */
static const Reason *
condition_obstacle(const MergeAnalysis *analysis, const QueryLevel *level,
				   Node *condition)
{
	if (is_compound(condition))
		return because(REASON_CONDITION_MAY_RAISE);
	if (!is_sure_to_compute(analysis, level, InvalidAttrNumber) ||
		may_stop_at_first_row(level))
		return because(REASON_CONDITION_MAY_RAISE);
	return NULL;
}

/*
 * Core moves part of a HAVING into WHERE, where it guards the aggregates and the
 * rest of HAVING.  It does the same with conditions from above.
 */
static bool
having_may_add_errors(const MergeAnalysis *analysis, const QueryLevel *level)
{
	Query *query = level->query;

	if (may_raise(level, (Node *) aggregates_of(query)))
		return true;
	return may_raise(level, query->havingQual) &&
		   ((query->groupClause != NIL && is_compound(query->havingQual)) ||
			!covers_all_groups(analysis, level, InvalidAttrNumber));
}

static const Reason *
column_obstacle(const MergeAnalysis *analysis, const QueryLevel *level,
				TargetEntry *entry)
{
	Node *expression = (Node *) entry->expr;
	AttrNumber column = entry->resno;
	ListCell *cell;

	foreach(cell, aggregates_in(expression))
	{
		Aggref *call = lfirst(cell);

		if (!may_raise(level, (Node *) call))
			continue;

		/* Core may sort the input for an aggregate before it applies the FILTER. */
		if (call->aggorder != NIL || call->aggdistinct != NIL)
			return because(REASON_AGGREGATE_MAY_RAISE);
		if (!is_sure_to_compute(analysis, level, column))
			return because(REASON_AGGREGATE_MAY_RAISE);
	}

	/* The reader computes the rest, and core merges it into the query above. */
	if (may_raise(level, expression) && !covers_all_groups(analysis, level, column))
		return because(REASON_COLUMN_MAY_RAISE);
	return NULL;
}

/* Why the branch must have a scan of its own, or NULL. */
static const Reason *
branch_obstacle(MergeAnalysis *analysis, QueryLevel *level)
{
	const Reason *obstacle = merging_obstacle(analysis, level);
	Query *query = level->query;
	Bitmapset *referenced;
	Node *raising = NULL;
	ListCell *cell;

	if (obstacle != NULL)
		return obstacle;

	/* The fused scan may deliver the groups in another order. */
	if (query->groupClause != NIL && query->sortClause == NIL &&
		(query->limitCount != NULL || query->limitOffset != NULL))
		return because_of(REASON_ROW_ORDER_SHOWS, "a LIMIT or OFFSET");
	if (!query_may_raise(level, query))
		return NULL;
	if (source_may_raise(level))
		return because(REASON_INPUT_MAY_RAISE);

	/* We can test one such condition last, but cannot know stock's order for two. */
	foreach(cell, conditions_of(level))
	{
		if (!may_raise(level, lfirst(cell)))
			continue;
		if (raising != NULL)
			return blame_in_level(because(REASON_CONDITION_MAY_RAISE), level,
								  (Node *) list_make2(raising, lfirst(cell)));
		raising = lfirst(cell);
	}
	if (raising != NULL && (obstacle = condition_obstacle(analysis, level, raising)))
		return blame_in_level(obstacle, level, raising);
	if (query->havingQual != NULL &&
		(raising != NULL || having_may_add_errors(analysis, level)))
		return blame_in_level(because(REASON_CONDITION_MAY_RAISE), level,
							  raising ? raising : query->havingQual);

	referenced = referenced_columns(level);
	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if (obstacle == NULL &&
			(bms_is_member(entry->resno, referenced) || entry->ressortgroupref != 0))
			obstacle = blame_in_level(column_obstacle(analysis, level, entry), level,
									  (Node *) entry);
	}
	return obstacle;
}

static List *
safe_branches(MergeAnalysis *analysis, List *group, const Reason **obstacle)
{
	List *safe = NIL;
	Bitmapset *indexes = NULL;
	ListCell *cell;

	foreach(cell, group)
	{
		QueryLevel *level = lfirst(cell);
		const Reason *reason;

		if (is_spoken_for(analysis, level) || is_within(level, indexes))
			continue;
		reason = branch_obstacle(analysis, level);
		if (reason != NULL)
		{
			*obstacle = reason;
			continue;
		}
		safe = lappend(safe, level);
		indexes = bms_add_member(indexes, level->index);
	}
	return safe;
}

static Node *
guard_of(const MergeAnalysis *analysis, const QueryLevel *level)
{
	return analysis->profiles[level->index].guard;
}

/*
 * The branches that run together, and those under a CASE or the like that have the
 * conditions of one of them.  These add little if they turn out not to be needed.
 */
static List *
likely_branches(const MergeAnalysis *analysis, List *branches, const Reason **obstacle)
{
	Node *guard = guard_of(analysis, linitial(branches));
	List *filters = NIL;
	List *likely = NIL;
	ListCell *cell;

	foreach(cell, branches)
	{
		if (guard_of(analysis, lfirst(cell)) == NULL)
			guard = NULL;
	}
	foreach(cell, branches)
	{
		if (guard_of(analysis, lfirst(cell)) == guard)
			filters = lappend(filters, conditions_of(lfirst(cell)));
	}
	foreach(cell, branches)
	{
		if (guard_of(analysis, lfirst(cell)) == guard ||
			list_member(filters, conditions_of(lfirst(cell))))
			likely = lappend(likely, lfirst(cell));
		else
			*obstacle = because(REASON_MAY_BE_SKIPPED);
	}
	return likely;
}

static List *
costly_branches(const MergeAnalysis *analysis, RewriteContext *context, List *branches,
				const Reason **obstacle)
{
	Cost *costs = palloc(list_length(branches) * sizeof(Cost));
	Cost dearest = 0;
	List *costly = NIL;
	ListCell *cell;

	foreach(cell, branches)
	{
		costs[foreach_current_index(cell)] =
			context->estimate(context, standalone_subquery(analysis, lfirst(cell)))
				.cost;
		dearest = Max(dearest, costs[foreach_current_index(cell)]);
	}
	foreach(cell, branches)
	{
		Cost cost = costs[foreach_current_index(cell)];

		if (cost < 0 || cost >= LEAST_SHARE * dearest)
			costly = lappend(costly, lfirst(cell));
		else
			*obstacle = because_of(REASON_COSTS_MORE,
								   "far higher than that of one subquery on its own");
	}
	return costly;
}

static List *
choose_branches(MergeAnalysis *analysis, RewriteContext *context, List *group,
				const Reason **obstacle)
{
	List *branches = safe_branches(analysis, group, obstacle);

	if (list_length(branches) > 1 && !settings.debug_ignore_costs)
		branches = likely_branches(analysis, branches, obstacle);
	if (list_length(branches) > 1 && !settings.debug_ignore_costs)
		branches = costly_branches(analysis, context, branches, obstacle);
	if (list_length(branches) > 1)
		branches = safe_to_replace(analysis, branches, false, obstacle);
	return branches;
}

/* Removes from the list, and returns, as many branches as fit in one select list. */
static List *
take_batch(List **branches)
{
	List *batch = NIL;
	int aggregates = 0;

	while (*branches != NIL)
	{
		Query *query = ((QueryLevel *) linitial(*branches))->query;

		aggregates += 1 + list_length(aggregates_of(query));
		if (aggregates > MAX_AGGREGATES && batch != NIL)
			break;
		batch = lappend(batch, linitial(*branches));
		*branches = list_delete_first(*branches);
	}
	return batch;
}

static List *
find_fusable(MergeAnalysis *analysis, RewriteContext *context)
{
	List *groups = group_alike(analysis->profiles, find_specimens(analysis), make_form);
	List *merges = NIL;
	ListCell *cell;

	sort_outermost_first(analysis, groups);
	foreach(cell, groups)
	{
		const char *name =
			psprintf("%s_aggregates", source_name(linitial(lfirst(cell))));
		const Reason *obstacle = NULL;
		List *branches = NIL;

		if (has_room(merges, &obstacle))
			branches = choose_branches(analysis, context, lfirst(cell), &obstacle);
		while (branches != NIL && has_room(merges, &obstacle))
		{
			List *batch = take_batch(&branches);

			if (list_length(batch) > 1)
				merges = lappend(merges, make_merge(analysis, OPT_FUSION, name, batch));
		}
		if (obstacle != NULL)
			decision_refused(analysis->planning, name, OPT_FUSION, obstacle);
	}
	return merges;
}

static void
fuse_branches(Planning *planning, const Merge *merge, List *branches)
{
	Candidate *candidate = planning->candidate;

	fuse_subqueries(merge->name, branches);
	candidate->aggregated_ctes =
		lappend(candidate->aggregated_ctes, pstrdup(merge->name));
	decision_applied(
		planning, merge->name, OPT_FUSION,
		because_of(REASON_AGGREGATES_FUSED, psprintf("%d", list_length(branches))));
}

static List *
find_fusions(RewriteContext *context)
{
	Planning *planning = context->planning;

	if (!settings.enable_fusion || !may_have_repeats(context))
		return NIL;
	return find_fusable(
		analyze_repeats(planning, candidate_properties(planning, context->base)),
		context);
}

static Candidate *
apply_fusions(RewriteContext *context, List *merges)
{
	return apply_merges(context, merges, fuse_branches);
}

const Rewrite aggregate_fusion = {
	.find_sites = find_fusions,
	.apply = apply_fusions,
};
