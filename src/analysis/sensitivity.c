/*
 * sensitivity.c
 *		Whether a statement's outcome could change with its plan.
 *
 * Better estimates and inlining both give core a free hand with join orders and
 * methods.  The rows stay the same, but a condition may be tested on other rows
 * than before, and an input may be read further.
 *
 * A column is computed only for rows that pass the conditions of its level.  So
 * one that may raise an error is harmless if all plans read that level equally
 * far, and no condition uses it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "analysis/column_use.h"
#include "analysis/conditions.h"
#include "analysis/foreign_reads.h"
#include "analysis/level_hazards.h"
#include "analysis/raising_columns.h"
#include "analysis/row_order.h"
#include "analysis/sensitivity.h"
#include "analysis/written_order.h"

static bool
reads_one_table(const Query *query)
{
	Index rtindex = sole_from_item(query);

	return rtindex != 0 && rt_fetch(rtindex, query->rtable)->rtekind == RTE_RELATION &&
		   !expression_hazards(query->jointree->quals, HAZARD_SUBQUERY);
}

/* No CTE has a say in how such a level scans its table. */
static bool
scans_one_table(const QueryLevel *level)
{
	return level->parent == NULL && reads_one_table(level->query);
}

/* Such a level computes its columns once for each row that the statement returns. */
static bool
is_final(const Sensitivity *sensitivity, const QueryLevel *level)
{
	return (level->parent == NULL || level->query->commandType != CMD_SELECT) &&
		   level_extent(sensitivity->extents, level) == EXTENT_WHOLE;
}

static const Reason *
survey_level(Sensitivity *sensitivity, QueryLevel *level)
{
	LevelHazards found;
	ListCell *cell;

	if (level->body_of != NULL && cte_is_unused(level->body_of))
		return NULL;

	found = level_hazards(level);
	if (found.columns != 0 && is_final(sensitivity, level))
	{
		sensitivity->is_volatile |= (found.columns & HAZARD_VOLATILE) != 0;
		found.columns = 0;
	}
	sensitivity->is_volatile |=
		node_hazards((Node *) level->query, HAZARD_CONFIGURES) != 0;
	if (found.conditions == HAZARD_RAISES && scans_one_table(level))
		found.conditions = 0;

	if ((found.conditions | found.columns) & ~HAZARD_RAISES)
		return hazard_reason(found.conditions | found.columns);
	if (found.conditions != 0)
		return because(REASON_CONDITION_MAY_RAISE);
	if (found.columns != 0)
		sensitivity->raising_levels = lappend(sensitivity->raising_levels, level);

	check_stack_depth();
	foreach(cell, level->children)
	{
		const Reason *obstacle = survey_level(sensitivity, lfirst(cell));

		if (obstacle != NULL)
			return obstacle;
	}
	return NULL;
}

/* The order of rows comes first, since it is the quicker test. */
static const Reason *
survey_statement(Sensitivity *sensitivity)
{
	const Reason *obstacle;
	ListCell *cell;

	foreach(cell, sensitivity->inventory->levels)
	{
		obstacle = row_order_dependence(((QueryLevel *) lfirst(cell))->query,
										TIES_ARE_ARBITRARY);

		if (obstacle != NULL)
			return obstacle;
	}
	obstacle = written_order_obstacle(sensitivity->inventory);
	return obstacle ? obstacle : survey_level(sensitivity, sensitivity->inventory->top);
}

static bool
tests_raising_column(RaisingSearch *search, const QueryLevel *level)
{
	ListCell *cell;

	if (!scans_one_table(level) && filters_by_raising_column(search, level))
		return true;

	foreach(cell, level->children)
	{
		if (tests_raising_column(search, lfirst(cell)))
			return true;
	}
	return false;
}

Sensitivity *
find_sensitivity(Inventory *inventory, const Planning *planning)
{
	Sensitivity *sensitivity = palloc0(sizeof(Sensitivity));
	RaisingSearch search = {0};

	sensitivity->inventory = inventory;
	sensitivity->extents = find_extents(inventory, planning);
	sensitivity->obstacle = foreign_obstacle(inventory);
	if (sensitivity->obstacle == NULL)
		sensitivity->obstacle = survey_statement(sensitivity);
	search.raising_levels = sensitivity->raising_levels;
	if (sensitivity->obstacle == NULL && sensitivity->raising_levels != NIL &&
		tests_raising_column(&search, inventory->top))
		sensitivity->obstacle = because(REASON_CONDITION_ON_RAISING_COLUMN);
	return sensitivity;
}

