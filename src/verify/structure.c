/*
 * structure.c
 *		Checking, from the top down, that each node has what it refers to.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "base/plan_walker.h"
#include "verify/check.h"
#include "verify/two_phase.h"

/* Where a parameter gets its value, or a producer is listed. */
typedef struct Source
{
	CheckedNode *node; /* NULL if it is not in scope */
	Plan *gather;	   /* the one above that node, if any */
	bool changes;	   /* are the nodes that use it rescanned for each new value? */
} Source;

/* Where the walk stands. */
typedef struct CheckPosition
{
	CheckedNode *node;
	Plan *gather;	   /* the nearest above, if it launches workers */
	bool below_gather; /* is there a Gather above, within this subplan? */
} CheckPosition;

typedef struct StructureCheck
{
	Check *check;
	CheckPosition place;
	Source *params;
	int param_count;
	bool *producer_in_scope; /* by plan_id */
	bool *subplan_checked;	 /* by plan_id */
	bool classifiable;
} StructureCheck;

static bool check_node(Plan **link, void *context);

static CheckedNode *
add_node(StructureCheck *walk, Plan *plan)
{
	Check *check = walk->check;
	CheckedNode *node = palloc0(sizeof(CheckedNode));
	int id = plan->plan_node_id;

	node->finding.plan = plan;
	node->finding.parent = (Finding *) walk->place.node;
	node->finding.distribution = DISTRIBUTION_UNKNOWN;
	node->kind = node_kind(plan);
	check->nodes = lappend(check->nodes, node);
	check->has_phases |= node->kind->role == ROLE_GATHER || is_partial_aggregate(plan);

	if (id >= check->id_limit)
	{
		int limit = 2 * id;

		check->nodes_by_id =
			repalloc(check->nodes_by_id, limit * sizeof(CheckedNode *));
		while (check->id_limit < limit)
			check->nodes_by_id[check->id_limit++] = NULL;
	}

	/* Workers find a node's shared state by its id. */
	if (id < 0 || check->nodes_by_id[id] != NULL)
	{
		violate(node, VIOLATION_DUPLICATE_ID);
		walk->classifiable = false;
	}
	else
		check->nodes_by_id[id] = node;
	return node;
}

static bool
param_exists(const StructureCheck *walk, int param)
{
	return param >= 0 && param < walk->param_count;
}

/* Brings a parameter into scope, and adds it to a list for end_scope(). */
static void
supply(StructureCheck *walk, int param, bool changes, List **scope)
{
	if (!param_exists(walk, param))
		violate(walk->place.node, VIOLATION_NO_PARAMETER_SOURCE);
	else if (walk->params[param].node == NULL)
	{
		walk->params[param] = (Source){walk->place.node, walk->place.gather, changes};
		*scope = lappend_int(*scope, param);
	}
}

static void
supply_all(StructureCheck *walk, List *params, bool changes, List **scope)
{
	ListCell *cell;

	foreach(cell, params)
		supply(walk, lfirst_int(cell), changes, scope);
}

static void
end_scope(StructureCheck *walk, List *scope)
{
	ListCell *cell;

	foreach(cell, scope)
		walk->params[lfirst_int(cell)].node = NULL;
	list_free(scope);
}

static bool
gather_sends(const Plan *gather, int param)
{
	return bms_is_member(param, IsA(gather, Gather)
									? ((const Gather *) gather)->initParam
									: ((const GatherMerge *) gather)->initParam);
}

/* A node that is not told of a new value may return the rows for the old one. */
static void
check_watchers(CheckedNode *user, const Source *source, int param)
{
	/* Core does not count pruning steps and run conditions among a node's uses. */
	if (user->kind->role == ROLE_APPEND || user->kind->role == ROLE_WINDOW)
		return;

	for (CheckedNode *node = user; node != source->node;
		 node = (CheckedNode *) node->finding.parent)
	{
		const Plan *plan = node->finding.plan;

		/* Core moves a removed node's initplans to its child, not their parameters. */
		if (!bms_is_member(param, plan->allParam) && plan->initPlan == NIL)
			violate(node, VIOLATION_PARAMETER_NOT_WATCHED);
	}
}

static bool
subplan_sets_param(SubPlan *subplan, void *param)
{
	return list_member_int(subplan->setParam, *(int *) param);
}

