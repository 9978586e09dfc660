/*
 * duplicate_elimination.c
 *		Dropping a recursion's duplicate rows when its readers ignore them.
 *
 * UNION ALL expands a node once for each path to it, and a graph can have
 * exponentially many.  If nobody counts them, UNION gives the same result.  For a
 * walk that keeps a history (graph_walk.c), we make a UNION that leaves those columns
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
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "analysis/blame.h"
#include "analysis/column_origin.h"
#include "analysis/conditions.h"
#include "analysis/constants.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "base/settings.h"
#include "base/table_facts.h"
#include "base/with_list.h"
#include "context/decision.h"
#include "rewrite/narrowing/duplicate_elimination.h"
#include "rewrite/narrowing/duplicate_insensitive.h"
#include "rewrite/narrowing/narrowing_safety.h"

static create_upper_paths_hook_type next_upper_paths_hook;

/* Is a column of the work table a key of the table whose rows refer to it? */
static bool
descends_tree(Query *term, Index work_table, TargetEntry *entry)
{
	Var *key = (Var *) entry->expr;
	Var parent_key;
	RangeTblEntry *table;
	ListCell *cell;

	if (!IsA(key, Var) || sole_relation((Node *) key) <= 0)
		return false;
	table = rt_fetch(key->varno, term->rtable);
	if (table->rtekind != RTE_RELATION)
		return false;

	parent_key = *key;
	parent_key.varno = (int) work_table;
	parent_key.varattno = entry->resno;
	foreach(cell,
			equated_with((Node *) &parent_key, conditions_on(term, work_table, NIL)))
	{
		if (sole_relation(lfirst(cell)) == key->varno)
			return is_unique_column(table->relid, key->varattno);
	}
	return false;
}

/* Does each entry of the query but one give at most one row for that one's? */
static bool
keeps_row_count(Query *query, int given)
{
	List *conditions = conditions_on(query, 0, NIL);
	Bitmapset *single = bms_make_singleton(given);
	ListCell *cell;

	foreach(cell, filter_columns((Node *) conditions))
	{
		Var *column = lfirst(cell);
		ListCell *other;

		if (sole_relation((Node *) column) <= 0 ||
			rt_fetch(column->varno, query->rtable)->rtekind != RTE_RELATION)
			continue;
		foreach(other, equated_with((Node *) column, conditions))
		{
			if ((sole_relation(lfirst(other)) == given ||
				 is_constant_expression(lfirst(other))) &&
				is_unique_column(rt_fetch(column->varno, query->rtable)->relid,
								 column->varattno))
				single = bms_add_member(single, column->varno);
		}
	}
	foreach(cell, query->rtable)
	{
		if (lfirst_node(RangeTblEntry, cell)->rtekind != RTE_JOIN &&
			!bms_is_member(foreach_current_index(cell) + 1, single))
			return false;
	}
	return !query->hasTargetSRFs;
}

static bool
starts_with_one_row(Cte *cte)
{
	Node *anchor = recursive_union(cte)->larg;

	return IsA(anchor, RangeTblRef) &&
		   keeps_row_count(
			   source_at(cte->body, ((RangeTblRef *) anchor)->rtindex)->query, 0);
}

/* A text or array that each step extends tells every path from every other. */
static bool
accumulates(Index work_table, TargetEntry *entry)
{
	Oid type = exprType((Node *) entry->expr);
	ListCell *cell;

	if (IsA(entry->expr, Var) || !(type_is_collatable(type) || type_is_array(type)))
		return false;
	foreach(cell, filter_columns((Node *) entry->expr))
	{
		if (sole_relation(lfirst(cell)) == work_table &&
			lfirst_node(Var, cell)->varattno == entry->resno)
			return true;
	}
	return false;
}

/* Why looking for duplicates would only cost time and memory, or NULL. */
static const Reason *
cost_obstacle(Cte *cte, const RecursiveStep *step, const HistoryColumns *history)
{
	CteReader *work_table = step_direct_reader(step);
	Query *term;
	ListCell *cell;

	if (work_table == NULL || settings.debug_ignore_costs)
		return NULL;

	term = work_table->level->query;

	/* The chains from several rows may meet, as those of leaves to their root do. */
	if (keeps_row_count(term, (int) work_table->rtindex) &&
		(list_length(term->rtable) == 1 || starts_with_one_row(cte)))
		return because_of(REASON_NO_DUPLICATES,
						  "its recursive term makes at most one row from each row");
	foreach(cell, term->targetList)
	{
		if (descends_tree(term, work_table->rtindex, lfirst(cell)))
			return because_of(REASON_NO_DUPLICATES,
							  "it descends a tree, which has one path to each node");
		if (!bms_is_member(foreach_current_index(cell) + 1, history->paths) &&
			accumulates(work_table->rtindex, lfirst(cell)))
			return blame_in_level(
				because_of(REASON_NO_DUPLICATES,
						   "its rows record their paths, and so are all different"),
				work_table->level, lfirst(cell));
	}
	return NULL;
}

/* A column that has no equality operator is not compared: see
 * omit_history_from_comparison(). */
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
compare_columns(SetOperationStmt *operation, const HistoryColumns *history,
				List **comparisons)
{
	int compared_columns = 0;

	for (int i = 0; i < list_length(operation->colTypes); i++)
	{
		Oid type = list_nth_oid(operation->colTypes, i);
		bool compared = !bms_is_member(i + 1, history->counters) &&
						!bms_is_member(i + 1, history->paths);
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
		compared_columns += compared;
		*comparisons = lappend(*comparisons, clause);
	}
	return compared_columns > 0 ? NULL : because(REASON_NO_KEY);
}

/* Makes the change, or returns why not. */
static const Reason *
try_elimination(Narrowing *narrowing, Cte *cte, HistoryColumns *history)
{
	SetOperationStmt *operation = recursive_union(cte);
	const Reason *obstacle = narrowing_obstacle(cte);
	List *comparisons = NIL;

	RecursiveStep *step;

	if (obstacle != NULL)
		return obstacle;

	/*
	 * These add a path to each row, so that no two rows are alike:
	 *
	 *		WITH RECURSIVE r AS (...) CYCLE id SET seen USING path
	 */
	if (cte->expr->search_clause != NULL || cte->expr->cycle_clause != NULL)
		return because(REASON_SEARCH_OR_CYCLE);

	if (!readers_ignore_duplicates(narrowing, cte, history))
		return because(REASON_DUPLICATES_MATTER);
	if ((step = analyze_step(cte, &obstacle)) == NULL)
		return obstacle;

	*history = find_history(step, cte);
	if (has_history(history) && !readers_ignore_duplicates(narrowing, cte, history))
		*history = (HistoryColumns){0};
	if (!has_history(history) && !operation->all)
		return because_of(REASON_NO_DUPLICATES, "UNION drops them already");
	if ((obstacle = cost_obstacle(cte, step, history)) != NULL ||
		(obstacle = compare_columns(operation, history, &comparisons)) != NULL ||
		(obstacle = side_effect_of_narrowing(narrowing, cte)) != NULL)
		return obstacle;

	Assert(list_length(comparisons) == list_length(operation->colTypes));
	operation->all = false;
	operation->groupClauses = comparisons;
	return NULL;
}

static bool
was_changed_already(SetOperationStmt *operation)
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
		HistoryColumns history = {0};
		const Reason *obstacle;

		if (!cte->expr->cterecursive || !is_narrowing_candidate(narrowing, cte) ||
			was_changed_already(recursive_union(cte)))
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
