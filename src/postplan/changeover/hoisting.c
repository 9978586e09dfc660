/*
 * hoisting.c
 *		Computing once what a correlated subquery would compute for each outer row.
 */
#include "postgres.h"

#include "base/plan_walker.h"
#include "base/settings.h"
#include "context/decision.h"
#include "executor/switching.h"
#include "postplan/changeover/decorrelation.h"
#include "postplan/changeover/hoisting.h"
#include "postplan/display_names.h"
#include "postplan/lookup/key_expressions.h"
#include "postplan/lookup/lookup_keys.h"
#include "postplan/lookup/min_max.h"
#include "postplan/lookup/nested_loops.h"
#include "postplan/plan_tools.h"
#include "postplan/recost.h"
#include "postplan/single_row.h"
#include "postplan/stability.h"

/* The first call computes the part as it always did. */
#define SPOOLING_SAVING 0.75

/* Joining or grouping all rows of some tables costs as much as this many calls. */
#define JOINING_CALLS 1.7
#define GROUPING_CALLS 4

static const Reason *
setting_obstacle(PlanEdit *edit)
{
	if (!settings.enable_hoisting)
		return because_of(REASON_SETTING_OFF, "enable_hoisting");
	return edit->planning->has_hints ? because(REASON_HINTS) : NULL;
}

static List *
columns_as(const Decorrelated *split, int varno)
{
	return passthrough_target_list(split->plan->targetlist, varno);
}

static List *
conditions_on(const Decorrelated *split, int varno)
{
	return (List *) substitute_columns((Node *) split->conditions, OUTER_VAR,
									   columns_as(split, varno));
}

static LookupPlan *
plan_hoisted_lookup(PlanEdit *edit, Plan *join, const Decorrelated *split)
{
	const Extreme *wanted = find_extreme(edit, join);
	Extreme extreme = wanted ? *wanted : (Extreme){0};
	const Reason *obstacle;
	List *indexes = NIL;
	LookupPlan *lookup;

	if (wanted != NULL)
		extreme.key =
			list_nth_node(TargetEntry, columns_as(split, INDEX_VAR), wanted->column - 1)
				->expr;
	lookup = plan_lookup(edit, conditions_on(split, INDEX_VAR),
						 wanted ? &extreme : NULL, &indexes, &obstacle);
	if (lookup != NULL)
		lookup->eager = lookup->ranges.eager = true;
	return lookup;
}

/* A join of one empty row with a lookup in the rows of the decorrelated plan. */
static ChangeoverPlan
filter_spooled_rows(PlanEdit *edit, Plan *join, const Decorrelated *split)
{
	LookupPlan *lookup = plan_hoisted_lookup(edit, join, split);
	NestLoop *loop = makePlanLike(edit, NestLoop, join);
	Plan *spool =
		make_lookup_node(edit, split->plan, lookup, LOOKUP_FOR_JOIN, UNLIMITED_TRIAL);

	plan_add_params(spool, expression_params((Node *) split->conditions));
	plan_add_params(&loop->join.plan, join->allParam);
	outerPlan(loop) = (Plan *) makePlanLike(edit, Result, &(Plan){.plan_rows = 1});
	innerPlan(loop) = spool;
	loop->join.jointype = JOIN_INNER;
	loop->join.joinqual = conditions_on(split, INNER_VAR);
	loop->join.plan.targetlist =
		list_truncate(columns_as(split, INNER_VAR), list_length(join->targetlist));

	return (ChangeoverPlan){
		.kind = CHANGEOVER_SUBQUERY,
		.indexed = &loop->join.plan,
		.input_cost = split->cost,
		.ctes = split->ctes,
		.may_scan =
			lookup == NULL || (lookup->clauses == NIL && lookup->ranges.extreme == 0),
	};
}

/*
 * Here stock stops at the first match, and the two plans may meet rows in other orders.
 *
 *		EXISTS (SELECT FROM c a JOIN c b USING (k) WHERE 1 / (a.n - t.n) > 0)
 */
static const Reason *
hoisting_obstacle(Surroundings *around, Plan *join, Decorrelated *split)
{
	const Reason *obstacle = setting_obstacle(around->edit);

	if (obstacle == NULL)
		obstacle = decorrelate(around, join, split);
	if (obstacle == NULL && !split->is_tested_in_full &&
		!is_harmless(around->edit, (Expr *) split->conditions))
		obstacle = because(REASON_CONDITION_MAY_RAISE);
	return obstacle;
}

