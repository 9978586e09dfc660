/*
 * stakes.c
 *		How much of stock's estimated cost a decision concerns.
 *
 * A decision names a CTE, a view or a table.  A CTE that stock shares has a subplan.
 * Anything else is dissolved in the plan, and is recognized by what it reads.  That
 * takes in too much if another part reads the same, which is good enough for a ranking.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/pathnodes.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "analysis/inventory.h"
#include "api/stakes.h"
#include "base/plan_walker.h"
#include "postplan/plan_tools.h"
#include "rewrite/merging/subquery_lifting.h"

struct Stakes
{
	Inventory *inventory;
	PlannedStmt *stock;
	char **tables; /* by range table index - 1: the name of a table or a CTE, or NULL */
};

/* A walk over stock's plan, for one decision. */
typedef struct Weighing
{
	const Stakes *stakes;
	const char *subject;
	List *sources; /* the names of the tables and CTEs that stand for it in the plan */
	Cost cost;
} Weighing;

static char *
source_of(const RangeTblEntry *rte)
{
	return rte->rtekind == RTE_RELATION ? get_rel_name(rte->relid) : rte->ctename;
}

Stakes *
find_stakes(Query *query, PlannedStmt *stock)
{
	Stakes *stakes = palloc(sizeof(Stakes));
	ListCell *cell;

	*stakes = (Stakes){take_inventory(query), stock};
	stakes->tables = palloc(list_length(stock->rtable) * sizeof(char *));
	foreach(cell, stock->rtable)
		stakes->tables[foreach_current_index(cell)] = source_of(lfirst(cell));

	/* A partition goes by the name of the table that the statement has. */
	foreach(cell, stock->appendRelations)
	{
		AppendRelInfo *part = lfirst(cell);

		if (OidIsValid(part->parent_reloid))
			stakes->tables[part->child_relid - 1] =
				stakes->tables[part->parent_relid - 1];
	}
	return stakes;
}

/* The subject may be quoted, or be the name that merged subqueries over it get. */
static bool
is_called(const char *name, const char *subject)
{
	size_t length = name ? strlen(name) : 0;

	if (name == NULL)
		return false;
	if (strncmp(name, subject, length) != 0)
		return strcmp(quote_identifier(name), subject) == 0;
	return subject[length] == '\0' ||
		   strncmp(subject + length, "_subquery", strlen("_subquery")) == 0 ||
		   strncmp(subject + length, "_aggregates", strlen("_aggregates")) == 0;
}

static void
add_sources(Weighing *weighing, const QueryLevel *level)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, level->query->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);
		CteReader *reader = reader_at(level, foreach_current_index(cell) + 1);
		char *name = source_of(rte);

		if (name == NULL || has_name(weighing->sources, name))
			continue;
		weighing->sources = lappend(weighing->sources, name);
		if (reader != NULL)
			add_sources(weighing, reader->cte->body);
	}
	foreach(cell, level->children)
		add_sources(weighing, lfirst(cell));
}

/* Leaves them NIL if nothing of that name is found. */
static void
find_sources(Weighing *weighing)
{
	const Stakes *stakes = weighing->stakes;
	ListCell *cell;

	foreach(cell, stakes->stock->rtable)
	{
		char *name = stakes->tables[foreach_current_index(cell)];

		if (lfirst_node(RangeTblEntry, cell)->relkind != RELKIND_VIEW &&
			is_called(source_of(lfirst(cell)), weighing->subject))
			weighing->sources = lappend(weighing->sources, name);
	}
	foreach(cell, weighing->sources == NIL ? stakes->inventory->levels : NIL)
	{
		QueryLevel *level = lfirst(cell);

		if (is_called(level->body_of ? level->body_of->expr->ctename : view_name(level),
					  weighing->subject))
			add_sources(weighing, level);
	}
}

static bool
has_input(Plan **link, void *context)
{
	return true;
}

/* NULL unless the node is a scan of a table or a CTE. */
static const char *
scanned_name(const Stakes *stakes, Plan *plan)
{
	Index entry;

	if (IsA(plan, Result) || IsA(plan, Append) ||
		plan_visit_children(plan, has_input, NULL))
		return NULL;
	entry = first_scanned_entry(stakes->stock, (Scan *) plan);
	return entry > 0 ? stakes->tables[entry - 1] : NULL;
}

static bool
reads_source(Plan **link, void *context)
{
	Weighing *weighing = context;
	const char *name = scanned_name(weighing->stakes, *link);

	check_stack_depth();
	return name ? has_name(weighing->sources, name)
				: plan_visit_children(*link, reads_source, context);
}

static bool
reads_something_else(Plan **link, void *context)
{
	Weighing *weighing = context;
	const char *name = scanned_name(weighing->stakes, *link);

	check_stack_depth();
	return name ? !has_name(weighing->sources, name)
				: plan_visit_children(*link, reads_something_else, context);
}

