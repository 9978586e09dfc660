/*
 * graph_analysis.c
 *		Finding which rows each recursion could leave out as it runs.
 *
 * Nothing here changes what core plans.  The recursion makes some of the rows that it
 * would make anyway, and its readers do with those what they would do anyway, so no
 * expression meets a value that it does not meet on stock.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/parsetree.h"

#include "analysis/query_shape.h"
#include "base/settings.h"
#include "context/decision.h"
#include "executor/weight_check.h"
#include "rewrite/narrowing/duplicate_elimination.h"
#include "rewrite/narrowing/duplicate_insensitive.h"
#include "rewrite/narrowing/edge_tables.h"
#include "rewrite/narrowing/graph_analysis.h"
#include "rewrite/narrowing/revisits.h"

/* The work on one recursion. */
typedef struct GraphAnalysis
{
	Narrowing *narrowing;
	Cte *cte;
	Walk *walk; /* may be NULL */
	PathTest *path_test;
	GraphFacts *facts;
	const Reason *obstacle; /* to dropping beaten rows */
} GraphAnalysis;

/* What the levels above a recursion's readers have, which most have not. */
typedef struct Demands
{
	bool may_want_least;
	bool may_name_nodes;
} Demands;

static bool
is_within(const QueryLevel *level, const Cte *cte)
{
	while (level != NULL && level != cte->body)
		level = level->parent;
	return level != NULL;
}

static Demands
find_demands(const Inventory *inventory, const Cte *cte)
{
	Demands demands = {0};
	ListCell *cell;

	foreach(cell, inventory->levels)
	{
		Query *query = ((QueryLevel *) lfirst(cell))->query;

		if (query->setOperations != NULL || is_within(lfirst(cell), cte))
			continue;
		demands.may_want_least |=
			query->hasAggs || query->hasWindowFuncs || query->groupClause != NIL ||
			query->distinctClause != NIL ||
			(query->sortClause != NIL && query->limitCount != NULL);
		demands.may_name_nodes |=
			query->jointree->quals != NULL ||
			(query->jointree->fromlist != NIL && sole_from_item(query) == 0);
	}
	return demands;
}

/*
 * With a path test, a dearer way to a node may be the only one that can go on along an
 * edge that pays back.  And two routes tie, whatever they cost so far, if they go on
 * along an edge whose weight is NULL or infinite, or large enough to swallow a float's
 * last digits:
 *
 *		SELECT path FROM r WHERE node = 7 ORDER BY cost, path LIMIT 1
 */
static const Reason *
weight_obstacle(GraphAnalysis *analysis, const WalkCost *cost, bool minds_ties,
				DominancePlan *plan)
{
	plan->fatal_flaws = (analysis->path_test ? WEIGHT_NEGATIVE : 0) |
						(minds_ties ? WEIGHT_NOT_FINITE : 0);
	plan->allows_for_rounding = minds_ties && !cost->is_exact;

	if (cost->flaws & plan->fatal_flaws & WEIGHT_NEGATIVE)
		return because_of(REASON_UNKNOWN_WEIGHTS, "be negative");
	if (cost->flaws & plan->fatal_flaws)
		return because_of(REASON_UNKNOWN_WEIGHTS, "be NULL or infinite");
	if (plan->allows_for_rounding &&
		(cost->type != FLOAT8OID || !cost->adds_only_columns))
		return because_of(REASON_UNKNOWN_WEIGHTS, "be rounded so as to make a tie");
	return NULL;
}

static bool
try_dominance(GraphAnalysis *analysis, WalkCost *cost, History history, bool keeps_ties)
{
	DominancePlan plan = {.place = place_columns(&history, analysis->walk->width),
						  .keeps_ties = keeps_ties};
	bool minds_ties = false;

	if (keeps_ties)
		history.decisive = cost ? bms_make_singleton(cost->plan.column)
								: bms_union(history.ranks, history.paths);
	if (plan.place == NIL || (keeps_ties && bms_is_empty(history.decisive)) ||
		(!settings.debug_ignore_costs && revisit_obstacle(analysis->walk, &history)))
		return false;

	/* Of a row and one that beats it by its step, the second is the earlier. */
	if (cost == NULL
			? !readers_ignore_duplicates(analysis->narrowing, analysis->cte, &history)
			: !readers_ignore_beaten_rows(analysis->narrowing, analysis->cte, &history,
										  &minds_ties))
	{
		if (cost != NULL && analysis->obstacle == NULL)
			analysis->obstacle = because(REASON_NOT_ONLY_LEAST);
		return false;
	}
	if (cost != NULL && (analysis->obstacle = weight_obstacle(
							 analysis, cost, keeps_ties && minds_ties, &plan)))
		return false;

	analysis->facts->dominance = plan;
	analysis->facts->dominance_cost = cost;
	return true;
}

