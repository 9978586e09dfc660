/*
 * sure_calls.c
 *		How often a subquery is called, where no estimate is needed to tell.
 *
 * The size of a table is no guess.  A subquery that runs for each of its rows need not
 * wait for its calls to pay for a spool, since they are going to.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "nodes/parsenodes.h"

#include "postplan/lookup/sure_calls.h"

typedef struct CallFinder
{
	SubPlan *subplan;
	bool for_each_input; /* does the expression run for each row that the node reads? */
} CallFinder;

static bool
always_calls(Node *node, void *context)
{
	CallFinder finder = *(CallFinder *) context;

	if (node == NULL || IsA(node, CaseExpr) || IsA(node, BoolExpr) ||
		(IsA(node, Aggref) && ((Aggref *) node)->aggfilter != NULL))
		return false;
	if (node == (Node *) finder.subplan)
		return finder.for_each_input;
	if (IsA(node, CoalesceExpr))
		return always_calls(linitial(((CoalesceExpr *) node)->args), &finder);
	finder.for_each_input |= IsA(node, Aggref);
	return expression_tree_walker(node, always_calls, &finder);
}

static double
rows_of_whole_table(const Plan *plan)
{
	while (IsA(plan, Sort) || IsA(plan, Material))
		plan = outerPlan(plan);
	return IsA(plan, SeqScan) && plan->qual == NIL ? plan->plan_rows : 0;
}

double
sure_calls(const Planning *planning, const Plan *caller, SubPlan *subplan)
{
	CallFinder finder = {subplan, !IsA(caller, Agg)};

	if ((planning->cursor_options & CURSOR_OPT_FAST_PLAN) ||
		!always_calls((Node *) caller->targetlist, &finder))
		return 0;
	if (IsA(caller, Agg) || (IsA(caller, Result) && outerPlan(caller) != NULL))
		return rows_of_whole_table(outerPlan(caller));
	return rows_of_whole_table(caller);
}
