/*
 * parallel_safety.c
 *		When a reader may run below a Gather.
 *
 * Besides what core asks of any parallel scan, three things change.  The whole
 * CTE is computed before the first row is used, the workers run ahead of whatever
 * consumes their rows, and the rows arrive in another order.
 */
#include "postgres.h"

#include "analysis/properties.h"
#include "base/compat.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"

#include "analysis/hazard.h"
#include "analysis/query_shape.h"
#include "analysis/replanning.h"
#include "analysis/row_order.h"
#include "base/with_list.h"
#include "paths/parallel_safety.h"

bool
rel_is_parallel_safe(PlannerInfo *root, RelOptInfo *rel)
{
	return is_parallel_safe(root, (Node *) rel->baserestrictinfo) &&
		   is_parallel_safe(root, (Node *) rel->reltarget->exprs);
}

CommonTableExpr *
reader_cte(PlannerInfo *root, const RelOptInfo *reader, Plan **producer)
{
	ReadCte cte = cte_read_by(root, planner_rt_fetch(reader->relid, root));

	*producer = cte.plan;
	return cte.expr;
}

/* Core plans CTEs and sublinks before it sets up the parent's relations. */
static bool
is_subplan(const PlannerInfo *level)
{
	return level->parent_root != NULL && level->parent_root->simple_rel_array == NULL;
}

bool
within_subplan(const PlannerInfo *root)
{
	for (; root != NULL; root = root->parent_root)
	{
		if (is_subplan(root))
			return true;
	}
	return false;
}

bool
is_in_join(const PlannerInfo *root)
{
	return level_has_joins(root) || (root->parent_root != NULL && !is_subplan(root) &&
									 is_in_join(root->parent_root));
}

/*
 * These would launch workers for each row or step, and need a new copy each time.
 *
 *		SELECT (WITH c AS MATERIALIZED (SELECT k * t.x AS y FROM u)
 *				SELECT sum(y) FROM c) FROM t
 */
static const Reason *
repetition_obstacle(const PlannerInfo *root, const RelOptInfo *item)
{
	if (!bms_is_empty(item->lateral_relids))
		return moot(because(REASON_CORRELATED));

	for (const PlannerInfo *level = root; level != NULL; level = level->parent_root)
	{
		if (level->hasRecursion && level->non_recursive_path != NULL)
			return because(REASON_IN_RECURSION);
		if (level != root && level->plan_params != NIL)
			return moot(because(REASON_CORRELATED));
	}
	return NULL;
}

static bool
returns_one_row(const Query *query)
{
	return query->hasAggs && query->groupClause == NIL && query->groupingSets == NIL;
}

static bool
arranges_rows(const Query *query)
{
	return query->hasAggs || query->groupClause != NIL ||
		   query->distinctClause != NIL || query->sortClause != NIL;
}

/*
 * SQL promises no order here either, but people count on these.
 *
 *		WITH c AS MATERIALIZED (SELECT generate_series(1, 100000)) TABLE c
 */
static bool
has_customary_order(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return ((Query *) node)->sortClause != NIL || ((Query *) node)->hasTargetSRFs ||
			   query_tree_walker((Query *) node, has_customary_order, context,
								 QTW_EXAMINE_RTES_BEFORE);
	if (IsA(node, RangeTblEntry))
	{
		RTEKind kind = ((RangeTblEntry *) node)->rtekind;

		return kind == RTE_CTE || kind == RTE_FUNCTION || kind == RTE_TABLEFUNC ||
			   kind == RTE_VALUES;
	}
	return !IsA(node, SubLink) &&
		   expression_tree_walker(node, has_customary_order, context);
}

static const char *
name_of_reader(PlannerInfo *root, const RelOptInfo *reader)
{
	return planner_rt_fetch(reader->relid, root)->ctename;
}

/* The planner cannot tell us yet where a subplan's rows will go, but the Query can. */
static const Reason *
order_obstacle_by_name(Planning *planning, const char *name)
{
	Properties *properties = statement_properties(planning);
	ListCell *cte;
	ListCell *reader;

	foreach(cte, properties->inventory->ctes)
	{
		foreach(reader, strcmp(((Cte *) lfirst(cte))->expr->ctename, name) == 0
							? ((Cte *) lfirst(cte))->readers
							: NIL)
		{
			const LevelProperties *orders =
				orders_of(properties, ((CteReader *) lfirst(reader))->level);

			if (orders->noticed_orders & ORDER_OF_PLAN)
				return plan_order_reason(orders);
		}
	}
	return NULL;
}

/*
 * Workers return their rows in any order.
 *
 *		SELECT string_agg(name, ',') FROM c WHERE costly(id)
 */
static const Reason *
order_obstacle(Planning *planning, PlannerInfo *root, List *readers)
{
	bool arranged = false;
	ListCell *cell;

	for (PlannerInfo *level = root; level != NULL; level = level->parent_root)
	{
		Node *part = order_showing_part(level->parse);

		if (part != NULL || (part = inexact_key(level->parse)) != NULL)
			return said_of("its query", order_reason(part));
		if (returns_one_row(level->parse))
			return NULL;
		arranged |= arranges_rows(level->parse);
		if (!is_subplan(level))
			continue;

		foreach(cell, readers)
		{
			const Reason *obstacle =
				order_obstacle_by_name(planning, name_of_reader(root, lfirst(cell)));

			if (obstacle != NULL)
				return said_of("the statement", obstacle);
		}
		break;
	}

	foreach(cell, arranged ? NIL : readers)
	{
		Plan *producer;

		if (has_customary_order(reader_cte(root, lfirst(cell), &producer)->ctequery,
								NULL))
			return because(REASON_CUSTOMARY_ORDER);
	}
	return NULL;
}

