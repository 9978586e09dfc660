/*
 * page_path.c
 *		How far below a Limit its rows could be chosen.
 *
 * A left join returns at least one row for each of its preserved side.  So if the
 * sort keys are that side's, the first n rows of the join come from its first n.  So
 * do the first n groups, if the join's rows are grouped by that side's primary key.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "analysis/constants.h"
#include "base/compat.h"
#include "base/plan_kinds.h"
#include "postplan/paging/page_path.h"
#include "postplan/plan_tools.h"
#include "postplan/primary_keys.h"

/* Each row of its input leads to one, in the same order. */
static Plan **
projected_input(Plan *plan)
{
	if (plan->qual != NIL)
		return NULL;
	if (IsA(plan, SubqueryScan))
		return &((SubqueryScan *) plan)->subplan;
	if (IsA(plan, Material) || IsA(plan, Memoize) || IsA(plan, Hash) ||
		(IsA(plan, Result) && ((Result *) plan)->resconstantqual == NULL))
		return outerPlan(plan) ? &outerPlan(plan) : NULL;
	return NULL;
}

static Plan *
below_projections(Plan *plan)
{
	while (projected_input(plan) != NULL)
		plan = *projected_input(plan);
	return plan;
}

static bool
is_plain_agg(const Plan *plan)
{
	return IsA(plan, Agg) && ((const Agg *) plan)->aggstrategy == AGG_PLAIN &&
		   ((const Agg *) plan)->groupingSets == NIL;
}

static bool
returns_one_row(Plan *plan)
{
	plan = below_projections(plan);
	return plan->qual == NIL &&
		   (is_plain_agg(plan) ||
			(IsA(plan, Result) && ((Result *) plan)->resconstantqual == NULL));
}

static bool
returns_one_row_at_most(Plan *plan)
{
	Limit *limit = (Limit *) below_projections(plan);
	Const *count = IsA(limit, Limit) ? (Const *) limit->limitCount : NULL;

	if (count == NULL)
		return is_plain_agg(&limit->plan);
	return limit->limitOption == LIMIT_OPTION_COUNT && IsA(count, Const) &&
		   !count->constisnull && DatumGetInt64(count->constvalue) == 1;
}

/* The side of which the join drops no row, or NULL. */
static Plan **
preserved_side(Join *join)
{
	Plan *plan = &join->plan;

	if (plan->qual != NIL)
		return NULL;
	if (join->jointype == JOIN_RIGHT)
		return &innerPlan(plan);
	if (join->jointype == JOIN_LEFT ||
		(join->jointype == JOIN_INNER && IsA(join, NestLoop) && join->joinqual == NIL &&
		 returns_one_row(innerPlan(plan))))
		return &outerPlan(plan);
	return NULL;
}

static bool
may_repeat_rows(Join *join)
{
	return join->jointype == JOIN_RIGHT ||
		   !(join->inner_unique || returns_one_row_at_most(innerPlan(join)));
}

/* Makes the Vars of one input OUTER_VARs, and fails on whatever else may vary. */
static bool
redirect_to_input(Node *node, void *context)
{
	Var *var = (Var *) node;

	if (node == NULL)
		return false;
	if (IsA(node, SubPlan) || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
		(IsA(node, Param) && ((Param *) node)->paramkind != PARAM_EXTERN))
		return true;
	if (!IsA(node, Var))
		return expression_tree_walker(node, redirect_to_input, context);

	if (var->varno != *(int *) context || var->varattno <= 0)
		return true;
	var->varno = OUTER_VAR;
	return false;
}

/* As many of the leading keys as can be computed from that input of the node alone. */
static List *
keys_below(List *keys, Plan *plan, Plan **input)
{
	int varno = input == &innerPlan(plan) ? INNER_VAR : OUTER_VAR;
	List *below = NIL;
	ListCell *cell;

	if (IsA(plan, SubqueryScan))
		varno = (int) ((Scan *) plan)->scanrelid;
	foreach(cell, keys)
	{
		SortKey *key = lfirst(cell);
		Node *value = substitute_columns(key->value, OUTER_VAR, plan->targetlist);

		if (redirect_to_input(value, &varno))
			break;
		below = lappend(below, sort_key_like(key, value));
	}
	return below;
}

