/*
 * narrow_bounds.c
 *		What a plan costs if the bounds that are unknown while planning are narrow.
 *
 * Core takes a third of the table to be beyond such a bound, and counts the partitions
 * that will be pruned as the statement runs:
 *
 *		SELECT sum(amount) FROM orders WHERE id > (SELECT max(id) - 10 FROM orders)
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "base/plan_kinds.h"
#include "cost/guesses/outlook.h"
#include "cost/guesses/scans.h"

/* A narrow bound lets this share of the estimated rows through. */
#define NARROW_SHARE 0.001

static double
own_narrow_share(const Visit *visit)
{
	Plan *plan = visit->plan;

	if (!has_unknown_bound(visit->stmt, plan, visit->fixed_params))
		return 1;
	if (visit->children != NIL)
		return 1.0 / list_length(visit->children);
	return Max(NARROW_SHARE, ratio(1, plan->plan_rows));
}

/* Of the rows that the node works on. */
static double
narrow_input_share(const Visit *visit)
{
	Plan *plan = visit->plan;
	double least = 1;
	double rows = 0;
	double left = 0;
	ListCell *cell;

	if (visit->producer != NULL)
		return visit->producer->narrow_share;
	foreach(cell, visit->children)
	{
		Input *child = lfirst(cell);

		least = Min(least, child->outlook.narrow_share);
		rows += child->plan->plan_rows;
		left += child->plan->plan_rows * child->outlook.narrow_share;
	}
	return is_join(plan) || IsA(plan, BitmapAnd) ? least : ratio(left, rows);
}

static Cost
cost_with_narrow_bounds(const Visit *visit, double input_share)
{
	Plan *plan = visit->plan;
	Cost launch = is_gather(plan) ? parallel_setup_cost : 0;
	Cost estimated = launch;
	Cost narrow = launch;
	ListCell *cell;

	foreach(cell, visit->inputs)
	{
		Input *input = lfirst(cell);
		double runs = input->runs;

		estimated += runs * input->plan->total_cost;
		if (is_repeated(plan, input->plan))
			runs *= first_child(visit)->outlook.narrow_share;
		else if (input->call != NULL)
			runs *= input_share;
		narrow += Max(runs, 1) * input->outlook.costs.narrow_bounds;
	}

	/* A node that costs less than its inputs, such as a Limit, reads only a share. */
	if (plan->total_cost < estimated)
		return Min(narrow, plan->total_cost);
	return narrow + (plan->total_cost - estimated) * input_share;
}

void
weigh_narrow_bounds(const Visit *visit, Outlook *outlook)
{
	double input_share = narrow_input_share(visit);
	double own_share = own_narrow_share(visit);

	outlook->narrow_share =
		is_plain_aggregate(visit->plan) ? 1 : input_share * own_share;
	outlook->costs.narrow_bounds =
		own_share * cost_with_narrow_bounds(visit, input_share);
}
