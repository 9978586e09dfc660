/*
 * guard_columns.c
 *		Columns that must be computed although nobody reads them.
 *
 * People guard data by raising an error, and count on a shared CTE to compute all
 * of its columns:
 *
 *		WITH auth AS (SELECT current_setting('app.tenant')) ... FROM orders, auth
 *		WITH c AS (SELECT *, require_access(owner) FROM orders) ...
 *
 * We take for a guard any error in a CTE of one row, and any call of a function that
 * is neither built in nor immutable.  Volatile calls are kept for other reasons.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "analysis/conditions.h"
#include "analysis/core_behavior.h"
#include "analysis/guard_columns.h"
#include "analysis/level_hazards.h"
#include "analysis/query_shape.h"
#include "analysis/row_count.h"

bool
is_guard_row(Cte *cte)
{
	Guards *known = &cte->body->guards;

	if (!known->knows_row)
		known->is_row = has_one_row_at_most(cte->body) &&
						query_may_raise(cte->body, cte->body->query);
	known->knows_row = true;
	return known->is_row;
}

void
keep_guard_rows(const Inventory *before, Inventory *after)
{
	int next = 0;
	ListCell *cell;

	foreach(cell, after->ctes)
	{
		Cte *cte = lfirst(cell);
		Cte *old =
			next < list_length(before->ctes) ? list_nth(before->ctes, next) : NULL;

		if (old == NULL || old->expr != cte->expr)
			continue;
		cte->body->guards.knows_row = old->body->guards.knows_row;
		cte->body->guards.is_row = old->body->guards.is_row;
		next++;
	}
}

/* Anywhere in the level, or in a CTE that it reads. */
static bool
contains_guard(QueryLevel *level)
{
	Guards *known = &level->guards;
	ListCell *cell;

	if (known->knows_any)
		return known->any;
	known->knows_any = true;

	check_stack_depth();
	known->any = expression_hazards((Node *) level->query, HAZARD_GUARDS);
	foreach(cell, level->children)
		known->any = known->any || contains_guard(lfirst(cell));
	foreach(cell, level->readers)
	{
		Cte *input = ((CteReader *) lfirst(cell))->cte;

		known->any = known->any || is_guard_row(input) || contains_guard(input->body);
	}
	return known->any;
}

static bool computes_guard(Node *node, void *context);

/* Once nothing refers to it, core drops a subquery's column, and a left join. */
static bool
refers_to_guard(const Var *var, QueryLevel *level)
{
	RangeTblEntry *rte;
	QueryLevel *source;

	for (Index up = 0; up < var->varlevelsup; up++)
		level = level->parent;
	rte = rt_fetch(var->varno, level->query->rtable);
	if (rte->rtekind == RTE_JOIN)
		return computes_guard(var->varattno > 0
								  ? list_nth(rte->joinaliasvars, var->varattno - 1)
								  : rte->joinaliasvars,
							  level);
	if (is_on_nullable_side(level->query, var->varno) && contains_guard(level))
		return true;

	source = source_at(level, var->varno);
	if (source == NULL)
		return computes_guard((Node *) list_make2(rte->functions, rte->values_lists),
							  level);
	if (source->body_of != NULL && !core_inlines(source->body_of))
		return false;
	return var->varattno > 0 ? bms_is_member(var->varattno, guard_columns(source))
							 : guard_columns(source) != NULL;
}

static bool
computes_guard(Node *node, void *context)
{
	QueryLevel *level = context;
	ListCell *cell;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return refers_to_guard((Var *) node, level);
	if (!IsA(node, Query))
		return node_hazards(node, HAZARD_GUARDS) ||
			   expression_tree_walker(node, computes_guard, level);

	/* Its references to this level. */
	foreach(cell, pull_vars_of_level(node, 1))
	{
		Var var = *lfirst_node(Var, cell);

		var.varlevelsup = 0;
		if (refers_to_guard(&var, level))
			return true;
	}
	return contains_guard(child_level(level, (Query *) node));
}

Bitmapset *
guard_columns(QueryLevel *level)
{
	Guards *known = &level->guards;
	ListCell *cell;

	if (known->knows_columns)
		return known->columns;
	known->knows_columns = true;

	check_stack_depth();
	if (level->body_of != NULL && is_guard_row(level->body_of))
		known->columns =
			bms_add_range(NULL, 1, ExecCleanTargetListLength(level->query->targetList));
	else if (level->query->setOperations != NULL)
	{
		foreach(cell, level->children)
		{
			if (((QueryLevel *) lfirst(cell))->rtindex != 0)
				known->columns =
					bms_add_members(known->columns, guard_columns(lfirst(cell)));
		}
	}
	else
	{
		foreach(cell, level->query->targetList)
		{
			TargetEntry *entry = lfirst(cell);

			if (!entry->resjunk && computes_guard((Node *) entry->expr, level))
				known->columns = bms_add_member(known->columns, entry->resno);
		}
	}
	return known->columns;
}
