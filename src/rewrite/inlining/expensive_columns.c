/*
 * expensive_columns.c
 *		Computing the expensive column of an inlined CTE once per row.
 *
 * A subquery with OFFSET 0 computes each column once, streams its rows, and can
 * run in parallel workers.  But it computes a column for all of its rows, so it
 * must hold enough of the reader's level that these are rows for which stock
 * would compute the column too.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "analysis/blame.h"
#include "analysis/column_use.h"
#include "analysis/core_behavior.h"
#include "analysis/filter.h"
#include "analysis/query_shape.h"
#include "base/compat.h"
#include "rewrite/inlining/expensive_columns.h"

static ItemColumn
reader_column(const CteReader *reader, AttrNumber attno)
{
	return (ItemColumn){
		.level = reader->level, .rtindex = reader->rtindex, .attno = attno};
}

/* The FROM functions that take the column apart, if they are all the other items. */
static int
count_unnestings(ItemColumn column)
{
	int count = 0;
	ListCell *cell;

	foreach(cell, column.level->query->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind == RTE_FUNCTION &&
			always_uses((Node *) rte->functions, column))
			count++;
		else if (foreach_current_index(cell) + 1 != (int) column.rtindex &&
				 rte_group_keys(rte) == NIL &&
				 (rte->rtekind != RTE_JOIN ||
				  (rte->jointype != JOIN_INNER && rte->jointype != JOIN_LEFT)))
			return 0;
	}
	return count;
}

static bool
has_join_condition(Node *item, void *context)
{
	check_stack_depth();
	if (item == NULL)
		return false;
	if (IsA(item, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) item;

		return (join->quals != NULL && !IsA(join->quals, Const)) ||
			   has_join_condition(join->larg, NULL) ||
			   has_join_condition(join->rarg, NULL);
	}
	return IsA(item, List) && expression_tree_walker(item, has_join_condition, NULL);
}

/* Is each row of the reader used, with no other relation to decide its fate? */
static bool
stands_alone(ItemColumn column)
{
	Query *query = column.level->query;

	return sole_from_item(query) != 0 ||
		   (count_unnestings(column) > 0 &&
			!has_join_condition((Node *) query->jointree->fromlist, NULL));
}

/* The uses that a fence would merge.  Around a join it holds all conditions. */
static int
count_uses(ItemColumn column)
{
	int uses = count_output_uses(column);

	if (stands_alone(column))
		uses += count_unnestings(column) +
				count_references(column.level->query->jointree->quals, column);
	return uses;
}

static bool
mentions_other_item(Node *node, void *rtindex)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return (Index) ((Var *) node)->varno != *(Index *) rtindex;
	return expression_tree_walker(node, mentions_other_item, rtindex);
}

static bool
mentions_any(Node *expression, const CteReader *reader, List *attnos)
{
	ListCell *cell;

	foreach(cell, attnos)
	{
		if (count_references(expression, reader_column(reader, lfirst_int(cell))) > 0)
			return true;
	}
	return false;
}

/* Returns the conditions on the reader alone that stay outside. */
static List *
divide_conditions(Fence *fence, List *attnos)
{
	CteReader *reader = fence->reader;
	List *filters = NIL;
	ListCell *cell;

	foreach(cell, filter_conjuncts(reader->level->query->jointree->quals))
	{
		Node *condition = lfirst(cell);
		bool is_filter = !mentions_other_item(condition, &reader->rtindex);

		if (is_filter && !mentions_any(condition, reader, attnos))
			fence->inside = lappend(fence->inside, condition);
		else
		{
			fence->outside = lappend(fence->outside, condition);
			if (is_filter)
				filters = lappend(filters, condition);
		}
	}
	return filters;
}

/* Does stock compute the column for each row that passes the conditions inside? */
static bool
is_always_computed(const Fence *fence, List *filters, ItemColumn column)
{
	ListCell *cell;

	/* Whichever filter comes first must need it. */
	foreach(cell, filters)
	{
		if (!always_uses(lfirst(cell), column))
			return false;
	}
	return filters != NIL || (!fence->around_join && count_unnestings(column) > 0) ||
		   output_always_uses(column);
}