static void
check_param(StructureCheck *walk, int param, Violation if_absent)
{
	CheckedNode *node = walk->place.node;
	const Source *source = param_exists(walk, param) ? &walk->params[param] : NULL;

	if (source == NULL || source->node == NULL)
	{
		/* In SET (a, b) = (SELECT ...), the source stands beside its uses. */
		if (!plan_visit_subplans(walk->check->stmt, node->finding.plan,
								 subplan_sets_param, &param))
			violate(node, if_absent);
	}
	else if (walk->place.gather != NULL && source->gather != walk->place.gather &&
			 !gather_sends(walk->place.gather, param))
		violate(node, VIOLATION_PARAMETER_NOT_SENT);
	else if (source->changes)
		check_watchers(node, source, param);
}

static bool
subplan_exists(const StructureCheck *walk, int plan_id)
{
	PlannedStmt *stmt = walk->check->stmt;

	return plan_id >= 1 && plan_id <= list_length(stmt->subplans) &&
		   *subplan_link(stmt, plan_id) != NULL;
}

static void
check_subplan(StructureCheck *walk, const SubPlan *subplan)
{
	CheckPosition place = walk->place;
	List *scope = NIL;
	Plan **link;

	if (!subplan_exists(walk, subplan->plan_id))
	{
		violate(place.node, VIOLATION_NO_SUBPLAN);
		return;
	}
	link = subplan_link(walk->check->stmt, subplan->plan_id);
	if (place.gather != NULL && !(*link)->parallel_safe)
		violate(place.node, VIOLATION_SUBPLAN_NOT_SENT);
	if (subplan->subLinkType != CTE_SUBLINK)
		place.node->subplans = lappend_int(place.node->subplans, subplan->plan_id);

	/* Each partition of a table has a copy of the table's filter. */
	if (walk->subplan_checked[subplan->plan_id])
		return;
	walk->subplan_checked[subplan->plan_id] = true;

	supply_all(walk, subplan->parParam, true, &scope);
	walk->place.below_gather = false;
	check_node(link, walk);
	walk->place = place;
	end_scope(walk, scope);
}

static bool
check_expression(Node *node, void *context)
{
	StructureCheck *walk = context;

	if (node == NULL || IsA(node, Var) || IsA(node, Const))
		return false;

	/* Most of a plan's expressions are bare columns in target lists. */
	if (IsA(node, List))
	{
		ListCell *cell;

		foreach(cell, (List *) node)
		{
			Node *item = lfirst(cell);

			if (item != NULL && IsA(item, TargetEntry))
				item = (Node *) ((TargetEntry *) item)->expr;
			if (item != NULL && !IsA(item, Var))
				check_expression(item, walk);
		}
		return false;
	}

	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		check_param(walk, ((Param *) node)->paramid, VIOLATION_NO_PARAMETER_SOURCE);
	else if (IsA(node, SubPlan))
	{
		SubPlan *subplan = (SubPlan *) node;
		List *scope = NIL;

		check_subplan(walk, subplan);
		check_expression((Node *) subplan->args, walk);
		supply_all(walk, subplan->paramIds, false, &scope);
		check_expression(subplan->testexpr, walk);
		end_scope(walk, scope);
		return false;
	}
	return expression_tree_walker(node, check_expression, walk);
}

static void
set_producers_in_scope(StructureCheck *walk, List *initplans, bool in_scope)
{
	ListCell *cell;

	foreach(cell, initplans)
	{
		SubPlan *initplan = lfirst_node(SubPlan, cell);

		if (initplan->subLinkType == CTE_SUBLINK &&
			subplan_exists(walk, initplan->plan_id))
			walk->producer_in_scope[initplan->plan_id] = in_scope;
	}
}

static void
check_reader(StructureCheck *walk, CheckedNode *node)
{
	int plan_id = producer_read_by(node->finding.plan);

	if (!subplan_exists(walk, plan_id) || !walk->producer_in_scope[plan_id] ||
		!producer_suits_reader(*subplan_link(walk->check->stmt, plan_id),
							   node->finding.plan))
	{
		violate(node, VIOLATION_NO_PRODUCER);
		walk->classifiable = false;
	}
}

