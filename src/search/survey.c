/*
 * survey.c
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

#include "base/settings.h"
#include "rewrite/normalizing/function_inlining.h"
#include "search/survey.h"

/* With more subqueries than this, we assume that some are alike. */
#define MAX_COMPARED 32

typedef struct Survey
{
	Prospect prospect;
	int count;
	struct
	{
		Query *query;
		uint32 sources; /* a hash of what it reads; zero for nothing */
	} subqueries[MAX_COMPARED];
} Survey;

static uint32 survey_query(Survey *survey, Query *query);

static void
note_prospect(Survey *survey, Prospect prospect)
{
	survey->prospect = Max(survey->prospect, prospect);
}

/* The aliases within a sublink could make equal() overlook a likeness. */
static bool
may_be_merged(Query *a, Query *b)
{
	return ((a->hasAggs && b->hasAggs) || (a->hasSubLinks && b->hasSubLinks) ||
			equal(a->jointree, b->jointree)) &&
		   !contain_vars_of_level((Node *) a, 1) &&
		   !contain_vars_of_level((Node *) b, 1);
}

static uint32
survey_subquery(Survey *survey, Query *query)
{
	uint32 sources = survey_query(survey, query);

	if (sources == 0 || survey->prospect >= PROSPECT_REPEATS ||
		!(settings.enable_reuse || settings.enable_fusion))
		return sources;

	for (int i = 0; i < survey->count; i++)
	{
		if (survey->subqueries[i].sources == sources &&
			may_be_merged(survey->subqueries[i].query, query))
			note_prospect(survey, PROSPECT_REPEATS);
	}

	if (survey->count == MAX_COMPARED)
		note_prospect(survey, PROSPECT_REPEATS);
	else
	{
		survey->subqueries[survey->count].query = query;
		survey->subqueries[survey->count++].sources = sources;
	}
	return sources;
}

static bool
survey_sublinks(Node *node, void *context)
{
	Survey *survey = context;

	if (node == NULL || IsA(node, Var))
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, survey_sublinks, context);

	survey_subquery(survey, (Query *) node);
	return false;
}

/* Returns a hash of what the entry reads. */
static uint32
survey_entry(Survey *survey, RangeTblEntry *rte)
{
	switch (rte->rtekind)
	{
		case RTE_RELATION:
			return rte->relkind == RELKIND_VIEW ? 0 : rte->relid;
		case RTE_SUBQUERY:
			if (rte->lateral)
				note_prospect(survey, PROSPECT_CORRELATION);
			return survey_subquery(survey, rte->subquery);
		case RTE_FUNCTION:
			if (survey->prospect < PROSPECT_CTE && may_expand_function(rte))
				note_prospect(survey, PROSPECT_CTE);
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
survey_query(Survey *survey, Query *query)
{
	uint32 sources = 0;
	ListCell *cell;

	check_stack_depth();
	foreach(cell, query->cteList)
	{
		CommonTableExpr *cte = lfirst(cell);

		note_prospect(survey, cte->cterecursive ? PROSPECT_RECURSION : PROSPECT_CTE);
		if (picks_arbitrary_paths(cte))
			note_prospect(survey, PROSPECT_ARBITRARY);
		survey_query(survey, castNode(Query, cte->ctequery));
	}
	foreach(cell, query->rtable)
	{
		uint32 source = survey_entry(survey, lfirst_node(RangeTblEntry, cell));

		if (source != 0)
			sources = hash_combine(sources, source);
	}

	if (query->hasSubLinks)
	{
		note_prospect(survey, PROSPECT_CORRELATION);
		query_tree_walker(query, survey_sublinks, survey,
						  QTW_IGNORE_RC_SUBQUERIES | QTW_IGNORE_JOINALIASES);
	}
	return sources;
}

Prospect
survey_statement(Query *statement)
{
	Survey survey;

	survey.prospect = PROSPECT_NONE;
	survey.count = 0;
	survey_query(&survey, statement);
	return survey.prospect;
}
