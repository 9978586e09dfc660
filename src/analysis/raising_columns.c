/*
 * raising_columns.c
 *		Where the columns that may raise an error are used.
 *
 * When core merges a subquery, it copies each column's expression to the places
 * that use it.  Some of those are reached before the subquery's own conditions.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "analysis/constants.h"
#include "analysis/extent.h"
#include "analysis/level_hazards.h"
#include "analysis/raising_columns.h"
#include "base/compat.h"

/* The place that a RaisingSearch has reached. */
typedef struct ColumnSearch
{
	RaisingSearch *whole;
	const QueryLevel *level; /* that of the expression being searched */
	bool in_column;
} ColumnSearch;

static bool
find_raising_level(List *raising_levels, const QueryLevel *level, Bitmapset **ctes_seen)
{
	ListCell *cell;

	check_stack_depth();
	if (list_member_ptr(raising_levels, level))
		return true;
	foreach(cell, level->children)
	{
		if (find_raising_level(raising_levels, lfirst(cell), ctes_seen))
			return true;
	}
	foreach(cell, level->readers)
	{
		Cte *input = ((CteReader *) lfirst(cell))->cte;

		if (bms_is_member(input->index, *ctes_seen))
			continue;
		*ctes_seen = bms_add_member(*ctes_seen, input->index);
		if (find_raising_level(raising_levels, input->body, ctes_seen))
			return true;
	}
	return false;
}

bool
contains_raising_level(List *raising_levels, const QueryLevel *level)
{
	Bitmapset *ctes_seen = NULL;

	return find_raising_level(raising_levels, level, &ctes_seen);
}

bool
computes_raising_column(List *raising_levels, const QueryLevel *level)
{
	ListCell *cell;

	foreach(cell, level->children)
	{
		QueryLevel *child = lfirst(cell);

		if (child->in_select_list && contains_raising_level(raising_levels, child))
			return true;
	}
	return list_member_ptr(raising_levels, level);
}

static bool uses_raising_column(Node *node, void *context);

static bool
column_raises(const QueryLevel *level, AttrNumber attno, RaisingSearch *whole)
{
	ColumnSearch search = {.level = level, .whole = whole, .in_column = true};
	ListCell *cell;

	check_stack_depth();
	if (level->query->setOperations != NULL)
	{
		foreach(cell, level->children)
		{
			QueryLevel *arm = lfirst(cell);

			if (arm->rtindex != 0 && column_raises(arm, attno, whole))
				return true;
		}
		return false;
	}

	foreach(cell, level->query->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if ((attno != InvalidAttrNumber && entry->resno != attno) ||
			list_member_ptr(whole->searched, entry))
			continue;
		whole->searched = lappend(whole->searched, entry);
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

	check_stack_depth();
	for (Index up = 0; up < var->varlevelsup; up++)
		search.level = search.level->parent;
	rte = rt_fetch(var->varno, search.level->query->rtable);

	source = source_level(search.level, rte);
	if (source != NULL)
		return (source->body_of == NULL ||
				source->body_of->expr->ctematerialized != CTEMaterializeAlways) &&
			   column_raises(source, var->varattno, search.whole);

	search.in_column = true;
	definitions = rte->rtekind == RTE_JOIN ? rte->joinaliasvars : rte_group_keys(rte);
	if (definitions != NIL && var->varattno > 0)
		return uses_raising_column(list_nth(definitions, var->varattno - 1), &search);
	return uses_raising_column((Node *) definitions, &search);
}

/* Wherever in a subquery they stand, these are computed before it can run. */
static bool
outer_references_raise(Query *subquery, const ColumnSearch *search)
{
	ListCell *cell;

	foreach(cell, pull_vars_of_level((Node *) subquery, 1))
	{
		Var var = *lfirst_node(Var, cell);

		var.varlevelsup = 0;
		if (var_raises(&var, *search))
			return true;
	}
	return false;
}

/* The whole of a subquery moves with its column, aggregates and all. */
static bool
subquery_raises(const QueryLevel *subquery, const ColumnSearch *search)
{
	return (search->in_column &&
			contains_raising_level(search->whole->raising_levels, subquery)) ||
		   column_raises(subquery, InvalidAttrNumber, search->whole) ||
		   outer_references_raise(subquery->query, search);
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
		return subquery_raises(child_level(search->level, (Query *) node), search);

	/* The conditions themselves are known to be safe. */
	if (search->in_column && row_hazards(search->level, node) != 0 &&
		!is_proven_constant(node, false))
		return true;
	return expression_tree_walker(node, uses_raising_column, search);
}

bool
filters_by_raising_column(RaisingSearch *whole, const QueryLevel *level)
{
	ColumnSearch search = {.whole = whole, .level = level};
	ListCell *cell;

	/* A lateral item may be joined as soon as the tables that it refers to are. */
	foreach(cell, level->query->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (!rte->lateral)
			continue;
		if (rte->rtekind == RTE_SUBQUERY
				? outer_references_raise(rte->subquery, &search)
				: uses_raising_column(
					  (Node *) list_make2(rte->functions, rte->values_lists), &search))
			return true;
	}
	return uses_raising_column((Node *) level->query->jointree, &search) ||
		   uses_raising_column(level->query->havingQual, &search);
}

bool
sorts_by_raising_column(RaisingSearch *whole, const QueryLevel *level)
{
	ColumnSearch search = {.whole = whole, .level = level};
	ListCell *cell;

	foreach(cell, level->query->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if (entry->ressortgroupref != 0 &&
			uses_raising_column((Node *) entry->expr, &search))
			return true;
	}
	return false;
}
