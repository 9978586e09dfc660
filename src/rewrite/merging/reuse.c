/*
 * reuse.c
 *		Computing identical subqueries once.
 *
 * Subqueries are identical if they differ at most in their aliases and in the order
 * of their columns.  Columns are matched by sorting each select list by its hashes.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "analysis/core_behavior.h"
#include "analysis/query_shape.h"
#include "base/compat.h"
#include "rewrite/merging/merge_analysis.h"
#include "rewrite/merging/merge_safety.h"
#include "rewrite/merging/reuse.h"
#include "rewrite/merging/subquery_lifting.h"
#include "rewrite/merging/subquery_matching.h"

static int
compare_entries(const void *a, const void *b, void *context)
{
	const uint32 *hashes = context;
	const TargetEntry *left = lfirst((const ListCell *) a);
	const TargetEntry *right = lfirst((const ListCell *) b);

	if (left->resjunk != right->resjunk)
		return left->resjunk ? 1 : -1;
	if (hashes[left->resno - 1] != hashes[right->resno - 1])
		return hashes[left->resno - 1] < hashes[right->resno - 1] ? -1 : 1;
	return left->resno - right->resno;
}

static List *
sorted_entries(const Query *query, const Profile *profile)
{
	List *entries = list_copy(query->targetList);

	if (entries != NIL)
		qsort_arg(list_head(entries), list_length(entries), sizeof(ListCell),
				  compare_entries, profile->entry_hashes);
	return entries;
}

static Node *
make_form(Query *copy, const Profile *profile)
{
	ListCell *cell;

	copy->targetList = sorted_entries(copy, profile);
	foreach(cell, copy->targetList)
	{
		lfirst_node(TargetEntry, cell)->resno = 0;
		lfirst_node(TargetEntry, cell)->resname = NULL;
	}
	forget_names(copy, profile);
	return (Node *) copy;
}

/* An array that gives, for each resno of one level, the matching resno of another. */
static AttrNumber *
match_columns(const Profile *profiles, const QueryLevel *from, const QueryLevel *to)
{
	List *sources = sorted_entries(from->query, &profiles[from->index]);
	List *targets = sorted_entries(to->query, &profiles[to->index]);
	AttrNumber *map = palloc0((list_length(sources) + 1) * sizeof(AttrNumber));
	ListCell *source;
	ListCell *target;

	forboth(source, sources, target, targets)
		map[lfirst_node(TargetEntry, source)->resno] =
			lfirst_node(TargetEntry, target)->resno;
	return map;
}

/* The columns of the first member that match one that is referred to in any. */
static Bitmapset *
wanted_columns(const Profile *profiles, List *members)
{
	QueryLevel *first = linitial(members);
	int count = ExecCleanTargetListLength(first->query->targetList);
	Bitmapset *wanted = NULL;
	ListCell *cell;

	foreach(cell, members)
	{
		AttrNumber *map = match_columns(profiles, lfirst(cell), first);
		Bitmapset *own = referenced_columns(lfirst(cell));

		for (int column = -1; (column = bms_next_member(own, column)) >= 0;)
			wanted = bms_add_member(wanted, map[column]);
		if (bms_num_members(wanted) == count)
			break;
	}
	return wanted;
}

/* Can an entry that nobody refers to be left out of the producer? */
static bool
is_optional(const Query *query, const TargetEntry *entry)
{
	return !entry->resjunk && entry->ressortgroupref == 0 &&
		   query->setOperations == NULL && !query->hasTargetSRFs;
}

/*
 * Whenever the producer runs, does stock compute this column of the first member?
 * It does if any member is sure to, or if every member does whenever it runs.
 */
static bool
stock_computes(const MergeAnalysis *analysis, List *members, AttrNumber column)
{
	bool by_all = true;
	ListCell *cell;

	foreach(cell, members)
	{
		QueryLevel *level = lfirst(cell);
		AttrNumber *map = match_columns(analysis->profiles, linitial(members), level);

		if (!is_computed_in_full(analysis, level, map[column]))
			by_all = false;
		else if (stock_always_runs(analysis, level))
			return true;
	}
	return by_all;
}

static bool
may_add_errors(const MergeAnalysis *analysis, List *members)
{
	QueryLevel *first = linitial(members);
	Query rows = *first->query;
	Bitmapset *wanted;
	bool rows_raise;
	ListCell *cell;

	if (!query_may_raise(first, first->query))
		return false;

	rows.targetList = NIL;
	rows_raise = query_may_raise(first, &rows);
	if (rows_raise && !stock_computes(analysis, members, InvalidAttrNumber))
		return true;

	/* Any column may be what makes core compute a subquery's column, or a join. */
	wanted = wanted_columns(analysis->profiles, members);
	foreach(cell, first->query->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if ((bms_is_member(entry->resno, wanted) || !is_optional(&rows, entry)) &&
			(rows_raise || may_raise(first, (Node *) entry->expr)) &&
			!stock_computes(analysis, members, entry->resno))
			return true;
	}
	return false;
}

