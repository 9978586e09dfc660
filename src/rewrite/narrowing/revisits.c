/*
 * revisits.c
 *		Whether a walk is likely to come to any place twice.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "analysis/blame.h"
#include "analysis/conditions.h"
#include "analysis/constants.h"
#include "analysis/filter.h"
#include "base/settings.h"
#include "base/table_facts.h"
#include "rewrite/narrowing/recursive_term.h"
#include "rewrite/narrowing/revisits.h"

/* Is a column of the work table a key of the table whose rows refer to it? */
static bool
descends_tree(const Walk *walk, int column)
{
	Var *key = (Var *) arm_output(walk->term, column);
	Var parent_key;
	RangeTblEntry *table;
	ListCell *cell;

	if (!IsA(key, Var) || sole_relation((Node *) key) <= 0)
		return false;
	table = rt_fetch(key->varno, walk->term->level->query->rtable);
	if (table->rtekind != RTE_RELATION)
		return false;

	parent_key = *key;
	parent_key.varno = (int) walk->work_table;
	parent_key.varattno = (AttrNumber) column;
	foreach(cell, equated_with((Node *) &parent_key, walk->term->conditions))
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
starts_with_one_row(const Walk *walk)
{
	return list_length(walk->starts) == 1 &&
		   keeps_row_count(((WalkArm *) linitial(walk->starts))->level->query, 0);
}

/* The self-reference, if it is in the FROM of a recursive term that is one SELECT. */
static const CteReader *
work_table_of(const Cte *cte)
{
	Node *arm = recursive_union(cte)->rarg;
	ListCell *cell;

	if (!IsA(arm, RangeTblRef))
		return NULL;
	foreach(cell, source_at(cte->body, ((RangeTblRef *) arm)->rtindex)->readers)
	{
		if (((CteReader *) lfirst(cell))->cte == cte)
			return lfirst(cell);
	}
	return NULL;
}

bool
is_chain(const Cte *cte)
{
	const CteReader *work_table = work_table_of(cte);
	Node *anchor = recursive_union(cte)->larg;

	return work_table != NULL && IsA(anchor, RangeTblRef) &&
		   !settings.debug_ignore_costs &&
		   keeps_row_count(work_table->level->query, (int) work_table->rtindex) &&
		   keeps_row_count(
			   source_at(cte->body, ((RangeTblRef *) anchor)->rtindex)->query, 0);
}

bool
is_bare_chain(const Cte *cte)
{
	const CteReader *work_table = work_table_of(cte);
	ListCell *cell;

	foreach(cell, work_table != NULL ? work_table->level->query->targetList : NIL)
	{
		Var *column = (Var *) lfirst_node(TargetEntry, cell)->expr;

		if (!IsA(column, Var) || column->varlevelsup != 0 ||
			rt_fetch(column->varno, work_table->level->query->rtable)->rtekind !=
				RTE_RELATION)
			return false;
	}
	return is_chain(cte);
}

/* A text or array that each step extends tells every path from every other. */
static bool
accumulates(const Walk *walk, int column)
{
	Node *value = arm_output(walk->term, column);
	Oid type = exprType(value);

	return !IsA(value, Var) && (type_is_collatable(type) || type_is_array(type)) &&
		   bms_is_member(column, columns_used(value, walk->work_table, NIL));
}

const Reason *
revisit_obstacle(const Walk *walk, const History *history)
{
	Query *term = walk->term->level->query;

	/* The chains from several rows may meet, as those of leaves to their root do. */
	if (keeps_row_count(term, (int) walk->work_table) &&
		(list_length(term->rtable) == 1 || starts_with_one_row(walk)))
		return because_of(REASON_NO_DUPLICATES,
						  "its recursive term makes at most one row from each row");
	for (int column = 1; column <= walk->width; column++)
	{
		if (descends_tree(walk, column))
			return because_of(REASON_NO_DUPLICATES,
							  "it descends a tree, which has one path to each node");
		if (!bms_is_member(column, history->columns) && accumulates(walk, column))
			return blame_in_level(
				because_of(REASON_NO_DUPLICATES,
						   "its rows record their paths, and so are all different"),
				walk->term->level, arm_output(walk->term, column));
	}
	return NULL;
}
