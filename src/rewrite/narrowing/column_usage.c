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

#include "analysis/core_behavior.h"
#include "analysis/guard_columns.h"
#include "analysis/query_shape.h"
#include "rewrite/narrowing/column_usage.h"

typedef struct Walk
{
	Narrowing *narrowing;
	LevelUsage *usage;
	QueryLevel *level;
} Walk;

static void use_level(Walk walk, QueryLevel *level);
static void use_output(Walk walk, QueryLevel *level, AttrNumber column);
static bool use_expression(Node *node, void *context);

/* Why a level needs all its columns, whoever reads them, or NULL. */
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

	/* Core would remove a join that we left useless, and its side effects with it. */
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
use_all_outputs(Walk walk, QueryLevel *level)
{
	ListCell *cell;

	foreach(cell, level->query->targetList)
	{
		if (!lfirst_node(TargetEntry, cell)->resjunk)
			use_output(walk, level, lfirst_node(TargetEntry, cell)->resno);
	}
}

static void
use_entry(Walk walk, QueryLevel *level, TargetEntry *entry)
{
	LevelUsage *usage = &walk.usage[level->index];

	if (bms_is_member(entry->resno, usage->computed))
		return;
	usage->computed = bms_add_member(usage->computed, entry->resno);
	walk.level = level;
	use_expression((Node *) entry->expr, &walk);
}

/* The arms of a set operation and the operation itself keep the same columns. */
static void
use_output(Walk walk, QueryLevel *level, AttrNumber column)
{
	LevelUsage *usage = &walk.usage[level->index];
	ListCell *cell;

	if (level->query->commandType != CMD_SELECT ||
		bms_is_member(column, usage->outputs))
		return;
	check_stack_depth();
	usage->outputs = bms_add_member(usage->outputs, column);

	if (level->rtindex != 0 && level->parent->query->setOperations != NULL)
		use_output(walk, level->parent, column);
	if (level->query->setOperations == NULL)
	{
		use_entry(walk, level, get_tle_by_resno(level->query->targetList, column));
		return;
	}

	usage->computed = bms_add_member(usage->computed, column);
	foreach(cell, level->children)
	{
		if (((QueryLevel *) lfirst(cell))->rtindex != 0)
			use_output(walk, lfirst(cell), column);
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
use_column(Walk walk, Var *column)
{
	QueryLevel *source = source_of(walk.level, column);
	RangeTblEntry *rte;

	walk.level = level_of(walk.level, column);
	rte = rt_fetch(column->varno, walk.level->query->rtable);

	if (rte->rtekind == RTE_JOIN)
		use_expression(column->varattno == InvalidAttrNumber
						   ? (Node *) rte->joinaliasvars
						   : list_nth(rte->joinaliasvars, column->varattno - 1),
					   &walk);
	else if (source != NULL && column->varattno == InvalidAttrNumber)
		use_all_outputs(walk, source);
	else if (source != NULL && column->varattno > 0)
	{
		LevelUsage *usage = &walk.usage[source->index];

		usage->references = lappend(usage->references, column);
		use_output(walk, source, column->varattno);
	}
}

static bool
use_expression(Node *node, void *context)
{
	Walk *walk = context;
	ListCell *cell;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
		use_column(*walk, (Var *) node);
	else if (IsA(node, Query))
	{
		foreach(cell, walk->level->children)
		{
			if (((QueryLevel *) lfirst(cell))->query == (Query *) node)
				use_level(*walk, lfirst(cell));
		}
	}
	return expression_tree_walker(node, use_expression, walk);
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

static void
use_level(Walk walk, QueryLevel *level)
{
	Query *query = level->query;
	Query clauses = *query;
	ListCell *cell;

	if (walk.usage[level->index].reached)
		return;
	walk.usage[level->index].reached = true;
	walk.level = level;
	CHECK_FOR_INTERRUPTS();

	/* This reaches the subqueries in FROM and WITH, but none of their columns. */
	if (query->commandType == CMD_SELECT)
		clauses.targetList = NIL;
	query_tree_walker(&clauses, use_expression, &walk, QTW_IGNORE_JOINALIASES);
	if (query->commandType != CMD_SELECT)
		return;

	if (is_taken_whole(walk.narrowing, level) ||
		level_obstacle(walk.narrowing, level) != NULL)
		use_all_outputs(walk, level);

	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if (entry->resjunk)
			use_entry(walk, level, entry);
		else if (query->setOperations != NULL
					 ? entry->ressortgroupref != 0
					 : (query->hasTargetSRFs &&
						expression_returns_set((Node *) entry->expr)) ||
						   removal_hazards(walk.narrowing, (Node *) entry->expr) ||
						   bms_is_member(entry->resno, guard_columns(level)))
			use_output(walk, level, entry->resno);
		else if (entry->ressortgroupref != 0)
			use_entry(walk, level, entry);
	}
}

LevelUsage *
find_usage(Narrowing *narrowing)
{
	Inventory *inventory = narrowing->inventory;
	Walk walk = {
		.narrowing = narrowing,
		.usage = palloc0(list_length(inventory->levels) * sizeof(LevelUsage)),
	};

	use_level(walk, inventory->top);
	return walk.usage;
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
