/*
 * steps.c
 *		Making each step of a recursion cost only its own rows.
 *
 * One pass goes down the whole statement.  In a recursive term it looks for work
 * that every step would repeat; elsewhere, for joins with a recursion's result.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "base/plan_walker.h"
#include "base/settings.h"
#include "context/decision.h"
#include "postplan/display_names.h"
#include "postplan/lookup/nested_loops.h"
#include "postplan/plan_tools.h"
#include "postplan/producers.h"
#include "postplan/joins/adaptive_joins.h"
#include "postplan/recursion/gathers.h"
#include "postplan/recursion/steps.h"
#include "postplan/remote/remote_lookups.h"
#include "postplan/stability.h"
#include "postplan/table_scans.h"

/* Running an input that costs less again is as quick as setting up a spool. */
#define LEAST_COST_TO_SPOOL (5 * DEFAULT_SEQ_PAGE_COST)

typedef struct RecursionPass
{
	PlanEdit *edit;
	Bitmapset *visited;	  /* subplans */
	const char **sources; /* by plan_id: the recursion that it draws on, or NULL */
	List *terms;		  /* the StepScope of each recursive term, outermost first */
} RecursionPass;

typedef struct ParentNode
{
	RecursionPass *pass;
	const StepScope *scope;
	Plan *parent;
} ParentNode;

static void improve_node(RecursionPass *pass, Plan **link, const StepScope *scope);

typedef struct SourceFinder
{
	RecursionPass *pass;
	const char *name;
} SourceFinder;

static bool
find_source(Plan **link, void *context)
{
	SourceFinder *finder = context;

	if (IsA(*link, CteScan))
		finder->name = finder->pass->sources[((CteScan *) *link)->ctePlanId];
	return finder->name != NULL || plan_visit_children(*link, find_source, finder);
}

/* The name of a recursion on which the number of the plan's rows depends, or NULL. */
static const char *
recursion_below(RecursionPass *pass, Plan *plan)
{
	SourceFinder finder = {pass};

	find_source(&plan, &finder);
	return finder.name;
}

static bool
spooling_pays(Plan *plan)
{
	if (plan_contains(plan, T_Gather, T_GatherMerge) ||
		plan_contains(plan, T_ForeignScan, T_ForeignScan))
		return true;
	if (IsA(plan, Result) && outerPlan(plan) == NULL)
		return false;
	if (settings.debug_ignore_costs)
		return true;

	return plan->total_cost >= LEAST_COST_TO_SPOOL &&
		   plan->total_cost >=
			   3 * plan->plan_rows *
				   (cpu_tuple_cost + seq_page_cost * output_width(plan) / BLCKSZ);
}

/* Has an input that is the same in every step run once, as far as it is read. */
static void
spool_invariant(Plan **link, const Plan *parent, const StepScope *scope)
{
	PlanEdit *edit = scope->edit;
	Plan *input = *link;
	Hazards hazards;

	if (keeps_its_input(parent, input) || input->async_capable)
		return;
	if (IsA(input, Hash) || IsA(input, Material))
	{
		spool_invariant(&input->lefttree, input, scope);
		return;
	}
	if (!spooling_pays(input))
		return;

	hazards = invariant_caching_hazards(edit, input);
	if (hazards)
	{
		decision_refused(edit->planning, scope->cte, OPT_RECURSION,
						 prefaced("%s is read in every step: ", input_name(edit, input),
								  hazard_reason(hazards)));
		return;
	}

	if (node_context(edit->context, input)->marked)
		*link = (Plan *) makePlanOver(edit, Material, make_spool(edit, input));
	else
		*link = make_spool(edit, input);
	decision_applied(edit->planning, scope->cte, OPT_RECURSION,
					 because_of(REASON_INPUT_SPOOLED, input_name(edit, input)));
}

/*
 * A correlated or LATERAL subquery that filters a table by a key becomes a join of
 * one empty row with a lookup in the table.
 */
