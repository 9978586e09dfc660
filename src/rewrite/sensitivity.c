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
#include "parser/parsetree.h"

#include "compat.h"
#include "rewrite/level_hazards.h"
#include "rewrite/row_order.h"
#include "rewrite/sensitivity.h"

/* A search for a column that may raise, among those that conditions use. */
typedef struct ColumnSearch
{
	const QueryLevel *level; /* that of the expression being searched */
	List **searched;		 /* TargetEntries */
	bool in_column;
} ColumnSearch;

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

static const char *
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
	if (found.conditions == HAZARD_RAISES && scans_one_table(level))
		found.conditions = 0;

	if ((found.conditions | found.columns) & ~HAZARD_RAISES)
		return hazard_phrase(found.conditions | found.columns);
	if (found.conditions != 0)
		return "has a condition that may raise an error";
	if (found.columns != 0)
		sensitivity->raising_levels = lappend(sensitivity->raising_levels, level);

	check_stack_depth();
	foreach(cell, level->children)
	{
		const char *obstacle = survey_level(sensitivity, lfirst(cell));

		if (obstacle != NULL)
			return obstacle;
	}
	return NULL;
}

/* The order of rows comes first, since it is the quicker test. */
static const char *
survey_statement(Sensitivity *sensitivity)
{
	ListCell *cell;

	foreach(cell, sensitivity->inventory->levels)
	{
		const char *obstacle = row_order_dependence(
			((QueryLevel *) lfirst(cell))->query, TIES_ARE_ARBITRARY);

		if (obstacle != NULL)
			return obstacle;
	}
	return survey_level(sensitivity, sensitivity->inventory->top);
}

static bool uses_raising_column(Node *node, void *context);

static bool
column_raises(const QueryLevel *level, AttrNumber attno, List **searched)
{
	ColumnSearch search = {.level = level, .searched = searched, .in_column = true};
	ListCell *cell;

	check_stack_depth();
	if (level->query->setOperations != NULL)
	{
		foreach(cell, level->children)
		{
			QueryLevel *arm = lfirst(cell);

			if (arm->rtindex != 0 && column_raises(arm, attno, searched))
				return true;
		}
		return false;
	}

	foreach(cell, level->query->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if ((attno != InvalidAttrNumber && entry->resno != attno) ||
			list_member_ptr(*searched, entry))
			continue;
		*searched = lappend(*searched, entry);
		if (uses_raising_column((Node *) entry->expr, &search))
			return true;
	}
	return false;
}

static bool
var_raises(const Var *var, ColumnSearch search)
{
	RangeTblEntry *rte;
	QueryLevel *source;
	List *definitions;

	for (Index up = 0; up < var->varlevelsup; up++)
		search.level = search.level->parent;
	rte = rt_fetch(var->varno, search.level->query->rtable);

	source = source_level(search.level, rte);
	if (source != NULL)
		return (source->body_of == NULL ||
				source->body_of->expr->ctematerialized != CTEMaterializeAlways) &&
			   column_raises(source, var->varattno, search.searched);

	search.in_column = true;
	definitions = rte->rtekind == RTE_JOIN ? rte->joinaliasvars : rte_group_keys(rte);
	if (definitions != NIL && var->varattno > 0)
		return uses_raising_column(list_nth(definitions, var->varattno - 1), &search);
	return uses_raising_column((Node *) definitions, &search);
}

/* A condition cannot move below an aggregate or a window function that it uses. */
static bool
uses_raising_column(Node *node, void *context)
{
	ColumnSearch *search = context;

	if (node == NULL || IsA(node, Aggref) || IsA(node, WindowFunc))
		return false;
	if (IsA(node, Var))
		return var_raises((Var *) node, *search);
	if (IsA(node, Query))
		return column_raises(child_level(search->level, (Query *) node),
							 InvalidAttrNumber, search->searched);

	/* The conditions themselves are known to be safe. */
	if (search->in_column && row_hazards(search->level, node) != 0 &&
		!is_proven_constant(node, false))
		return true;
	return expression_tree_walker(node, uses_raising_column, search);
}

static bool
tests_raising_column(const QueryLevel *level, List **searched)
{
	ColumnSearch search = {.level = level, .searched = searched};
	ListCell *cell;

	if (!scans_one_table(level) &&
		(uses_raising_column((Node *) level->query->jointree, &search) ||
		 uses_raising_column(level->query->havingQual, &search)))
		return true;

	foreach(cell, level->children)
	{
		if (tests_raising_column(lfirst(cell), searched))
			return true;
	}
	return false;
}

