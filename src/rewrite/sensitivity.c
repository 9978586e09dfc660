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

#include "access/transam.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"

#include "compat.h"
#include "rewrite/constants.h"
#include "rewrite/row_order.h"
#include "rewrite/sensitivity.h"

#define HAZARDS_OF_REPLANNING                                                          \
	(HAZARD_VOLATILE | HAZARD_LOCKS | HAZARD_RAISES | HAZARD_ENDLESS)

/* The hazards of one query level, without those of its subqueries. */
typedef struct LevelHazards
{
	const QueryLevel *level;
	Hazards conditions;
	Hazards columns;
	bool in_column;
} LevelHazards;

/* A search for a column that may raise, among those that conditions use. */
typedef struct ColumnSearch
{
	const QueryLevel *level; /* that of the expression being searched */
	List **searched;		 /* TargetEntries */
} ColumnSearch;

static bool
has_one_row_at_most(const QueryLevel *level)
{
	Query *query = level->query;
	Node *limit =
		query->limitCount ? strip_implicit_coercions(query->limitCount) : NULL;
	Index rtindex = sole_from_item(query);
	QueryLevel *source;

	if (limit != NULL && IsA(limit, Const) && ((Const *) limit)->consttype == INT4OID &&
		query->limitOption != LIMIT_OPTION_WITH_TIES &&
		DatumGetInt32(((Const *) limit)->constvalue) == 1)
		return true;
	if (query->commandType != CMD_SELECT || query->setOperations != NULL ||
		query->hasTargetSRFs || query->groupingSets != NIL)
		return false;
	if ((query->hasAggs && query->groupClause == NIL) ||
		query->jointree->fromlist == NIL)
		return true;

	check_stack_depth();
	source = rtindex ? source_level(level, rt_fetch(rtindex, query->rtable)) : NULL;
	return source != NULL && has_one_row_at_most(source);
}

static bool
is_nonzero_integer(Node *node)
{
	Const *value = (Const *) strip_implicit_coercions(node);

	return IsA(value, Const) && value->consttype == INT4OID && !value->constisnull &&
		   DatumGetInt32(value->constvalue) != 0;
}

/* These fail only beyond 131072 digits, which we count as running out of space. */
static bool
is_numeric_arithmetic(Node *node)
{
	Oid function = InvalidOid;

	if (IsA(node, OpExpr))
		function = ((OpExpr *) node)->opfuncid;
	else if (IsA(node, Aggref))
		function = ((Aggref *) node)->aggfnoid;
	else if (IsA(node, WindowFunc))
		function = ((WindowFunc *) node)->winfnoid;

	if (function == F_NUMERIC_DIV)
		return is_nonzero_integer(lsecond(((OpExpr *) node)->args));
	return function == F_NUMERIC_ADD || function == F_NUMERIC_SUB ||
		   function == F_NUMERIC_MUL || function == F_SUM_NUMERIC ||
		   function == F_AVG_NUMERIC;
}

/* The hazards of one node that can turn on which rows reach it. */
static Hazards
row_hazards(const QueryLevel *level, Node *node)
{
	Hazards hazards = node_hazards(node, HAZARDS_OF_REPLANNING);

	if (hazards != HAZARD_RAISES)
		return hazards;
	if (IsA(node, SubLink))
		return has_one_row_at_most(
				   child_level(level, (Query *) ((SubLink *) node)->subselect))
				   ? 0
				   : hazards;

	/* Core evaluates a constant while it plans, to fold it or to estimate. */
	return is_numeric_arithmetic(node) || is_constant_expression(node) ? 0 : hazards;
}

/* A function in FROM runs to its end at once, and these always succeed. */
static bool
is_integer_series(Node *node)
{
	FuncExpr *call = (FuncExpr *) node;

	return IsA(node, FuncExpr) &&
		   (call->funcid == F_GENERATE_SERIES_INT4_INT4 ||
			call->funcid == F_GENERATE_SERIES_INT8_INT8) &&
		   is_constant_expression((Node *) call->args);
}