static const Reason *
raising_column_obstacle(const Sensitivity *sensitivity, const QueryLevel *exempt)
{
	ListCell *cell;

	foreach(cell, sensitivity->raising_levels)
	{
		if (lfirst(cell) != exempt &&
			level_extent(sensitivity->extents, lfirst(cell)) == EXTENT_UNKNOWN)
			return because(REASON_COLUMN_MAY_RAISE);
	}
	return NULL;
}

const Reason *
replanning_obstacle(const Sensitivity *sensitivity)
{
	if (sensitivity->obstacle != NULL)
		return sensitivity->obstacle;
	return raising_column_obstacle(sensitivity, NULL);
}

static bool
has_outer_join(const Query *query)
{
	ListCell *cell;

	foreach(cell, query->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind == RTE_JOIN && IS_OUTER_JOIN(rte->jointype))
			return true;
	}
	return false;
}

/* An outer join must turn such a column to null, and so needs it computed first. */
static bool
has_nonstrict_column(const Query *query)
{
	return is_flat_query(query) &&
		   contain_nonstrict_functions((Node *) query->targetList);
}

static bool
has_sorted_aggregate(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Aggref))
		return ((Aggref *) node)->aggorder != NIL ||
			   ((Aggref *) node)->aggdistinct != NIL;
	return expression_tree_walker(node, has_sorted_aggregate, context);
}

static bool
compares_rows(const Node *node)
{
	const SetOperationStmt *operation = (const SetOperationStmt *) node;

	return node != NULL && IsA(node, SetOperationStmt) &&
		   (operation->groupClauses != NIL || compares_rows(operation->larg) ||
			compares_rows(operation->rarg));
}

static bool
sorts_implicitly(const Query *query)
{
	return compares_rows(query->setOperations) ||
		   has_sorted_aggregate((Node *) query->targetList, NULL) ||
		   has_sorted_aggregate(query->havingQual, NULL);
}

static bool
may_sort(const Query *query)
{
	return query->sortClause != NIL || query->groupClause != NIL ||
		   query->distinctClause != NIL || query->windowClause != NIL ||
		   sorts_implicitly(query);
}

static bool
any_level(const Inventory *inventory, bool (*test)(const Query *))
{
	ListCell *cell;

	foreach(cell, inventory->levels)
	{
		if (test(((QueryLevel *) lfirst(cell))->query))
			return true;
	}
	return false;
}

static bool
has_grouping_sets(const Query *query)
{
	return query->groupingSets != NIL;
}

/* Would core be left with something to scan, even if every CTE were inlined? */
static bool
keeps_a_scan(QueryLevel *level, Bitmapset **levels_seen)
{
	Query *query = level->query;
	ListCell *cell;

	check_stack_depth();
	if (bms_is_member(level->index, *levels_seen))
		return false;
	*levels_seen = bms_add_member(*levels_seen, level->index);

	foreach(cell, query->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);
		Index rtindex = foreach_current_index(cell) + 1;
		QueryLevel *source = source_at(level, rtindex);

		if (!is_in_from(query, rtindex))
			continue;
		if (rte->rtekind == RTE_RELATION || list_length(rte->values_lists) > 1 ||
			(source != NULL &&
			 (!is_flat_query(source->query) || keeps_a_scan(source, levels_seen))))
			return true;
	}
	return false;
}

static bool
nests_outer_join_of_constants(const Inventory *inventory)
{
	ListCell *cell;

	foreach(cell, inventory->levels)
	{
		QueryLevel *level = lfirst(cell);
		Bitmapset *levels_seen = NULL;

		if (level->parent != NULL && has_outer_join(level->query) &&
			!keeps_a_scan(level, &levels_seen))
			return true;
	}
	return false;
}

/* These are faults of core, which it does not reach as long as it sees only a CTE. */
const Reason *
unveiling_obstacle(const Sensitivity *sensitivity)
{
	/* Before 18, their rows are misordered if a key is constant or equals another. */
	if (any_level(sensitivity->inventory, has_grouping_sets))
		return because(REASON_GROUPING_SETS);

	/* Some releases since 16 then drop an outer join that should null its columns. */
	if (nests_outer_join_of_constants(sensitivity->inventory))
		return because_of(REASON_OUTER_JOIN, "that reads no table, in a subquery");
	return NULL;
}