/* Such a subquery only renames the columns of what it reads. */
static bool
is_trivial(const Query *query)
{
	return is_flat_query(query) && !query->hasSubLinks &&
		   (query->jointree->quals == NULL || IsA(query->jointree->quals, Const)) &&
		   query->cteList == NIL &&
		   (query->jointree->fromlist == NIL || sole_from_item(query) != 0);
}

static const char *
producer_name(List *members)
{
	ListCell *cell;

	foreach(cell, members)
	{
		char *view = view_name(lfirst(cell));

		if (view != NULL)
			return view;
	}
	return psprintf("%s_subquery", source_name(linitial(members)));
}

/* Drops the members that cannot take part, or returns why too few can. */
static const Reason *
reuse_obstacle(MergeAnalysis *analysis, List **members)
{
	const Reason *obstacle = merging_obstacle(analysis, linitial(*members));

	if (obstacle != NULL)
		return obstacle;

	*members = safe_to_replace(analysis, *members, true, &obstacle);
	if (list_length(*members) < 2)
		return obstacle;
	if (may_add_errors(analysis, *members))
		return because(REASON_COLUMN_MAY_RAISE);
	return NULL;
}

static List *
find_specimens(const MergeAnalysis *analysis)
{
	List *specimens = NIL;
	ListCell *cell;

	foreach(cell, analysis->inventory->levels)
	{
		QueryLevel *level = lfirst(cell);
		Specimen *specimen;

		if (!is_movable(analysis, level) || is_trivial(level->query) ||
			(level->body_of != NULL && level->body_of->expr->cterecursive))
			continue;
		specimen = palloc(sizeof(Specimen));
		*specimen = (Specimen){level, analysis->profiles[level->index].hash};
		specimens = lappend(specimens, specimen);
	}
	return specimens;
}

static List *
find_identical(MergeAnalysis *analysis)
{
	List *groups = group_alike(analysis->profiles, find_specimens(analysis), make_form);
	List *merges = NIL;
	ListCell *group;
	ListCell *cell;

	sort_outermost_first(analysis, groups);
	foreach(group, groups)
	{
		List *members = NIL;
		const char *name;
		const Reason *obstacle;

		foreach(cell, (List *) lfirst(group))
		{
			if (!is_spoken_for(analysis, lfirst(cell)))
				members = lappend(members, lfirst(cell));
		}
		if (list_length(members) < 2)
			continue;

		name = producer_name(members);
		if (has_room(merges, &obstacle))
			obstacle = reuse_obstacle(analysis, &members);
		if (obstacle == NULL)
			merges = lappend(merges, make_merge(analysis, OPT_REUSE, name, members));
		else
			decision_refused(analysis->planning, name, OPT_REUSE, obstacle);
	}
	return merges;
}

static Query *
make_reader(const Profile *profiles, const QueryLevel *level, const QueryLevel *first,
			const Cte *input, CommonTableExpr *producer)
{
	AttrNumber *map = match_columns(profiles, level, first);
	Query *reader = makeNode(Query);
	ListCell *cell;

	reader->commandType = CMD_SELECT;
	reader->canSetTag = true;
	read_producer(reader, level, input, producer, NULL);

	foreach(cell, level->query->targetList)
	{
		TargetEntry *entry = lfirst(cell);
		Var *column = makeVarFromTargetEntry(READER_RTINDEX, entry);

		column->varattno = column->varattnosyn = map[entry->resno];
		if (!entry->resjunk)
			reader->targetList = lappend(
				reader->targetList,
				makeTargetEntry((Expr *) column, entry->resno, entry->resname, false));
	}
	return reader;
}

static void
reuse_subquery(Planning *planning, const Merge *merge, List *members)
{
	const Profile *profiles = merge->profiles;
	QueryLevel *first = linitial(members);
	Cte *input = last_input(first);
	Query *body = lifted_copy(first, input);
	Bitmapset *wanted = wanted_columns(profiles, members);
	CommonTableExpr *producer;
	List *readers = NIL;
	ListCell *cell;
	ListCell *reader;

	foreach(cell, body->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if (!bms_is_member(entry->resno, wanted) && is_optional(body, entry))
			blank_entry(entry);
	}

	producer = add_producer(first, input, merge->name, body);
	foreach(cell, members)
		readers = lappend(readers,
						  make_reader(profiles, lfirst(cell), first, input, producer));
	forboth(cell, members, reader, readers)
		*((QueryLevel *) lfirst(cell))->query = *lfirst_node(Query, reader);
	decision_applied(
		planning, merge->name, OPT_REUSE,
		because_of(REASON_SUBQUERIES_REUSED, psprintf("%d", list_length(members))));
}

static List *
find_reuses(RewriteContext *context)
{
	Planning *planning = context->planning;

	if (!settings.enable_reuse || !may_have_repeats(context))
		return NIL;
	return find_identical(
		analyze_repeats(planning, candidate_properties(planning, context->base)));
}

static Candidate *
apply_reuses(RewriteContext *context, List *merges)
{
	return apply_merges(context, merges, reuse_subquery);
}

const Rewrite subquery_reuse = {
	.find_sites = find_reuses,
	.apply = apply_reuses,
};
