/*
 * exposure.c
 *		Whether narrowing a CTE could lead to an error that stock does not reach.
 *
 * A narrowed CTE has other estimates, so core may choose other join orders and
 * methods, in it and above it.  An input may then be read further than on stock,
 * and a condition be tested on other rows.  An expression that may raise is
 * harmless only if stock's plan, whichever it is, evaluates it for every row that
 * another plan could.
 *
 * sensitivity.c asks much the same for inlining.  Here producers stay fences and
 * only errors matter, which lets more statements through.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "analysis/column_use.h"
#include "analysis/conditions.h"
#include "analysis/equality.h"
#include "analysis/extent.h"
#include "analysis/filter.h"
#include "analysis/foreign_reads.h"
#include "analysis/guarded_calls.h"
#include "analysis/level_hazards.h"
#include "analysis/written_order.h"
#include "base/compat.h"
#include "base/settings.h"
#include "rewrite/narrowing/column_usage.h"
#include "rewrite/narrowing/exposure.h"

#define MIGHT_RAISE(code)                                                              \
	said_of("another plan might raise an error, since the statement", because(code))

typedef struct Survey
{
	Inventory *inventory;
	Extents *extents;
	LevelUsage *usage; /* NULL if unused columns are computed too */
} Survey;

/* A search for the levels that cannot reach their end before the target does. */
typedef struct Drain
{
	const QueryLevel *target;
	Bitmapset *asked;
	Bitmapset *draining;
} Drain;

static bool level_drains(Drain *drain, QueryLevel *level);

static bool
is_producer(const QueryLevel *level)
{
	return level->body_of != NULL && !core_inlines(level->body_of);
}

/* IN, EXISTS and MERGE become joins, with inputs that FROM does not show. */
static bool
has_hidden_join(Query *query)
{
	return query->commandType == CMD_MERGE ||
		   (query->hasSubLinks && checkExprHasSubLink((Node *) query->jointree));
}

/* A join may skip any of its inputs, but it reads at least one to the end. */
static bool
tree_drains(Drain *drain, QueryLevel *level, Node *tree)
{
	SetOperationStmt *operation = (SetOperationStmt *) tree;
	JoinExpr *join = (JoinExpr *) tree;
	ListCell *cell;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
	{
		QueryLevel *source = source_at(level, ((RangeTblRef *) tree)->rtindex);

		/* Readers that each get a copy of a CTE do not read it for one another. */
		return source != NULL &&
			   (source->body_of == NULL || is_producer(source) ||
				list_length(source->body_of->readers) == 1) &&
			   level_drains(drain, source);
	}
	if (IsA(tree, JoinExpr))
		return tree_drains(drain, level, join->larg) &&
			   tree_drains(drain, level, join->rarg);
	if (IsA(tree, SetOperationStmt) && operation->op == SETOP_INTERSECT)
		return tree_drains(drain, level, operation->larg) &&
			   tree_drains(drain, level, operation->rarg);
	if (IsA(tree, SetOperationStmt))
		return tree_drains(drain, level, operation->larg) ||
			   (operation->op == SETOP_UNION &&
				tree_drains(drain, level, operation->rarg));

	foreach(cell, castNode(FromExpr, tree)->fromlist)
	{
		if (!tree_drains(drain, level, lfirst(cell)))
			return false;
	}
	return ((FromExpr *) tree)->fromlist != NIL;
}

static bool
input_drains(Drain *drain, QueryLevel *level)
{
	Query *query = level->query;

	if (query->setOperations != NULL)
		return tree_drains(drain, level, query->setOperations);
	return !has_hidden_join(query) && !is_gated(query) &&
		   tree_drains(drain, level, (Node *) query->jointree);
}

static bool
level_drains(Drain *drain, QueryLevel *level)
{
	if (!bms_is_member(level->index, drain->asked))
	{
		drain->asked = bms_add_member(drain->asked, level->index);
		if (level->query->limitCount == NULL &&
			(level == drain->target || input_drains(drain, level)))
			drain->draining = bms_add_member(drain->draining, level->index);
	}
	return bms_is_member(level->index, drain->draining);
}

static bool
is_within(const QueryLevel *level, const QueryLevel *ancestor)
{
	while (level != NULL && level != ancestor)
		level = level->parent;
	return level != NULL;
}

/* Unlike level_extent(), this sees that a CTE joined only to itself is read in full. */
static bool
is_read_in_full(const Survey *survey, const QueryLevel *target)
{
	Drain drain = {.target = target};
	ListCell *cell;

	if (level_extent(survey->extents, target) != EXTENT_UNKNOWN)
		return true;
	foreach(cell, survey->inventory->levels)
	{
		QueryLevel *level = lfirst(cell);
		Extent extent;

		CHECK_FOR_INTERRUPTS();
		if (!input_drains(&drain, level))
			continue;
		extent = level_extent(survey->extents, level);
		if (extent == EXTENT_WHOLE ||
			(extent == EXTENT_WHOLE_IF_RUN && is_within(target, level)))
			return true;
	}
	return false;
}

