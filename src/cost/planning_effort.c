/*
 * planning_effort.c
 *		Measuring and limiting the work of planning.
 *
 * Counting steps, unlike reading a clock, gives a statement the same plan on a
 * busy server as on an idle one.  The steps are priced in the planner's own
 * units, so that planning can be weighed against running.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "utils/array.h"

#include "analysis/foreign_tables.h"
#include "base/foreign_servers.h"
#include "context/planning.h"
#include "cost/planning_effort.h"

/* Each step takes about as long as processing this many rows. */
#define QUERY_LEVEL_EFFORT 200
#define SCAN_EFFORT 200
#define JOIN_EFFORT 100
#define REMOTE_ESTIMATE_EFFORT 2000

/* Estimating one test or element of a list, and walking one node of an expression. */
#define TEST_EFFORT 30
#define NODE_EFFORT 8

/* The price of a scan or a join includes this many of each. */
#define USUAL_TESTS 6
#define USUAL_NODES 40

static set_rel_pathlist_hook_type next_scan_hook;
static set_join_pathlist_hook_type next_join_hook;
static create_upper_paths_hook_type next_upper_hook;

static void
spend(double rows)
{
	Planning *planning = current_planning();

	if (planning == NULL)
		return;
	planning->effort += rows * cpu_tuple_cost;
	if (planning->effort_limit > 0 && planning->effort > planning->effort_limit)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg_internal("planning budget exceeded"));
}

static int
list_elements(Node *array)
{
	Const *constant = (Const *) array;
	ArrayType *values;

	if (IsA(array, ArrayExpr))
		return list_length(((ArrayExpr *) array)->elements);
	if (!IsA(array, Const) || constant->constisnull)
		return 1;
	values = DatumGetArrayTypeP(constant->constvalue);
	return ArrayGetNItems(ARR_NDIM(values), ARR_DIMS(values));
}

/* The number of selectivities that core works out for these conditions. */
static double
count_tests(List *conditions)
{
	double tests = 0;
	ListCell *cell;

	foreach(cell, conditions)
	{
		Node *test = lfirst(cell);

		if (IsA(test, RestrictInfo))
			test = (Node *) ((RestrictInfo *) test)->clause;
		if (IsA(test, BoolExpr))
			tests += count_tests(((BoolExpr *) test)->args);
		else if (IsA(test, ScalarArrayOpExpr))
			tests += list_elements(lsecond(((ScalarArrayOpExpr *) test)->args));
		else
			tests++;
	}
	return tests;
}

static void
spend_on_tests(double tests)
{
	if (tests > USUAL_TESTS)
		spend((tests - USUAL_TESTS) * TEST_EFFORT);
}

/* Each partition is a scan, with a copy of the conditions. */
static void
count_scan(PlannerInfo *root, RelOptInfo *rel, Index rtindex, RangeTblEntry *rte)
{
	if (next_scan_hook)
		next_scan_hook(root, rel, rtindex, rte);
	if (current_planning() == NULL)
		return;
	spend(SCAN_EFFORT);
	spend_on_tests(count_tests(rel->baserestrictinfo) + count_tests(rel->joininfo) / 2);
	if (rel->fdwroutine != NULL && uses_remote_estimates(rte->relid))
		spend(REMOTE_ESTIMATE_EFFORT);
}

static void
count_join(PlannerInfo *root, RelOptInfo *joinrel, RelOptInfo *outer, RelOptInfo *inner,
		   JoinType type, JoinPathExtraData *extra)
{
	if (next_join_hook)
		next_join_hook(root, joinrel, outer, inner, type, extra);
	spend(JOIN_EFFORT);
}

static void
count_query_level(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
				  RelOptInfo *output, void *extra)
{
	if (next_upper_hook)
		next_upper_hook(root, stage, input, output, extra);
	if (stage == UPPERREL_FINAL)
		spend(QUERY_LEVEL_EFFORT);
}

static bool
count_nodes(Node *node, void *context)
{
	double *excess = context;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
	{
		*excess -= USUAL_NODES * (list_length(((Query *) node)->rtable) + 1);
		return query_tree_walker((Query *) node, count_nodes, excess,
								 QTW_IGNORE_JOINALIASES);
	}
	*excess += 1;
	return !IsA(node, Var) && !IsA(node, Const) &&
		   expression_tree_walker(node, count_nodes, excess);
}

Cost
size_effort(Query *query)
{
	double excess = 0;

	count_nodes((Node *) query, &excess);
	return Max(excess, 0) * NODE_EFFORT * cpu_tuple_cost;
}

void
effort_install_hooks(void)
{
	next_scan_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = count_scan;
	next_join_hook = set_join_pathlist_hook;
	set_join_pathlist_hook = count_join;
	next_upper_hook = create_upper_paths_hook;
	create_upper_paths_hook = count_query_level;
}