static void
look_up_in_table(Plan **link, const StepScope *scope)
{
	PlanEdit *edit = scope->edit;
	SplitScan split;

	if (!split_table_scan(edit, *link, scope->fixed_params, &split) ||
		split.conditions == NIL ||
		(split.scan->total_cost < LEAST_COST_TO_SPOOL &&
		 !settings.debug_ignore_costs) ||
		invariant_caching_hazards(edit, split.scan) ||
		change_over_to_lookup(edit, link, &split, (Calls){0}) != NULL)
		return;
	decision_applied(edit->planning, scope->cte, OPT_RECURSION,
					 because_of_both(REASON_TABLE_LOOKUP, input_name(edit, split.scan),
									 "for every row"));
}

/* Returns whether the foreign table has been given a spool. */
static bool
look_up_in_foreign_table(Plan **link, const StepScope *scope)
{
	PlanEdit *edit = scope->edit;
	const char *name = input_name(edit, *link);
	const Reason *obstacle = spool_remote_lookup(edit, link);

	if (obstacle == NULL)
		decision_applied(edit->planning, scope->cte, OPT_RECURSION,
						 because_of(REASON_REMOTE_LOOKUP, name));
	else
		decision_refused(edit->planning, scope->cte, OPT_RECURSION,
						 prefaced("%s is queried for every row: ", name, obstacle));
	return obstacle == NULL;
}

/* A nested loop that filters an invariant inner side needs only a lookup there. */
static bool
look_up_inner_side(NestLoop *join, const StepScope *scope)
{
	PlanEdit *edit = scope->edit;
	Plan *inner = innerPlan(join);

	if (join->join.joinqual == NIL || invariant_caching_hazards(edit, inner) ||
		!join_add_lookup(edit, join, false, scope->cte))
		return false;

	decision_applied(
		edit->planning, scope->cte, OPT_RECURSION,
		because_of_both(REASON_TABLE_LOOKUP, input_name(edit, inner), "for every row"));
	return true;
}

/* Returns false if the join's children have yet to be visited. */
static bool
improve_join(RecursionPass *pass, Plan **link, const StepScope *scope)
{
	Plan *join = *link;
	bool is_loop = IsA(join, NestLoop);
	bool probes = is_loop && ((NestLoop *) join)->nestParams != NIL;
	StepScope here = scope_below(scope, join);
	const char *cte = scope->cte;
	bool from_inner;
	Plan **driver;

	if (scope->recursion != NULL)
		from_inner = is_invariant(&here, outerPlan(join));
	else
	{
		cte = recursion_below(pass, outerPlan(join));
		from_inner = cte == NULL;
		if (from_inner)
			cte = recursion_below(pass, innerPlan(join));
		if (cte == NULL)
			return false;
	}

	if (is_loop && !probes && !from_inner)
	{
		if (scope->recursion == NULL || !is_invariant(&here, innerPlan(join)) ||
			!look_up_inner_side((NestLoop *) join, &here))
			return false;
		driver = &join->lefttree;
	}
	else
		driver = improve_recursive_join(link, from_inner, cte, &here);

	if (driver != NULL)
		improve_node(pass, driver, &here);
	return driver != NULL;
}

static bool
improve_child(Plan **link, void *context)
{
	ParentNode *above = context;
	StepScope scope = scope_below(above->scope, above->parent);

	if (scope.recursion != NULL && is_invariant(&scope, *link))
		spool_invariant(link, above->parent, &scope);
	else
		improve_node(above->pass, link, &scope);
	return false;
}

/* Subplans that do not run in every step are left for later. */
static bool
improve_step_subplan(SubPlan *subplan, void *context)
{
	ParentNode *above = context;
	RecursionPass *pass = above->pass;
	Plan **link = subplan_link(pass->edit->stmt, subplan->plan_id);
	StepScope scope = scope_below(above->scope, above->parent);

	if (!is_invariant(&scope, *link) && !bms_is_member(subplan->plan_id, pass->visited))
	{
		pass->visited = bms_add_member(pass->visited, subplan->plan_id);
		improve_node(pass, link, &scope);
	}
	return false;
}

