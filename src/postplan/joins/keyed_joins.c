/*
 * keyed_joins.c
 *		Joins that compute a grouped input only for the keys that they need.
 *
 * Core cannot pass a join's keys into a subquery that groups, removes duplicates or has
 * windows, so it computes all of it.  We put a nested loop over a probe of the subquery
 * beside core's join, and the executor chooses between them once it has counted the
 * keys.  With many keys, or no index, the plan that runs is core's own.
 *
 * No saving is noted, so that no rewrite wins on the hope that the keys will be few.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "base/plan_kinds.h"
#include "postplan/initplans.h"

#include "base/plan_walker.h"
#include "base/settings.h"
#include "context/decision.h"
#include "postplan/display_names.h"
#include "postplan/joins/census_plans.h"
#include "postplan/joins/index_columns.h"
#include "postplan/joins/index_probes.h"
#include "postplan/joins/join_draft.h"
#include "postplan/joins/join_methods.h"
#include "postplan/joins/keyed_joins.h"
#include "postplan/joins/keyed_safety.h"
#include "postplan/lookup/memoization.h"
#include "postplan/plan_tools.h"
#include "postplan/recost.h"
#include "postplan/recursion/steps.h"
#include "postplan/unused_columns.h"

/* An input that costs less is computed in the time that it takes to plan its probe. */
#define LEAST_INPUT_COST (30000 * cpu_tuple_cost)

/* A driver that costs this many times as much leaves nothing to gain. */
#define MOST_DRIVER_COST 20

/* The nodes that one join's probe may try.  A chain of CTEs can double at each link. */
#define MOST_STEPS 150

typedef struct KeyedPass
{
	PlanEdit *edit;
	Bitmapset *grouping_ctes; /* the plan_ids of those that pass has_grouping() */
	bool has_changed;
} KeyedPass;

typedef struct CostSum
{
	PlannedStmt *stmt;
	Cost cost;
} CostSum;

typedef struct NodeInPlan
{
	PlannedStmt *stmt;
	Plan *plan;
} NodeInPlan;

static bool visit_node(Plan **link, void *context);

static bool
has_grouping(Plan **link, void *context)
{
	KeyedPass *pass = context;
	Plan *plan = *link;

	if (IsA(plan, CteScan))
		return bms_is_member(((CteScan *) plan)->ctePlanId, pass->grouping_ctes);
	return (IsA(plan, Agg) && ((Agg *) plan)->numCols > 0) || IsA(plan, Group) ||
		   IsA(plan, Unique) ||
		   (IsA(plan, WindowAgg) && ((WindowAgg *) plan)->partNumCols > 0) ||
		   (!IsA(plan, RecursiveUnion) &&
			plan_visit_children(plan, has_grouping, pass));
}

static bool
add_producer_cost(Plan **link, void *context)
{
	CostSum *sum = context;

	if (IsA(*link, CteScan))
		sum->cost +=
			(*subplan_link(sum->stmt, ((CteScan *) *link)->ctePlanId))->total_cost;
	return plan_visit_children(*link, add_producer_cost, context);
}

/* A reader's own cost leaves out its producer's. */
static Cost
cost_with_producers(PlanEdit *edit, Plan *plan)
{
	CostSum sum = {edit->stmt, plan->total_cost};

	if (edit->ctes != NIL)
		add_producer_cost(&plan, &sum);
	return sum.cost;
}

static bool
may_be_worth_probing(KeyedPass *pass, Plan *driver, Plan *input)
{
	Cost cost = cost_with_producers(pass->edit, input);

	return (settings.debug_ignore_costs ||
			(cost >= LEAST_INPUT_COST &&
			 driver->total_cost <= MOST_DRIVER_COST * cost)) &&
		   has_grouping(&input, pass);
}

/* Only the size of a table is no guess. */
static bool
has_too_many_rows(const Plan *driver, const CensusPlan *census)
{
	while (IsA(driver, Sort) || is_gather(driver))
		driver = outerPlan(driver);
	return IsA(driver, SeqScan) && driver->qual == NIL &&
		   !census_may_favor_keys(census, driver->plan_rows, 1);
}

/* No index is worth making for a join that is expected to ask for most groups. */
static const Reason *
missing_index(const JoinSides *sides)
{
	const Reason *reason = because(REASON_NO_INDEX_ON_KEY);

	return sides->input->qual == NIL &&
				   sides->driver->plan_rows > sides->input->plan_rows / 2
			   ? moot(reason)
			   : reason;
}