static bool
find_dominance_by(GraphAnalysis *analysis, WalkCost *cost)
{
	ListCell *cell;

	foreach(cell, find_histories(analysis->walk, analysis->path_test,
								 cost ? cost->plan.column : InvalidAttrNumber))
	{
		History *history = lfirst(cell);

		if (try_dominance(analysis, cost, *history, false) ||
			try_dominance(analysis, cost, *history, true))
			return true;
	}
	return false;
}

static void
find_dominance(GraphAnalysis *analysis)
{
	ListCell *cell;

	analysis->path_test = find_path_test(analysis->walk);
	if (find_dominance_by(analysis, NULL))
		return;
	foreach(cell, analysis->facts->costs)
	{
		if (find_dominance_by(analysis, lfirst(cell)))
			return;
	}

	/* Readers that count the rows have been blamed for that already. */
	if (analysis->obstacle != NULL && analysis->narrowing->planning->wants_refusals &&
		(analysis->obstacle->code != REASON_NOT_ONLY_LEAST ||
		 readers_ignore_duplicates(analysis->narrowing, analysis->cte, &(History){0})))
		decision_refused(analysis->narrowing->planning, analysis->cte->expr->ctename,
						 OPT_RECURSION,
						 prefaced("beaten rows are kept: ", NULL, analysis->obstacle));
}

static void
find_measures(GraphAnalysis *analysis)
{
	GraphFacts *facts = analysis->facts;
	const Walk *walk = analysis->walk;

	for (int column = list_length(analysis->cte->expr->ctecoltypes); column > 0;
		 column--)
	{
		if (walk != NULL && bms_is_member(column, walk->sums))
			facts->costs =
				lcons(trace_weights(walk, (AttrNumber) column), facts->costs);
		else if (term_increases(analysis->cte, (AttrNumber) column))
			facts->depths = bms_add_member(facts->depths, column);
	}
	if (walk == NULL)
		return;

	/*
	 * duplicate_elimination.c can spill, but is refused where the plan must not change.
	 */
	facts->paths = walk->paths;
	if (!keeps_first_visits(recursive_union(analysis->cte)) && !is_chain(analysis->cte))
		find_dominance(analysis);
}

static void
find_branches(GraphAnalysis *analysis)
{
	for (int column = 1; column <= analysis->walk->width; column++)
	{
		WalkBranch *branch = trace_edges(analysis->walk, (AttrNumber) column);

		if (branch != NULL)
			analysis->facts->branches = lappend(analysis->facts->branches, branch);
	}
}

static GraphFacts *
analyze_graph(Narrowing *narrowing, Cte *cte)
{
	Demands demands = find_demands(narrowing->inventory, cte);
	GraphAnalysis analysis = {.narrowing = narrowing, .cte = cte};
	const Reason *obstacle;
	RecursiveStep *step;

	if ((!demands.may_want_least && !demands.may_name_nodes) || is_bare_chain(cte) ||
		narrowing_obstacle(cte) != NULL || cte_removal_hazards(narrowing, cte))
		return NULL;

	analysis.facts = palloc0(sizeof(GraphFacts));
	if ((step = analyze_step(cte, &obstacle)) != NULL)
		analysis.walk = analyze_walk(step, cte);

	/* Unlike the rows of other branches, those that lose reach a reader on stock. */
	if (demands.may_want_least && !rows_meet_guard(cte))
		find_measures(&analysis);
	if (demands.may_name_nodes && analysis.walk != NULL)
		find_branches(&analysis);
	return analysis.facts;
}

bool
may_search_graphs(const Inventory *inventory)
{
	ListCell *cell;

	foreach(cell, settings.enable_recursion ? inventory->ctes : NIL)
	{
		Cte *cte = lfirst(cell);
		Demands demands =
			cte->expr->cterecursive ? find_demands(inventory, cte) : (Demands){0};

		if (demands.may_want_least || demands.may_name_nodes)
			return true;
	}
	return false;
}

void
analyze_graphs(Planning *planning, Query *query)
{
	Narrowing narrowing = {.planning = planning};
	Candidate *candidate = planning->candidate;
	ListCell *cell;

	/* An exported plan could not name the tables that the executor reads by itself. */
	if (!settings.enable_recursion || planning->has_hints || planning->for_export)
		return;

	narrowing.inventory = take_inventory(query);
	foreach(cell, narrowing.inventory->ctes)
	{
		Cte *cte = lfirst(cell);

		if (!cte->expr->cterecursive || !is_narrowing_candidate(&narrowing, cte))
			continue;
		candidate->graph_facts =
			lappend(candidate->graph_facts, analyze_graph(&narrowing, cte));
		cte->body->query->queryId = list_length(candidate->graph_facts);
	}
}