static bool
offer_hoisting(Surroundings *around, Plan **link, const char *subject, Calls calls)
{
	PlanEdit *edit = around->edit;
	Decorrelated split;
	ChangeoverPlan draft;
	const Reason *obstacle = hoisting_obstacle(around, *link, &split);

	if (obstacle != NULL)
	{
		decision_refused(edit->planning, subject, OPT_HOISTING,
						 said_of("a part of a subquery", obstacle));
		return false;
	}

	plan_edit_save_original(edit);
	draft = filter_spooled_rows(edit, *link, &split);
	draft.calls = calls;
	if (calls.expected > 0)
		draft.input_cost *=
			(IsA(*link, Agg) ? GROUPING_CALLS : JOINING_CALLS) / affordable_waste(1);
	*link = make_changeover(edit, *link, &draft);
	decision_applied(edit->planning, subject, OPT_HOISTING,
					 because(REASON_JOIN_HOISTED));
	return true;
}

bool
offer_hoisted_join(Surroundings *around, Plan **link)
{
	PlanEdit *edit = around->edit;

	return bms_overlap((*link)->allParam, around->outer_row) && !around->in_recursion &&
		   plan_contains(*link, T_CteScan, T_CteScan) &&
		   !handles_single_row(edit, outerPlan(*link)) &&
		   !handles_single_row(edit, innerPlan(*link)) &&
		   offer_hoisting(around, link, plan_edit_cte_below(edit, *link), (Calls){0});
}

bool
offer_hoisting_over_tables(PlanEdit *edit, Plan **link, Calls calls)
{
	Surroundings around = {
		.edit = edit,
		.outer_row = bms_difference((*link)->extParam, edit->constant_params),
	};

	if (IsA(*link, Agg) && ((Agg *) *link)->aggstrategy == AGG_PLAIN)
		return false;
	return offer_hoisting(&around, link, input_name(edit, *link), calls);
}

/* Does it do more than scan, and all of that again when it is rescanned? */
static bool
repeats_work(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Agg:
			return ((const Agg *) plan)->aggstrategy != AGG_HASHED;
		case T_SubqueryScan:
			return repeats_work(((const SubqueryScan *) plan)->subplan);
		case T_Limit:
			return repeats_work(outerPlan(plan));
		case T_Group:
		case T_HashJoin:
		case T_MergeJoin:
		case T_NestLoop:
		case T_Sort:
		case T_Unique:
		case T_WindowAgg:
			return true;
		default:
			return false;
	}
}

/* The inner side of a nested loop is left to the lookups of joins. */
Plan **
spool_invariant_part(Surroundings *around, Plan **link, const Plan *parent)
{
	PlanEdit *edit = around->edit;
	Plan *part = *link;
	const Reason *obstacle;
	const char *cte;
	Hazards hazards;
	bool is_marked;

	if (IsA(part, Material) && parent != NULL && IsA(parent, MergeJoin))
	{
		spool_invariant_part(around, &part->lefttree, part);
		return link;
	}
	if (parent == NULL || around->in_recursion || !repeats_work(part) ||
		(IsA(parent, NestLoop) && part == innerPlan(parent)) ||
		(cte = plan_edit_cte_below(edit, part)) == NULL)
		return link;

	obstacle = setting_obstacle(edit);
	if (obstacle == NULL && (hazards = caching_hazards(edit, part)) != 0)
		obstacle = hazard_reason(hazards);
	if (obstacle == NULL && may_be_rechecked(edit, part))
		obstacle = because(REASON_LOCKS_ROWS);
	if (obstacle != NULL)
	{
		decision_refused(edit->planning, cte, OPT_HOISTING,
						 said_of("a part of a subquery", obstacle));
		return link;
	}

	is_marked = original_context(edit, part)->marked;
	*link = make_trial_spool(edit, part);
	recost_note_saving(edit, *link, SPOOLING_SAVING * part->total_cost);
	decision_applied(edit->planning, cte, OPT_HOISTING, because(REASON_PART_SPOOLED));
	if (is_marked)
	{
		*link = (Plan *) makePlanOver(edit, Material, *link);
		link = &outerPlan(*link);
	}
	return &outerPlan(*link);
}
