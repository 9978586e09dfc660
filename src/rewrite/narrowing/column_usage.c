/*
 * column_usage.c
 *		Which columns of each level's result a statement uses.
 *
 * We start from the statement's own result and follow Vars.  Each expression is
 * visited at most once, and a column that only feeds itself through a recursion
 * is never reached.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analysis/core_behavior.h"
#include "analysis/guard_columns.h"
#include "analysis/properties.h"
#include "analysis/query_shape.h"
#include "rewrite/narrowing/column_usage.h"

typedef struct UsageContext
{
	Narrowing *narrowing;
	Properties *properties;
	LevelUsage *usage;
	QueryLevel *level;
} UsageContext;

static void use_level(UsageContext cxt, QueryLevel *level);
static void use_output(UsageContext cxt, QueryLevel *level, AttrNumber column);
static bool use_expression(Node *node, void *context);

/*
 * Why a level needs all its columns, whoever reads them, or NULL.  Without b, this
 * would count fewer rows, as it would with UNION:
 *
 *		WITH c AS (SELECT DISTINCT a, b FROM t) SELECT count(*) FROM c x, c y
 */
static const Reason *
level_obstacle(Narrowing *narrowing, QueryLevel *level)
{
	Query *query = level->query;
	Hazards hazards;

	if (query->distinctClause != NIL && !query->hasDistinctOn)
		return because_of(REASON_COMPARES_ALL_COLUMNS, "DISTINCT");
	if (removes_duplicates(query->setOperations))
		return because_of(REASON_COMPARES_ALL_COLUMNS, "a set operation");
	if (query->rowMarks != NIL)
		return because(REASON_LOCKS_ROWS);

	/*
	 * Core would remove a join that we left useless, and its side effects with it:
	 *
	 *		SELECT a, u.b FROM t LEFT JOIN u ON u.id = a AND nextval('s') > 0
	 */
	hazards = query->setOperations ? 0 : row_source_hazards(narrowing, level);
	return hazards ? prefaced("outside its select list, ", NULL, hazard_reason(hazards))
				   : NULL;
}

const Reason *
pruning_obstacle(Narrowing *narrowing, Cte *cte)
{
	const Reason *obstacle = narrowing_obstacle(cte);

	return obstacle ? obstacle : level_obstacle(narrowing, cte->body);
}

static void
use_all_outputs(UsageContext cxt, QueryLevel *level)
{
	ListCell *cell;

	foreach(cell, level->query->targetList)
	{
		if (!lfirst_node(TargetEntry, cell)->resjunk)
			use_output(cxt, level, lfirst_node(TargetEntry, cell)->resno);
	}
}

static void
use_entry(UsageContext cxt, QueryLevel *level, TargetEntry *entry)
{
	LevelUsage *usage = &cxt.usage[level->index];

	if (bms_is_member(entry->resno, usage->computed))
		return;
	usage->computed = bms_add_member(usage->computed, entry->resno);
	cxt.level = level;
	use_expression((Node *) entry->expr, &cxt);
}

/* The arms of a set operation and the operation itself keep the same columns. */
static void
use_output(UsageContext cxt, QueryLevel *level, AttrNumber column)
{
	LevelUsage *usage = &cxt.usage[level->index];
	ListCell *cell;

	if (level->query->commandType != CMD_SELECT ||
		bms_is_member(column, usage->outputs))
		return;
	Assert(column > 0 && column <= list_length(level->query->targetList));
	check_stack_depth();
	usage->outputs = bms_add_member(usage->outputs, column);

	if (level->rtindex != 0 && level->parent->query->setOperations != NULL)
		use_output(cxt, level->parent, column);
	if (level->query->setOperations == NULL)
	{
		use_entry(cxt, level, get_tle_by_resno(level->query->targetList, column));
		return;
	}

	usage->computed = bms_add_member(usage->computed, column);
	foreach(cell, level->children)
	{
		if (((QueryLevel *) lfirst(cell))->rtindex != 0)
			use_output(cxt, lfirst(cell), column);
	}
}