static bool
read_only_indexes(Plan **link, void *context)
{
	NodeInPlan parent = *(NodeInPlan *) context;
	Plan *plan = *link;
	List *columns = plan->targetlist;
	Plan *index_only;

	if (!IsA(plan, IndexScan))
		return plan_visit_children(plan, read_only_indexes,
								   &(NodeInPlan){parent.stmt, plan});

	blank_unused_columns(parent.stmt, parent.plan, plan);
	index_only = make_index_only(parent.stmt, (IndexScan *) plan);
	plan->targetlist = columns;
	if (index_only != NULL)
		*link = index_only;
	return false;
}

static int
jit_flags_for(const PlannedStmt *stmt, Cost cost)
{
	PlannedStmt alone = {.jitFlags = stmt->jitFlags};

	reconsider_jit(&alone, cost);
	return alone.jitFlags;
}

/* Gives the draft its strategy that fetches by key, or says why it has none. */
static const Reason *
draft_by_key(JoinDraft *draft, ProbeFindings *findings)
{
	PlanEdit *edit = draft->edit;
	JoinSides *sides = &draft->sides;
	ProbeRequest request = {edit, .findings = findings,
							.keeps_order = input_order_matters(draft->scope, sides)};
	const Reason *obstacle;
	NestLoop *by_key;

	begin_draft(draft);
	by_key = make_probing_join(sides, make_feed(draft), request);
	if (by_key == NULL || by_key->nestParams == NIL || !findings->has_grouping)
		return findings->obstacle ? findings->obstacle : missing_index(sides);

	draft->plan.census = plan_census(edit, sides, by_key, findings, &draft->gauges);
	if (!census_may_favor_keys(&draft->plan.census, 1, 1) ||
		has_too_many_rows(sides->driver, &draft->plan.census))
		return because(REASON_TOO_MANY_KEYS);

	obstacle = keyed_join_obstacle(draft, by_key, findings);
	if (obstacle != NULL)
		return obstacle;

	if (enable_indexonlyscan)
		read_only_indexes(&innerPlan(by_key),
						  &(NodeInPlan){edit->stmt, &by_key->join.plan});
	memoize_inner_side(edit, by_key, 0);
	if (list_length(draft->plan.key_columns) < list_length(sides->keys))
		skip_probes_for_nulls(edit, sides, by_key);
	draft->strategies[STRATEGY_INDEX] = &by_key->join.plan;
	return NULL;
}

static const Reason *
settings_obstacle(PlanEdit *edit)
{
	if (!settings.enable_fetch_by_key)
		return because_of(REASON_SETTING_OFF, "enable_fetch_by_key");
	if (edit->planning->has_hints)
		return because(REASON_HINTS);
	if (!enable_indexscan || !enable_nestloop)
		return because(REASON_METHOD_DISABLED);
	return pinning_reason(edit->planning);
}

/*
 * Core's join becomes a strategy, once the joins within its input have had their turn.
 */
static Plan *
finish_join(KeyedPass *pass, JoinDraft *draft)
{
	JoinPolicy *policy = &draft->plan.policy;
	Plan *original = &draft->sides.original->plan;
	Plan *join;

	/* Core's own loop over the whole input is a scan of it for each row. */
	if (policy->stock == STRATEGY_INDEX)
		policy->stock = STRATEGY_SCAN;
	policy->available[STRATEGY_INDEX] = policy->available[policy->stock] = true;
	draft->plan.stock_jit_flags =
		jit_flags_for(draft->edit->stmt, draft->sides.input->total_cost);
	draft->plan.stock_starts_lazily = may_start_strategies_lazily(draft);

	visit_node(draft->sides.flipped ? &outerPlan(original) : &innerPlan(original),
			   pass);
	draft->strategies[policy->stock] =
		make_original_join(draft->edit, &draft->sides, make_feed(draft));
	join = make_adaptive_join(draft);
	visit_node(&outerPlan(join), pass);
	return join;
}

/* A plan does not say which CTE a part of it was, but it does say which table. */
static const char *
subject_name(PlanEdit *edit, Plan *input)
{
	const char *cte = plan_edit_cte_below(edit, input);

	return cte != NULL ? cte : input_name(edit, input);
}

static bool
is_shared_by_workers(Plan **link, void *context)
{
	return (*link)->parallel_aware ||
		   (!is_gather(*link) &&
			plan_visit_children(*link, is_shared_by_workers, context));
}

