/*
 * merged_columns.c
 *		What becomes of the columns of a subquery that core merges into its consumer.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "analysis/level_hazards.h"
#include "analysis/merged_columns.h"

/* Following every use of every column could take exponential time. */
#define MAX_COLUMNS_FOLLOWED 100

typedef struct Survivors
{
	Bitmapset **columns; /* by QueryLevel.index */
	List **references;	 /* likewise: the Vars that are left in the level */
	Bitmapset *known;
} Survivors;

List *
underlying_vars(const Query *query, Node *expression)
{
	List *vars = NIL;
	ListCell *cell;

	check_stack_depth();
	foreach(cell, pull_vars_of_level(expression, 0))
	{
		Var *var = lfirst(cell);
		RangeTblEntry *rte = rt_fetch(var->varno, query->rtable);

		if (rte->rtekind != RTE_JOIN)
			vars = lappend(vars, var);
		else if (var->varattno == InvalidAttrNumber)
			vars =
				list_concat(vars, underlying_vars(query, (Node *) rte->joinaliasvars));
		else
			vars =
				list_concat(vars, underlying_vars(query, list_nth(rte->joinaliasvars,
																  var->varattno - 1)));
	}
	return vars;
}

/* The Vars of all clauses of a query, and of these columns. */
static List *
references_in(const Query *query, const Bitmapset *columns)
{
	Query rest = *query;
	ListCell *cell;

	rest.targetList = rest.rtable = rest.cteList = NIL;
	foreach(cell, query->targetList)
	{
		if (bms_is_member(lfirst_node(TargetEntry, cell)->resno, columns))
			rest.targetList = lappend(rest.targetList, lfirst(cell));
	}
	foreach(cell, query->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind != RTE_JOIN && (rte->rtekind != RTE_SUBQUERY || rte->lateral))
			rest.rtable = lappend(rest.rtable, rte);
	}
	return underlying_vars(query, (Node *) &rest);
}

static Bitmapset *
all_columns(const Query *query)
{
	Bitmapset *columns = NULL;
	ListCell *cell;

	foreach(cell, query->targetList)
		columns = bms_add_member(columns, lfirst_node(TargetEntry, cell)->resno);
	return columns;
}

/* For EvalPlanQual, core keeps the whole row of a subquery that it has not merged. */
static bool
core_prunes(const QueryLevel *level, ItemColumn *item)
{
	ItemColumn above;

	if (core_merges(level, item))
		return true;
	if (!find_consumer(level, item) || level->query->setOperations != NULL ||
		level->query->distinctClause != NIL ||
		item->level->query->setOperations != NULL)
		return false;

	for (above = *item; above.level->query->rowMarks == NIL;)
	{
		const QueryLevel *consumer = above.level;

		if (!find_consumer(consumer, &above))
			return consumer->query->commandType == CMD_SELECT;
	}
	return false;
}

static Bitmapset *
indispensable_columns(const Query *query)
{
	Bitmapset *columns = NULL;
	ListCell *cell;

	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if (entry->ressortgroupref != 0 || entry->resjunk ||
			expression_returns_set((Node *) entry->expr) ||
			contain_volatile_functions((Node *) entry->expr))
			columns = bms_add_member(columns, entry->resno);
	}
	return columns;
}

static void find_survivors(Survivors *survivors, const QueryLevel *level);

static Bitmapset *
columns_left_in(Survivors *survivors, const QueryLevel *level)
{
	Bitmapset *columns;
	ItemColumn item;
	ListCell *cell;

	if (!core_prunes(level, &item))
		return all_columns(level->query);

	columns = indispensable_columns(level->query);
	find_survivors(survivors, item.level);
	foreach(cell, survivors->references[item.level->index])
	{
		Var *var = lfirst(cell);

		if ((Index) var->varno != item.rtindex)
			continue;
		if (var->varattno <= 0)
			return all_columns(level->query);
		columns = bms_add_member(columns, var->varattno);
	}
	return columns;
}

static void
find_survivors(Survivors *survivors, const QueryLevel *level)
{
	Bitmapset *columns;

	if (bms_is_member(level->index, survivors->known))
		return;
	check_stack_depth();
	columns = columns_left_in(survivors, level);
	survivors->columns[level->index] = columns;
	survivors->references[level->index] = references_in(level->query, columns);
	survivors->known = bms_add_member(survivors->known, level->index);
}

Bitmapset **
surviving_columns(const Inventory *inventory)
{
	int count = list_length(inventory->levels);
	Survivors survivors = {.columns = palloc0(count * sizeof(Bitmapset *)),
						   .references = palloc0(count * sizeof(List *))};
	ListCell *cell;

	foreach(cell, inventory->levels)
		find_survivors(&survivors, lfirst(cell));
	return survivors.columns;
}

bool
has_raising_constant(Node *node, void *level)
{
	if (node == NULL || IsA(node, Query))
		return false;
	return contain_vars_of_level(node, 0)
			   ? expression_tree_walker(node, has_raising_constant, level)
			   : may_raise(level, node);
}

static bool
is_strict_throughout(const QueryLevel *level, AttrNumber attno, int *followed)
{
	Node *value = (Node *) get_tle_by_resno(level->query->targetList, attno)->expr;
	List *vars = pull_vars_of_level(value, 0);
	ListCell *cell;

	if (vars == NIL || ++*followed > MAX_COLUMNS_FOLLOWED ||
		checkExprHasSubLink(value) || contain_nonstrict_functions(value) ||
		has_raising_constant(value, unconstify(QueryLevel *, level)))
		return false;

	foreach(cell, vars)
	{
		Var *var = lfirst(cell);
		const QueryLevel *source = source_at(level, var->varno);
		RTEKind kind = rt_fetch(var->varno, level->query->rtable)->rtekind;

		/* Core puts expressions in the place of a join's columns, and of VALUES. */
		if (var->varattno == InvalidAttrNumber ||
			(source == NULL && kind != RTE_RELATION))
			return false;
		if (source != NULL && is_flat_query(source->query) && !is_producer(source) &&
			!is_strict_throughout(source, var->varattno, followed))
			return false;
	}
	return true;
}

/*
 * Otherwise core makes a placeholder of it, which it computes as soon as it has read
 * the column's tables.  It does that to all columns for the sake of a whole row.
 */
bool
waits_for_outer_join(ItemColumn column, const QueryLevel *subquery)
{
	Query *consumer = column.level->query;
	ListCell *cell;

	foreach(cell, references_in(consumer, all_columns(consumer)))
	{
		Var *var = lfirst(cell);

		if ((Index) var->varno == column.rtindex && var->varattno == InvalidAttrNumber)
			return false;
	}
	return is_strict_throughout(subquery, column.attno, &(int){0});
}