static QueryLevel *
level_of(QueryLevel *level, const Var *column)
{
	for (Index up = 0; up < column->varlevelsup; up++)
		level = level->parent;
	return level;
}

QueryLevel *
source_of(QueryLevel *level, const Var *column)
{
	return source_at(level_of(level, column), column->varno);
}

static void
use_column(UsageContext cxt, Var *column)
{
	QueryLevel *source = source_of(cxt.level, column);
	RangeTblEntry *rte;

	cxt.level = level_of(cxt.level, column);
	rte = rt_fetch(column->varno, cxt.level->query->rtable);

	if (rte->rtekind == RTE_JOIN)
		use_expression(column->varattno == InvalidAttrNumber
						   ? (Node *) rte->joinaliasvars
						   : list_nth(rte->joinaliasvars, column->varattno - 1),
					   &cxt);
	else if (source != NULL && column->varattno == InvalidAttrNumber)
		use_all_outputs(cxt, source);
	else if (source != NULL && column->varattno > 0)
	{
		LevelUsage *usage = &cxt.usage[source->index];

		usage->references = lappend(usage->references, column);
		use_output(cxt, source, column->varattno);
	}
}

static bool
use_expression(Node *node, void *context)
{
	UsageContext *cxt = context;
	ListCell *cell;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
		use_column(*cxt, (Var *) node);
	else if (IsA(node, Query))
	{
		foreach(cell, cxt->level->children)
		{
			if (((QueryLevel *) lfirst(cell))->query == (Query *) node)
				use_level(*cxt, lfirst(cell));
		}
	}
	return expression_tree_walker(node, use_expression, cxt);
}

/* Must the level compute all its columns, because of who takes its result? */
static bool
is_taken_whole(Narrowing *narrowing, QueryLevel *level)
{
	Cte *cte = level->body_of;

	if (level->parent == NULL)
		return true;
	if (level->sublink != NULL)
		return level->sublink->subLinkType != EXISTS_SUBLINK;
	if (cte == NULL || cte_is_unused(cte) || core_inlines(cte))
		return false;
	return !is_narrowing_candidate(narrowing, cte) || narrowing_obstacle(cte) != NULL ||
		   list_member_ptr(narrowing->unprunable, cte->expr);
}

/* It is computed for the path anyway, and a graph search tells nodes apart by it. */
static bool
is_cycle_column(const QueryLevel *level, AttrNumber column)
{
	const CommonTableExpr *cte = level->body_of ? level->body_of->expr : NULL;

	return cte != NULL && cte->cycle_clause != NULL &&
		   list_member(cte->cycle_clause->cycle_col_list,
					   list_nth(cte->ctecolnames, column - 1));
}

/*
 * Could anyone tell if this column went, although nobody reads it?  The first of these
 * makes rows, the second has a side effect, and the third may raise on purpose:
 *
 *		SELECT unnest(tags), nextval('s'), check_access(id) FROM t
 */
static bool
must_stay_output(Narrowing *narrowing, QueryLevel *level, TargetEntry *entry)
{
	Node *value = (Node *) entry->expr;

	/* A set operation has no junk columns to sort by. */
	if (level->query->setOperations != NULL)
		return entry->ressortgroupref != 0 || is_cycle_column(level, entry->resno);
	return (level->query->hasTargetSRFs && expression_returns_set(value)) ||
		   removal_hazards(narrowing, value) ||
		   bms_is_member(entry->resno, guard_columns(level));
}

/* Is it computed by a window function, here or in a subquery that passes it on? */
static bool
comes_from_window(QueryLevel *level, Node *value)
{
	while (IsA(value, Var) && ((Var *) value)->varattno > 0)
	{
		level = source_of(level, (Var *) value);
		if (level == NULL || level->query->commandType != CMD_SELECT ||
			level->query->setOperations != NULL)
			return false;
		value = (Node *) get_tle_by_resno(level->query->targetList,
										  ((Var *) value)->varattno)
					->expr;
	}
	return level->query->hasWindowFuncs && contain_windowfuncs(value);
}