static bool
holds_columns(const Query *query, const Node *node)
{
	const void *clause = node;

	return clause == query->targetList || clause == query->returningList ||
		   clause == query->onConflict || clause == query->withCheckOptions ||
		   clause == query->mergeActionList ||
		   (query->rtable != NIL &&
			clause == rte_group_keys(llast_node(RangeTblEntry, query->rtable)));
}

static bool
gather_hazards(Node *node, void *context)
{
	LevelHazards *found = context;
	const Query *query = found->level->query;
	bool was_in_column = found->in_column;

	if (node == NULL || IsA(node, Var) || IsA(node, Const) || IsA(node, Query))
		return false;
	if (IsA(node, RangeTblFunction) &&
		is_integer_series(((RangeTblFunction *) node)->funcexpr))
		return false;

	/* An aggregate's arguments are computed for the same rows wherever it is used. */
	if (holds_columns(query, node) || IsA(node, Aggref))
		found->in_column = true;

	if (found->in_column)
		found->columns |= row_hazards(found->level, node);
	else if (!IsA(node, FromExpr) && !IsA(node, List))
		found->conditions |= row_hazards(found->level, node);

	expression_tree_walker(node, gather_hazards, found);
	found->in_column = was_in_column;
	return false;
}

static LevelHazards
level_hazards(const QueryLevel *level)
{
	LevelHazards found = {.level = level};
	Query *query = level->query;

	if (query->commandType == CMD_SELECT)
		found.conditions = node_hazards((Node *) query, HAZARDS_OF_REPLANNING);
	query_tree_walker(query, gather_hazards, &found,
					  QTW_IGNORE_RC_SUBQUERIES | QTW_IGNORE_JOINALIASES);

	/* The column of "x IN (SELECT y ...)" is half of a condition. */
	if (level->sublink != NULL && level->sublink->testexpr != NULL)
		found.conditions |= found.columns;
	return found;
}

/* No CTE has a say in how such a level scans its table. */
static bool
scans_one_table(const QueryLevel *level)
{
	Query *query = level->query;
	Index rtindex = sole_from_item(query);

	return level->parent == NULL && rtindex != 0 &&
		   rt_fetch(rtindex, query->rtable)->rtekind == RTE_RELATION &&
		   !expression_hazards(query->jointree->quals, HAZARD_SUBQUERY);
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
	const char *obstacle;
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
	obstacle = row_order_dependence(level->query, TIES_ARE_ARBITRARY);
	foreach(cell, level->children)
	{
		if (obstacle == NULL)
			obstacle = survey_level(sensitivity, lfirst(cell));
	}
	return obstacle;
}

static bool uses_raising_column(Node *node, void *context);

static bool
column_raises(const QueryLevel *level, AttrNumber attno, List **searched)
{
	ColumnSearch search = {.level = level, .searched = searched};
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
	return row_hazards(search->level, node) != 0 ||
		   expression_tree_walker(node, uses_raising_column, search);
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
find_sensitivity(Inventory *inventory, int cursor_options)
{
	Sensitivity *sensitivity = palloc0(sizeof(Sensitivity));
	List *searched = NIL;

	sensitivity->inventory = inventory;
	sensitivity->extents = find_extents(inventory, cursor_options);
	sensitivity->obstacle = survey_level(sensitivity, inventory->top);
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
has_outer_join(const QueryLevel *level)
{
	ListCell *cell;

	foreach(cell, level->query->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind == RTE_JOIN && IS_OUTER_JOIN(rte->jointype))
			return true;
	}
	foreach(cell, level->children)
	{
		if (has_outer_join(lfirst(cell)))
			return true;
	}
	return false;
}

const char *
unfencing_obstacle(const Sensitivity *sensitivity, const Cte *cte)
{
	ListCell *cell;

	if (sensitivity->obstacle != NULL)
		return sensitivity->obstacle;

	/* Below an outer join, core computes a merged subquery's columns before its joins.
	 */
	foreach(cell, sensitivity->raising_levels)
	{
		QueryLevel *level = lfirst(cell);

		if (level->parent == NULL || level->sublink != NULL ||
			!is_flat_query(level->query))
			continue;
		if (has_outer_join(sensitivity->inventory->top))
			return "has an outer join and a column that may raise an error";
		break;
	}

	/* Anywhere else it computes them last, for rows that stock has computed too. */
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