/* Core tests cheaper conditions first, and one of them may guard another. */
static bool
may_reorder_guards(const Fence *fence, List *filters, List *attnos)
{
	ListCell *filter;
	ListCell *attno;

	if (filters == NIL)
		return false;
	if (expression_hazards((Node *) fence->inside, HAZARD_RAISES) ||
		expression_hazards((Node *) fence->reader->cte->body->query->jointree,
						   HAZARD_RAISES))
		return true;
	if (!expression_hazards((Node *) filters, HAZARD_RAISES))
		return false;

	foreach(attno, attnos)
	{
		ItemColumn column = reader_column(fence->reader, lfirst_int(attno));

		foreach(filter, filters)
		{
			if (count_references(lfirst(filter), column) !=
				count_references(linitial(filters), column))
				return true;
		}
	}
	return false;
}

/* The Vars that the fence would have to compute. */
static List *
columns_used_outside(const Fence *fence)
{
	Query *query = fence->reader->level->query;
	List *uses =
		list_make3(expand_group_keys(query, (Node *) query->targetList),
				   expand_group_keys(query, query->havingQual), fence->outside);
	List *vars = NIL;
	ListCell *cell;

	foreach(cell, fence->around_join ? NIL : query->rtable)
		uses = lappend(uses, lfirst_node(RangeTblEntry, cell)->functions);

	foreach(cell, pull_vars_of_level((Node *) uses, 0))
	{
		if (fence->around_join ||
			(Index) lfirst_node(Var, cell)->varno == fence->reader->rtindex)
			vars = lappend(vars, lfirst(cell));
	}
	return vars;
}

static const Reason *
fence_obstacle(Properties *properties, Fence *fence, List *attnos)
{
	CteReader *reader = fence->reader;
	Query *query = reader->level->query;
	List *filters = fence->around_join ? NIL : divide_conditions(fence, attnos);
	ListCell *cell;

	if (query->commandType != CMD_SELECT || query->rowMarks != NIL)
		return said_of("its reader",
					   because(query->commandType != CMD_SELECT ? REASON_MODIFIES_DATA
																: REASON_LOCKS_ROWS));
	if (query->groupingSets != NIL)
		return said_of("its reader", because(REASON_GROUPING_SETS));
	if (expression_hazards((Node *) query->jointree, HAZARD_VOLATILE) ||
		(!fence->around_join &&
		 expression_hazards(query->jointree->quals, HAZARD_SUBQUERY)))
		return said_of(
			"a condition of its reader",
			because(expression_hazards((Node *) query->jointree, HAZARD_VOLATILE)
						? REASON_VOLATILE
						: REASON_HAS_SUBQUERY));
	if (!is_read_unfiltered(reader->level) ||
		!is_sure_to_drain_input(properties, reader->level))
		return because(REASON_EXPENSIVE_EXPRESSION);
	if (may_reorder_guards(fence, filters, attnos))
		return because(REASON_CONDITION_MAY_RAISE);

	foreach(cell, columns_used_outside(fence))
	{
		Var *var = lfirst(cell);
		ItemColumn column = {reader->level, var->varno, var->varattno};

		if (!is_harmless_to_compute(column) &&
			!is_always_computed(fence, filters, column))
			return blame_in_level(because(REASON_EXPENSIVE_EXPRESSION), reader->level,
								  (Node *) var);
	}
	return NULL;
}

Fence *
plan_fence(Properties *properties, Cte *cte)
{
	Fence *fence;
	List *attnos = NIL;
	ListCell *cell;

	if (list_length(cte->readers) != 1 || !is_flat_query(cte->body->query))
		return NULL;

	fence = palloc0(sizeof(Fence));
	fence->reader = linitial(cte->readers);
	foreach(cell, cte->body->query->targetList)
	{
		TargetEntry *entry = lfirst(cell);
		ItemColumn column = reader_column(fence->reader, entry->resno);

		if (!is_expensive((Node *) entry->expr) || count_uses(column) < 2)
			continue;
		attnos = lappend_int(attnos, entry->resno);
		fence->around_join |= !stands_alone(column);
		if (fence->column == NULL)
			fence->column = strVal(list_nth(cte->expr->ctecolnames, entry->resno - 1));
	}
	if (attnos == NIL)
		return NULL;

	fence->obstacle = fence_obstacle(properties, fence, attnos);
	return fence;
}
