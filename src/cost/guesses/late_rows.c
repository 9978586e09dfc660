/*
 * late_rows.c
 *		What an early stop costs if the rows that it waits for come last.
 *
 * Core takes the rows that pass a filter to be spread evenly, but the order of an index
 * or of a table often has to do with the filter:
 *
 *		SELECT * FROM orders WHERE day < '2020-01-01' ORDER BY id DESC LIMIT 3
 */
#include "postgres.h"

#include "cost/guesses/outlook.h"
#include "cost/guesses/scans.h"

static Cost
run_cost(const Plan *plan)
{
	return Max(plan->total_cost - plan->startup_cost, 0);
}

static bool
drops_rows(const Plan *plan)
{
	JoinType type = is_join(plan) ? ((const Join *) plan)->jointype : JOIN_LEFT;

	return plan->qual != NIL || filters_within_index(plan) ||
		   (type != JOIN_LEFT && type != JOIN_FULL);
}

static double
find_yield(const Visit *visit)
{
	Plan *plan = visit->plan;
	Cost spent = 0;
	Cost yielded = 0;
	ListCell *cell;

	foreach(cell, visit->children)
	{
		Input *child = lfirst(cell);
		double yield = child->outlook.yield;

		if (!streams(plan, child->plan))
			continue;

		/* A merge join may pass over the rows of its inner side too. */
		if (is_join(plan) && child->plan == innerPlan(plan))
			yield *= ratio(plan->plan_rows, child->plan->plan_rows);
		spent += run_cost(child->plan);
		yielded += run_cost(child->plan) * yield;
	}
	return ratio(yielded, spent) *
		   (drops_rows(plan) ? ratio(plan->plan_rows, visit->source_rows) : 1);
}

/* The share of an input's run cost that core counts, if it expects an early stop. */
static double
share_counted(const Plan *plan, const Input *input)
{
	const Join *join = (const Join *) plan;

	if (input->call != NULL)
		return input->call->subLinkType == EXISTS_SUBLINK
				   ? ratio(1, input->plan->plan_rows)
				   : 1;
	if (IsA(plan, Limit))
		return ratio(plan->plan_rows, input->plan->plan_rows);
	if (is_repeated(plan, input->plan) &&
		(join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI))
		return ratio(1, input->plan->plan_rows);
	return 1;
}

static Cost
cost_of_late_rows(const Visit *visit)
{
	Cost cost = 0;
	ListCell *cell;

	foreach(cell, visit->inputs)
	{
		Input *input = lfirst(cell);
		double counted = Max(share_counted(visit->plan, input), input->outlook.yield);
		double runs = Max(input->runs * visit->share_read, 1);

		cost += runs * (input->outlook.costs.late_rows +
						(1 - counted) * run_cost(input->plan));
	}
	return cost;
}

void
weigh_late_rows(const Visit *visit, Outlook *outlook)
{
	outlook->yield = find_yield(visit);
	outlook->costs.late_rows = cost_of_late_rows(visit);
}
