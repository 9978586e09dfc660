/*
 * graph_searches.c
 *		Having a recursion leave out the rows that cannot lead to its readers' answer.
 *
 * The candidate's GraphFacts say what the recursive term allows.  Where the readers
 *keep only some nodes, or only the least rows, we see from their plans, in which core
 *has dissolved views and moved each condition to where it is tested.
 */
#include "postgres.h"

#include "nodes/pathnodes.h"

#include "base/plan_walker.h"
#include "context/decision.h"
#include "context/graph_facts.h"
#include "executor/recursion.h"
#include "postplan/plan_copy.h"
#include "postplan/recursion/cutoffs.h"
#include "postplan/recursion/graph_searches.h"
#include "postplan/recursion/wanted_nodes.h"

typedef struct PlannedSearch
{
	GraphSearchPlan plan;
	CutoffSite cutoff;
	List *key_plans;
} PlannedSearch;

static GraphFacts *
facts_about(PlanEdit *edit, const PlannedCte *cte)
{
	Candidate *candidate = edit->planning->candidate;
	PlannerInfo *root = list_nth(candidate->core->subroots, cte->plan_id - 1);
	uint64 number = root->parse->queryId;

	return cte->recursive && number > 0 && number <= list_length(candidate->graph_facts)
			   ? list_nth(candidate->graph_facts, (int) number - 1)
			   : NULL;
}

/* Leaves out the tables that need not be read to rule out these flaws. */
static CostPlan
cost_plan(const WalkCost *cost, int flaws, bool reads_all)
{
	CostPlan plan = {.column = cost->plan.column};

	for (int i = 0; i < list_length(cost->plan.tables); i++)
	{
		int suspected = reads_all ? flaws : list_nth_int(cost->plan.flaws, i) & flaws;

		if (suspected == 0)
			continue;
		plan.tables = lappend_oid(plan.tables, list_nth_oid(cost->plan.tables, i));
		plan.columns = lappend_int(plan.columns, list_nth_int(cost->plan.columns, i));
		plan.flaws = lappend_int(plan.flaws, suspected);
	}
	return plan;
}

/* The cost in this column, if it never falls and the search has no other; or NULL. */
static const WalkCost *
rising_cost(const GraphFacts *facts, AttrNumber column)
{
	ListCell *cell;

	foreach(cell, facts->costs)
	{
		WalkCost *cost = lfirst(cell);

		if (cost->plan.column == column && !(cost->flaws & WEIGHT_NEGATIVE) &&
			(facts->dominance_cost == cost || facts->dominance.place == NIL))
			return cost;
	}
	return NULL;
}

/* Returns the cost by which rows are cut off, if they are and it is not by depth. */
static const WalkCost *
plan_cutoff(PlanEdit *edit, const PlannedCte *cte, const GraphFacts *facts,
			List *routes, PlannedSearch *search)
{
	const ShiftedColumn *measure = &search->cutoff.measure;
	const WalkCost *cost = NULL;
	AttrNumber column;

	if ((facts->depths == NULL && facts->paths == NULL && facts->costs == NIL) ||
		!find_cutoff_site(edit, cte, routes, &search->cutoff))
		return NULL;

	column = measure->column->varattno;
	if (!bms_is_member(column, measure->is_length ? facts->paths : facts->depths) &&
		(cost = rising_cost(facts, column)) == NULL)
		return NULL;

	search->plan.cutoff =
		(CutoffPlan){column, measure->is_length, plan_edit_new_param(edit, InvalidOid)};
	decision_applied(edit->planning, cte->name, OPT_RECURSION,
					 because_of(REASON_ANSWER_BOUNDED, cost ? "cost" : "depth"));
	return cost;
}

