/*
 * certainty.c
 *		What stock is sure to compute of a subquery, whatever its plan.
 *
 * A shared producer computes every row and column that any of its readers wants, as
 * soon as one of them runs.  If that may raise an error, stock must be sure to
 * compute it too.  Stock is spared work by a branch that it does not take, a column
 * that it prunes, a condition that it pushes down, and a reader that stops early.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "analysis/column_use.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "base/compat.h"
#include "context/assumption.h"
#include "rewrite/merging/certainty.h"

/* How far down into a level core may push the conditions above it. */
typedef enum Restriction
{
	RESTRICTS_NOTHING,
	RESTRICTS_GROUPS, /* they are tested once its aggregates are known */
	RESTRICTS_INPUT,
} Restriction;

static bool
is_plain_aggregation(const Query *query)
{
	return query->hasAggs && query->groupClause == NIL && query->groupingSets == NIL;
}

static bool
has_conditions(const Query *query)
{
	return query->jointree->quals != NULL || query->havingQual != NULL;
}

static bool
has_limit(const Query *query)
{
	return query->limitCount != NULL || query->limitOffset != NULL;
}

bool
joins_single_rows(const QueryLevel *level)
{
	ListCell *cell;

	foreach(cell, level->query->jointree->fromlist)
	{
		QueryLevel *source = NULL;

		if (IsA(lfirst(cell), RangeTblRef))
			source =
				source_level(level, rt_fetch(lfirst_node(RangeTblRef, cell)->rtindex,
											 level->query->rtable));
		if (source == NULL || !yields_one_row(source))
			return false;
	}
	return level->query->jointree->quals == NULL;
}

bool
yields_one_row(const QueryLevel *level)
{
	Query *query = level->query;

	check_stack_depth();
	if (query->commandType != CMD_SELECT || query->setOperations != NULL ||
		query->havingQual != NULL || query->hasTargetSRFs || has_limit(query))
		return false;
	return is_plain_aggregation(query) ||
		   (query->groupingSets == NIL && joins_single_rows(level));
}

static bool
is_aggregate_column(const QueryLevel *level, Node *node)
{
	Var *var = (Var *) node;

	return IsA(node, Var) && var->varlevelsup == 0 && var->varattno > 0 &&
		   contain_aggs_of_level(
			   (Node *) get_tle_by_resno(level->query->targetList, var->varattno)->expr,
			   0);
}

bool
reads_input_first(const QueryLevel *level)
{
	Query *query = level->query;
	Index rtindex = sole_from_item(query);
	QueryLevel *source;
	Node *key;

	if (is_plain_aggregation(query))
		return true;
	if (query->sortClause == NIL)
		return false;

	/* No index can deliver rows in the order of an aggregate. */
	key = get_sortgroupclause_expr(linitial(query->sortClause), query->targetList);
	source = rtindex ? source_level(level, rt_fetch(rtindex, query->rtable)) : NULL;
	return IsA(key, Aggref) ||
		   (source != NULL && !query->hasAggs && query->groupClause == NIL &&
			source->query->sortClause == NIL && is_aggregate_column(source, key));
}

static bool
is_read_to_end(const Analysis *analysis, const QueryLevel *level)
{
	ItemColumn item;
	Query *consumer;

	check_stack_depth();
	if (level->parent == NULL)
		return analysis->sensitivity->extents->if_read_to_end == NULL ||
			   statement_is_read_to_end();
	if (level->sublink != NULL)
		return level->sublink->subLinkType == EXPR_SUBLINK ||
			   level->sublink->subLinkType == ARRAY_SUBLINK;
	if (is_plain_aggregation(level->query))
		return true;
	if (!find_consumer(level, &item))
		return false;

	consumer = item.level->query;
	if (consumer->setOperations != NULL)
		return !has_limit(consumer) &&
			   analysis->profiles[item.level->index].only_unites &&
			   is_read_to_end(analysis, item.level);
	return sole_from_item(consumer) == item.rtindex && !has_sublink_join(consumer) &&
		   (reads_input_first(item.level) ||
			(!has_limit(consumer) && is_read_to_end(analysis, item.level)));
}

static bool
may_be_null(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param) || (IsA(node, Const) && ((Const *) node)->constisnull))
		return true;
	return expression_tree_walker(node, may_be_null, context);
}

/* If core can tell that conditions pass nothing, it does not run the level at all. */
static bool
only_compares_aggregates(const QueryLevel *level, Node *where)
{
	List *conditions = filter_conjuncts(where);
	ListCell *cell;
	ListCell *column;

	foreach(cell, conditions)
	{
		Node *condition = lfirst(cell);
		List *columns = pull_vars_of_level(condition, 0);

		if (!IsA(condition, OpExpr) || columns == NIL || may_be_null(condition, NULL) ||
			(list_length(conditions) > 1 && is_equality(condition)))
			return false;
		foreach(column, columns)
		{
			if (!is_aggregate_column(level, lfirst(column)))
				return false;
		}
	}
	return true;
}