/* The hazards that the level would have with just these clauses. */
static LevelHazards
hazards_with(const QueryLevel *level, Query *clauses)
{
	QueryLevel part = *level;

	part.query = clauses;
	return level_hazards(&part);
}

static bool
condition_raises(const QueryLevel *level, Node *condition)
{
	Query clauses = {
		.type = T_Query,
		.jointree = makeFromExpr(NIL, without_guarded_divisions(condition)),
	};

	return (hazards_with(level, &clauses).conditions & HAZARD_RAISES) != 0;
}

/* Core moves the rest of HAVING into WHERE. */
static bool
stays_in_having(Query *query, Node *condition)
{
	return contain_aggs_of_level(condition, 0) ||
		   checkExprHasSubLink(expand_group_keys(query, condition));
}

/* The hazards of all but WHERE, ON and the columns that will be pruned. */
static LevelHazards
other_hazards(const Survey *survey, const QueryLevel *level)
{
	Query clauses = *level->query;
	List *columns = NIL;
	ListCell *cell;

	foreach(cell, clauses.targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if (survey->usage == NULL || clauses.commandType != CMD_SELECT ||
			bms_is_member(entry->resno, survey->usage[level->index].computed))
			columns = lappend(columns, entry);
	}

	foreach(cell, filter_conjuncts(clauses.havingQual))
	{
		if (stays_in_having(level->query, lfirst(cell)))
			columns = lappend(columns, lfirst(cell));
	}
	if (clauses.rtable != NIL &&
		rte_group_keys(llast_node(RangeTblEntry, clauses.rtable)) != NIL)
	{
		columns = list_concat(
			columns, rte_group_keys(llast_node(RangeTblEntry, clauses.rtable)));
		clauses.rtable = list_delete_last(list_copy(clauses.rtable));
	}

	clauses.targetList = (List *) without_guarded_divisions((Node *) columns);
	clauses.jointree = NULL;
	clauses.havingQual = NULL;

	/* A frame's bounds are computed whenever the level runs, as its columns are. */
	foreach(cell, clauses.windowClause)
	{
		WindowClause *window = lfirst(cell);

		clauses.targetList = list_concat(
			clauses.targetList, list_make2(window->startOffset, window->endOffset));
	}
	clauses.windowClause = NIL;
	return hazards_with(level, &clauses);
}

/* Does core find no join in the level, once it has merged its subqueries into it? */
static bool
is_one_scan(QueryLevel *level)
{
	Index rtindex = sole_from_item(level->query);
	QueryLevel *source = rtindex ? source_at(level, rtindex) : NULL;

	check_stack_depth();
	if (level->query->setOperations != NULL || has_hidden_join(level->query))
		return false;
	if (rtindex == 0)
		return level->query->jointree->fromlist == NIL;
	return source == NULL || is_producer(source) || is_one_scan(source);
}

static bool
needs_all_joins(Node *column)
{
	return contain_aggs_of_level(column, 0) || contain_windowfuncs(column);
}

/* Must the condition wait for this entry's finished rows? */
static bool
waits_for_entry(QueryLevel *level, Index rtindex, Node *condition)
{
	QueryLevel *source = source_at(level, rtindex);
	ListCell *cell;

	foreach(cell, pull_vars_of_level(condition, 0))
	{
		Var *column = lfirst(cell);
		TargetEntry *entry;

		if (column->varno != rtindex)
			continue;
		if (source == NULL || is_producer(source))
			return true;
		entry = get_tle_by_resno(source->query->targetList, column->varattno);
		if (entry != NULL && needs_all_joins((Node *) entry->expr))
			return true;
	}
	return false;
}

static Cost
cost_per_row(Node *condition)
{
	QualCost cost;

	cost_qual_eval_node(&cost, condition, NULL);
	return cost.per_tuple;
}

/*
 * A condition on all of the level's entries is tested in its last join.  There,
 * any other may become the key of a hash or an index and go first, which changes
 * nothing if it goes first anyway for being cheaper.
 */
static bool
is_always_tested_last(QueryLevel *level, Node *condition)
{
	Query *query = level->query;
	int entries = 0;
	ListCell *cell;

	if (has_hidden_join(query) || checkExprHasSubLink(condition))
		return false;
	foreach(cell, query->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);
		Index rtindex = foreach_current_index(cell) + 1;

		if (rte->rtekind == RTE_JOIN && rte->jointype != JOIN_INNER)
			return false;
		if (rte->rtekind == RTE_JOIN || !is_in_from(query, rtindex))
			continue;
		if (!waits_for_entry(level, rtindex, condition))
			return false;
		entries++;
	}

	/* A lone reader has no keys.  In a join, an equality may itself be one. */
	if (entries == 1 && level->readers != NIL)
		return true;
	if (entries > 1 && is_equality(condition))
		return false;
	foreach(cell, all_conditions(query))
	{
		if (lfirst(cell) != condition &&
			cost_per_row(lfirst(cell)) >= cost_per_row(condition))
			return false;
	}
	return true;
}

static bool is_tested_above(QueryLevel *level, AttrNumber attno);