/*
 * Below a Gather, each worker counts and fetches its own keys, if each would compute
 * the whole input.  An exported join of partitions is better split into tasks.
 */
static bool
can_choose_for_itself(PlanEdit *edit, Plan *join, Plan *input)
{
	if (edit->context == NULL)
		edit->context = find_plan_context(edit->stmt, edit->planning->original);
	return node_context(edit->context, join)->single_pass && !join->parallel_aware &&
		   !is_shared_by_workers(&input, NULL) &&
		   !(IsA(join, NestLoop) && ((NestLoop *) join)->nestParams != NIL) &&
		   !(edit->planning->for_export &&
			 plan_contains(join, T_Append, T_MergeAppend));
}

static bool
try_keyed_join(KeyedPass *pass, Plan **link, bool from_inner)
{
	PlanEdit *edit = pass->edit;
	Join *join = (Join *) *link;
	Plan *input = from_inner ? outerPlan(join) : innerPlan(join);
	StepScope scope = {.edit = edit};
	JoinDraft draft = {.edit = edit, .scope = &scope};
	ProbeFindings findings = {.steps_left = MOST_STEPS};
	const Reason *obstacle;
	List *moved = NIL;

	if (!may_be_worth_probing(pass, from_inner ? innerPlan(join) : outerPlan(join),
							  input))
		return false;
	if (!can_choose_for_itself(edit, *link, input) ||
		!take_join_apart(edit, join, from_inner, true, &draft.sides))
		return false;

	obstacle = settings_obstacle(edit);
	if (obstacle == NULL)
	{
		moved = lift_initplans(edit, &join->plan, input);
		obstacle = draft_by_key(&draft, &findings);
	}
	if (obstacle != NULL)
	{
		restore_initplans(moved);
		if (edit->planning->wants_refusals)
			decision_refused(edit->planning, subject_name(edit, input),
							 OPT_FETCH_BY_KEY, obstacle);
		return false;
	}

	decision_applied(edit->planning, subject_name(edit, input), OPT_FETCH_BY_KEY,
					 because(REASON_FETCHED_BY_KEY));
	if (findings.is_cut_short)
		decision_applied(edit->planning, subject_name(edit, input), OPT_FIRST_ROWS,
						 because(REASON_FIRST_ROWS_BY_KEY));
	*link = finish_join(pass, &draft);
	pass->has_changed = true;
	return true;
}

static bool
visit_node(Plan **link, void *context)
{
	Plan *plan = *link;

	/*
	 * An earlier pass has made it; its strategies are final, but its driver is core's.
	 */
	if (IsA(plan, CustomScan) &&
		((CustomScan *) plan)->methods == &adaptive_join_methods)
		return visit_node(&outerPlan(plan), context);
	if (IsA(plan, CustomScan) || IsA(plan, ForeignScan))
		return false;

	if (is_join(plan))
	{
		bool outer_is_dearer =
			outerPlan(plan)->total_cost > innerPlan(plan)->total_cost;

		if (try_keyed_join(context, link, outer_is_dearer) ||
			try_keyed_join(context, link, !outer_is_dearer))
			return false;
	}
	return plan_visit_children(plan, visit_node, context);
}

bool
may_gain_by_keys(const Planning *planning, const PlannedStmt *stmt)
{
	return planning->original != NULL &&
		   (stmt->planTree->total_cost >= LEAST_INPUT_COST ||
			settings.debug_ignore_costs);
}

void
add_keyed_joins(PlanEdit *edit)
{
	PlannedStmt *stmt = edit->stmt;
	KeyedPass pass = {edit};
	ListCell *cell;

	if (!may_gain_by_keys(edit->planning, stmt))
		return;

	foreach(cell, edit->ctes)
	{
		int plan_id = ((PlannedCte *) lfirst(cell))->plan_id;

		if (has_grouping(subplan_link(stmt, plan_id), &pass))
			pass.grouping_ctes = bms_add_member(pass.grouping_ctes, plan_id);
	}

	/*
	 * A subplan comes after those that it uses, so producers are probed as core made
	 * them.
	 */
	visit_node(&stmt->planTree, &pass);
	for (int plan_id = list_length(stmt->subplans); plan_id > 0; plan_id--)
	{
		if (*subplan_link(stmt, plan_id) != NULL)
			visit_node(subplan_link(stmt, plan_id), &pass);
	}

	edit->context = NULL;
	if (pass.has_changed)
	{
		plan_edit_list_readers(edit);
		limit_jit_to_certain_costs(stmt);
	}
}