static bool
scans_temporary_table(const StructureCheck *walk, const CheckedNode *node)
{
	const RangeTblEntry *rte;
	Index relid;

	if (node->kind->role != ROLE_SCAN || IsA(node->finding.plan, BitmapAnd) ||
		IsA(node->finding.plan, BitmapOr))
		return false;
	relid = ((const Scan *) node->finding.plan)->scanrelid;
	if (relid == 0)
		return false;
	rte = rt_fetch(relid, walk->check->stmt->rtable);
	return rte->rtekind == RTE_RELATION &&
		   get_rel_persistence(rte->relid) == RELPERSISTENCE_TEMP;
}

static void
check_placement(StructureCheck *walk, CheckedNode *node)
{
	if (node->finding.plan->parallel_aware && !walk->place.below_gather)
		violate(node, VIOLATION_NO_GATHER);
	if (walk->place.gather != NULL &&
		(node->kind->leader_only || scans_temporary_table(walk, node)))
		violate(node, VIOLATION_LEADER_ONLY);

	/* Core gives only a parallel-aware node the shared memory to publish rows in. */
	if (walk->place.gather != NULL && node->kind->role == ROLE_PARALLEL_READER &&
		!node->finding.plan->parallel_aware)
		violate(node, VIOLATION_LEADER_ONLY);

	if (node->kind->role == ROLE_READER)
		check_reader(walk, node);
	else if (node->kind->role == ROLE_WORK_TABLE)
		check_param(walk, work_table_param(node->finding.plan), VIOLATION_NO_RECURSION);
}

static void
check_nested_loop_inputs(StructureCheck *walk, NestLoop *loop)
{
	List *scope = NIL;
	ListCell *cell;

	check_node(&outerPlan(loop), walk);
	foreach(cell, loop->nestParams)
		supply(walk, lfirst_node(NestLoopParam, cell)->paramno, true, &scope);
	check_node(&innerPlan(loop), walk);
	end_scope(walk, scope);
}

static void
check_inputs(StructureCheck *walk, CheckedNode *node)
{
	Plan *plan = node->finding.plan;

	if (node->kind->role == ROLE_GATHER)
	{
		walk->place.below_gather = true;
		if (IsA(plan, Gather) ? ((Gather *) plan)->num_workers > 0
							  : ((GatherMerge *) plan)->num_workers > 0)
			walk->place.gather = plan;
	}
	else if (node->kind->role == ROLE_PARALLEL_READER)
		walk->place = (CheckPosition){.node = node};

	if (IsA(plan, NestLoop))
		check_nested_loop_inputs(walk, (NestLoop *) plan);
	else
		plan_visit_children(plan, check_node, walk);
}

static bool
check_node(Plan **link, void *context)
{
	StructureCheck *walk = context;
	Plan *plan = *link;
	CheckPosition outer = walk->place;
	CheckedNode *node = add_node(walk, plan);
	List *scope = NIL;
	ListCell *cell;

	walk->place.node = node;

	/* An initplan may use the results of the others in its list. */
	if (node->kind->role == ROLE_RECURSION)
		supply(walk, work_table_param(plan), true, &scope);
	supply_all(walk, key_params(plan), true, &scope);
	foreach(cell, plan->initPlan)
		supply_all(walk, lfirst_node(SubPlan, cell)->setParam, false, &scope);
	set_producers_in_scope(walk, plan->initPlan, true);
	foreach(cell, plan->initPlan)
		check_subplan(walk, lfirst(cell));

	check_placement(walk, node);
	plan_visit_expressions(walk->check->stmt, plan, check_expression, walk);
	check_inputs(walk, node);

	set_producers_in_scope(walk, plan->initPlan, false);
	end_scope(walk, scope);
	walk->place = outer;
	return false;
}

bool
check_structure(Check *check)
{
	int subplan_limit = list_length(check->stmt->subplans) + 1;
	StructureCheck walk = {
		.check = check,
		.param_count = list_length(check->stmt->paramExecTypes),
		.producer_in_scope = palloc0(subplan_limit * sizeof(bool)),
		.subplan_checked = palloc0(subplan_limit * sizeof(bool)),
		.classifiable = true,
	};

	walk.params = palloc0(walk.param_count * sizeof(Source));
	check->id_limit = 32;
	check->nodes_by_id = palloc0(check->id_limit * sizeof(CheckedNode *));

	check_node(&check->stmt->planTree, &walk);
	return walk.classifiable;
}