static Restriction
restriction_on(const QueryLevel *level)
{
	ItemColumn item;
	Query *consumer;

	check_stack_depth();
	if (level->parent == NULL || level->sublink != NULL)
		return RESTRICTS_NOTHING;
	if (!find_consumer(level, &item))
		return RESTRICTS_INPUT;

	consumer = item.level->query;
	if (consumer->havingQual != NULL ||
		(!is_plain_aggregation(consumer) &&
		 restriction_on(item.level) != RESTRICTS_NOTHING))
		return RESTRICTS_INPUT;
	if (sole_from_item(consumer) != item.rtindex)
		return consumer->setOperations != NULL || joins_single_rows(item.level)
				   ? RESTRICTS_NOTHING
				   : RESTRICTS_INPUT;
	if (!has_conditions(consumer))
		return RESTRICTS_NOTHING;
	return only_compares_aggregates(level, consumer->jointree->quals) ? RESTRICTS_GROUPS
																	  : RESTRICTS_INPUT;
}

/* Does the column survive core's pruning? */
static bool
is_kept(const QueryLevel *level, AttrNumber column)
{
	ItemColumn item = {.attno = column};
	Query *consumer;
	ListCell *cell;

	check_stack_depth();
	if (level->parent == NULL)
		return true;
	if (level->sublink != NULL)
		return level->sublink->subLinkType != EXISTS_SUBLINK;
	if (!find_consumer(level, &item))
		return false;

	consumer = item.level->query;
	if (consumer->setOperations != NULL)
		return is_kept(item.level, column);
	if (always_uses(consumer->jointree->quals, item))
		return true;
	foreach(cell, consumer->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if (always_uses(expand_group_keys(consumer, (Node *) entry->expr), item) &&
			(entry->ressortgroupref != 0 || is_kept(item.level, entry->resno)))
			return true;
	}
	return false;
}

/* Core merges any other into the query above it, and computes its columns there. */
static bool
is_planned_apart(const QueryLevel *level)
{
	return level->sublink != NULL ||
		   (level->query->setOperations == NULL && !is_flat_query(level->query));
}

bool
is_taken_as_it_is(const Analysis *analysis, const QueryLevel *level)
{
	return is_planned_apart(level) && restriction_on(level) != RESTRICTS_INPUT &&
		   is_read_to_end(analysis, level);
}

bool
is_computed_in_full(const Analysis *analysis, const QueryLevel *level,
					AttrNumber column)
{
	TargetEntry *entry = get_tle_by_resno(level->query->targetList, column);
	bool follows_aggregation =
		entry ? !IsA(entry->expr, Aggref) && may_raise(level, (Node *) entry->expr)
			  : may_raise(level, level->query->havingQual);

	return is_taken_as_it_is(analysis, level) &&
		   (!follows_aggregation || restriction_on(level) == RESTRICTS_NOTHING) &&
		   (entry == NULL || entry->ressortgroupref != 0 || is_kept(level, column));
}

static bool
sublink_is_sure_to_run(const Analysis *analysis, const QueryLevel *level)
{
	const Profile *profile = &analysis->profiles[level->index];
	const QueryLevel *parent = level->parent;

	return profile->guard == NULL && profile->entry != InvalidAttrNumber &&
		   level->sublink->testexpr == NULL && yields_one_row(parent) &&
		   (parent->parent == NULL || is_planned_apart(parent) ||
			(parent->rtindex != 0 && parent->parent->query->setOperations != NULL)) &&
		   restriction_on(parent) == RESTRICTS_NOTHING &&
		   is_kept(parent, profile->entry) && is_sure_to_run(analysis, parent);
}

bool
is_sure_to_run(const Analysis *analysis, const QueryLevel *level)
{
	ItemColumn item;
	Query *consumer;

	check_stack_depth();
	if (level->parent == NULL)
		return true;
	if (level->sublink != NULL)
		return sublink_is_sure_to_run(analysis, level);
	if (!find_consumer(level, &item) || restriction_on(level) == RESTRICTS_INPUT)
		return false;

	consumer = item.level->query;
	if (consumer->setOperations != NULL &&
		(has_limit(consumer) || !analysis->profiles[item.level->index].only_unites ||
		 !is_read_to_end(analysis, item.level)))
		return false;
	return !may_want_no_rows(consumer) && is_sure_to_run(analysis, item.level);
}
