/*
 * nested_loops.c
 *		Nested loops that look up their inner rows instead of filtering them all.
 *
 * Core picks such a loop when it expects a row or so on one side, which over a
 * CTE is often a guess.  Forcing a hash join instead would read the inner side
 * ahead, and lose if the guess was right.  A lookup does neither.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "analysis/hazard.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "context/decision.h"
#include "executor/lookup.h"
#include "postplan/lookup/lookup_keys.h"
#include "postplan/lookup/nested_loops.h"
#include "postplan/producers.h"
#include "postplan/recost.h"
#include "postplan/single_row.h"
#include "postplan/stability.h"

/* The share of an input's cost that may go on storing rows that nobody reads again. */
#define TRIAL_SHARE 0.05

#define LEAST_ROWS_TO_SORT 32

static Param *
param_for_outer_column(InnerView *view, Var *column)
{
	NestLoopParam *source = NULL;
	ListCell *cell;

	foreach(cell, view->params)
	{
		if (lfirst_node(NestLoopParam, cell)->paramval->varattno == column->varattno)
			source = lfirst(cell);
	}
	if (source == NULL)
	{
		source = makeNode(NestLoopParam);
		source->paramno = plan_edit_new_param(view->edit, column->vartype);
		source->paramval = copyObject(column);
		view->params = lappend(view->params, source);
	}
	return make_exec_param(source->paramno, (Node *) column);
}

Node *
restate_for_inner(Node *node, void *context)
{
	InnerView *view = context;
	Var *column = (Var *) node;

	if (node == NULL)
		return NULL;
	if (!IsA(node, Var))
		return expression_tree_mutator(node, restate_for_inner, context);
	if (column->varno == OUTER_VAR)
		return (Node *) param_for_outer_column(view, column);
	return (Node *) copyObject(
		get_tle_by_resno(view->inner_columns, column->varattno)->expr);
}

/* Makes inner the join's inner side, and passes it the parameters of its lookup. */
static void
connect_inner(NestLoop *join, Plan *inner, InnerView *view, const LookupPlan *lookup)
{
	Bitmapset *used = expression_params((Node *) lookup_plan_expressions(lookup));
	ListCell *cell;

	foreach(cell, view->params)
	{
		if (bms_is_member(lfirst_node(NestLoopParam, cell)->paramno, used))
			join->nestParams = lappend(join->nestParams, lfirst(cell));
	}

	inner->extParam = bms_add_members(inner->extParam, used);
	inner->allParam = bms_add_members(inner->allParam, used);
	innerPlan(join) = inner;
}

/* The inner side is now read once, and then probed for each outer row. */
static void
recost_join(PlanEdit *edit, NestLoop *join, const LookupPlan *lookup)
{
	Plan *plan = &join->join.plan;
	double probes = Max(outerPlan(join)->plan_rows, 1);
	Cost cost = outerPlan(join)->total_cost + innerPlan(join)->total_cost +
				innerPlan(join)->plan_rows * cpu_tuple_cost +
				probes * lookup_cost(lookup, plan->plan_rows / probes);

	if (lookup->clauses == NIL)
		cost += plan->total_cost * Min(SCANS_BEFORE_SORTING / probes, 1);
	recost_note_cost(edit, plan, cost);
}

static bool
has_only_columns(List *target_list)
{
	ListCell *cell;

	foreach(cell, target_list)
	{
		if (!IsA(lfirst_node(TargetEntry, cell)->expr, Var))
			return false;
	}
	return true;
}

/* The inner side's CteScan, if it can do the lookup in the CTE's own spool. */
static CteScan *
inner_reader(Plan *inner)
{
	/* A Material is worth keeping only if it spares the reader some work. */
	if (IsA(inner, Material) && inner->initPlan == NIL && outerPlan(inner)->qual == NIL)
		inner = outerPlan(inner);

	if (IsA(inner, CteScan) && has_only_columns(inner->targetlist))
		return (CteScan *) inner;
	return NULL;
}

static LookupPlan *
look_up_in_reader(PlanEdit *edit, NestLoop *join, CteScan *reader, bool eager,
				  const Reason **obstacle)
{
	PlannedCte *cte = plan_edit_find_cte(edit, reader->ctePlanId);
	Plan *inner = &reader->scan.plan;
	InnerView view = {.edit = edit, .inner_columns = inner->targetlist};
	List *join_conditions =
		(List *) restate_for_inner((Node *) join->join.joinqual, &view);
	LookupPlan *lookup =
		plan_lookup(edit, list_concat_copy(inner->qual, join_conditions), NULL,
					&cte->indexes, obstacle);

	if (lookup != NULL)
	{
		lookup->eager |= eager;
		connect_inner(join, inner, &view, lookup);
		reader_set_lookup(edit, reader, lookup);
	}
	return lookup;
}

/*
 * Unless core has put a Material over it, stock runs the inner side for each row.
 *
 *		SELECT * FROM t JOIN (SELECT * FROM u WHERE random() < 0.5) s ON s.k = t.k
 */
static const Reason *
spooling_obstacle(PlanEdit *edit, NestLoop *join)
{
	if (join->nestParams != NIL)
		return moot(
			said_of("the inner side of a nested loop", because(REASON_CORRELATED)));
	if (!IsA(innerPlan(join), Material) && caching_hazards(edit, innerPlan(join)))
		return said_of("the inner side of a nested loop",
					   because(REASON_NOT_REPEATABLE));
	return NULL;
}

