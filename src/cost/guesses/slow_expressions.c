/*
 * slow_expressions.c
 *		What a plan's expressions cost if every guessed condition passes all rows.
 *
 * Core expects one document in 200 to pass this filter.  So even at the right price, it
 * would think little of testing it above the join instead of below:
 *
 *		SELECT count(*) FROM orders JOIN docs USING (product)
 *		WHERE doc ->> 'lang' = 'en'
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"

#include "cost/expression_cost.h"
#include "cost/guesses/outlook.h"
#include "cost/guesses/scans.h"

static double
growth(const Plan *plan, const Outlook *outlook)
{
	return outlook->most_rows / clamp_row_est(plan->plan_rows);
}

/* How many of the node's conditions come after the last that has statistics. */
static int
trailing_guesses(const Plan *plan)
{
	int count = 0;
	ListCell *cell;

	foreach(cell, plan->qual)
		count = lacks_statistics(lfirst(cell)) ? count + 1 : 0;
	return count;
}

/* By what factor the rows that reach the node may exceed their estimate. */
static double
input_growth(const Visit *visit)
{
	double most = 1;
	double product = 1;
	ListCell *cell;

	if (visit->producer != NULL)
		return visit->producer->most_rows / clamp_row_est(visit->source_rows);
	foreach(cell, visit->children)
	{
		Input *child = lfirst(cell);

		most = Max(most, growth(child->plan, &child->outlook));
		product *= growth(child->plan, &child->outlook);
	}
	return is_join(visit->plan) ? product : most;
}

static double
find_most_rows(const Visit *visit)
{
	Plan *plan = visit->plan;
	const Join *join = (const Join *) plan;
	double rows = plan->plan_rows;

	if (is_plain_aggregate(plan) || IsA(plan, Limit))
		return rows;
	rows = Max(rows, Min(rows / guessed_selectivity(plan->qual), visit->source_rows));
	rows = clamp_row_est(rows * input_growth(visit));

	if (is_join(plan) && (join->inner_unique || join->jointype == JOIN_SEMI ||
						  join->jointype == JOIN_ANTI))
		rows = Min(rows, first_child(visit)->outlook.most_rows);
	return Max(rows, plan->plan_rows);
}

static Cost
price(const Visit *visit, void *expression)
{
	return possible_cost(visit->stmt, visit->plan, expression);
}

/*
 * An index hides how many rows the conditions see, so the result must stand for them.
 */
static Cost
cost_of_conditions(const Visit *visit, double rows_in, double rows_out)
{
	Plan *plan = visit->plan;
	int first_guess = list_length(plan->qual) - trailing_guesses(plan);
	bool sees_source =
		index_conditions(plan) == NIL && !IsA(plan, BitmapHeapScan) && !IsA(plan, Agg);
	Cost cost = 0;
	ListCell *cell;

	foreach(cell, plan->qual)
	{
		int position = foreach_current_index(cell);
		bool sees_all = sees_source && (position == 0 || position < first_guess);

		cost += price(visit, lfirst(cell)) * (sees_all ? rows_in : rows_out);
	}
	return cost;
}

static Cost
cost_of_own_expressions(const Visit *visit, double rows_out)
{
	Plan *plan = visit->plan;
	double rows_in = visit->children != NIL ? first_child(visit)->outlook.most_rows
											: visit->source_rows * input_growth(visit);
	Cost cost = cost_of_conditions(visit, rows_in, rows_out);
	ListCell *cell;

	foreach(cell, plan->targetlist)
	{
		bool aggregates = IsA(plan, Agg) && contain_aggs_of_level(lfirst(cell), 0);

		cost += price(visit, lfirst(cell)) * (aggregates ? rows_in : rows_out);
	}

	if (IsA(plan, Hash))
		cost += price(visit, ((Hash *) plan)->hashkeys) * rows_in;
	else if (IsA(plan, HashJoin))
		cost += price(visit, ((HashJoin *) plan)->hashkeys) * rows_in;
	if (is_join(plan))
		cost += price(visit, ((Join *) plan)->joinqual) *
				(IsA(plan, NestLoop) && !is_our_node(innerPlan(plan))
					 ? rows_in * innerPlan(plan)->plan_rows
					 : rows_out);
	return cost * visit->share_read;
}

static Cost
cost_of_expressions(const Visit *visit, const Outlook *outlook)
{
	Plan *plan = visit->plan;
	Cost cost = cost_of_own_expressions(visit, outlook->most_rows);
	ListCell *cell;

	foreach(cell, visit->inputs)
	{
		Input *input = lfirst(cell);
		double runs = 1;

		if (is_repeated(plan, input->plan))
			runs = first_child(visit)->outlook.most_rows;
		else if (input->call != NULL && input->call->parParam != NIL)
		{
			runs = outlook->most_rows;
			cost += (runs - plan->plan_rows) * visit->share_read *
					Min(input->call->per_call_cost, input->plan->total_cost);
		}
		cost += Max(runs * visit->share_read, 1) * input->outlook.costs.expressions;
	}
	return cost;
}

void
weigh_expressions(const Visit *visit, Outlook *outlook)
{
	outlook->most_rows = find_most_rows(visit);
	outlook->costs.expressions = cost_of_expressions(visit, outlook);
}
