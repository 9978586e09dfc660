/*
 * raising_columns.c
 *		Conditions into which core would copy a column that may raise an error.
 *
 * When core merges a subquery, it copies each column's expression to the places that
 * use it.  So in
 *
 *		SELECT * FROM (SELECT 1 / x AS y FROM t JOIN nonzero USING (id)) s WHERE y > 0
 *
 * the division may come before the join, in some plans and not in others.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "analysis/core_behavior.h"
#include "analysis/filter.h"
#include "analysis/level_hazards.h"
#include "analysis/query_shape.h"
#include "analysis/raising_columns.h"
#include "base/compat.h"

typedef struct ColumnSearch
{
	RaisingColumns *columns;
	const QueryLevel *level; /* that of the expression being searched */
} ColumnSearch;

static bool uses_raising_column(Node *node, void *context);

RaisingColumns *
raising_columns_create(const Inventory *inventory, bool inlines)
{
	RaisingColumns *columns = palloc(sizeof(RaisingColumns));
	Size size = list_length(inventory->levels) * sizeof(Bitmapset *);

	*columns = (RaisingColumns){inlines, palloc0(size), palloc0(size)};
	return columns;
}

bool
is_fence(const RaisingColumns *columns, const QueryLevel *level)
{
	if (!is_producer(level))
		return false;
	return !columns->inlines || is_recursion(level) ||
		   level->query->commandType != CMD_SELECT ||
		   level->body_of->expr->ctematerialized == CTEMaterializeAlways;
}

/* Follows sole FROM items down to the level that scans something, or NULL at a join. */
static const QueryLevel *
scanning_level(const RaisingColumns *columns, const QueryLevel *level)
{
	for (;;)
	{
		Query *query = level->query;
		Index rtindex = sole_from_item(query);
		const QueryLevel *source = rtindex ? source_at(level, rtindex) : NULL;

		if (query->setOperations != NULL || has_hidden_join(query) ||
			(rtindex == 0 && query->jointree->fromlist != NIL))
			return NULL;
		if (source == NULL || is_fence(columns, source))
			return level;
		level = source;
	}
}

bool
is_one_scan(const RaisingColumns *columns, const QueryLevel *level)
{
	return scanning_level(columns, level) != NULL;
}

static bool
expression_raises(Node *expression, ColumnSearch *search)
{
	return find_hazards(search->level, expression, HAZARD_RAISES, SKIP_AGGREGATES)
				   .hazards != 0 ||
		   (checkExprHasSubLink(expression) && may_raise(search->level, expression)) ||
		   uses_raising_column(expression, search);
}

static const QueryLevel *
level_after_merging(const QueryLevel *level)
{
	ItemColumn item;

	while (core_merges(level, &item))
		level = item.level;
	return level;
}

/*
 * Unless a CTE is inlined, core copies the column as it does for stock.  Then it makes
 * no difference if the condition is tested after grouping, or on a lone reader, which
 * has no index: there is one place for it in every plan.  There are two in
 *
 *		(SELECT k, 6 / k AS y FROM c) s JOIN nonzero USING (k) JOIN o ON o.id = s.y
 */
static bool
entry_raises(TargetEntry *entry, ColumnSearch *search)
{
	Node *value = expand_group_keys(search->level->query, (Node *) entry->expr);
	const QueryLevel *scanning =
		search->columns->inlines
			? NULL
			: scanning_level(search->columns, level_after_merging(search->level));

	if (!search->columns->inlines &&
		(contain_aggs_of_level(value, 0) || contain_windowfuncs(value) ||
		 (scanning != NULL && scanning->readers != NIL)))
		return false;
	return expression_raises(value, search);
}

bool
column_raises(RaisingColumns *columns, const QueryLevel *level, AttrNumber attno)
{
	Bitmapset **asked = &columns->asked[level->index];
	Bitmapset **raising = &columns->raising[level->index];
	bool raises = false;
	ListCell *cell;

	if (bms_is_member(attno, *asked))
		return bms_is_member(attno, *raising);

	check_stack_depth();
	foreach(cell, level->query->setOperations ? level->children : NIL)
		raises = raises || (((QueryLevel *) lfirst(cell))->rtindex != 0 &&
							column_raises(columns, lfirst(cell), attno));
	foreach(cell, level->query->setOperations ? NIL : level->query->targetList)
	{
		if (attno == InvalidAttrNumber ||
			lfirst_node(TargetEntry, cell)->resno == attno)
			raises =
				raises || entry_raises(lfirst(cell), &(ColumnSearch){columns, level});
	}

	*asked = bms_add_member(*asked, attno);
	if (raises)
		*raising = bms_add_member(*raising, attno);
	return raises;
}

static bool
var_raises(const Var *var, Index levels_up, ColumnSearch search)
{
	RangeTblEntry *rte;
	QueryLevel *source;

	check_stack_depth();
	for (; levels_up > 0; levels_up--)
		search.level = search.level->parent;
	rte = rt_fetch(var->varno, search.level->query->rtable);

	source = source_at(search.level, var->varno);
	if (source != NULL)
		return var->varattno >= 0 && !is_fence(search.columns, source) &&
			   column_raises(search.columns, source, var->varattno);
	if (rte->rtekind != RTE_JOIN)
		return false;
	return expression_raises(var->varattno > 0
								 ? list_nth(rte->joinaliasvars, var->varattno - 1)
								 : rte->joinaliasvars,
							 &search);
}

/* A condition cannot move below an aggregate or a window function that it uses. */
static bool
uses_raising_column(Node *node, void *context)
{
	ColumnSearch *search = context;
	ListCell *cell;

	if (node == NULL || IsA(node, Aggref) || IsA(node, WindowFunc))
		return false;
	if (IsA(node, Var))
		return var_raises((Var *) node, ((Var *) node)->varlevelsup, *search);
	if (!IsA(node, Query))
		return expression_tree_walker(node, uses_raising_column, search);

	/* Wherever in a subquery they stand, these are computed before it can run. */
	foreach(cell, pull_vars_of_level(node, 1))
	{
		if (var_raises(lfirst(cell), 0, *search))
			return true;
	}
	return false;
}

Node *
raising_column_use(RaisingColumns *columns, const QueryLevel *level)
{
	ColumnSearch search = {columns, level};
	Query *query = level->query;
	List *uses =
		list_concat(level_conditions(query),
					filter_conjuncts(expand_group_keys(query, query->havingQual)));
	ListCell *cell;

	/* The column of "x IN (SELECT y ...)" is half of a condition. */
	if (level->sublink != NULL && level->sublink->testexpr != NULL)
		uses = lappend(uses, expand_group_keys(query, (Node *) query->targetList));

	/* A lateral item may be joined as soon as the tables that it refers to are. */
	foreach(cell, query->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (rte->lateral)
			uses = lappend(uses, list_make4(rte->subquery, rte->functions,
											rte->values_lists, rte->tablefunc));
	}

	foreach(cell, uses)
	{
		if (uses_raising_column(lfirst(cell), &search))
			return lfirst(cell);
	}
	return NULL;
}
