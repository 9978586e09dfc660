/*
 * duplicate_elimination.c
 *		Dropping a recursion's duplicate rows when its readers ignore them.
 *
 * UNION ALL expands a node once for each path to it, and a graph can have
 * exponentially many.  If nobody counts them, UNION gives the same result.  For a
 * walk that keeps a history (walk_history.c), we make a UNION that leaves those columns
 * out of its comparison, and so keeps the first row to reach each place.
 *
 * Stock remembers no rows for a UNION ALL, so we may remember only as many as there
 * is room for (executor/seen_rows.c).  That is sound only as long as the recursive
 * term keeps the conditions that make it end.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "parser/parse_oper.h"
#include "utils/lsyscache.h"

#include "analysis/equality.h"
#include "base/settings.h"
#include "base/with_list.h"
#include "context/decision.h"
#include "rewrite/narrowing/duplicate_elimination.h"
#include "rewrite/narrowing/duplicate_insensitive.h"
#include "rewrite/narrowing/narrowing_safety.h"
#include "rewrite/narrowing/revisits.h"

static create_upper_paths_hook_type next_upper_paths_hook;

static const Reason *
cost_obstacle(const Walk *walk, const History *history)
{
	return walk == NULL || settings.debug_ignore_costs
			   ? NULL
			   : revisit_obstacle(walk, history);
}

/*
 * A column that has no equality operator is not compared: see
 * omit_history_from_comparison().
 */
static SortGroupClause *
make_comparison(const SetOperationStmt *operation, Oid type, bool compared)
{
	SortGroupClause *clause = makeNode(SortGroupClause);

	clause->nulls_first = may_keep_duplicates(operation);
	clause->hashable = true;
	if (compared)
		get_sort_group_operators(type, false, false, false, &clause->sortop,
								 &clause->eqop, NULL, &clause->hashable);
	return clause;
}

/* Sets *comparisons to the groupClauses for a UNION, or returns an obstacle. */
static const Reason *
compare_columns(SetOperationStmt *operation, const History *history, List **comparisons)
{
	List *place = place_columns(history, list_length(operation->colTypes));

	for (int i = 0; i < list_length(operation->colTypes); i++)
	{
		Oid type = list_nth_oid(operation->colTypes, i);
		bool compared = list_member_int(place, i + 1);
		SortGroupClause *clause = make_comparison(operation, type, compared);

		/*
		 * Of two equal values that differ, only one would be left for the reader:
		 *
		 *		SELECT DISTINCT n::text FROM r -- n is 1.0 in one row, 1.00 in another
		 */
		if (compared &&
			(!clause->hashable ||
			 !equal_means_identical(type, list_nth_int(operation->colTypmods, i),
									list_nth_oid(operation->colCollations, i))))
			return because(REASON_EQUAL_VALUES_DIFFER);
		*comparisons = lappend(*comparisons, clause);
	}
	return place != NIL ? NULL : because(REASON_NO_KEY);
}

/* The most that can be left out of the comparison, which may be nothing. */
static History
ignored_history(Narrowing *narrowing, Cte *cte, const Walk *walk)
{
	ListCell *cell;

	/* A guard may object to a later visit alone: SELECT b, require_below(depth) ... */
	if (rows_meet_guard(cte))
		return (History){0};
	foreach(cell,
			walk ? find_histories(walk, find_path_test(walk), InvalidAttrNumber) : NIL)
	{
		if (readers_ignore_duplicates(narrowing, cte, lfirst(cell)))
			return *(History *) lfirst(cell);
	}
	return (History){0};
}

static bool
has_no_duplicates(Cte *cte)
{
	const Reason *obstacle;
	RecursiveStep *step = analyze_step(cte, &obstacle);

	return step != NULL &&
		   cost_obstacle(analyze_walk(step, cte), &(History){0}) != NULL;
}

