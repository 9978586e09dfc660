/*
 * steps.c
 *		Making each step of a recursion cost only its own rows.
 *
 * One walk goes down the whole statement.  In a recursive term it looks for work
 * that every step would repeat; elsewhere, for joins with a recursion's result.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"

#include "base/plan_walker.h"
#include "base/settings.h"
#include "context/decision.h"
#include "postplan/lookup/nested_loops.h"
#include "postplan/plan_tools.h"
#include "postplan/producers.h"
#include "postplan/recursion/adaptive_joins.h"
#include "postplan/recursion/gathers.h"
#include "postplan/recursion/steps.h"
#include "postplan/remote/remote_lookups.h"
#include "postplan/table_scans.h"

/* Running an input that costs less again is as quick as setting up a spool. */
#define LEAST_COST_TO_SPOOL (5 * DEFAULT_SEQ_PAGE_COST)

typedef struct Walk
{
	PlanEdit *edit;
	Bitmapset *visited;	  /* subplans */
	int *drained_readers; /* by the producer's plan_id */
	const char **sources; /* likewise: the recursion that it draws on, or NULL */
	List *terms;		  /* the Place of each recursive term, outermost first */
} Walk;

typedef struct Visit
{
	Walk *walk;
	const Place *place;
	Plan *parent;
} Visit;

static void improve_node(Walk *walk, Plan **link, const Place *place);

typedef struct SourceSearch
{
	Walk *walk;
	const char *name;
} SourceSearch;

static bool
find_source(Plan **link, void *context)
{
	SourceSearch *search = context;

	if (IsA(*link, CteScan))
		search->name = search->walk->sources[((CteScan *) *link)->ctePlanId];
	return search->name != NULL || plan_visit_children(*link, find_source, search);
}

