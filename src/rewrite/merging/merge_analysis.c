/*
 * merge_analysis.c
 *		What reuse and fusion both need to know about one form of a statement.
 */
#include "postgres.h"

#include "analysis/foreign_reads.h"
#include "rewrite/merging/merge_analysis.h"

MergeAnalysis *
analyze_repeats(Planning *planning, Properties *properties)
{
	MergeAnalysis *analysis = palloc(sizeof(MergeAnalysis));
	int count = list_length(properties->inventory->levels);

	*analysis = (MergeAnalysis){
		.planning = planning,
		.inventory = properties->inventory,
		.properties = properties,
		.profiles = profile_levels(properties->inventory),
		.reads_foreign_table = reads_foreign_table(properties->inventory->top),

		.claimed = palloc0(count * sizeof(bool)),
		.has_claimed_part = palloc0(count * sizeof(bool)),
	};
	return analysis;
}

bool
may_have_repeats(RewriteContext *context)
{
	return list_length(candidate_inventory(context->planning, context->base)->levels) >=
		   3;
}

Candidate *
apply_merges(RewriteContext *context, List *merges,
			 void (*merge_levels)(Planning *, const Merge *, List *))
{
	Candidate *candidate = copy_candidate(context->planning, context->base);
	Inventory *inventory = take_inventory(candidate->query);
	ListCell *merge;
	ListCell *cell;

	/* Once a CTE has been edited, the inventory does not know all that it reads. */
	foreach(cell, inventory->ctes)
		cte_hazards(lfirst(cell), HAZARDS_OF_READING_AHEAD);

	foreach(merge, merges)
	{
		List *levels = NIL;

		foreach(cell, ((Merge *) lfirst(merge))->members)
			levels = lappend(levels, list_nth(inventory->levels, lfirst_int(cell)));
		merge_levels(context->planning, lfirst(merge), levels);
	}
	return candidate;
}

bool
is_movable(const MergeAnalysis *analysis, const QueryLevel *level)
{
	if (level->parent == NULL || level->query->commandType != CMD_SELECT ||
		is_correlated(analysis->profiles, level))
		return false;

	/* Core plans EXISTS for its first row, and a producer for all of them. */
	if (level->sublink != NULL && level->sublink->subLinkType == EXISTS_SUBLINK)
		return false;

	for (; level->parent != NULL; level = level->parent)
	{
		const Cte *cte = level->body_of;

		/* A subquery of RETURNING can ask about the row without naming a column. */
		if (level->sublink != NULL && level->parent->query->returningList != NIL)
			return false;
		if (cte != NULL &&
			(cte_is_unused(cte) || cte->expr->ctematerialized == CTEMaterializeNever))
			return false;
	}
	return true;
}

static Hazards
all_hazards(QueryLevel *level, Hazards wanted)
{
	return expression_hazards((Node *) level->query, wanted) |
		   input_hazards(level, wanted);
}

const Reason *
merging_obstacle(MergeAnalysis *analysis, QueryLevel *level)
{
	Hazards hazards = all_hazards(level, HAZARDS_OF_REPEATING | HAZARD_RESTRICTED);

	if (hazards != 0)
		return hazard_reason(hazards);
	if (analysis->profiles[level->index].samples)
		return because(REASON_SAMPLE);
	if (analysis->reads_foreign_table && all_hazards(level, HAZARD_FOREIGN))
	{
		const Reason *obstacle = foreign_obstacle(analysis->inventory);

		/* A view may be volatile, and stock is sure to read it for each copy. */
		if (all_hazards(level, HAZARD_OPAQUE))
			return hazard_reason(HAZARD_OPAQUE);
		if (obstacle != NULL)
			return said_of("the statement", obstacle);
	}
	if (all_hazards(level, changeable_values(analysis->inventory)))
		return because(REASON_STABLE);
	return NULL;
}

bool
is_within(const QueryLevel *level, const Bitmapset *indexes)
{
	while (level != NULL && !bms_is_member(level->index, indexes))
		level = level->parent;
	return level != NULL;
}

bool
is_spoken_for(const MergeAnalysis *analysis, const QueryLevel *level)
{
	if (analysis->has_claimed_part[level->index])
		return true;
	for (; level != NULL; level = level->parent)
	{
		if (analysis->claimed[level->index])
			return true;
	}
	return false;
}

static bool
is_taken(const MergeAnalysis *analysis, const char *name)
{
	ListCell *cell;

	foreach(cell, analysis->inventory->ctes)
	{
		if (strcmp(((Cte *) lfirst(cell))->expr->ctename, name) == 0)
			return true;
	}
	return is_merged_cte(analysis->planning, name);
}

static char *
unique_name(MergeAnalysis *analysis, const char *stem)
{
	Planning *planning = analysis->planning;
	char *name = pstrdup(stem);

	for (int number = Max(list_length(planning->merged_ctes), 1) + 1;
		 is_taken(analysis, name); number++)
		name = psprintf("%s_%d", stem, number);
	planning->merged_ctes = lappend(planning->merged_ctes, name);
	return name;
}

bool
has_room(List *merges, const Reason **obstacle)
{
	if (list_length(merges) < MAX_MERGES)
		return true;
	*obstacle = because_of(REASON_TOO_LARGE, "more groups of repeated subqueries");
	return false;
}

Merge *
make_merge(MergeAnalysis *analysis, Optimization optimization, const char *name,
		   List *members)
{
	Merge *merge = palloc(sizeof(Merge));
	ListCell *cell;

	*merge = (Merge){
		.site.bar = BAR_CHEAPER,
		.optimization = optimization,
		.name = unique_name(analysis, name),
		.profiles = analysis->profiles,
	};
	foreach(cell, members)
	{
		QueryLevel *level = lfirst(cell);

		merge->members = lappend_int(merge->members, level->index);
		analysis->claimed[level->index] = true;
		while ((level = level->parent) != NULL)
			analysis->has_claimed_part[level->index] = true;
	}
	return merge;
}

static int
compare_groups(const void *a, const void *b, void *context)
{
	const Profile *profiles = context;
	const QueryLevel *left = linitial(lfirst((const ListCell *) a));
	const QueryLevel *right = linitial(lfirst((const ListCell *) b));
	int difference = profiles[right->index].size - profiles[left->index].size;

	return difference != 0 ? difference : left->index - right->index;
}

void
sort_outermost_first(const MergeAnalysis *analysis, List *groups)
{
	if (groups != NIL)
		qsort_arg(list_head(groups), list_length(groups), sizeof(ListCell),
				  compare_groups, analysis->profiles);
}