Sensitivity *
find_sensitivity(Inventory *inventory, const Planning *planning)
{
	Sensitivity *sensitivity = palloc0(sizeof(Sensitivity));
	List *searched = NIL;

	sensitivity->inventory = inventory;
	sensitivity->extents = find_extents(inventory, planning);
	sensitivity->obstacle = survey_statement(sensitivity);
	if (sensitivity->obstacle == NULL && sensitivity->raising_levels != NIL &&
		tests_raising_column(inventory->top, &searched))
		sensitivity->obstacle = "has a condition on a column that may raise an error";
	return sensitivity;
}

static const char *
raising_column_obstacle(const Sensitivity *sensitivity, const QueryLevel *exempt)
{
	ListCell *cell;

	foreach(cell, sensitivity->raising_levels)
	{
		if (lfirst(cell) != exempt &&
			level_extent(sensitivity->extents, lfirst(cell)) == EXTENT_UNKNOWN)
			return "has a column that may raise an error in rows that need not be read";
	}
	return NULL;
}

const char *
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
may_sort(const Query *query)
{
	return query->sortClause != NIL || query->groupClause != NIL ||
		   query->distinctClause != NIL || query->windowClause != NIL ||
		   has_sorted_aggregate((Node *) query->targetList, NULL) ||
		   has_sorted_aggregate(query->havingQual, NULL);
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

/*
 * Before 18, core misorders the rows of grouping sets once it knows that a key is
 * constant, or equal to another.
 */
const char *
unveiling_obstacle(const Sensitivity *sensitivity)
{
	return any_level(sensitivity->inventory, has_grouping_sets) ? "has grouping sets"
																: NULL;
}

/*
 * Core computes the columns of a subquery that it has merged last, for rows that
 * stock has computed too.  But it may compute one before the subquery's own joins
 * if the column is below an outer join, or is to be sorted by.
 */
const char *
unfencing_obstacle(const Sensitivity *sensitivity, const Cte *cte)
{
	bool is_merged = false;
	bool is_joined = false;
	const char *obstacle =
		sensitivity->obstacle ? sensitivity->obstacle : unveiling_obstacle(sensitivity);
	ListCell *cell;

	if (obstacle != NULL)
		return obstacle;

	foreach(cell, sensitivity->raising_levels)
	{
		QueryLevel *level = lfirst(cell);

		if (level->parent == NULL || level->sublink != NULL ||
			!is_flat_query(level->query))
			continue;
		is_merged = true;
		is_joined |= !reads_one_table(level->query);
	}
	if (is_merged && any_level(sensitivity->inventory, has_outer_join) &&
		(is_joined || any_level(sensitivity->inventory, has_nonstrict_column)))
		return "has an outer join and a column that may raise an error";
	if (is_joined && any_level(sensitivity->inventory, may_sort))
		return "sorts or groups, and has a column that may raise an error before a join";

	return raising_column_obstacle(sensitivity,
								   is_flat_query(cte->body->query) ? cte->body : NULL);
}

static bool
has_raising_column(const Sensitivity *sensitivity, const QueryLevel *level,
				   Bitmapset **ctes_seen)
{
	ListCell *cell;

	check_stack_depth();
	if (list_member_ptr(sensitivity->raising_levels, level))
		return true;
	foreach(cell, level->children)
	{
		if (has_raising_column(sensitivity, lfirst(cell), ctes_seen))
			return true;
	}
	foreach(cell, level->readers)
	{
		Cte *input = ((CteReader *) lfirst(cell))->cte;

		if (bms_is_member(input->index, *ctes_seen))
			continue;
		*ctes_seen = bms_add_member(*ctes_seen, input->index);
		if (has_raising_column(sensitivity, input->body, ctes_seen))
			return true;
	}
	return false;
}

const char *
fencing_obstacle(const Sensitivity *sensitivity, const Cte *cte)
{
	Bitmapset *ctes_seen = NULL;

	if (sensitivity->obstacle == NULL && sensitivity->raising_levels != NIL &&
		has_raising_column(sensitivity, cte->body, &ctes_seen))
		return "has a column that may raise an error in rows that need not be read";
	return replanning_obstacle(sensitivity);
}