/* The name of a recursion on which the number of the plan's rows depends, or NULL. */
static const char *
recursion_below(Walk *walk, Plan *plan)
{
	SourceSearch search = {walk};

	find_source(&plan, &search);
	return search.name;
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
spool_invariant(Plan **link, const Plan *parent, const Place *place)
{
	PlanEdit *edit = place->edit;
	Plan *input = *link;
	Hazards hazards;

	if (keeps_its_input(parent, input) || input->async_capable)
		return;
	if (IsA(input, Hash) || IsA(input, Material))
	{
		Place below = *place;

		below.marked = false;
		spool_invariant(&input->lefttree, input, &below);
		return;
	}
	if (!spooling_pays(input))
		return;

	hazards = hazards_of_running_once(place, input);
	if (hazards)
	{
		decision_refused(edit->planning, place->cte, OPT_RECURSION,
						 prefaced("%s is read in every step: ", input_name(edit, input),
								  hazard_reason(hazards)));
		return;
	}

	if (place->marked)
		*link = (Plan *) makePlanOver(edit, Material, make_spool(edit, input));
	else
		*link = make_spool(edit, input);
	decision_applied(edit->planning, place->cte, OPT_RECURSION,
					 because_of(REASON_INPUT_SPOOLED, input_name(edit, input)));
}

/*
 * A correlated or LATERAL subquery that filters a table by a key becomes a join of
 * one empty row with a lookup in the table.
 */
static void
look_up_in_table(Plan **link, const Place *place)
{
	PlanEdit *edit = place->edit;
	SplitScan split;
	Plan *lookup;

	if (!split_table_scan(edit, *link, place->fixed_params, &split) ||
		split.conditions == NIL ||
		(split.scan->total_cost < LEAST_COST_TO_SPOOL &&
		 !settings.debug_ignore_costs) ||
		hazards_of_running_once(place, split.scan))
		return;

	lookup = look_up_split_scan(edit, *link, &split, place->cte);
	if (lookup == NULL)
		return;

	*link = lookup;
	decision_applied(edit->planning, place->cte, OPT_RECURSION,
					 because_of_both(REASON_TABLE_LOOKUP, input_name(edit, split.scan),
									 "for every row"));
}

/* Returns whether the foreign table has been given a spool. */
static bool
look_up_in_foreign_table(Plan **link, const Place *place)
{
	PlanEdit *edit = place->edit;
	const char *name = input_name(edit, *link);
	const Reason *obstacle = spool_remote_lookup(edit, link);

	if (obstacle == NULL)
		decision_applied(edit->planning, place->cte, OPT_RECURSION,
						 because_of(REASON_REMOTE_LOOKUP, name));
	else
		decision_refused(edit->planning, place->cte, OPT_RECURSION,
						 prefaced("%s is queried for every row: ", name, obstacle));
	return obstacle == NULL;
}

/* A nested loop that filters an invariant inner side needs only a lookup there. */
static bool
look_up_inner_side(NestLoop *join, const Place *place)
{
	PlanEdit *edit = place->edit;
	Plan *inner = innerPlan(join);

	if (join->join.joinqual == NIL || hazards_of_running_once(place, inner) ||
		!join_add_lookup(edit, join, false, place->cte))
		return false;

	decision_applied(
		edit->planning, place->cte, OPT_RECURSION,
		because_of_both(REASON_TABLE_LOOKUP, input_name(edit, inner), "for every row"));
	return true;
}

/* Returns false if the join's children have yet to be visited. */
static bool
improve_join(Walk *walk, Plan **link, const Place *place)
{
	Plan *join = *link;
	bool is_loop = IsA(join, NestLoop);
	bool probes = is_loop && ((NestLoop *) join)->nestParams != NIL;
	Place here = place_of_subplan(place, join);
	const char *cte = place->cte;
	bool from_inner;
	Plan **driver;
	Place driver_place;

	here.order_keys = place->order_keys;
	here.drained = place->drained;

	if (place->recursion != NULL)
		from_inner = is_invariant(&here, outerPlan(join));
	else
	{
		cte = recursion_below(walk, outerPlan(join));
		from_inner = cte == NULL;
		if (from_inner)
			cte = recursion_below(walk, innerPlan(join));
		if (cte == NULL)
			return false;

		/* Even a Sort keeps the order of a few ties, and a breadcrumb has few. */
		if (here.order_keys == 0 && order_is_counted_on(place))
			here.order_keys = ANY_NUMBER_OF_KEYS;
	}

	if (is_loop && !probes && !from_inner)
	{
		if (place->recursion == NULL || !is_invariant(&here, innerPlan(join)) ||
			!look_up_inner_side((NestLoop *) join, &here))
			return false;
		driver = &join->lefttree;
		driver_place = place_of_child(place, join, *driver);
	}
	else
		driver = improve_recursive_join(link, from_inner, cte, &here, &driver_place);

	if (driver != NULL)
		improve_node(walk, driver, &driver_place);
	return driver != NULL;
}

static bool
improve_child(Plan **link, void *context)
{
	Visit *visit = context;
	Place place = place_of_child(visit->place, visit->parent, *link);

	if (place.recursion != NULL && is_invariant(&place, *link))
		spool_invariant(link, visit->parent, &place);
	else
		improve_node(visit->walk, link, &place);
	return false;
}

/* Subplans that do not run in every step are left for later. */
static bool
improve_step_subplan(SubPlan *subplan, void *context)
{
	Visit *visit = context;
	Walk *walk = visit->walk;
	Plan **link = subplan_link(walk->edit->stmt, subplan->plan_id);
	Place place = place_of_subplan(visit->place, visit->parent);

	if (!is_invariant(&place, *link) && !bms_is_member(subplan->plan_id, walk->visited))
	{
		walk->visited = bms_add_member(walk->visited, subplan->plan_id);
		improve_node(walk, link, &place);
	}
	return false;
}

static void
improve_recursion(Walk *walk, RecursiveUnion *recursion, const Place *place)
{
	Visit anchor = {walk, place, &recursion->plan};
	ListCell *cell;

	improve_child(&outerPlan(recursion), &anchor);

	foreach(cell, walk->edit->ctes)
	{
		PlannedCte *cte = lfirst(cell);
		Place *term;

		if (*subplan_link(walk->edit->stmt, cte->plan_id) != &recursion->plan)
			continue;
		term = palloc(sizeof(Place));
		*term = place_of_term(walk->edit, recursion, cte->name,
							  walk->drained_readers[cte->plan_id] ==
								  list_length(cte->readers));
		walk->terms = lappend(walk->terms, term);
		improve_node(walk, &innerPlan(recursion), term);
	}
}

static void
improve_node(Walk *walk, Plan **link, const Place *place)
{
	Plan *plan = *link;
	Visit visit = {walk, place, plan};

	if (place->recursion != NULL && is_remote_lookup(place->edit, plan) &&
		look_up_in_foreign_table(link, place))
		return;

	switch (nodeTag(plan))
	{
		case T_CteScan:
			walk->drained_readers[((CteScan *) plan)->ctePlanId] += place->drained;
			break;
		case T_RecursiveUnion:
			improve_recursion(walk, (RecursiveUnion *) plan, place);
			break;
		case T_SeqScan:
			if (place->recursion != NULL)
				look_up_in_table(link, place);
			break;
		case T_HashJoin:
		case T_MergeJoin:
		case T_NestLoop:
			if (!improve_join(walk, link, place))
				plan_visit_children(plan, improve_child, &visit);
			break;

		/* These need their children as they are. */
		case T_BitmapHeapScan:
		case T_CustomScan:
		case T_ForeignScan:
		case T_Gather:
		case T_GatherMerge:
			break;
		default:
			if (!IsA(plan, LockRows) || place->recursion == NULL)
				plan_visit_children(plan, improve_child, &visit);
			break;
	}

	if (place->recursion != NULL)
		plan_visit_subplans(walk->edit->stmt, plan, improve_step_subplan, &visit);
}

/* Returns false if the statement has no recursion. */
static bool
find_sources(Walk *walk)
{
	int count = list_length(walk->edit->stmt->subplans) + 1;
	ListCell *cell;

	foreach(cell, walk->edit->ctes)
	{
		PlannedCte *cte = lfirst(cell);

		if (walk->sources == NULL && cte->recursive)
		{
			walk->sources = palloc0(count * sizeof(char *));
			walk->drained_readers = palloc0(count * sizeof(int));
		}
		if (walk->sources != NULL)
			walk->sources[cte->plan_id] =
				cte->recursive ? cte->name
							   : recursion_below(walk, *subplan_link(walk->edit->stmt,
																	 cte->plan_id));
	}
	return walk->sources != NULL;
}

static bool
list_reader(Plan **link, void *edit)
{
	if (IsA(*link, CteScan))
	{
		PlannedCte *cte = plan_edit_find_cte(edit, ((CteScan *) *link)->ctePlanId);

		cte->readers = lappend(cte->readers, *link);
	}
	return false;
}

/* Inputs have been copied and dropped, and with them their readers. */
static void
list_readers_again(PlanEdit *edit)
{
	ListCell *cell;

	foreach(cell, edit->ctes)
		((PlannedCte *) lfirst(cell))->readers = NIL;
	statement_visit_plans(edit->stmt, list_reader, edit);
}

void
improve_recursions(PlanEdit *edit)
{
	PlannedStmt *stmt = edit->stmt;
	Walk walk = {edit};
	Place top = {.edit = edit, .order_keys = ANY_NUMBER_OF_KEYS};
	int first_new_node = edit->next_node_id;
	ListCell *cell;

	if (!settings.enable_recursion || !find_sources(&walk))
		return;

	edit->readings = find_readings(stmt, first_new_node);

	/* A subplan comes after the ones that it uses, so this meets readers first. */
	improve_node(&walk, &stmt->planTree, &top);
	for (int plan_id = list_length(stmt->subplans); plan_id > 0; plan_id--)
	{
		Plan **link = subplan_link(stmt, plan_id);

		if (*link != NULL && !bms_is_member(plan_id, walk.visited))
			improve_node(&walk, link, &top);
	}

	foreach(cell, edit->planning->has_hints ? NIL : walk.terms)
		remove_relaunched_gathers(lfirst(cell));
	if (edit->next_node_id != first_new_node)
		list_readers_again(edit);
	limit_jit_to_certain_costs(stmt);
}