static void
improve_recursion(RecursionPass *pass, RecursiveUnion *recursion,
				  const StepScope *scope)
{
	ParentNode anchor = {pass, scope, &recursion->plan};
	ListCell *cell;

	improve_child(&outerPlan(recursion), &anchor);

	foreach(cell, pass->edit->ctes)
	{
		PlannedCte *cte = lfirst(cell);
		StepScope *term;

		if (*subplan_link(pass->edit->stmt, cte->plan_id) != &recursion->plan)
			continue;
		term = palloc(sizeof(StepScope));
		*term = scope_of_term(pass->edit, recursion, cte->name);
		pass->terms = lappend(pass->terms, term);
		improve_node(pass, &innerPlan(recursion), term);
	}
}

static void
improve_node(RecursionPass *pass, Plan **link, const StepScope *scope)
{
	Plan *plan = *link;
	ParentNode above = {pass, scope, plan};

	if (scope->recursion != NULL && is_remote_lookup(scope->edit, plan) &&
		look_up_in_foreign_table(link, scope))
		return;

	switch (nodeTag(plan))
	{
		case T_RecursiveUnion:
			improve_recursion(pass, (RecursiveUnion *) plan, scope);
			break;
		case T_SeqScan:
			if (scope->recursion != NULL)
				look_up_in_table(link, scope);
			break;
		case T_HashJoin:
		case T_MergeJoin:
		case T_NestLoop:
			if (!improve_join(pass, link, scope))
				plan_visit_children(plan, improve_child, &above);
			break;

		/* These need their children as they are. */
		case T_BitmapHeapScan:
		case T_CustomScan:
		case T_ForeignScan:
		case T_Gather:
		case T_GatherMerge:
			break;
		default:
			if (!IsA(plan, LockRows) || scope->recursion == NULL)
				plan_visit_children(plan, improve_child, &above);
			break;
	}

	if (scope->recursion != NULL)
		plan_visit_subplans(pass->edit->stmt, plan, improve_step_subplan, &above);
}

/* Returns false if the statement has no recursion. */
static bool
find_sources(RecursionPass *pass)
{
	int count = list_length(pass->edit->stmt->subplans) + 1;
	ListCell *cell;

	foreach(cell, pass->edit->ctes)
	{
		PlannedCte *cte = lfirst(cell);

		if (pass->sources == NULL && cte->recursive)
			pass->sources = palloc0(count * sizeof(char *));
		if (pass->sources != NULL)
			pass->sources[cte->plan_id] =
				cte->recursive ? cte->name
							   : recursion_below(pass, *subplan_link(pass->edit->stmt,
																	 cte->plan_id));
	}
	return pass->sources != NULL;
}

void
improve_recursions(PlanEdit *edit)
{
	PlannedStmt *stmt = edit->stmt;
	RecursionPass pass = {edit};
	StepScope top = {.edit = edit};
	int first_new_node = edit->next_node_id;
	ListCell *cell;

	if (!settings.enable_recursion || !find_sources(&pass))
		return;

	edit->context = find_plan_context(stmt, edit->planning->original);

	/* A subplan comes after the ones that it uses, so this meets its callers first. */
	improve_node(&pass, &stmt->planTree, &top);
	for (int plan_id = list_length(stmt->subplans); plan_id > 0; plan_id--)
	{
		Plan **link = subplan_link(stmt, plan_id);

		if (*link != NULL && !bms_is_member(plan_id, pass.visited))
			improve_node(&pass, link, &top);
	}

	foreach(cell, edit->planning->has_hints ? NIL : pass.terms)
		remove_relaunched_gathers(lfirst(cell));
	if (edit->next_node_id != first_new_node)
		plan_edit_list_readers(edit);
	edit->context = NULL;
	limit_jit_to_certain_costs(stmt);
}
