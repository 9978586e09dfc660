/*
 * graph_search.c
 *		Leaving out the rows of a recursion that cannot lead to its readers' answer.
 *
 * A row may be beaten by another (dominance.h), lie beyond an answer that a reader has
 * already (cutoff.h), or be off the way to any wanted node (ancestors.h).  Each of
 * these only ever says that a row can go, and may fail to say so.  The plan is stock's,
 * and makes a subset of stock's rows.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "executor/ancestors.h"
#include "executor/cutoff.h"
#include "executor/dominance.h"
#include "executor/graph_search.h"
#include "executor/measure.h"

struct GraphSearch
{
	PlanState *recursion;
	GraphSearchPlan plan;
	TupleTableSlot *slot; /* for the frontier's rows */

	WeightCheck *weights;
	Dominance *dominance; /* these two may be NULL */
	Ancestors *ancestors;

	Measure measure;
	Cutoff cutoff;

	/* Has this step's frontier rows from before the ancestors were known? */
	bool has_unjudged_rows;

	int64 rows_dropped; /* over all rescans */
};

static bool
has_cutoff(const GraphSearch *search)
{
	return search->plan.cutoff.column != InvalidAttrNumber;
}

/* If not, the measure grows in each step. */
static bool
cuts_off_by_cost(const GraphSearch *search)
{
	return search->plan.cutoff.column == search->plan.cost.column;
}

GraphSearch *
graph_search_create(CustomScanState *recursion, const List *fields, int eflags)
{
	GraphSearch *search = palloc0(sizeof(GraphSearch));
	const GraphSearchPlan *plan = &search->plan;
	PlanState *node = &recursion->ss.ps;

	search->recursion = node;
	search->plan = graph_search_plan_load(fields);
	search->slot =
		ExecInitExtraTupleSlot(node->state, ExecGetResultType(node), &TTSOpsVirtual);
	search->weights = weight_check_create(node->state, &plan->cost);
	search->cutoff = NO_MEASURE;

	if (plan->dominance.place != NIL)
		search->dominance = dominance_create(node, plan, search->weights);
	if (plan->branch.column != InvalidAttrNumber)
		search->ancestors = ancestors_create(recursion, &plan->branch, eflags);
	if (has_cutoff(search))
	{
		measure_init(&search->measure, ExecGetResultType(node), plan->cutoff.column,
					 plan->cutoff.is_length);
		node->state->es_param_exec_vals[plan->cutoff.param].value =
			PointerGetDatum(&search->cutoff);
	}
	return search;
}

static int
compare_with_cutoff(GraphSearch *search, TupleTableSlot *row)
{
	return measure_compare(&search->measure, measure_read(&search->measure, row),
						   search->cutoff);
}

static bool
is_too_dear(GraphSearch *search, TupleTableSlot *row)
{
	return !search->cutoff.isnull && cuts_off_by_cost(search) &&
		   compare_with_cutoff(search, row) > 0 &&
		   weights_are_free_of(search->weights, WEIGHT_NEGATIVE);
}

static bool
is_off_branch(GraphSearch *search, TupleTableSlot *row)
{
	return search->ancestors != NULL && ancestors_exclude(search->ancestors, row);
}

static MemoryContext
use_scratch_memory(GraphSearch *search)
{
	ExprContext *econtext = search->recursion->ps_ExprContext;

	ResetExprContext(econtext);
	return MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
}

bool
graph_search_admits(GraphSearch *search, TupleTableSlot *row)
{
	MemoryContext caller = use_scratch_memory(search);
	bool is_dropped;

	if (search->ancestors != NULL)
	{
		ancestors_advance(search->ancestors);
		search->has_unjudged_rows |= ancestors_count(search->ancestors) < 0;
	}
	is_dropped = is_off_branch(search, row) || is_too_dear(search, row) ||
				 (search->dominance != NULL && dominance_offer(search->dominance, row));
	search->rows_dropped += is_dropped;
	MemoryContextSwitchTo(caller);
	return !is_dropped;
}

/*
 * Single rows cannot be dropped by their depth, since the term may be one in which they
 * affect each other:
 *
 *		SELECT DISTINCT ON (e.b) e.b, depth + 1 FROM r JOIN e ON e.a = r.node
 */
static bool
has_reached_cutoff(GraphSearch *search, Frontier *frontier)
{
	bool has_reached = !search->cutoff.isnull && !cuts_off_by_cost(search);

	while (has_reached && frontier_next(frontier, search->slot))
	{
		MemoryContext caller = use_scratch_memory(search);

		has_reached = compare_with_cutoff(search, search->slot) >= 0;
		MemoryContextSwitchTo(caller);
		CHECK_FOR_INTERRUPTS();
	}
	frontier_rewind(frontier);
	return has_reached;
}

static void
copy_promising_rows(GraphSearch *search, Frontier *from, Frontier *to)
{
	TupleTableSlot *row = search->slot;

	frontier_clear(to);
	while (frontier_next(from, row))
	{
		MemoryContext caller = use_scratch_memory(search);
		bool is_dropped = is_off_branch(search, row) || is_too_dear(search, row) ||
						  (search->dominance != NULL &&
						   dominance_was_overtaken(search->dominance, row));

		MemoryContextSwitchTo(caller);
		if (!is_dropped)
			frontier_add(to, row);
		CHECK_FOR_INTERRUPTS();
	}
}

bool
graph_search_end_step(GraphSearch *search, Frontier **frontier, Frontier **spare)
{
	Frontier *all = *frontier;
	bool may_be_fewer =
		search->has_unjudged_rows && ancestors_count(search->ancestors) >= 0;

	search->has_unjudged_rows = false;
	if (search->dominance != NULL)
		may_be_fewer |= dominance_end_step(search->dominance);

	if (all->rows == 0)
		return true;
	if (has_reached_cutoff(search, all))
		return false;
	if (!may_be_fewer)
		return true;

	copy_promising_rows(search, all, *spare);
	*frontier = *spare;
	*spare = all;
	return (*frontier)->rows > 0;
}

/* What has been found out about the tables holds for the whole statement. */
void
graph_search_reset(GraphSearch *search)
{
	if (has_cutoff(search))
		measure_keep(&search->measure, &search->cutoff, NO_MEASURE, NULL);
	if (search->dominance != NULL)
		dominance_reset(search->dominance);
}

void
graph_search_end(GraphSearch *search)
{
	weight_check_end(search->weights);
	if (search->ancestors != NULL)
		ancestors_end(search->ancestors);
}

void
graph_search_explain(GraphSearch *search, ExplainState *es)
{
	List *rules = NIL;

	if (search->ancestors != NULL)
		rules = lappend(rules, "Branch");
	if (has_cutoff(search))
		rules = lappend(rules, "Cutoff");
	if (search->dominance != NULL)
		rules = lappend(rules, "Best");
	ExplainPropertyList("Search", rules, es);
	if (!es->analyze)
		return;

	ExplainPropertyInteger("Rows Removed by Search", NULL, search->rows_dropped, es);
	if (search->plan.cost.tables != NIL)
		ExplainPropertyInteger("Weights Checked", NULL,
							   weights_checked(search->weights), es);
	if (search->ancestors != NULL && ancestors_count(search->ancestors) >= 0)
		ExplainPropertyInteger("Branch Nodes", NULL, ancestors_count(search->ancestors),
							   es);
}
