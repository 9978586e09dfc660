/*
 * view_flattening.c
 *		Letting core merge a view or a subquery that has a WITH list.
 *
 * Core plans such a subquery apart from its consumer, even if it then inlines every CTE
 * in it.  So no join can probe the indexes of t in
 *
 *		CREATE VIEW v AS WITH source AS (SELECT * FROM t) SELECT * FROM source
 *
 * We only empty the list, and leave the merging to core, with all its rules for
 * privileges and row security.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "analysis/column_use.h"
#include "analysis/core_faults.h"
#include "analysis/guard_columns.h"
#include "analysis/merged_columns.h"
#include "analysis/query_shape.h"
#include "base/settings.h"
#include "context/decision.h"
#include "rewrite/merging/subquery_lifting.h"
#include "rewrite/normalizing/view_flattening.h"
#include "rewrite/normalizing/with_removal.h"

/*
 * Core copies a merged column to each of its uses, so "x + x" doubles in each view of a
 * chain.  That, and merging the arms of a UNION ALL, which takes quadratic time, happen
 * before any hook could enforce the planning budget.
 */
#define MAX_COLUMN_COPIES 200
#define MAX_ARMS 100

typedef struct Flattening
{
	Site site;
	int level;
	const char *name;
	Bitmapset *guards; /* its guard_columns(), which only the WITH list shows */
} Flattening;

/* Would core merge it, or make it a join, but for its WITH list? */
static bool
has_mergeable_form(const QueryLevel *level)
{
	Query *query = level->query;
	ItemColumn item;

	if (level->sublink != NULL)
		return is_flat_query(query) && !level->in_select_list &&
			   (level->sublink->subLinkType == EXISTS_SUBLINK ||
				level->sublink->subLinkType == ANY_SUBLINK);
	if (!find_consumer(level, &item) ||
		rt_fetch(item.rtindex, item.level->query->rtable)->security_barrier)
		return false;
	if (query->setOperations == NULL)
		return is_flat_query(query);
	return !removes_duplicates(query->setOperations) && query->sortClause == NIL &&
		   !is_limited(query) && list_length(query->rtable) <= MAX_ARMS;
}

/* Core pushes plain conditions down in any case.  Joins and orders are what gain. */
static bool
may_gain(const QueryLevel *level)
{
	ItemColumn item;

	for (; find_consumer(level, &item); level = item.level)
	{
		Query *consumer = item.level->query;

		if (consumer->setOperations == NULL &&
			(!is_flat_query(consumer) || sole_from_item(consumer) == 0 ||
			 has_hidden_join(consumer)))
			return true;
	}
	return level->parent != NULL;
}

static const Reason *
obstacle_in_with_list(Inventory *inventory, QueryLevel *level)
{
	const Reason *obstacle = with_removal_obstacle(level);
	ListCell *cell;

	foreach(cell, level->ctes)
	{
		if (obstacle == NULL)
			obstacle = unveiling_obstacle(((Cte *) lfirst(cell))->body);
	}
	if (obstacle != NULL)
		return obstacle;

	/* Its columns would be computed later, perhaps after a set_config(). */
	return expression_hazards((Node *) level->query, changeable_values(inventory))
			   ? because(REASON_STABLE)
			   : NULL;
}

static const char *
name_of(const QueryLevel *level)
{
	const char *view = view_name(level);

	if (level->body_of != NULL)
		return level->body_of->expr->ctename;
	return view ? view : ((Cte *) llast(level->ctes))->expr->ctename;
}

static List *
find_wrapped_levels(Planning *planning, Inventory *inventory)
{
	List *sites = NIL;
	ListCell *cell;

	foreach(cell, inventory->levels)
	{
		QueryLevel *level = lfirst(cell);
		const Reason *obstacle;
		Flattening *site;

		if (level->ctes == NIL || !has_mergeable_form(level) || !may_gain(level))
			continue;

		obstacle = settings.enable_flattening
					   ? obstacle_in_with_list(inventory, level)
					   : because_of(REASON_SETTING_OFF, "enable_flattening");
		if (obstacle != NULL)
		{
			decision_refused(planning, name_of(level), OPT_FLATTENING, obstacle);
			continue;
		}
		site = palloc(sizeof(Flattening));
		*site = (Flattening){
			{BAR_NO_WORSE}, level->index, name_of(level), guard_columns(level)};
		sites = lappend(sites, site);
	}
	return sites;
}