/*
 * A window sorts the rows, and people count on that although they do not read it:
 *
 *		SELECT id, row_number() OVER (ORDER BY score DESC) FROM t LIMIT 5
 */
static bool
may_order_result(UsageContext cxt, QueryLevel *level, TargetEntry *entry)
{
	return comes_from_window(level, (Node *) entry->expr) &&
		   result_order_shows(cxt.properties, level);
}

static void
use_level(UsageContext cxt, QueryLevel *level)
{
	Query *query = level->query;
	Query clauses = *query;
	ListCell *cell;

	if (cxt.usage[level->index].reached)
		return;
	cxt.usage[level->index].reached = true;
	cxt.level = level;
	CHECK_FOR_INTERRUPTS();

	/* This reaches the subqueries in FROM and WITH, but none of their columns. */
	if (query->commandType == CMD_SELECT)
		clauses.targetList = NIL;
	query_tree_walker(&clauses, use_expression, &cxt, QTW_IGNORE_JOINALIASES);
	if (query->commandType != CMD_SELECT)
		return;

	if (is_taken_whole(cxt.narrowing, level) ||
		level_obstacle(cxt.narrowing, level) != NULL)
		use_all_outputs(cxt, level);

	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if (entry->resjunk)
			use_entry(cxt, level, entry);
		else if (must_stay_output(cxt.narrowing, level, entry) ||
				 may_order_result(cxt, level, entry))
			use_output(cxt, level, entry->resno);
		else if (entry->ressortgroupref != 0)
			use_entry(cxt, level, entry);
	}
}

/*
 * A key that is no longer an output must follow those that are.  Behind a column of
 * variable width, each comparison of a sort would have to seek it:
 *
 *		SELECT DISTINCT ON (id) id, version, title FROM t ORDER BY id, version DESC
 */
static void
use_leading_keys(UsageContext cxt, QueryLevel *level)
{
	Query *query = level->query;
	bool sorts_outputs = query->sortClause != NIL || query->distinctClause != NIL;
	bool would_move_behind = false;
	ListCell *cell;

	check_stack_depth();
	foreach(cell, query->setOperations != NULL ? level->children : NIL)
	{
		if (((QueryLevel *) lfirst(cell))->rtindex != 0)
			use_leading_keys(cxt, lfirst(cell));
	}

	for (int i = ExecCleanTargetListLength(query->targetList) - 1; i >= 0; i--)
	{
		TargetEntry *entry = list_nth(query->targetList, i);
		bool is_key = entry->ressortgroupref != 0;

		if (is_key && would_move_behind)
			use_output(cxt, level, entry->resno);
		else if ((is_key || sorts_outputs) &&
				 bms_is_member(entry->resno, cxt.usage[level->index].outputs))
			would_move_behind |= get_typlen(exprType((Node *) entry->expr)) < 0;
	}
}

LevelUsage *
find_usage(Narrowing *narrowing)
{
	Inventory *inventory = narrowing->inventory;
	UsageContext cxt = {
		.narrowing = narrowing,
		.properties = find_properties(inventory, narrowing->planning),
		.usage = palloc0(list_length(inventory->levels) * sizeof(LevelUsage)),
	};
	ListCell *cell;

	use_level(cxt, inventory->top);
	foreach(cell, inventory->ctes)
	{
		Cte *cte = lfirst(cell);

		if (!core_inlines(cte) && has_unused_columns(narrowing, cte, cxt.usage))
			use_leading_keys(cxt, cte->body);
	}
	return cxt.usage;
}

bool
has_unused_columns(Narrowing *narrowing, Cte *cte, const LevelUsage *usage)
{
	usage += cte->body->index;
	return is_narrowing_candidate(narrowing, cte) && usage->reached &&
		   narrowing_obstacle(cte) == NULL &&
		   bms_num_members(usage->outputs) <
			   ExecCleanTargetListLength(cte->body->query->targetList);
}
