/*
 * late_columns.c
 *		Computing expensive columns only for the rows that a Limit returns.
 *
 * Core computes the select list below the Limit, and so for each row that OFFSET skips.
 * A column that it takes to be cheap it computes even below the Sort.  We pass up what
 * the column is computed from, and compute it above the Limit.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/planmain.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"

#include "analysis/column_use.h"
#include "base/plan_kinds.h"
#include "base/settings.h"
#include "postplan/paging/late_columns.h"
#include "postplan/paging/limit_pushdown.h"
#include "postplan/plan_tools.h"
#include "postplan/recost.h"

/*
 * In cpu_operator_costs.  Core draws the same line for what waits until after a sort.
 */
#define EXPENSIVE_COLUMN 10

/* The leader alone must not come to do more than its share with workers. */
#define MAX_SHARE_WITH_WORKERS 0.125

struct LateColumns
{
	Limit *limit;
	List *carriers;	 /* the Limit and the nodes below it that cannot compute */
	Plan *source;	 /* the node below those, which computes the columns */
	Bitmapset *keys; /* the columns that the carriers compare */
	bool sorts;
	bool has_workers;

	Bitmapset *columns;
	Cost cost_per_row;
};

static void
add_keys(LateColumns *late, int count, const AttrNumber *columns)
{
	for (int i = 0; i < count; i++)
		late->keys = bms_add_member(late->keys, columns[i]);
}

/* Could the node pass further columns up as they are?  Then it becomes a carrier. */
static bool
add_carrier(LateColumns *late, Plan *plan)
{
	if (IsA(plan, Sort) || IsA(plan, IncrementalSort))
	{
		add_keys(late, ((Sort *) plan)->numCols, ((Sort *) plan)->sortColIdx);
		late->sorts = true;
	}
	else if (IsA(plan, GatherMerge) && passes_columns_through(plan))
	{
		add_keys(late, ((GatherMerge *) plan)->numCols,
				 ((GatherMerge *) plan)->sortColIdx);
		late->has_workers = true;
	}
	else
		return false;
	late->carriers = lappend(late->carriers, plan);
	return true;
}

/* A column may use an initplan, which must be above the node that computes it. */
static bool
has_initplan_below_limit(const LateColumns *late)
{
	ListCell *cell;

	for_each_from(cell, late->carriers, 1)
	{
		if (((Plan *) lfirst(cell))->initPlan != NIL)
			return true;
	}
	return late->source->initPlan != NIL;
}

static bool
may_give_up_columns(Plan *source)
{
	return is_projection_capable_plan(source) && !IsA(source, ForeignScan) &&
		   !IsA(source, CustomScan) && !is_gather(source);
}

static void
choose_columns(LateColumns *late)
{
	ListCell *cell;

	foreach(cell, late->source->targetlist)
	{
		TargetEntry *entry = lfirst(cell);
		QualCost cost;

		if (IsA(entry->expr, Var) || IsA(entry->expr, Aggref) ||
			IsA(entry->expr, WindowFunc) || bms_is_member(entry->resno, late->keys))
			continue;
		cost_qual_eval_node(&cost, (Node *) entry->expr, NULL);
		if (cost.per_tuple > EXPENSIVE_COLUMN * cpu_operator_cost ||
			is_underpriced((Node *) entry->expr) || settings.debug_ignore_costs)
		{
			late->columns = bms_add_member(late->columns, entry->resno);
			late->cost_per_row += cost.per_tuple;
		}
	}
}

static double
rows_computed(const LateColumns *late)
{
	double wanted = rows_skipped(late->limit) + late->limit->plan.plan_rows;

	return IsA(llast(late->carriers), Sort) ? late->source->plan_rows
											: Min(wanted, late->source->plan_rows);
}

LateColumns *
find_late_columns(PlanEdit *edit, Limit *limit)
{
	LateColumns *late = palloc0(sizeof(LateColumns));

	late->limit = limit;
	late->carriers = list_make1(limit);
	add_keys(late, limit->uniqNumCols, limit->uniqColIdx);
	for (late->source = outerPlan(limit); add_carrier(late, late->source);)
		late->source = outerPlan(late->source);

	/* A Sort that is scanned again has its columns already. */
	if (late->sorts ? !node_context(edit->context, &limit->plan)->single_pass
					: limit->limitOffset == NULL)
		return NULL;
	if (!may_give_up_columns(late->source) || has_initplan_below_limit(late))
		return NULL;
	if (!settings.debug_ignore_costs &&
		limit->plan.plan_rows >=
			rows_computed(late) * (late->has_workers ? MAX_SHARE_WITH_WORKERS : 1))
		return NULL;

	choose_columns(late);
	return late->columns != NULL ? late : NULL;
}

/* Replaces what only the source knows with a column that it is given for that. */
static Node *
pass_inputs_up(Node *node, void *context)
{
	Plan *source = context;
	TargetEntry *entry;

	if (node == NULL)
		return NULL;
	if (!IsA(node, Var) && !IsA(node, Aggref) && !IsA(node, GroupingFunc) &&
		!IsA(node, WindowFunc))
		return expression_tree_mutator(node, pass_inputs_up, source);

	entry = tlist_member((Expr *) node, source->targetlist);
	if (entry == NULL)
	{
		entry = makeTargetEntry((Expr *) node,
								(AttrNumber) (list_length(source->targetlist) + 1),
								NULL, true);
		source->targetlist = lappend(source->targetlist, entry);
	}
	return (Node *) makeVarFromTargetEntry(OUTER_VAR, entry);
}

static void
move_column(Plan *source, Plan *result, AttrNumber column)
{
	TargetEntry *entry = get_tle_by_resno(source->targetlist, column);
	Node *value = (Node *) entry->expr;

	entry->expr = (Expr *) makeNullConst(exprType(value), exprTypmod(value),
										 exprCollation(value));
	get_tle_by_resno(result->targetlist, column)->expr =
		(Expr *) pass_inputs_up(value, source);
}

Plan *
postpone_columns(PlanEdit *edit, const LateColumns *late)
{
	Plan *limit = &late->limit->plan;
	Plan *result = (Plan *) makePlanOver(edit, Result, limit);
	int width = list_length(late->source->targetlist);
	int column = -1;
	List *inputs;
	ListCell *cell;

	late->source->targetlist = copyObject(late->source->targetlist);
	while ((column = bms_next_member(late->columns, column)) >= 0)
		move_column(late->source, result, (AttrNumber) column);

	inputs = list_copy_tail(late->source->targetlist, width);
	foreach(cell, late->carriers)
	{
		Plan *carrier = lfirst(cell);

		carrier->targetlist = list_concat_copy(
			carrier->targetlist, passthrough_target_list(inputs, OUTER_VAR));
	}

	result->initPlan = limit->initPlan;
	result->allParam = limit->allParam;
	result->parallel_safe = limit->parallel_safe;
	limit->initPlan = NIL;
	limit->extParam = bms_copy(limit->allParam);

	result->total_cost += late->cost_per_row * limit->plan_rows;
	recost_note_saving(edit, limit, late->cost_per_row * rows_computed(late));
	return result;
}

/* Core numbers each node before its inputs. */
bool
computes_late_columns(const Plan *plan)
{
	const Plan *limit = outerPlan(plan);

	return IsA(plan, Result) && limit != NULL && IsA(limit, Limit) &&
		   plan->plan_node_id > limit->plan_node_id;
}
