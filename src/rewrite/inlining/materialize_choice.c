/*
 * materialize_choice.c
 *		The ways to depart from core's choice between sharing and inlining a CTE.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/parsetree.h"

#include "analysis/column_use.h"
#include "analysis/core_behavior.h"
#include "analysis/query_shape.h"
#include "base/settings.h"
#include "context/decision.h"
#include "rewrite/inlining/cte_inlining.h"
#include "rewrite/inlining/expensive_columns.h"
#include "rewrite/inlining/materialize_choice.h"

/*
 * Sizes count range table entries.  A chain of CTEs doubles at each link, and core
 * takes quadratic time to merge subqueries before it reaches a hook of ours.
 */
#define MAX_COPY_SIZE 40
#define GROWTH_ALLOWED 64
#define GROWTH_ALLOWED_PER_CTE 4

/* Might a condition, a join or a LIMIT spare a copy of the CTE some of its work? */
static bool
may_be_selective(const CteReader *reader)
{
	for (const QueryLevel *level = reader->level; level != NULL; level = level->parent)
	{
		const Query *query = level->query;

		if (query->jointree->quals != NULL || query->havingQual != NULL ||
			query->limitCount != NULL || level->body_of != NULL ||
			(query->jointree->fromlist != NIL && sole_from_item(query) == 0))
			return true;
		if (level->sublink != NULL)
			return level->sublink->subLinkType != EXPR_SUBLINK &&
				   level->sublink->subLinkType != ARRAY_SUBLINK;
	}
	return false;
}

static Bitmapset *
selective_readers(const Cte *cte)
{
	Bitmapset *positions = NULL;
	ListCell *cell;

	foreach(cell, cte->readers)
	{
		if (may_be_selective(lfirst(cell)))
			positions = bms_add_member(positions, foreach_current_index(cell));
	}
	return positions;
}

static bool
reads_underpriced_column(const Cte *cte)
{
	ListCell *column;
	ListCell *cell;

	foreach(column, cte->body->query->targetList)
	{
		TargetEntry *entry = lfirst(column);

		foreach(cell, is_underpriced((Node *) entry->expr) ? cte->readers : NIL)
		{
			CteReader *reader = lfirst(cell);
			ItemColumn read = {reader->level, reader->rtindex, entry->resno};

			if (count_output_uses(read) > 0 ||
				count_references((Node *) reader->level->query->jointree, read) > 0)
				return true;
		}
	}
	return is_underpriced((Node *) cte->body->query->jointree);
}

/* Fills in the choice of a CTE that core would share, or says why it has none. */
static const Reason *
choose_for_shared(const RewriteContext *context, Properties *properties, Cte *cte,
				  CteChoice *choice)
{
	const Reason *obstacle =
		inlining_obstacle(properties, cte, &choice->is_indivisible);

	if (obstacle != NULL)
		return obstacle;

	/* Copies of a plain scan may gain by parallel workers, and by not spooling. */
	choice->selective = selective_readers(cte);
	if (!is_flat_query(cte->body->query) && cte->body->query->setOperations == NULL &&
		!settings.debug_ignore_costs)
	{
		if (choice->selective == NULL)
			return because(REASON_ALL_ROWS_NEEDED);
		if (bms_num_members(choice->selective) < choice->reader_count &&
			!context->readers_matter)
			return because(REASON_ONE_READER_NEEDS_ALL);
	}

	choice->kind = CHOOSE_INLINE;
	choice->readers = bms_add_range(NULL, 0, choice->reader_count - 1);
	choice->site.bar = reads_underpriced_column(cte) ? BAR_FAR_CHEAPER : BAR_CHEAPER;
	return NULL;
}

/* Likewise for one that core would inline. */
static const Reason *
choose_for_inlined(Properties *properties, Cte *cte, CteChoice *choice)
{
	Fence *fence = plan_fence(properties, cte);

	if (cte->expr->ctematerialized == CTEMaterializeNever)
		return because(REASON_DECLARED_NOT_MATERIALIZED);
	if (fence != NULL && fence->obstacle == NULL)
	{
		choice->kind = CHOOSE_FENCE;
		choice->site.bar = BAR_NEAR;
		return NULL;
	}
	if (fence != NULL)
		return prefaced("column \"%s\" is computed for each use, since ", fence->column,
						fence->obstacle);
	return because(REASON_ALREADY_INLINED);
}

