/*
 * running_aggregates.c
 *		Aggregates over the rows before or after each outer row.
 *
 *		SELECT day, (SELECT sum(n) FROM c WHERE c.day <= t.day) FROM t
 *		SELECT t.day, sum(c.n) FROM t JOIN c ON c.day <= t.day GROUP BY t.day
 *
 * In the second plan for either, a SharedCteRunningAggregate gives each outer row one
 * row of partial states in the place of all its matches.  A copy of core's Agg combines
 * and finalizes those, so outer rows that fall in one group count as often as they did.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "base/aggregates.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "context/decision.h"
#include "executor/running_aggregate.h"
#include "postplan/changeover/coarse_joins.h"
#include "postplan/changeover/decorrelation.h"
#include "postplan/changeover/running_aggregates.h"
#include "postplan/display_names.h"
#include "postplan/lookup/key_expressions.h"
#include "postplan/lookup/min_max.h"
#include "postplan/lookup/nested_loops.h"
#include "postplan/plan_copy.h"
#include "postplan/plan_tools.h"
#include "postplan/single_row.h"
#include "postplan/small_plans.h"

/* The work on one Agg. */
typedef struct Running
{
	PlanEdit *edit;
	Agg *agg;
	List *calls;	/* one of its Aggrefs for each state */
	List *partials; /* the same in terms of the rows to be sorted, the stored ones first
					 */
	int stored_count;
	int first_column; /* of their states, in the new Agg's input */
} Running;

static bool
find_calls(Node *node, void *context)
{
	List **calls = context;
	ListCell *cell;

	if (node == NULL)
		return false;
	if (!IsA(node, Aggref))
		return expression_tree_walker(node, find_calls, context);

	foreach(cell, *calls)
	{
		if (lfirst_node(Aggref, cell)->aggno == ((Aggref *) node)->aggno)
			return false;
	}
	*calls = lappend(*calls, node);
	return false;
}

static bool
can_combine(const Aggref *call)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(call->aggfnoid));
	Form_pg_aggregate form;
	bool result;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", call->aggfnoid);
	form = (Form_pg_aggregate) GETSTRUCT(tuple);

	/* Apart from min and max, one that takes any type picks a row: any_value. */
	result = OidIsValid(form->aggcombinefn) &&
			 (form->aggtranstype != INTERNALOID || OidIsValid(form->aggserialfn)) &&
			 (!IsPolymorphicType(form->aggtranstype) || OidIsValid(form->aggsortop));
	ReleaseSysCache(tuple);
	return result;
}

static const Reason *
calls_obstacle(const Running *running)
{
	ListCell *cell;

	if (!settings.enable_running)
		return because_of(REASON_SETTING_OFF, "enable_running");
	if (running->agg->groupingSets != NIL)
		return because(REASON_GROUPING_SETS);
	if (list_length(running->calls) > MAX_ARRAY_COLUMNS ||
		list_length(running_payload(running->calls)) > MAX_PAYLOAD)
		return because_of(REASON_TOO_LARGE, "its aggregates");
	if (!expressions_can_be_duplicated(running->edit, &running->agg->plan))
		return because(REASON_HAS_SUBQUERY);

	foreach(cell, running->calls)
	{
		Aggref *call = lfirst(cell);

		if (call->aggdistinct != NIL || call->aggorder != NIL ||
			aggregate_shows_order(call->aggfnoid) || !can_combine(call))
			return because_of(REASON_AGGREGATE_NOT_RUNNING,
							  "cannot be put together from parts");
		if (plan_expression_hazards(running->edit->stmt, (Node *) call,
									HAZARDS_OF_REPEATING))
			return because(REASON_VOLATILE);
	}
	return NULL;
}

static bool
has_state(List *partials, const Aggref *call)
{
	ListCell *cell;

	foreach(cell, partials)
	{
		if (lfirst_node(Aggref, cell)->aggtransno == call->aggtransno)
			return true;
	}
	return false;
}

/*
 * The calls have the sorted rows' columns as Vars, and the outer row's as parameters. A
 * state cannot be stored if it depends on those, but max(t.name) needs none.
 */