static int
trial_rows(const Plan *inner, const LookupPlan *lookup)
{
	if (IsA(inner, Material) || (lookup != NULL && lookup->eager))
		return NO_TRIAL;
	return (int) Min(64 + TRIAL_SHARE * inner->total_cost / Max(cpu_tuple_cost, 1e-6),
					 UNLIMITED_TRIAL);
}

/*
 * Passing parameters would slow a loop over a few bands, or rates.  Over a CTE, few is
 * a guess.
 */
static bool
is_too_small_to_sort(PlanEdit *edit, Plan *inner)
{
	return inner->plan_rows < LEAST_ROWS_TO_SORT && !settings.debug_ignore_costs &&
		   plan_edit_cte_below(edit, inner) == NULL;
}

static LookupPlan *
look_up_in_new_spool(PlanEdit *edit, NestLoop *join, bool eager,
					 const Reason **obstacle)
{
	Plan *inner = innerPlan(join);
	InnerView view = {.edit = edit};
	List *indexes = NIL;
	LookupPlan *lookup;

	*obstacle = spooling_obstacle(edit, join);
	if (*obstacle != NULL)
		return NULL;

	view.inner_columns = passthrough_target_list(inner->targetlist, INDEX_VAR);
	lookup = plan_lookup(
		edit, (List *) restate_for_inner((Node *) join->join.joinqual, &view), NULL,
		&indexes, obstacle);
	if (lookup == NULL || (lookup->clauses == NIL && is_too_small_to_sort(edit, inner)))
		return NULL;

	lookup->eager |= eager;
	connect_inner(join,
				  make_lookup_node(edit, inner, lookup, LOOKUP_FOR_JOIN,
								   trial_rows(inner, lookup)),
				  &view, lookup);
	return lookup;
}

Plan *
make_spool(PlanEdit *edit, Plan *input)
{
	return make_lookup_node(edit, input, NULL, LOOKUP_FOR_JOIN, UNLIMITED_TRIAL);
}

Plan *
make_trial_spool(PlanEdit *edit, Plan *input)
{
	return make_lookup_node(edit, input, NULL, LOOKUP_FOR_JOIN,
							trial_rows(input, NULL));
}

bool
join_add_range_lookup(PlanEdit *edit, NestLoop *join)
{
	Plan *inner = innerPlan(join);
	InnerView view = {edit, passthrough_target_list(inner->targetlist, INDEX_VAR)};
	List *conditions = (List *) restate_for_inner((Node *) join->join.joinqual, &view);
	List *indexes = NIL;
	const Reason *obstacle;
	LookupPlan *lookup = plan_lookup(edit, conditions, NULL, &indexes, &obstacle);

	if (lookup == NULL || lookup->clauses == NIL || lookup->ranges.arms == NIL)
		return false;

	lookup->eager = lookup->ranges.eager = true;
	connect_inner(join,
				  make_lookup_node(edit, inner, lookup, LOOKUP_FOR_JOIN, NO_TRIAL),
				  &view, lookup);
	return true;
}

bool
join_add_lookup(PlanEdit *edit, NestLoop *join, bool eager, const char *cte)
{
	CteScan *reader = inner_reader(innerPlan(join));
	const Reason *obstacle = NULL;
	LookupPlan *lookup = reader
							 ? look_up_in_reader(edit, join, reader, eager, &obstacle)
							 : look_up_in_new_spool(edit, join, eager, &obstacle);

	if (lookup == NULL)
	{
		if (obstacle != NULL)
			decision_refused(edit->planning, cte, OPT_LOOKUP, obstacle);
		return false;
	}

	if (reader == NULL)
		note_lookup(edit, cte, lookup, NULL);
	recost_join(edit, join, lookup);
	return true;
}

bool
join_add_lookup_quietly(PlanEdit *edit, NestLoop *join, bool eager)
{
	Candidate *candidate = edit->planning->candidate;
	int decisions = list_length(candidate->decisions);
	bool is_added = join_add_lookup(edit, join, eager, NULL);

	candidate->decisions = list_truncate(candidate->decisions, decisions);
	return is_added;
}

/* With parameters, one outer row at a time may still add up to many. */
static bool
has_single_row_side(PlanEdit *edit, const NestLoop *join)
{
	return handles_single_row(edit, innerPlan(join)) ||
		   (bms_is_subset(join->join.plan.extParam, edit->constant_params) &&
			handles_single_row(edit, outerPlan(join)));
}

static bool
visit_join(Plan **link, void *context)
{
	PlanEdit *edit = context;
	NestLoop *join = (NestLoop *) *link;
	const char *cte;

	if (!IsA(join, NestLoop) || join->join.joinqual == NIL ||
		is_lookup(edit, innerPlan(join)))
		return false;

	if (!settings.debug_ignore_costs && has_single_row_side(edit, join))
		return false;

	cte = plan_edit_cte_below(edit, innerPlan(join));
	if (cte == NULL)
		cte = plan_edit_cte_below(edit, outerPlan(join));

	/* Go on without a name: the plan does not show which inputs were inlined CTEs. */
	join_add_lookup(edit, join, false, cte);
	return false;
}

void
add_join_lookups(PlanEdit *edit)
{
	statement_visit_plans(edit->stmt, visit_join, edit);
}