static List *
find_choices(RewriteContext *context)
{
	Properties *properties = candidate_properties(context->planning, context->base);
	List *ctes = properties->inventory->ctes;
	List *choices = NIL;

	for (int i = list_length(ctes) - 1; i >= 0; i--)
	{
		Cte *cte = list_nth(ctes, i);
		CteChoice *choice;
		const Reason *obstacle;

		if (cte->readers == NIL || is_merged_cte(context->planning, cte->expr->ctename))
			continue;

		choice = palloc0(sizeof(CteChoice));
		choice->cte = i;
		choice->reader_count = list_length(cte->readers);
		if (!settings.enable_inlining)
			obstacle = because_of(REASON_SETTING_OFF, "enable_inlining");
		else
			obstacle = core_inlines(cte)
						   ? choose_for_inlined(properties, cte, choice)
						   : choose_for_shared(context, properties, cte, choice);
		if (obstacle == NULL)
			choices = lappend(choices, choice);
		else
			decision_refused(context->planning, cte->expr->ctename, OPT_INLINING,
							 obstacle);
	}
	return choices;
}

/* The range table entries of a level once core has inlined; sizes is by Cte.index. */
static double
expanded_size(const QueryLevel *level, const double *sizes)
{
	double size = list_length(level->query->rtable);
	ListCell *cell;

	check_stack_depth();
	foreach(cell, level->children)
		size += expanded_size(lfirst(cell), sizes);
	foreach(cell, level->readers)
		size += sizes[((CteReader *) lfirst(cell))->cte->index];
	return size;
}

static void
report_inlining(Planning *planning, const Cte *cte, const CteChoice *choice)
{
	int inlined = bms_num_members(choice->readers);

	if (inlined == choice->reader_count)
		decision_applied(planning, cte->expr->ctename, OPT_INLINING,
						 because_of(REASON_INLINED, psprintf("%d", inlined)));
	else
		decision_applied(
			planning, cte->expr->ctename, OPT_INLINING,
			because_of(REASON_PARTLY_INLINED,
					   psprintf("%d of its %d", inlined, choice->reader_count)));
}

static Candidate *
apply_choices(RewriteContext *context, List *choices)
{
	Planning *planning = context->planning;
	Candidate *candidate = copy_candidate(planning, context->base);
	Inventory *inventory = take_inventory(candidate->query);
	Properties *properties = find_properties(inventory, planning);
	int count = list_length(inventory->ctes);
	CteChoice **chosen = palloc0(count * sizeof(CteChoice *));
	Fence **fences = palloc0(count * sizeof(Fence *));
	double *sizes = palloc0(count * sizeof(double));
	double room = GROWTH_ALLOWED + GROWTH_ALLOWED_PER_CTE * count;
	bool changed = false;
	ListCell *cell;

	/* The inventory can be analyzed only until the first edit. */
	foreach(cell, choices)
	{
		CteChoice *choice = lfirst(cell);

		chosen[choice->cte] = choice;
		if (choice->kind == CHOOSE_FENCE)
			fences[choice->cte] =
				plan_fence(properties, list_nth(inventory->ctes, choice->cte));
	}

	foreach(cell, inventory->ctes)
	{
		Cte *cte = lfirst(cell);
		const char *name = cte->expr->ctename;
		CteChoice *choice = chosen[cte->index];
		double size = expanded_size(cte->body, sizes);

		if (choice == NULL || choice->kind == CHOOSE_FENCE)
		{
			Fence *fence = fences[cte->index];

			if (core_inlines(cte))
				sizes[cte->index] = size;
			if (fence == NULL || !put_up_fence(fence))
				continue;
			decision_applied(planning, name, OPT_INLINING,
							 because_of(REASON_COLUMN_COMPUTED_ONCE, fence->column));
		}
		else if (choice->kind == CHOOSE_SPOOL)
		{
			spool_cte(cte);
			decision_applied(planning, name, OPT_INLINING,
							 because(REASON_MATERIALIZED));
		}
		else if (size > MAX_COPY_SIZE || size * bms_num_members(choice->readers) > room)
		{
			decision_refused(planning, name, OPT_INLINING,
							 because_of(REASON_TOO_LARGE, "copies of it"));
			continue;
		}
		else
		{
			room -= size * (bms_num_members(choice->readers) - 1);
			sizes[cte->index] = size;
			inline_readers(cte, choice->readers);
			report_inlining(planning, cte, choice);
		}
		changed = true;
	}
	return changed ? candidate : NULL;
}

const Rewrite materialize_choice = {
	.find_sites = find_choices,
	.apply = apply_choices,
	.keeps_safety = true,
};
