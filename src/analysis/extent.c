/*
 * extent.c
 *		How much of each query level is read, whatever the plan.
 *
 * A LIMIT is not the only thing that stops early.  A join may skip one input
 * when the other is empty, a merge join ends with its shorter input, and a semi
 * join is content with one match.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"

#include "analysis/conditions.h"
#include "analysis/extent.h"
#include "analysis/filter.h"
#include "context/assumption.h"

static Extent known_extent(const Extents *extents, const QueryLevel *level);

QueryLevel *
child_level(const QueryLevel *level, const Query *query)
{
	ListCell *cell;

	foreach(cell, level->children)
	{
		if (((QueryLevel *) lfirst(cell))->query == query)
			return lfirst(cell);
	}
	elog(ERROR, "could not find subquery in the inventory");
}

QueryLevel *
source_level(const QueryLevel *level, const RangeTblEntry *rte)
{
	ListCell *cell;

	if (rte->rtekind == RTE_SUBQUERY)
		return child_level(level, rte->subquery);

	foreach(cell, level->readers)
	{
		CteReader *reader = lfirst(cell);

		if (reader->rte == rte && !reader->cte->expr->cterecursive)
			return reader->cte->body;
	}
	return NULL;
}

/* MERGE also joins its target, which FROM does not list. */
static bool
has_one_join_tree(const Query *query)
{
	return list_length(query->jointree->fromlist) == 1 &&
		   query->commandType != CMD_MERGE;
}

Index
sole_from_item(const Query *query)
{
	List *items = query->jointree->fromlist;

	if (!has_one_join_tree(query) || !IsA(linitial(items), RangeTblRef))
		return 0;
	return linitial_node(RangeTblRef, items)->rtindex;
}

bool
is_flat_query(const Query *query)
{
	return query->commandType == CMD_SELECT && query->setOperations == NULL &&
		   !query->hasAggs && !query->hasWindowFuncs && !query->hasTargetSRFs &&
		   query->groupClause == NIL && query->groupingSets == NIL &&
		   query->havingQual == NULL && query->sortClause == NIL &&
		   query->distinctClause == NIL && query->limitOffset == NULL &&
		   query->limitCount == NULL && query->rowMarks == NIL;
}

/* Is the item only ever on the preserved side of left joins? */
static bool
drives_join(const Query *query, Index rtindex)
{
	Node *item;

	if (!has_one_join_tree(query))
		return false;
	item = linitial(query->jointree->fromlist);

	/* A WHERE clause can turn an outer join into an inner one. */
	while (query->jointree->quals == NULL && IsA(item, JoinExpr) &&
		   ((JoinExpr *) item)->jointype == JOIN_LEFT)
		item = ((JoinExpr *) item)->larg;
	return IsA(item, RangeTblRef) && ((RangeTblRef *) item)->rtindex == (int) rtindex;
}

bool
is_gated(Query *query)
{
	ListCell *cell;

	foreach(cell,
			list_concat(all_conditions(query), filter_conjuncts(query->havingQual)))
	{
		Node *condition = lfirst(cell);

		if (IsA(condition, Const) ? filter_passes_nothing(condition)
								  : !contain_vars_of_level(condition, 0) &&
										!contain_aggs_of_level(condition, 0))
			return true;
	}
	return false;
}

/* From 18, INTERSECT and EXCEPT skip one input if the other is empty. */
static bool
always_reads_arm(Node *tree, Index rtindex)
{
	SetOperationStmt *operation = (SetOperationStmt *) tree;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
		return ((RangeTblRef *) tree)->rtindex == (int) rtindex;
	return (operation->op != SETOP_INTERSECT &&
			always_reads_arm(operation->larg, rtindex)) ||
		   (operation->op == SETOP_UNION && always_reads_arm(operation->rarg, rtindex));
}

static Extent
item_extent(const Extents *extents, const QueryLevel *level, Index rtindex)
{
	Query *query = level->query;
	Extent extent;

	if (query->setOperations != NULL &&
		!always_reads_arm(query->setOperations, rtindex))
		return EXTENT_UNKNOWN;

	/* An IN or EXISTS condition becomes a join. */
	if (query->setOperations == NULL &&
		(!drives_join(query, rtindex) ||
		 (query->hasSubLinks &&
		  expression_hazards(query->jointree->quals, HAZARD_SUBQUERY))))
		return EXTENT_UNKNOWN;
	extent = known_extent(extents, level);
	return extent == EXTENT_WHOLE && is_gated(query) ? EXTENT_WHOLE_IF_RUN : extent;
}

/* No plan can return a row of such a query before it has read all of its input. */
static bool
blocks(Query *query)
{
	if (!query->hasAggs)
		return false;
	if (query->groupClause == NIL)
		return true;
	return query->sortClause != NIL &&
		   IsA(get_sortgroupclause_expr(linitial(query->sortClause), query->targetList),
			   Aggref);
}