static bool
is_tested(QueryLevel *level, Index rtindex, AttrNumber attno)
{
	ItemColumn column = {.level = level, .rtindex = rtindex, .attno = attno};
	Query *query = level->query;
	ListCell *cell;

	if (query->setOperations != NULL)
		return is_tested_above(level, attno);
	if (count_references((Node *) query->jointree, column) > 0 ||
		count_references(expand_group_keys(query, query->havingQual), column) > 0)
		return true;
	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if (count_references(expand_group_keys(query, (Node *) entry->expr), column) >
				0 &&
			is_tested_above(level, entry->resno))
			return true;
	}
	return false;
}

/* Could core copy this column of the level into a condition? */
static bool
is_tested_above(QueryLevel *level, AttrNumber attno)
{
	CteReader *reader;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (level->parent == NULL || level->sublink != NULL || is_producer(level))
		return false;
	if (level->body_of == NULL)
		return is_tested(level->parent, level->rtindex, attno);
	if (list_length(level->body_of->readers) != 1)
		return true;
	reader = linitial(level->body_of->readers);
	return is_tested(reader->level, reader->rtindex, attno);
}

/* A recursion's rows have no order that core knows of, so this has just one plan. */
static bool
only_sorts_recursion(QueryLevel *level)
{
	Query unsorted = *level->query;
	CteReader *reader = reader_at(level, sole_from_item(level->query));

	unsorted.sortClause = NIL;
	unsorted.limitCount = unsorted.limitOffset = NULL;
	return level->parent == NULL && level->query->sortClause != NIL &&
		   is_flat_query(&unsorted) && is_one_scan(level) && reader != NULL &&
		   reader->cte->expr->cterecursive;
}

static bool
columns_are_exposed(const Survey *survey, QueryLevel *level)
{
	ListCell *cell;

	if (only_sorts_recursion(level))
		return false;
	if (!is_read_in_full(survey, level))
		return true;

	/* As part of a condition, a column may be computed before the level's joins. */
	foreach(cell, is_one_scan(level) ? NIL : level->query->targetList)
	{
		TargetEntry *entry = lfirst(cell);
		Node *value = expand_group_keys(level->query, (Node *) entry->expr);

		if (!needs_all_joins(value) &&
			(checkExprHasSubLink(value) || condition_raises(level, value)) &&
			is_tested_above(level, entry->resno))
			return true;
	}
	return false;
}

static const Reason *
survey_level(const Survey *survey, QueryLevel *level)
{
	Query *query = level->query;
	List *conditions = all_conditions(query);
	LevelHazards others;
	ListCell *cell;

	if (level->body_of != NULL && cte_is_unused(level->body_of))
		return NULL;

	others = other_hazards(survey, level);
	if ((others.columns & HAZARD_RAISES) && columns_are_exposed(survey, level))
		return MIGHT_RAISE(REASON_COLUMN_MAY_RAISE);
	if ((others.conditions & HAZARD_RAISES) &&
		!(is_one_scan(level) && is_read_in_full(survey, level)))
		return MIGHT_RAISE(REASON_INPUT_MAY_RAISE);

	foreach(cell, filter_conjuncts(query->havingQual))
	{
		if (!stays_in_having(query, lfirst(cell)))
			conditions = lappend(conditions, expand_group_keys(query, lfirst(cell)));
	}
	foreach(cell, conditions)
	{
		if (condition_raises(level, lfirst(cell)) &&
			!(is_always_tested_last(level, lfirst(cell)) &&
			  is_read_in_full(survey, level)))
			return MIGHT_RAISE(REASON_CONDITION_MAY_RAISE);
	}

	check_stack_depth();
	foreach(cell, level->children)
	{
		const Reason *obstacle = NULL;

		/* A subquery goes with the column that it is in. */
		if (survey->usage == NULL ||
			survey->usage[((QueryLevel *) lfirst(cell))->index].reached)
			obstacle = survey_level(survey, lfirst(cell));
		if (obstacle != NULL)
			return obstacle;
	}
	return NULL;
}

static const Reason *
survey_statement(Narrowing *narrowing)
{
	Inventory *inventory = narrowing->inventory;
	const Reason *obstacle = foreign_change_obstacle(inventory)
								 ? hazard_reason(HAZARD_FOREIGN)
								 : written_order_obstacle(inventory);
	Survey survey = {.inventory = inventory};

	if (obstacle != NULL)
		return said_of("the statement", obstacle);
	if (!expression_hazards((Node *) inventory->top->query, HAZARD_RAISES))
		return NULL;

	survey.extents = find_extents(inventory, narrowing->planning);
	if (settings.enable_pruning && !narrowing->unconditional)
		survey.usage = find_usage(narrowing);
	narrowing->must_blank_columns = survey.usage != NULL;
	return survey_level(&survey, inventory->top);
}

const Reason *
exposure_obstacle(Narrowing *narrowing)
{
	if (!narrowing->exposure_known)
		narrowing->exposure = survey_statement(narrowing);
	narrowing->exposure_known = true;
	return narrowing->exposure;
}