/* Does the level read all of its input before it returns a row? */
static bool
blocks(const PlannerInfo *level, bool presorted)
{
	return returns_one_row(level->parse) ||
		   (!presorted && (level->parse->hasAggs || level->query_pathkeys != NIL));
}

/*
 * An initplan that is used below a Gather runs when the Gather starts.
 *
 *		SELECT count(*) FROM c WHERE v > 9 AND k = (SELECT min(1 / k) FROM t)
 */
static bool
initplan_is_harmless(PlannerInfo *root, const SubPlan *initplan)
{
	PlannedStmt so_far = {.subplans = root->glob->subplans};
	Plan *plan = planner_subplan_get_plan(root, initplan);
	const Query *query =
		list_nth_node(PlannerInfo, root->glob->subroots, initplan->plan_id - 1)->parse;

	return (initplan->subLinkType == EXISTS_SUBLINK ||
			(returns_one_row(query) && !query->hasTargetSRFs)) &&
		   !plan_hazards(&so_far, plan, HAZARDS_OF_READING_AHEAD);
}

static bool
uses_harmful_initplan(Node *node, void *context)
{
	PlannerInfo *root = context;
	ListCell *cell;

	if (node == NULL)
		return false;
	if (!IsA(node, Param) || ((Param *) node)->paramkind != PARAM_EXEC)
		return expression_tree_walker(node, uses_harmful_initplan, root);

	for (PlannerInfo *level = root; level != NULL; level = level->parent_root)
	{
		foreach(cell, level->init_plans)
		{
			SubPlan *initplan = lfirst(cell);

			if (list_member_int(initplan->setParam, ((Param *) node)->paramid))
				return !initplan_is_harmless(root, initplan);
		}
	}
	return false;
}

/* The expressions of a level that can end up below a Gather. */
static List *
per_row_expressions(const PlannerInfo *level)
{
	Query *query = level->parse;
	List *results = list_make2(query->targetList, query->havingQual);

	if (!query->hasAggs)
		return list_make3(query->jointree, level->append_rel_list, results);
	return list_make4(query->jointree, level->append_rel_list,
					  get_sortgrouplist_exprs(query->groupClause, query->targetList),
					  pull_var_clause((Node *) results, PVC_INCLUDE_AGGREGATES |
															PVC_RECURSE_WINDOWFUNCS |
															PVC_INCLUDE_PLACEHOLDERS));
}

/*
 * Follows the rows up to the level that needs them all.  Sets *joined if they pass
 * through something that needs them all with some plans or data, but not others.
 *
 *		WITH c AS MATERIALIZED (SELECT 1 / (500 - id) FROM t) TABLE c LIMIT 1
 */
static const Reason *
early_stop_obstacle(PlannerInfo *root, bool presorted, bool *joined)
{
	for (PlannerInfo *level = root; level != NULL; level = level->parent_root)
	{
		Query *query = level->parse;

		if (level->hasPseudoConstantQuals)
			return because(REASON_MAY_BE_SKIPPED);
		if (uses_harmful_initplan((Node *) per_row_expressions(level), level))
			return because(REASON_INPUT_MAY_RAISE);

		*joined |= !only_unites(query->setOperations);
		if (blocks(level, presorted))
			break;
		if (limit_needed(query) || level->tuple_fraction > 0 ||
			query->distinctClause != NIL || query->hasWindowFuncs || is_subplan(level))
			return because(REASON_MAY_STOP_EARLY);
	}
	return NULL;
}

/*
 * With other costs, core may join in an order that tests other rows.
 *
 *		SELECT count(*) FROM c JOIN t USING (id) WHERE c.a / t.b > 1
 */
static const Reason *
join_obstacle(Planning *planning, PlannerInfo *root, List *readers)
{
	const Reason *obstacle = NULL;
	ListCell *cell;

	foreach(cell, readers)
	{
		if (obstacle == NULL)
			obstacle =
				replanning_obstacle_by_name(statement_properties(planning),
											name_of_reader(root, lfirst(cell)), false);
	}
	return said_of("it is joined, and the statement", obstacle);
}

static const Reason *
worker_obstacle(PlannerInfo *root, RelOptInfo *item)
{
	const Reason *obstacle = repetition_obstacle(root, item);

	if (obstacle == NULL && !rel_is_parallel_safe(root, item))
		obstacle = because(REASON_NOT_PARALLEL_SAFE);
	return obstacle;
}

static bool
is_presorted(const RelOptInfo *item)
{
	ListCell *cell;

	foreach(cell, item->pathlist)
	{
		if (((Path *) lfirst(cell))->pathkeys != NIL)
			return true;
	}
	return false;
}

const Reason *
parallel_obstacle(Planning *planning, PlannerInfo *root, RelOptInfo *item,
				  List *readers)
{
	const Reason *obstacle = worker_obstacle(root, item);
	bool joined = false;

	if (obstacle == NULL)
		obstacle = early_stop_obstacle(root, is_presorted(item), &joined);
	if (obstacle == NULL)
		obstacle = order_obstacle(planning, root, readers);
	/* A subquery that becomes cheaper may be joined in another way. */
	if (obstacle == NULL && (joined || is_in_join(root)))
		obstacle = join_obstacle(planning, root, readers);
	return obstacle;
}

bool
reader_may_have_gather(Planning *planning, PlannerInfo *root, RelOptInfo *reader)
{
	List *expressions =
		list_make2(extract_actual_clauses(reader->baserestrictinfo, false),
				   reader->reltarget->exprs);

	return !is_presorted(reader) &&
		   !uses_harmful_initplan((Node *) expressions, root) &&
		   worker_obstacle(root, reader) == NULL &&
		   order_obstacle(planning, root, list_make1(reader)) == NULL;
}