/* Returns the Query of each site. */
static List *
flatten(Query *statement, List *sites)
{
	Inventory *inventory = take_inventory(statement);
	List *queries = NIL;
	ListCell *cell;

	foreach(cell, sites)
	{
		QueryLevel *level =
			list_nth(inventory->levels, ((Flattening *) lfirst(cell))->level);

		queries = lappend(queries, level->query);
	}
	remove_with_lists(inventory, queries);
	return queries;
}

typedef struct Expansion
{
	int copies;
	bool is_underpriced;
} Expansion;

/* Follows a column into the subqueries that core will merge. */
static void
expand_column(Expansion *expansion, const QueryLevel *level, AttrNumber attno)
{
	Node *value = (Node *) get_tle_by_resno(level->query->targetList, attno)->expr;
	ListCell *cell;

	check_stack_depth();
	expansion->is_underpriced |= is_underpriced(value);
	foreach(cell, underlying_vars(level->query, value))
	{
		Var *var = lfirst(cell);
		const QueryLevel *source = source_at(level, var->varno);

		if (!IsA(value, Var) && ++expansion->copies > MAX_COLUMN_COPIES)
			return;
		if (source != NULL && var->varattno > 0 &&
			core_merges(source, &(ItemColumn){0}))
			expand_column(expansion, source, var->varattno);
	}
}

/* Raises the site's bar if core would not see what copies of a column cost. */
static const Reason *
column_obstacle(Flattening *site, const QueryLevel *level, const Bitmapset *columns)
{
	int column = -1;

	/* A join could drop a row before its guard has run. */
	if (bms_overlap(site->guards, columns))
		return hazard_reason(HAZARD_GUARDS);

	while ((column = bms_next_member(columns, column)) >= 0)
	{
		Expansion expansion = {0};

		expand_column(&expansion, level, (AttrNumber) column);
		if (expansion.copies > MAX_COLUMN_COPIES)
			return because_of(REASON_TOO_LARGE, "copies of its columns");
		if (expansion.is_underpriced)
			site->site.bar = BAR_FAR_CHEAPER;
	}
	return NULL;
}

/* Those of the sites that are safe if all of them are flattened. */
static List *
safe_sites(RewriteContext *context, List *sites)
{
	Query *trial = copyObject(context->base->query);
	List *queries = flatten(trial, sites);
	Inventory *inventory = take_inventory(trial);
	Bitmapset **columns = surviving_columns(inventory);
	Verdicts *verdicts =
		flattening_verdicts(find_properties(inventory, context->planning), columns);
	List *safe = NIL;
	ListCell *cell;
	ListCell *query;

	forboth(cell, sites, query, queries)
	{
		Flattening *site = lfirst(cell);
		QueryLevel *level = level_of_query(inventory, lfirst(query));
		const Reason *obstacle;

		/* It was in a CTE that nobody reads. */
		if (level == NULL)
			continue;

		obstacle = column_obstacle(site, level, columns[level->index]);
		if (obstacle == NULL)
			obstacle = said_of("the statement", flattening_obstacle(verdicts, level));
		if (obstacle == NULL)
			safe = lappend(safe, site);
		else
			decision_refused(context->planning, site->name, OPT_FLATTENING, obstacle);
	}
	return safe;
}

/* Where a view's columns are computed depends on whether those around it are merged. */
static List *
find_flattenings(RewriteContext *context)
{
	List *sites = find_wrapped_levels(
		context->planning, candidate_inventory(context->planning, context->base));
	int count = 0;

	while (sites != NIL && list_length(sites) != count)
	{
		count = list_length(sites);
		sites = safe_sites(context, sites);
	}
	return sites;
}

static Candidate *
flatten_views(RewriteContext *context, List *sites)
{
	Candidate *candidate = copy_candidate(context->planning, context->base);
	ListCell *cell;

	flatten(candidate->query, sites);
	foreach(cell, sites)
		decision_applied(context->planning, ((Flattening *) lfirst(cell))->name,
						 OPT_FLATTENING, because(REASON_FLATTENED));
	return candidate;
}

const Rewrite view_flattening = {
	.find_sites = find_flattenings,
	.apply = flatten_views,
};