static const Reason *
choose_partials(Running *running, List *calls)
{
	ListCell *cell;

	running->partials = NIL;
	running->stored_count = 0;
	foreach(cell, calls)
	{
		Aggref *call = copyObject(lfirst_node(Aggref, cell));

		if (has_state(running->partials, call))
			continue;
		mark_partial_aggref(call, AGGSPLIT_INITIAL_SERIAL);
		if (is_fixed(running->edit, (Expr *) call))
			running->partials =
				list_insert_nth(running->partials, running->stored_count++, call);
		else if (OidIsValid(extreme_aggregate_order(call->aggfnoid)) &&
				 !contain_var_clause((Node *) call) &&
				 can_be_probe(running->edit, (Expr *) call))
			running->partials = lappend(running->partials, call);
		else
			return because_of(REASON_AGGREGATE_NOT_RUNNING,
							  "uses the outer row, or a subquery");
	}
	return NULL;
}

static Plan *
make_running_node(Running *running, Plan *input, List *conditions, const SpanPlan *span,
				  bool null_extends)
{
	CustomScan *node = plan_edit_wrap(running->edit, input, &running_aggregate_methods);
	Plan *plan = &node->scan.plan;
	ListCell *cell;

	node->custom_scan_tlist = NIL;
	foreach(cell, running->partials)
		node->custom_scan_tlist =
			lappend(node->custom_scan_tlist,
					makeTargetEntry(lfirst(cell),
									(AttrNumber) (foreach_current_index(cell) + 1),
									NULL, false));
	plan->targetlist = passthrough_target_list(node->custom_scan_tlist, INDEX_VAR);
	plan->plan_rows = 1;
	node->custom_exprs = list_make3(conditions, span->filter, span->tests);
	node->custom_private =
		list_make2(makeInteger(running->stored_count), makeBoolean(null_extends));
	plan_add_params(
		plan, expression_params((Node *) list_make2(conditions, running->partials)));
	return plan;
}

/* Has each Aggref combine the states in its column of the input. */
static bool
combine_states(Node *node, void *context)
{
	const Running *running = context;
	Aggref *call = (Aggref *) node;
	ListCell *cell;

	if (node == NULL)
		return false;
	if (!IsA(node, Aggref))
		return expression_tree_walker(node, combine_states, context);

	foreach(cell, running->partials)
	{
		Aggref *partial = lfirst(cell);
		Var *state;

		if (partial->aggtransno != call->aggtransno)
			continue;
		state =
			makeVar(OUTER_VAR,
					(AttrNumber) (running->first_column + foreach_current_index(cell)),
					partial->aggtype, -1, partial->aggcollid, 0);
		call->args = list_make1(makeTargetEntry((Expr *) state, 1, NULL, false));
	}
	call->aggfilter = NULL;
	mark_partial_aggref(call, AGGSPLIT_FINAL_DESERIAL);
	return false;
}

static Plan *
make_final_agg(Running *running, Plan *input)
{
	Plan *agg = copy_plan_node(running->edit, &running->agg->plan, input, NULL);

	running->first_column =
		list_length(input->targetlist) - list_length(running->partials) + 1;
	((Agg *) agg)->aggsplit = AGGSPLIT_FINAL_DESERIAL;
	plan_visit_expressions(running->edit->stmt, agg, combine_states, running);
	return agg;
}

/* A refusal of no interest: nothing here is bounded by the outer row. */
static const Reason no_bound;

static const Reason *
span_obstacle(const SpanPlan *span)
{
	if (!span->has_bound)
		return &no_bound;
	return span->tests == NIL ? because(REASON_NOT_A_SPAN) : NULL;
}

/* Each of these two puts a changeover in the Agg's place, or says why not. */
static const Reason *
run_in_subquery(Running *running, Surroundings *around, Plan **link)
{
	PlanEdit *edit = running->edit;
	ChangeoverPlan draft = {.kind = CHANGEOVER_SUBQUERY};
	Decorrelated split;
	SpanPlan span;
	const Reason *obstacle;

	if (outerPlan(*link)->initPlan != NIL ||
		decorrelate(around, outerPlan(*link), &split) != NULL)
		return &no_bound;

	span = plan_span(edit, split.conditions,
					 split.is_tested_in_full ? list_length(split.conditions) : 0);
	if ((obstacle = span_obstacle(&span)) != NULL ||
		(obstacle = calls_obstacle(running)) != NULL ||
		(obstacle = choose_partials(running, running->calls)) != NULL)
		return obstacle;

	plan_edit_save_original(edit);
	draft.indexed =
		make_final_agg(running, make_running_node(running, split.plan, split.conditions,
												  &span, false));
	draft.input_cost = split.cost;
	draft.ctes = split.ctes;
	*link = make_changeover(edit, *link, &draft);
	return NULL;
}

static bool
uses_inner_side(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return ((Var *) node)->varno == INNER_VAR;
	return expression_tree_walker(node, uses_inner_side, context);
}