/* The level that computes this one's columns, once core has merged subqueries. */
static const QueryLevel *
merged_into(const QueryLevel *level)
{
	ItemColumn item;

	while (is_flat_query(level->query) && level->query->cteList == NIL &&
		   find_consumer(level, &item) && item.level->query->setOperations == NULL)
	{
		RangeTblEntry *rte = rt_fetch(item.rtindex, item.level->query->rtable);

		if (rte->security_barrier || rte->lateral)
			break;
		level = item.level;
	}
	return level;
}

/* An outer join also needs these computed first: a whole row, a column without Vars. */
static bool
needs_placeholder(const CteReader *reader)
{
	ItemColumn whole_row = {reader->level, reader->rtindex, InvalidAttrNumber};
	const QueryLevel *body = reader->cte->body;
	ListCell *cell;

	foreach(cell, body->query->targetList)
	{
		if (!contain_var_clause(lfirst(cell)) && may_raise(body, lfirst(cell)))
			return true;
	}
	return count_references((Node *) reader->level->query->targetList, whole_row) > 0;
}

/*
 * Would copies of the CTE compute its columns only for rows that come out of their
 * readers' joins, and has stock read all of those, however little else of the CTE?
 */
static bool
copies_compute_last(const Sensitivity *sensitivity, const Cte *cte)
{
	RaisingSearch search = {.raising_levels = sensitivity->raising_levels};
	bool may_be_nulled = any_level(sensitivity->inventory, has_outer_join);
	ListCell *cell;

	if (!is_flat_query(cte->body->query) || cte->body->query->cteList != NIL ||
		any_level(sensitivity->inventory, sorts_implicitly))
		return false;

	foreach(cell, cte->readers)
	{
		CteReader *reader = lfirst(cell);

		if (level_extent(sensitivity->extents, merged_into(reader->level)) ==
				EXTENT_UNKNOWN ||
			(may_be_nulled && needs_placeholder(reader)))
			return false;
	}
	foreach(cell, sensitivity->inventory->levels)
	{
		if (lfirst(cell) != cte->body && sorts_by_raising_column(&search, lfirst(cell)))
			return false;
	}
	return true;
}

bool
may_raise_in_unread_rows(const Sensitivity *sensitivity, const Cte *cte)
{
	return list_member_ptr(sensitivity->raising_levels, cte->body) &&
		   level_extent(sensitivity->extents, cte->body) == EXTENT_UNKNOWN;
}

/*
 * Core computes the columns of a subquery that it has merged last, for rows that
 * stock has computed too.  But it may compute one before the subquery's own joins
 * if the column is below an outer join, or is to be sorted by.
 */
const Reason *
unfencing_obstacle(const Sensitivity *sensitivity, const Cte *cte)
{
	bool is_merged = false;
	bool is_joined = false;
	const Reason *obstacle =
		sensitivity->obstacle ? sensitivity->obstacle : unveiling_obstacle(sensitivity);
	ListCell *cell;

	if (obstacle != NULL)
		return obstacle;

	foreach(cell, sensitivity->raising_levels ? sensitivity->inventory->levels : NIL)
	{
		QueryLevel *level = lfirst(cell);

		if (level->parent == NULL || level->sublink != NULL ||
			!is_flat_query(level->query) ||
			!computes_raising_column(sensitivity->raising_levels, level))
			continue;
		is_merged = true;
		is_joined |= !reads_one_table(level->query);
	}
	if (is_merged && any_level(sensitivity->inventory, has_outer_join) &&
		(is_joined || any_level(sensitivity->inventory, has_nonstrict_column)))
		return because(REASON_COLUMN_MAY_RAISE);
	if (is_joined && any_level(sensitivity->inventory, may_sort))
		return because(REASON_COLUMN_MAY_RAISE);

	if (may_raise_in_unread_rows(sensitivity, cte) &&
		copies_compute_last(sensitivity, cte))
		return raising_column_obstacle(sensitivity, cte->body);
	return raising_column_obstacle(sensitivity, NULL);
}

const Reason *
fencing_obstacle(const Sensitivity *sensitivity, const Cte *cte)
{
	if (sensitivity->obstacle == NULL && sensitivity->raising_levels != NIL &&
		contains_raising_level(sensitivity->raising_levels, cte->body))
		return because(REASON_COLUMN_MAY_RAISE);
	return replanning_obstacle(sensitivity);
}