static void
plan_branch(PlanEdit *edit, const PlannedCte *cte, const GraphFacts *facts,
			List *routes, PlannedSearch *search)
{
	ListCell *cell;

	foreach(cell, facts->branches)
	{
		const WalkBranch *branch = lfirst(cell);
		BranchPlan plan = branch->plan;
		List *key_plans;

		if ((branch->obstacle != NULL && !edit->planning->wants_refusals) ||
			!find_wanted_nodes(edit, routes, &plan, &key_plans))
			continue;
		if (branch->obstacle != NULL)
		{
			decision_refused(
				edit->planning, cte->name, OPT_RECURSION,
				prefaced("every branch is walked: ", NULL, branch->obstacle));
			continue;
		}

		search->plan.branch = plan;
		search->key_plans = key_plans;
		decision_applied(edit->planning, cte->name, OPT_RECURSION,
						 because(REASON_BRANCH_WALKED));
		return;
	}
}

static bool
is_parallel_reader(Plan **link, void *context)
{
	return is_our_node(*link);
}

/*
 * Is there no reader but those that the plan shows, each run once for each run of the
 * recursion?  EvalPlanQual runs them again, on a newer row that may want another node:
 *
 *		UPDATE t SET depth = r.depth FROM r WHERE r.id = t.node AND t.id = 1
 */
static bool
readers_are_evident(PlannedStmt *stmt)
{
	return (stmt->commandType == CMD_SELECT || stmt->commandType == CMD_INSERT) &&
		   stmt->rowMarks == NIL && !stmt->hasModifyingCTE &&
		   !statement_visit_plans(stmt, is_parallel_reader, NULL);
}

static PlannedSearch *
plan_search(PlanEdit *edit, const PlannedCte *cte, const GraphFacts *facts)
{
	PlannedSearch *search = palloc0(sizeof(PlannedSearch));
	GraphSearchPlan *plan = &search->plan;
	const WalkCost *cost = facts->dominance_cost;
	int flaws = facts->dominance.fatal_flaws;

	plan->dominance = facts->dominance;
	if (plan->dominance.place != NIL)
		decision_applied(
			edit->planning, cte->name, OPT_RECURSION,
			cost != NULL || plan->dominance.keeps_ties
				? because_of(REASON_BEATEN_ROWS_DROPPED, cost ? "cost" : "depth")
				: because(REASON_FIRST_VISIT_KEPT));

	if (readers_are_evident(edit->stmt))
	{
		List *routes = find_routes(edit, cte);
		const WalkCost *cutoff_cost = plan_cutoff(edit, cte, facts, routes, search);

		if (cutoff_cost != NULL)
		{
			cost = cutoff_cost;
			flaws |= WEIGHT_NEGATIVE;
		}
		plan_branch(edit, cte, facts, routes, search);
	}

	if (cost != NULL)
		plan->cost = cost_plan(cost, flaws, plan->dominance.allows_for_rounding);
	return plan->dominance.place != NIL || plan->cutoff.column != InvalidAttrNumber ||
				   plan->branch.column != InvalidAttrNumber
			   ? search
			   : NULL;
}

void
plan_graph_searches(PlanEdit *edit)
{
	ListCell *cell;

	foreach(cell, edit->planning->candidate->graph_facts != NIL ? edit->ctes : NIL)
	{
		PlannedCte *cte = lfirst(cell);
		GraphFacts *facts = facts_about(edit, cte);

		if (facts != NULL)
			cte->search = plan_search(edit, cte, facts);
	}
}

void
install_graph_search(PlanEdit *edit, const PlannedCte *cte, CustomScan *recursion)
{
	PlannedSearch *search = cte->search;
	ListCell *cell;

	if (search == NULL)
		return;

	Assert(list_length(recursion->custom_private) == RECURSION_SEARCH);
	recursion->custom_private =
		lappend(recursion->custom_private, graph_search_plan_store(&search->plan));
	foreach(cell, search->key_plans)
		recursion->custom_plans =
			lappend(recursion->custom_plans, copy_plan(edit, lfirst(cell)));
	if (search->plan.cutoff.column != InvalidAttrNumber)
		install_cutoff(edit, cte, &search->cutoff, search->plan.cutoff.param);
}