static bool
sorts_its_input(const Agg *agg)
{
	return IsA(outerPlan(agg), Sort) || IsA(outerPlan(agg), IncrementalSort);
}

/* The columns of its input that the Agg, or its Sort, uses outside of aggregates. */
static Bitmapset *
grouped_columns(Agg *agg)
{
	Sort *sort = (Sort *) outerPlan(agg);
	Bitmapset *columns = NULL;
	ListCell *cell;

	for (int i = 0; i < agg->numCols; i++)
		columns = bms_add_member(columns, agg->grpColIdx[i]);
	for (int i = 0; sorts_its_input(agg) && i < sort->numCols; i++)
		columns = bms_add_member(columns, sort->sortColIdx[i]);
	foreach(cell,
			pull_var_clause((Node *) list_make2(agg->plan.targetlist, agg->plan.qual),
							PVC_INCLUDE_AGGREGATES))
	{
		if (IsA(lfirst(cell), Var))
			columns = bms_add_member(columns, ((Var *) lfirst(cell))->varattno);
	}
	return columns;
}

/* Puts nulls in the place of all other columns; false if one is of the inner side. */
static bool
keep_grouped_columns(Agg *agg, NestLoop *loop)
{
	Bitmapset *grouped = grouped_columns(agg);
	ListCell *cell;

	foreach(cell, loop->join.plan.targetlist)
	{
		TargetEntry *entry = lfirst(cell);
		Node *column = (Node *) entry->expr;

		if (!bms_is_member(entry->resno, grouped))
			entry->expr = (Expr *) makeNullConst(exprType(column), exprTypmod(column),
												 exprCollation(column));
		else if (uses_inner_side(column, NULL))
			return false;
	}
	return true;
}

static void
return_states(NestLoop *loop)
{
	Plan *plan = &loop->join.plan;
	ListCell *cell;

	foreach(cell, passthrough_target_list(innerPlan(loop)->targetlist, INNER_VAR))
	{
		lfirst_node(TargetEntry, cell)->resno =
			(AttrNumber) (list_length(plan->targetlist) + 1);
		plan->targetlist = lappend(plan->targetlist, lfirst(cell));
	}
}

/* Has the loop return one row of states for each outer row, or says why it cannot. */
static const Reason *
aggregate_inner_side(Running *running, NestLoop *loop)
{
	PlanEdit *edit = running->edit;
	Plan *input = innerPlan(loop);
	InnerView view = {edit, passthrough_target_list(input->targetlist, OUTER_VAR)};
	List *conditions = (List *) restate_for_inner((Node *) loop->join.joinqual, &view);
	Node *calls = substitute_columns((Node *) running->calls, OUTER_VAR,
									 loop->join.plan.targetlist);
	SpanPlan span = plan_span(edit, conditions, list_length(conditions));
	const Reason *obstacle;

	if ((obstacle = span_obstacle(&span)) != NULL ||
		(obstacle = calls_obstacle(running)) != NULL ||
		(obstacle = choose_partials(running,
									(List *) restate_for_inner(calls, &view))) != NULL)
		return obstacle;
	if (loop->join.plan.qual != NIL)
		return because(REASON_NOT_A_SPAN);
	if (list_length(running_payload(running->partials)) > MAX_PAYLOAD)
		return because_of(REASON_TOO_LARGE, "its aggregates");
	if (!keep_grouped_columns(running->agg, loop))
		return because_of(REASON_AGGREGATE_NOT_RUNNING,
						  "is grouped by the rows that it reads");

	innerPlan(loop) = make_running_node(running, input, conditions, &span,
										loop->join.jointype == JOIN_LEFT);
	loop->nestParams = view.params;
	loop->join.jointype = JOIN_INNER;
	loop->join.joinqual = NIL;
	return_states(loop);
	return NULL;
}

static List *
arguments_of(List *calls)
{
	List *arguments = NIL;
	ListCell *cell;

	foreach(cell, calls)
		arguments = lappend(lappend(arguments, lfirst_node(Aggref, cell)->args),
							lfirst_node(Aggref, cell)->aggfilter);
	return arguments;
}

static Plan *
joined_input(Agg *agg)
{
	return sorts_its_input(agg) ? outerPlan(outerPlan(agg)) : outerPlan(agg);
}