/* The order that the join needs of that input, or NIL if we could not sort by it. */
static List *
merge_keys(MergeJoin *join, Plan **input)
{
	bool is_outer = input == &outerPlan(join);
	List *keys = NIL;
	ListCell *cell;

	foreach(cell, join->mergeclauses)
	{
		int i = foreach_current_index(cell);
		OpExpr *clause = lfirst_node(OpExpr, cell);
		Node *value = copyObjectImpl(list_nth(clause->args, is_outer ? 0 : 1));
		Oid types[2];
		Oid less;

		op_input_types(clause->opno, &types[0], &types[1]);
		less = get_opfamily_member(join->mergeFamilies[i], types[!is_outer],
								   types[!is_outer],
								   merges_descending(join, i) ? BTGreaterStrategyNumber
															  : BTLessStrategyNumber);
		if (!OidIsValid(less) ||
			redirect_to_input(value, &(int){is_outer ? OUTER_VAR : INNER_VAR}))
			return NIL;
		keys = lappend(keys, make_sort_key(value, less, join->mergeCollations[i],
										   join->mergeNullsFirst[i]));
	}
	return keys;
}

/* Moves the end of the path to an input of its node, if a key and the order allow. */
static bool
step_to(PagePath *path, Plan **input)
{
	Plan *plan = *path->input;
	List *keys = keys_below(path->keys, plan, input);
	List *order = keys_below(path->order, plan, input);

	if ((keys == NIL && path->keys != NIL) ||
		list_length(order) < list_length(path->order))
		return false;
	if (list_length(keys) < list_length(path->keys))
		path->needs_ties = true;

	path->nodes = lappend(list_copy(path->nodes), plan);
	path->input = input;
	path->keys = keys;
	path->order = order;
	path->group_keys = columns_below(path->group_keys, plan, *input);
	return true;
}

/*
 * Without keys, the page is whatever comes first, so the join must keep the order.
 *
 * Two merge joins may rely on one sort.  Each then needs a prefix of its keys, apart
 * from those that are constant, so their keys in a row are enough for both.
 */
static bool
step_below_join(PagePath *path, Join *join)
{
	Plan **side = preserved_side(join);
	List *order;

	if (side == NULL || (path->is_in_workers && join->jointype != JOIN_LEFT) ||
		(path->keys == NIL && (IsA(join, HashJoin) || join->jointype == JOIN_RIGHT)) ||
		!step_to(path, side))
		return false;

	path->is_exact &= !may_repeat_rows(join);
	if (!IsA(join, MergeJoin) || path->keys == NIL)
		return true;
	order = merge_keys((MergeJoin *) join, side);
	path->order = list_concat(order, path->order);
	return order != NIL;
}

static bool
is_known_bound(const Node *bound)
{
	return bound == NULL ||
		   (IsA(bound, Const) && !((const Const *) bound)->constisnull);
}

/*
 * Each worker then chooses the best of its own rows.  It gets nothing new to compute,
 * which might not be safe there.
 */
static bool
step_into_workers(PagePath *path, Plan *gather)
{
	ListCell *cell;

	if (!is_known_bound(path->limit->limitCount) ||
		!is_known_bound(path->limit->limitOffset) || !step_to(path, &outerPlan(gather)))
		return false;
	foreach(cell, path->keys)
	{
		if (!IsA(((SortKey *) lfirst(cell))->value, Var))
			return false;
	}
	path->is_exact = false;
	path->is_in_workers = true;
	return true;
}

/*
 * HAVING could drop the groups of the rows that are chosen.  A node that wants its
 * input sorted needs only each group's rows together, and that the joins see to.
 */
