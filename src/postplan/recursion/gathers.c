/*
 * gathers.c
 *		Removing the Gathers that each step of a recursion would launch again.
 *
 * Most are gone from the steps by now, being inside inputs that run once.  What
 * is left is volatile, or depends on the work table through an initplan.
 */
#include "postgres.h"

#include "executor/nodeHash.h"
#include "optimizer/cost.h"

#include "base/plan_kinds.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "context/decision.h"
#include "executor/lookup.h"
#include "postplan/display_names.h"
#include "postplan/plan_copy.h"
#include "postplan/plan_tools.h"
#include "postplan/recursion/gathers.h"

/*
 * Workers stay if they save a step this much.  It is no multiple of
 * parallel_setup_cost, which people lower to get parallel plans at any price.
 */
#define LEAST_SAVING (10 * DEFAULT_PARALLEL_SETUP_COST)

typedef struct ParentNode
{
	const StepScope *scope;
	Plan *parent;
} ParentNode;

static void search_step(Plan **link, const StepScope *scope);

static bool
has_foreign_parallelism(Plan **link, void *context)
{
	return ((*link)->parallel_aware &&
			(IsA(*link, ForeignScan) || IsA(*link, CustomScan))) ||
		   plan_visit_children(*link, has_foreign_parallelism, context);
}

/* A parallel-aware node that nobody shares its work with is the plain node. */
static bool
make_serial(Plan **link, void *rescan_param)
{
	Plan *plan = *link;

	plan->parallel_aware = false;
	if (IsA(plan, BitmapIndexScan))
		((BitmapIndexScan *) plan)->isshared = false;
	if (IsA(plan, BitmapOr))
		((BitmapOr *) plan)->isshared = false;

	plan->extParam = bms_difference(plan->extParam, rescan_param);
	plan->allParam = bms_difference(plan->allParam, rescan_param);
	return plan_visit_children(plan, make_serial, rescan_param);
}

static void
remove_gather(PlanEdit *edit, Plan **link)
{
	Plan *gather = *link;
	int param = IsA(gather, Gather) ? ((Gather *) gather)->rescan_param
									: ((GatherMerge *) gather)->rescan_param;

	make_serial(&gather->lefttree, param >= 0 ? bms_make_singleton(param) : NULL);
	if (gather->initPlan == NIL && passes_columns_through(gather))
	{
		*link = gather->lefttree;
		(*link)->plan_rows = gather->plan_rows;
		return;
	}

	*link = (Plan *) makePlanLike(edit, Result, gather);
	(*link)->lefttree = gather->lefttree;
	(*link)->initPlan = gather->initPlan;
	(*link)->allParam = gather->allParam;
}

static bool
remove_any_gather(Plan **link, void *edit)
{
	if (!is_gather(*link))
		return plan_visit_children(*link, remove_any_gather, edit);
	if (has_foreign_parallelism(link, NULL))
		return true;
	remove_gather(edit, link);
	return false;
}

Plan *
serial_copy(PlanEdit *edit, const Plan *plan)
{
	Plan *copy = copy_plan(edit, plan);

	if (has_foreign_parallelism(&copy, NULL) || remove_any_gather(&copy, edit))
		return NULL;
	make_serial(&copy, NULL);
	return copy;
}

static int *
worker_count(Plan *gather)
{
	return IsA(gather, Gather) ? &((Gather *) gather)->num_workers
							   : &((GatherMerge *) gather)->num_workers;
}

/*
 * A Gather has its whole input computed afresh at each rescan.  Without it a Hash
 * or a Sort may keep its rows, and so call a volatile function less often.
 *
 *		... FROM r JOIN (SELECT * FROM t WHERE parallel_safe_volatile(id)) s USING (id)
 */
static bool
needs_gather(PlanEdit *edit, Plan *gather)
{
	Plan *input = outerPlan(gather);

	return has_foreign_parallelism(&gather, NULL) ||
		   (!IsA(input, SeqScan) && !IsA(input, IndexScan) &&
			!IsA(input, IndexOnlyScan) &&
			plan_hazards(edit->stmt, input, HAZARD_VOLATILE));
}

static void
consider_gather(Plan **link, const StepScope *scope)
{
	PlanEdit *edit = scope->edit;
	const char *kind = IsA(*link, Gather) ? "Gather" : "Gather Merge";
	const char *input = input_name(edit, *link);
	int *workers = worker_count(*link);

	if (*workers == 0)
		return;

	/* The cost of a partial plan is that of one participant. */
	if (outerPlan(*link)->total_cost * *workers >= LEAST_SAVING &&
		!settings.debug_ignore_costs)
		decision_refused(edit->planning, scope->cte, OPT_RECURSION,
						 because_of_both(REASON_GATHER_PAYS, kind, input));
	else if (needs_gather(edit, *link))
	{
		*workers = 0;
		decision_applied(edit->planning, scope->cte, OPT_RECURSION,
						 because_of_both(REASON_GATHER_IDLE, kind, input));
	}
	else
	{
		remove_gather(edit, link);
		decision_applied(edit->planning, scope->cte, OPT_RECURSION,
						 because_of_both(REASON_GATHER_REMOVED, kind, input));
	}
}

bool
hash_is_expected_to_fit(const Plan *input)
{
	size_t space;
	int buckets;
	int batches;
	int skew_values;

	ExecChooseHashTableSize(input->plan_rows, input->plan_width, false, false, 0,
							&space, &buckets, &batches, &skew_values);
	return batches == 1;
}

bool
keeps_its_input(const Plan *parent, const Plan *plan)
{
	if (IsA(plan, Hash))
		return hash_is_expected_to_fit(outerPlan(plan));

	/* Elsewhere core does not tell a Material that it will be rewound. */
	if (IsA(plan, Material))
		return IsA(parent, NestLoop) && plan == innerPlan(parent) &&
			   ((const NestLoop *) parent)->nestParams == NIL;

	return is_custom(plan, &lookup_methods);
}

static bool
search_child(Plan **link, void *context)
{
	ParentNode *above = context;
	StepScope scope = scope_below(above->scope, above->parent);

	if (!keeps_its_input(above->parent, *link) ||
		!is_invariant(&scope, outerPlan(*link)))
		search_step(link, &scope);
	return false;
}

static bool
search_subplan(SubPlan *subplan, void *context)
{
	ParentNode *above = context;
	Plan **link = subplan_link(above->scope->edit->stmt, subplan->plan_id);
	StepScope scope = scope_below(above->scope, above->parent);
	bool keeps_result = subplan->setParam != NIL || subplan->useHashTable ||
						(subplan->parParam == NIL && IsA(*link, Material));

	if (!keeps_result || !is_invariant(&scope, *link))
		search_step(link, &scope);
	return false;
}

static void
search_step(Plan **link, const StepScope *scope)
{
	ParentNode above = {scope};

	if (is_gather(*link))
		consider_gather(link, scope);

	above.parent = *link;
	plan_visit_children(*link, search_child, &above);
	plan_visit_subplans(scope->edit->stmt, *link, search_subplan, &above);
}

void
remove_relaunched_gathers(const StepScope *term)
{
	if (term->edit->stmt->parallelModeNeeded)
		search_step(&innerPlan(term->recursion), term);
}