static const Reason *
run_over_join(Running *running, Plan **link)
{
	PlanEdit *edit = running->edit;
	Join *join = (Join *) joined_input(running->agg);
	const Reason *obstacle = &no_bound;
	Plan *input = NULL;

	for (int flipped = 0; flipped <= 1 && obstacle != NULL; flipped++)
	{
		NestLoop *loop = restate_as_loop(edit, join, flipped, true);
		const Reason *against = loop ? aggregate_inner_side(running, loop) : &no_bound;

		if (against == NULL || obstacle == &no_bound)
			obstacle = against;
		input = (Plan *) loop;
	}
	if (obstacle != NULL ||
		(obstacle = trial_obstacle(edit, *link, join, arguments_of(running->calls))) !=
			NULL)
		return obstacle;

	plan_edit_save_original(edit);

	/*
	 * The aggregates' arguments, and so their parameters, are now used below the Agg.
	 */
	plan_add_params(input, (*link)->allParam);
	if (sorts_its_input(running->agg))
	{
		input =
			put_plan_over(copy_plan_node(edit, outerPlan(*link), input, NULL), input);
		plan_add_params(input, (*link)->allParam);
	}
	*link = put_on_trial(edit, *link, join, make_final_agg(running, input));
	return NULL;
}

/* This and the next spare most statements a closer look. */
static bool
has_inequality(Node *node, void *context)
{
	RegProcedure estimator;

	if (node == NULL || IsA(node, TargetEntry))
		return false;
	if (IsA(node, RowCompareExpr))
		return true;
	if (!IsA(node, OpExpr))
		return expression_tree_walker(node, has_inequality, context);
	estimator = get_oprrest(((OpExpr *) node)->opno);
	return estimator == F_SCALARLTSEL || estimator == F_SCALARLESEL ||
		   estimator == F_SCALARGTSEL || estimator == F_SCALARGESEL;
}

static bool
may_have_bound(Plan **link, void *context)
{
	Surroundings *around = context;

	return bms_overlap((*link)->extParam, around->outer_row) &&
		   (plan_visit_expressions(around->edit->stmt, *link, has_inequality, NULL) ||
			plan_visit_children(*link, may_have_bound, context));
}

/* A reader's own lookup finds the one row that a lone min or max of its key needs. */
static bool
finds_next_row(PlanEdit *edit, Plan *input)
{
	const Extreme *extreme = IsA(input, CteScan) ? find_extreme(edit, input) : NULL;

	return extreme != NULL && settings.enable_lookup &&
		   plan_ranges(edit, input->qual, false, extreme).extreme != 0;
}

/* Counting the work of such a subquery would add a quarter to it. */
static bool
never_changes_over(PlanEdit *edit, Plan *input)
{
	return handles_single_row(edit, input) ||
		   (!settings.debug_ignore_costs && has_few_rows(edit->stmt, input));
}

static bool
is_correlated_total(Surroundings *around, Agg *agg)
{
	Plan *input = outerPlan(agg);

	return agg->aggstrategy == AGG_PLAIN && may_have_bound(&input, around) &&
		   !never_changes_over(around->edit, input) &&
		   !finds_next_row(around->edit, input);
}

static bool
is_grouped_join(Surroundings *around, Agg *agg)
{
	Join *join = (Join *) joined_input(agg);

	return around->has_cte && may_be_coarse(around->edit, &join->plan) &&
		   (join->jointype == JOIN_INNER || join->jointype == JOIN_LEFT ||
			join->jointype == JOIN_RIGHT) &&
		   has_inequality((Node *) join->joinqual, NULL);
}

bool
offer_running_aggregate(Surroundings *around, Plan **link)
{
	PlanEdit *edit = around->edit;
	Running running = {.edit = edit, .agg = (Agg *) *link};
	bool in_subquery = is_correlated_total(around, running.agg);
	bool over_join = is_grouped_join(around, running.agg);
	const Reason *obstacle = &no_bound;
	const char *name;

	if ((!in_subquery && !over_join) || running.agg->aggsplit != AGGSPLIT_SIMPLE)
		return false;
	plan_visit_expressions(edit->stmt, *link, find_calls, &running.calls);
	if (running.calls == NIL)
		return false;

	name = plan_edit_cte_below(edit, *link);
	if (name == NULL)
		name = input_name(edit, *link);
	if (in_subquery)
		obstacle = run_in_subquery(&running, around, link);
	if (over_join && obstacle == &no_bound)
		obstacle = run_over_join(&running, link);

	if (obstacle == NULL)
		decision_applied(edit->planning, name, OPT_RUNNING,
						 because(REASON_RUNNING_AGGREGATE));
	else if (obstacle != &no_bound)
		decision_refused(edit->planning, name, OPT_RUNNING,
						 said_of("an aggregation", obstacle));
	return obstacle == NULL;
}
