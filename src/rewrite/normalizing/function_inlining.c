/*
 * function_inlining.c
 *		CTEs within set-returning SQL functions.
 *
 * Other functions plan their own statements, and so come through our hook.  These
 * become part of the calling statement, but only once core is planning it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/syscache.h"

#include "base/attempt.h"
#include "base/hashing.h"
#include "base/other_extensions.h"
#include "rewrite/narrowing/graph_analysis.h"
#include "rewrite/narrowing/narrow.h"
#include "rewrite/normalizing/function_inlining.h"

typedef struct Expansion
{
	Planning *planning;
	Query *statement;
} Expansion;

bool
may_expand_function(const RangeTblEntry *rte)
{
	FuncExpr *call;
	HeapTuple tuple;
	Form_pg_proc function;
	bool expandable;

	if (rte->rtekind != RTE_FUNCTION || list_length(rte->functions) != 1)
		return false;
	call = (FuncExpr *) linitial_node(RangeTblFunction, rte->functions)->funcexpr;
	if (!IsA(call, FuncExpr) || !call->funcretset || call->funcid < FirstNormalObjectId)
		return false;

	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(call->funcid));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", call->funcid);
	function = (Form_pg_proc) GETSTRUCT(tuple);
	expandable = function->prolang == SQLlanguageId &&
				 function->provolatile != PROVOLATILE_VOLATILE;
	ReleaseSysCache(tuple);
	return expandable;
}

static void
expand_function(Expansion *expansion, RangeTblEntry *rte)
{
	PlannerGlobal *glob = makeNode(PlannerGlobal);
	PlannerInfo *root = makeNode(PlannerInfo);
	RangeTblEntry call = *rte;

	glob->boundParams = expansion->planning->bound_params;
	root->glob = glob;
	root->parse = expansion->statement;

	/* This puts named and default arguments in their places. */
	call.functions = (List *) eval_const_expressions(root, (Node *) rte->functions);
	call.subquery = inline_set_returning_function(root, &call);
	if (call.subquery == NULL || may_order_approximately(call.subquery) ||
		result_depends_on_hashing(call.subquery))
		return;

	/* The function stays in the entry, since a whole-row Var takes its type from it. */
	call.rtekind = RTE_SUBQUERY;
	*rte = call;
}

static bool
find_calls(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, find_calls, context,
								 QTW_EXAMINE_RTES_BEFORE);
	if (!IsA(node, RangeTblEntry))
		return expression_tree_walker(node, find_calls, context);

	if (may_expand_function((RangeTblEntry *) node))
		expand_function(context, (RangeTblEntry *) node);
	return false;
}

static bool
has_call(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, has_call, context,
								 QTW_EXAMINE_RTES_BEFORE);
	if (IsA(node, RangeTblEntry))
		return may_expand_function((RangeTblEntry *) node);
	return expression_tree_walker(node, has_call, context);
}

static void
expand_statement(void *argument)
{
	find_calls((Node *) ((Expansion *) argument)->statement, argument);
}

static List *
find_expansions(RewriteContext *context)
{
	return has_call((Node *) context->base->query, NULL)
			   ? list_make1(make_site(BAR_NONE))
			   : NIL;
}

static Candidate *
expand_functions(RewriteContext *context, List *sites)
{
	Planning *planning = context->planning;
	int ctes_in_sight = list_length(candidate_inventory(planning, context->base)->ctes);
	Candidate *candidate = copy_candidate(planning, context->base);
	Expansion expansion = {.planning = planning, .statement = candidate->query};
	bool is_narrowed;

	if (!attempt(expand_statement, &expansion))
		return NULL;

	is_narrowed = narrow_recursions(planning, candidate->query) ||
				  planning->original != planning->as_written;
	if (list_length(candidate_inventory(planning, candidate)->ctes) > ctes_in_sight)
	{
		candidate->has_narrowed_recursion =
			is_narrowed || may_search_graphs(candidate_inventory(planning, candidate));
		candidate->may_gain_estimates = true;
	}
	return candidate;
}

const Rewrite function_inlining = {
	.find_sites = find_expansions,
	.apply = expand_functions,
};