/* Makes the change, or returns why not. */
static const Reason *
try_elimination(Narrowing *narrowing, Cte *cte, History *history)
{
	SetOperationStmt *operation = recursive_union(cte);
	const Reason *obstacle = narrowing_obstacle(cte);
	List *comparisons = NIL;
	RecursiveStep *step;
	Walk *walk;

	if (obstacle != NULL)
		return obstacle;
	if (!readers_ignore_duplicates(narrowing, cte, history))
		return narrowing->planning->wants_refusals && has_no_duplicates(cte)
				   ? moot(because(REASON_DUPLICATES_MATTER))
				   : because(REASON_DUPLICATES_MATTER);
	if ((step = analyze_step(cte, &obstacle)) == NULL)
		return obstacle;

	walk = analyze_walk(step, cte);
	*history = ignored_history(narrowing, cte, walk);

	/*
	 * These add a path to each row, so that no two rows are alike:
	 *
	 *		WITH RECURSIVE r AS (...) CYCLE id SET seen USING path
	 */
	if (!has_history(history) &&
		(cte->expr->search_clause != NULL || cte->expr->cycle_clause != NULL))
		return because(REASON_SEARCH_OR_CYCLE);
	if (!has_history(history) && !operation->all)
		return because_of(REASON_NO_DUPLICATES, "UNION drops them already");
	if ((obstacle = cost_obstacle(walk, history)) != NULL ||
		(obstacle = compare_columns(operation, history, &comparisons)) != NULL ||
		(obstacle = side_effect_of_narrowing(narrowing, cte)) != NULL)
		return obstacle;

	Assert(list_length(comparisons) == list_length(operation->colTypes));
	operation->all = false;
	operation->groupClauses = comparisons;
	return NULL;
}

bool
keeps_first_visits(const SetOperationStmt *operation)
{
	ListCell *cell;

	foreach(cell, operation->groupClauses)
	{
		if (!OidIsValid(lfirst_node(SortGroupClause, cell)->eqop))
			return true;
	}
	return false;
}

bool
eliminate_duplicates(Narrowing *narrowing)
{
	Planning *planning = narrowing->planning;
	bool changed = false;
	ListCell *cell;

	foreach(cell, settings.enable_recursion ? narrowing->inventory->ctes : NIL)
	{
		Cte *cte = lfirst(cell);
		const char *name = cte->expr->ctename;
		History history = {0};
		const Reason *obstacle;

		if (!cte->expr->cterecursive || !is_narrowing_candidate(narrowing, cte) ||
			keeps_first_visits(recursive_union(cte)))
			continue;

		obstacle = try_elimination(narrowing, cte, &history);
		if (obstacle == NULL)
			decision_applied(planning, name, OPT_RECURSION,
							 has_history(&history)
								 ? because(REASON_FIRST_VISIT_KEPT)
								 : because(REASON_DUPLICATES_DROPPED));
		else if (recursive_union(cte)->all)
			decision_refused(planning, name, OPT_RECURSION,
							 prefaced("duplicate rows are kept: ", NULL, obstacle));
		changed |= obstacle == NULL;
	}
	return changed;
}

/*
 * A Query must have a SortGroupClause for each column of a UNION, but the plan
 * node can compare any subset of them.
 */
static void
omit_history_from_comparison(PlannerInfo *root, UpperRelationKind stage,
							 RelOptInfo *input, RelOptInfo *output, void *extra)
{
	ListCell *cell;

	foreach(cell, stage == UPPERREL_SETOP ? output->pathlist : NIL)
	{
		RecursiveUnionPath *path = lfirst(cell);
		ListCell *clause;

		if (!IsA(path, RecursiveUnionPath))
			continue;
		foreach(clause, path->distinctList)
		{
			if (!OidIsValid(lfirst_node(SortGroupClause, clause)->eqop))
				path->distinctList = foreach_delete_current(path->distinctList, clause);
		}
	}
	if (next_upper_paths_hook != NULL)
		next_upper_paths_hook(root, stage, input, output, extra);
}

void
duplicates_install_hook(void)
{
	next_upper_paths_hook = create_upper_paths_hook;
	create_upper_paths_hook = omit_history_from_comparison;
}