bool
may_want_no_rows(const Query *query)
{
	return query->limitCount != NULL && !value_is(query->limitCount, IS_POSITIVE);
}

/* How much of the level's result its consumer asks for. */
static Extent
result_extent(const Extents *extents, const QueryLevel *level)
{
	SubLink *sublink = level->sublink;

	check_stack_depth();
	if (level->parent == NULL)
		return extents->top;
	if (level->body_of != NULL)
		return extents->ctes[level->body_of->index];
	if (sublink == NULL)
		return item_extent(extents, level->parent, level->rtindex);

	if ((sublink->subLinkType != EXPR_SUBLINK &&
		 sublink->subLinkType != ARRAY_SUBLINK) ||
		!level->in_select_list ||
		known_extent(extents, level->parent) == EXTENT_UNKNOWN)
		return EXTENT_UNKNOWN;
	return EXTENT_WHOLE_IF_RUN;
}

static Extent
known_extent(const Extents *extents, const QueryLevel *level)
{
	Query *query = level->query;
	Extent extent;

	if (query->limitCount != NULL && !blocks(query) &&
		!(level->parent == NULL && extents->top_limit_is_late))
		return EXTENT_UNKNOWN;

	/* "SELECT count(*) FROM c LIMIT 0" reads nothing for the other readers of c. */
	extent = result_extent(extents, level);
	return extent == EXTENT_WHOLE && may_want_no_rows(query) ? EXTENT_WHOLE_IF_RUN
															 : extent;
}

Extent
level_extent(const Extents *extents, const QueryLevel *level)
{
	Extent known = known_extent(extents, level);
	Extent hoped =
		extents->if_read_to_end ? known_extent(extents->if_read_to_end, level) : known;

	return hoped > known && statement_is_read_to_end() ? hoped : known;
}

static Extent
cte_extent(const Extents *extents, const Cte *cte)
{
	bool shared = cte->expr->ctematerialized != CTEMaterializeNever;
	Extent least = EXTENT_WHOLE;
	ListCell *cell;

	if (cte->body->query->commandType != CMD_SELECT)
		return EXTENT_WHOLE;
	if (cte->expr->cterecursive)
		return EXTENT_UNKNOWN;

	foreach(cell, cte->readers)
	{
		CteReader *reader = lfirst(cell);
		Extent extent = item_extent(extents, reader->level, reader->rtindex);

		if (shared && extent == EXTENT_WHOLE)
			return EXTENT_WHOLE;
		least = Min(least, extent);
	}
	return least;
}

static Extents *
extents_below(Extent top, Inventory *inventory, const Planning *planning)
{
	Extents *extents = palloc0(sizeof(Extents));

	/* The one reader that takes all rows may be in a part that core leaves out. */
	extents->top = planning->has_dead_part ? Min(top, EXTENT_WHOLE_IF_RUN) : top;
	extents->top_limit_is_late = planning->sorts_last;
	extents->ctes = palloc0(list_length(inventory->ctes) * sizeof(Extent));
	for (int i = list_length(inventory->ctes) - 1; i >= 0; i--)
		extents->ctes[i] = cte_extent(extents, list_nth(inventory->ctes, i));
	return extents;
}

Extents *
find_extents(Inventory *inventory, const Planning *planning)
{
	Query *statement = inventory->top->query;
	Extents *whole = extents_below(EXTENT_WHOLE, inventory, planning);
	Extents *partial;

	/* Whoever wants one row of these has all of them computed. */
	if (statement->commandType != CMD_SELECT || blocks(statement) ||
		planning->sorts_last)
		return whole;

	partial = extents_below(EXTENT_UNKNOWN, inventory, planning);
	partial->if_read_to_end = whole;
	return partial;
}

bool
only_unites(const Node *tree)
{
	const SetOperationStmt *operation = (const SetOperationStmt *) tree;

	check_stack_depth();
	return tree == NULL || !IsA(tree, SetOperationStmt) ||
		   (operation->op == SETOP_UNION && only_unites(operation->larg) &&
			only_unites(operation->rarg));
}

bool
removes_duplicates(Node *tree)
{
	SetOperationStmt *operation = (SetOperationStmt *) tree;

	check_stack_depth();
	return tree != NULL && IsA(tree, SetOperationStmt) &&
		   (operation->op != SETOP_UNION || !operation->all ||
			removes_duplicates(operation->larg) || removes_duplicates(operation->rarg));
}

static bool
find_sublink_join(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, SubLink))
		return ((SubLink *) node)->subLinkType == ANY_SUBLINK ||
			   ((SubLink *) node)->subLinkType == EXISTS_SUBLINK;
	return expression_tree_walker(node, find_sublink_join, context);
}

bool
has_sublink_join(const Query *query)
{
	return query->hasSubLinks && find_sublink_join((Node *) query->jointree, NULL);
}