static Plan **
plan_of(const Weighing *weighing, const SubPlan *subplan)
{
	return subplan_link(weighing->stakes->stock, subplan->plan_id);
}

static Cost
cost_without_initplans(const Plan *plan)
{
	Cost cost = plan->total_cost;
	ListCell *cell;

	foreach(cell, plan->initPlan)
		cost -= lfirst_node(SubPlan, cell)->startup_cost +
				lfirst_node(SubPlan, cell)->per_call_cost;
	return Max(cost, 0);
}

static bool
subtract_cost(Plan **link, void *cost)
{
	*(Cost *) cost -= (*link)->total_cost;
	return false;
}

static bool
repeats_source(SubPlan *subplan, void *context)
{
	return subplan->setParam == NIL && subplan->subLinkType != CTE_SUBLINK &&
		   !subplan->useHashTable && reads_source(plan_of(context, subplan), context);
}

/* Core has put the cost of all those runs into that of the node that asks for them. */
static bool
add_repeated_cost(Plan **link, void *context)
{
	Weighing *weighing = context;
	Plan *plan = *link;
	Cost cost = cost_without_initplans(plan);

	if (IsA(plan, NestLoop) && reads_source(&innerPlan(plan), context))
		cost -= outerPlan(plan)->total_cost;
	else if (plan_visit_subplans(weighing->stakes->stock, plan, repeats_source,
								 context))
		plan_visit_children(plan, subtract_cost, &cost);
	else
		cost = 0;
	weighing->cost += Max(cost, 0);
	return false;
}

/* That of the largest parts of a plan that read nothing else. */
static bool
add_cost_of_parts(Plan **link, void *context)
{
	check_stack_depth();
	if (reads_something_else(link, context))
		return plan_visit_children(*link, add_cost_of_parts, context);
	if (reads_source(link, context))
		((Weighing *) context)->cost += cost_without_initplans(*link);
	return false;
}

static bool
add_cost_of_producers(Plan **link, void *context)
{
	Weighing *weighing = context;
	ListCell *cell;

	foreach(cell, (*link)->initPlan)
	{
		SubPlan *subplan = lfirst(cell);

		if (subplan->subLinkType == CTE_SUBLINK &&
			is_called(subplan->plan_name + strlen("CTE "), weighing->subject))
			weighing->cost += (*plan_of(weighing, subplan))->total_cost;
	}
	return false;
}

/* Of reading the subject again for each row of something else. */
static Cost
repeated_cost(Weighing weighing)
{
	statement_visit_plans(weighing.stakes->stock, add_repeated_cost, &weighing);
	return weighing.cost;
}

static Cost
computing_cost(Weighing weighing)
{
	PlannedStmt *stock = weighing.stakes->stock;
	Cost repeated;
	ListCell *cell;

	statement_visit_plans(stock, add_cost_of_producers, &weighing);
	if (weighing.cost > 0)
		return weighing.cost;

	repeated = repeated_cost(weighing);
	add_cost_of_parts(&stock->planTree, &weighing);
	foreach(cell, stock->subplans)
	{
		if (lfirst(cell) != NULL)
			add_cost_of_parts((Plan **) &lfirst(cell), &weighing);
	}
	return Max(weighing.cost, repeated);
}

static bool
saves_repeated_work(Optimization optimization)
{
	return optimization == OPT_LOOKUP || optimization == OPT_MEMOIZE ||
		   optimization == OPT_CACHING || optimization == OPT_HOISTING ||
		   optimization == OPT_RUNNING || optimization == OPT_COALESCING;
}

static bool
has_cte_called(const Stakes *stakes, const char *name)
{
	ListCell *cell;

	foreach(cell, stakes->inventory->ctes)
	{
		if (strcmp(((Cte *) lfirst(cell))->expr->ctename, name) == 0)
			return true;
	}
	return false;
}

/* A form of the statement that was given up may have had CTEs of our making. */
static bool
refuses_nothing_written(const Stakes *stakes, const Decision *decision)
{
	Optimization optimization = decision->optimization;

	return !decision->applied && decision->cte != NULL &&
		   (optimization == OPT_PUSHDOWN || optimization == OPT_PRUNING) &&
		   !has_cte_called(stakes, decision->cte);
}

Cost
cost_at_stake(const Stakes *stakes, const Decision *decision)
{
	Weighing weighing = {stakes, decision->cte};
	Cost total = stakes->stock->planTree->total_cost;
	Cost cost;

	if (refuses_nothing_written(stakes, decision))
		return 0;
	if (decision->cte != NULL && decision->optimization != OPT_PAGING)
		find_sources(&weighing);
	if (weighing.sources == NIL)
		return total;
	if (!saves_repeated_work(decision->optimization))
		return Min(computing_cost(weighing), total);

	/* It may be applied in case the estimates are wrong, and then little shows. */
	cost = repeated_cost(weighing);
	if (decision->applied)
		cost = Max(cost, computing_cost(weighing));
	return Min(cost, total);
}
