/*
 * loop_inputs.c
 *		Spooling the inner side of a nested loop that is expected to run just once.
 *
 * Core leaves out the Material if it puts the outer side at one row.  A constant that
 * both sides are equated with leaves the join without a key to look up, too:
 *
 *		... FROM c a JOIN c b USING (k) WHERE k = 1
 *
 * A second outer row must not cost another pass over a table.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "base/plan_walker.h"
#include "base/settings.h"
#include "context/decision.h"
#include "postplan/lookup/loop_inputs.h"
#include "postplan/lookup/nested_loops.h"
#include "postplan/producers.h"
#include "postplan/single_row.h"
#include "postplan/stability.h"

/* A spool takes about as long to start as this many rows do to read. */
#define SPOOL_SETUP_ROWS 100

/* The input must cost this many times what its spool does. */
#define LEAST_MULTIPLE 10

static bool
is_repeated_in_full(PlanEdit *edit, NestLoop *join)
{
	Plan *inner = innerPlan(join);

	return join->nestParams == NIL && !IsA(inner, Material) && !IsA(inner, Sort) &&
		   !is_our_node(inner) && !is_lookup(edit, inner) &&
		   bms_is_subset(inner->extParam, edit->constant_params) &&
		   !handles_single_row(edit, outerPlan(join));
}

static bool
repays_spool(const Plan *input)
{
	return settings.debug_ignore_costs ||
		   input->total_cost >=
			   LEAST_MULTIPLE * (SPOOL_SETUP_ROWS + input->plan_rows) * cpu_tuple_cost;
}

static bool
visit_join(Plan **link, void *context)
{
	PlanEdit *edit = context;
	Plan *inner = innerPlan(*link);

	if (!IsA(*link, NestLoop) || !is_repeated_in_full(edit, (NestLoop *) *link) ||
		!repays_spool(inner) || caching_hazards(edit, inner))
		return false;

	innerPlan(*link) = make_trial_spool(edit, inner);
	decision_applied(edit->planning, plan_edit_cte_below(edit, *link), OPT_LOOKUP,
					 because(REASON_INNER_SPOOLED));
	return false;
}

void
spool_loop_inputs(PlanEdit *edit)
{
	if (settings.enable_lookup)
		statement_visit_plans(edit->stmt, visit_join, edit);
}
