/*
 * prescan.c
 *		A first look at a statement, to see whether it has anything for us.
 *
 * Every statement pays for this, so it allocates nothing, and reads expressions
 * only to find the subqueries in them.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "analysis/query_shape.h"
#include "base/settings.h"
#include "rewrite/normalizing/function_inlining.h"
#include "search/prescan.h"

/* With more subqueries than this, we assume that some are alike. */
#define MAX_COMPARED 32

typedef struct Prescan
{
	Prospect prospect;
	bool has_join;
	bool has_grouped_subquery;
	int windows; /* how many levels so far have window functions */
	int count;
	struct
	{
		Query *query;
		uint32 sources; /* a hash of what it reads; zero for nothing */
	} subqueries[MAX_COMPARED];
} Prescan;

static uint32 prescan_query(Prescan *prescan, Query *query);

static void
note_prospect(Prescan *prescan, Prospect prospect)
{
	prescan->prospect = Max(prescan->prospect, prospect);
}

/* The aliases within a sublink could make equal() overlook a likeness. */
static bool
may_be_merged(Query *a, Query *b)
{
	bool is_alike = (a->hasAggs && b->hasAggs) || equal(a->jointree, b->jointree);
	bool is_correlated;

	if (!is_alike && !(a->hasSubLinks && b->hasSubLinks))
		return false;
	is_correlated = contain_vars_of_level((Node *) a, 1);
	if (is_correlated != contain_vars_of_level((Node *) b, 1))
		return false;
	return is_correlated ? is_alike && settings.enable_coalescing
						 : settings.enable_reuse || settings.enable_fusion;
}

static uint32
prescan_subquery(Prescan *prescan, Query *query)
{
	uint32 sources = prescan_query(prescan, query);

	prescan->has_grouped_subquery |= query->groupClause != NIL ||
									 query->distinctClause != NIL ||
									 query->hasWindowFuncs;
	if (sources == 0 || prescan->prospect >= PROSPECT_REPEATS)
		return sources;

	for (int i = 0; i < prescan->count; i++)
	{
		if (prescan->subqueries[i].sources == sources &&
			may_be_merged(prescan->subqueries[i].query, query))
			note_prospect(prescan, PROSPECT_REPEATS);
	}

	if (prescan->count == MAX_COMPARED)
		note_prospect(prescan, PROSPECT_REPEATS);
	else
	{
		prescan->subqueries[prescan->count].query = query;
		prescan->subqueries[prescan->count++].sources = sources;
	}
	return sources;
}

static bool
prescan_sublinks(Node *node, void *context)
{
	Prescan *prescan = context;

	if (node == NULL || IsA(node, Var))
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, prescan_sublinks, context);

	prescan_subquery(prescan, (Query *) node);
	return false;
}

/* Returns a hash of what the entry reads. */
static uint32
prescan_entry(Prescan *prescan, RangeTblEntry *rte)
{
	switch (rte->rtekind)
	{
		case RTE_RELATION:
			return rte->relkind == RELKIND_VIEW ? 0 : rte->relid;
		case RTE_SUBQUERY:
			if (rte->lateral)
				note_prospect(prescan, PROSPECT_CORRELATION);
			return prescan_subquery(prescan, rte->subquery);
		case RTE_FUNCTION:
			if (prescan->prospect < PROSPECT_CTE && may_expand_function(rte))
				note_prospect(prescan, PROSPECT_CTE);
			return RTE_FUNCTION;
		default:
			return 0;
	}
}

/*
 * The rewriter wraps the recursive term in a query that extends the path, and has
 * the term pass the path on without making it a key of its DISTINCT or GROUP BY.
 * Of the paths to a row, whichever comes first then survives.
 */
static bool
picks_arbitrary_paths(const CommonTableExpr *cte)
{
	Query *body = castNode(Query, cte->ctequery);
	Node *arm;
	Query *wrapper;
	Query *term;

	if (cte->search_clause == NULL && cte->cycle_clause == NULL)
		return false;
	arm = castNode(SetOperationStmt, body->setOperations)->rarg;
	wrapper = rt_fetch(castNode(RangeTblRef, arm)->rtindex, body->rtable)->subquery;
	term = linitial_node(RangeTblEntry, wrapper->rtable)->subquery;
	return term->distinctClause != NIL || term->groupClause != NIL;
}

static uint32
prescan_query(Prescan *prescan, Query *query)
{
	uint32 sources = 0;
	int windows = prescan->windows;
	ListCell *cell;

	check_stack_depth();
	foreach(cell, query->cteList)
	{
		CommonTableExpr *cte = lfirst(cell);

		note_prospect(prescan, cte->cterecursive ? PROSPECT_RECURSION : PROSPECT_CTE);
		if (picks_arbitrary_paths(cte))
			note_prospect(prescan, PROSPECT_ARBITRARY);
		prescan_query(prescan, castNode(Query, cte->ctequery));
	}
	foreach(cell, query->rtable)
	{
		uint32 source = prescan_entry(prescan, lfirst_node(RangeTblEntry, cell));

		if (lfirst_node(RangeTblEntry, cell)->rtekind == RTE_SUBQUERY &&
			(query->limitCount != NULL || query->limitOffset != NULL))
			note_prospect(prescan, PROSPECT_CORRELATION);
		if (source != 0)
			sources = hash_combine(sources, source);
	}

	if (prescan->windows > windows && settings.enable_framing &&
		query->jointree->quals != NULL)
		note_prospect(prescan, PROSPECT_WINDOW);
	prescan->windows += query->hasWindowFuncs;

	prescan->has_join |=
		query->hasSubLinks || query->commandType != CMD_SELECT ||
		(query->jointree->fromlist != NIL && sole_from_item(query) == 0);
	if (query->hasSubLinks)
	{
		note_prospect(prescan, PROSPECT_CORRELATION);
		query_tree_walker(query, prescan_sublinks, prescan,
						  QTW_IGNORE_RC_SUBQUERIES | QTW_IGNORE_JOINALIASES);
	}
	return sources;
}

Prospect
prescan_statement(Query *statement)
{
	Prescan prescan;

	prescan.prospect = PROSPECT_NONE;
	prescan.count = prescan.windows = 0;
	prescan.has_join = prescan.has_grouped_subquery = false;
	prescan_query(&prescan, statement);
	if (prescan.has_join && prescan.has_grouped_subquery &&
		settings.enable_fetch_by_key)
		note_prospect(&prescan, PROSPECT_GROUPING);
	return prescan.prospect;
}