static bool
step_below_grouping(PagePath *path, Plan *plan)
{
	List *keys = plain_group_keys(plan);

	if (keys == NIL || plan->qual != NIL || path->keys == NIL ||
		!step_to(path, &outerPlan(plan)))
		return false;

	path->group_keys =
		path->is_grouped ? list_intersection(path->group_keys, keys) : keys;
	path->is_grouped = true;
	path->is_exact = false;
	return true;
}

/* Takes a step through a node that is no join. */
static bool
step_through(PagePath *path, Plan *plan)
{
	if ((IsA(plan, Sort) || IsA(plan, IncrementalSort)) && path->keys != NIL)
	{
		path->order = IsA(plan, Sort)
						  ? NIL
						  : list_truncate(keys_of_sort((Sort *) plan),
										  ((IncrementalSort *) plan)->nPresortedCols);
		return step_to(path, &outerPlan(plan));
	}
	if (IsA(plan, Gather))
		return path->keys != NIL && step_into_workers(path, plan);
	if (IsA(plan, GatherMerge) && path->keys != NIL)
	{
		path->order = keys_of_gather_merge((GatherMerge *) plan);
		return step_into_workers(path, plan);
	}
	if (IsA(plan, Agg) || IsA(plan, Group))
		return step_below_grouping(path, plan);
	return projected_input(plan) != NULL && step_to(path, projected_input(plan));
}

/* Goes down to the input of the Limit's Sort, if it has one, and takes its keys. */
static void
step_below_sort(PagePath *path)
{
	PagePath below = *path;

	for (;;)
	{
		Plan *plan = *below.input;

		if (IsA(plan, Sort))
		{
			below.keys = keys_of_sort((Sort *) plan);
			if (step_to(&below, &outerPlan(plan)))
				*path = below;
			return;
		}
		if (IsA(plan, GatherMerge) ? !step_into_workers(&below, plan)
								   : !step_through(&below, plan))
			return;
	}
}

/* Sorting fewer rows, for a merge join, is part of the gain. */
static void
step_below_buffers(PagePath *path)
{
	Plan *plan = *path->input;

	while ((IsA(plan, Hash) || IsA(plan, Material) || IsA(plan, Sort)) &&
		   step_through(path, plan))
		plan = *path->input;
}

/*
 * Is no group made from two rows of the input?  One that is would lose some of its
 * rows:
 *
 *		SELECT m.town, count(*) FROM m LEFT JOIN p ... GROUP BY 1 ORDER BY 1 LIMIT 3
 */
static bool
keeps_groups_whole(PlannedStmt *stmt, const PagePath *path)
{
	Plan *plan = *path->input;
	List *keys = path->group_keys;

	if (!path->is_grouped)
		return true;
	for (; projected_input(plan) != NULL; plan = *projected_input(plan))
		keys = columns_below(keys, plan, *projected_input(plan));
	return scans_primary_key(stmt, plan, keys);
}

static bool
is_fixed_bound(Node *bound)
{
	return bound == NULL || is_constant_expression(bound);
}

PagePath *
find_page_path(PlannedStmt *stmt, Limit *limit)
{
	PagePath path = {.limit = limit,
					 .input = &outerPlan(limit),
					 .needs_ties = limit->limitOption == LIMIT_OPTION_WITH_TIES,
					 .is_exact = true};
	PagePath *best = NULL;

	if (limit->limitCount == NULL || !is_fixed_bound(limit->limitCount) ||
		!is_fixed_bound(limit->limitOffset))
		return NULL;

	step_below_sort(&path);
	if (path.needs_ties && path.keys == NIL)
		return NULL;

	for (;;)
	{
		Plan *plan = *path.input;

		if (!is_join(plan))
		{
			if (!step_through(&path, plan))
				return best;
			continue;
		}
		if (!step_below_join(&path, (Join *) plan) ||
			(best != NULL && list_length(path.keys) < list_length(best->keys)))
			return best;

		step_below_buffers(&path);
		if (!keeps_groups_whole(stmt, &path))
			continue;
		best = palloc(sizeof(PagePath));
		*best = path;
		best->is_exact &= !best->needs_ties;
	}
}
