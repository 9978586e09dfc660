/*
 * tested_last.c
 *		Conditions that every plan tests on the same rows.
 */
#include "postgres.h"

#include "analysis/tested_last.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "analysis/conditions.h"
#include "analysis/core_behavior.h"
#include "analysis/equality.h"
#include "analysis/level_hazards.h"
#include "analysis/query_shape.h"

/* Must the condition wait for this entry's finished rows? */
static bool
waits_for_entry(RaisingColumns *columns, const Bitmapset *replaced,
				const QueryLevel *level, Index rtindex, Node *condition)
{
	QueryLevel *source = source_at(level, rtindex);
	ListCell *cell;

	foreach(cell, pull_vars_of_level(condition, 0))
	{
		Var *column = lfirst(cell);
		TargetEntry *entry;

		if (column->varno != rtindex)
			continue;
		if (source == NULL || is_fence(columns, source) ||
			bms_is_member(source->index, replaced))
			return true;
		entry = is_producer(source)
					? NULL
					: get_tle_by_resno(source->query->targetList, column->varattno);
		if (entry != NULL && (contain_aggs_of_level((Node *) entry, 0) ||
							  contain_windowfuncs((Node *) entry)))
			return true;
	}
	return false;
}

/* The range table indexes of a level's FROM items. */
typedef struct Entries
{
	const QueryLevel *level;
	Bitmapset *all;
	Bitmapset *tables;
} Entries;

static bool
raises_without(const QueryLevel *level, Node *expression, const Bitmapset *entries)
{
	Bitmapset *missing = bms_copy(entries);
	ListCell *cell;

	foreach(cell, pull_vars_of_level(expression, 0))
		missing = bms_del_member(missing, lfirst_node(Var, cell)->varno);
	return !bms_is_empty(missing) && may_raise(level, expression);
}

/* An index on t may take the key of "t.id > 100 / a.k" from each row of a. */
static bool
may_be_raising_key(Node *operand, void *context)
{
	Entries *entries = context;

	return operand != NULL && raises_without(entries->level, operand, entries->tables);
}

/*
 * Could core compute some of a test that may raise before the last join?  An equality
 * may be a key.  From "(6 / a.k = 1 AND b.k = 6) OR (a.k = 2 AND b.k = 3)" it derives a
 * condition on a alone, if it expects that to remove enough rows.
 */
static bool
may_be_taken_apart(Entries *entries, Node *test)
{
	return IsA(test, BoolExpr) || is_equality(test) || core_may_expand(test) ||
		   raises_without(entries->level, test, entries->all) ||
		   expression_tree_walker(test, may_be_raising_key, entries);
}

/* Are all of the query's conditions but this one tested before the part of it? */
static bool
follows_other_conditions(Query *query, Node *condition, Node *part)
{
	ListCell *cell;

	foreach(cell, level_conditions(query))
	{
		if (!equal(lfirst(cell), condition) && !is_tested_before(lfirst(cell), part))
			return false;
	}
	return true;
}

/*
 * Does every plan test the condition on the same rows?  One on all of the level's
 * entries is tested in its last join.  There any other may become the key of a hash or
 * an index and go first, as "b.n > 0" may in "b.n > 0 AND a.n / b.n > 1".  That changes
 * nothing if it goes first anyway, for being cheaper.
 */
bool
is_always_tested_last(RaisingColumns *columns, const Bitmapset *replaced,
					  const QueryLevel *level, Node *condition)
{
	Query *query = level->query;
	Entries entries = {.level = level};
	bool is_join;
	bool has_lateral = false;
	ListCell *cell;

	if (has_hidden_join(query) || has_outer_join(query) ||
		checkExprHasSubLink(condition))
		return false;
	foreach(cell, query->rtable)
	{
		RTEKind kind = lfirst_node(RangeTblEntry, cell)->rtekind;
		int rtindex = foreach_current_index(cell) + 1;

		if (kind == RTE_JOIN || !is_in_from(query, rtindex))
			continue;
		if (!waits_for_entry(columns, replaced, level, rtindex, condition))
			return false;
		entries.all = bms_add_member(entries.all, rtindex);
		if (kind == RTE_RELATION)
			entries.tables = bms_add_member(entries.tables, rtindex);
		has_lateral |= lfirst_node(RangeTblEntry, cell)->lateral;
	}

	/*
	 * A scan of t that takes values from both a and b may divide before they are
	 * compared, in "a.k <> b.k AND t.x = a.x AND t.y = b.y AND t.n / (a.k - b.k) > 0".
	 */
	if (bms_num_members(entries.all) > 2 && (entries.tables != NULL || has_lateral))
		return false;

	/* A lone reader has no keys. */
	if (bms_num_members(entries.all) == 1 && level->readers != NIL &&
		is_producer(((CteReader *) linitial(level->readers))->cte->body))
		return true;
	if (restriction_on(level) == RESTRICTS_INPUT)
		return false;

	is_join = bms_num_members(entries.all) > 1;
	if (!is_join || !is_orclause(condition))
		return !(is_join && may_be_taken_apart(&entries, condition)) &&
			   follows_other_conditions(query, condition, condition);

	foreach(cell, ((BoolExpr *) condition)->args)
	{
		if (may_raise(level, lfirst(cell)) &&
			(may_be_taken_apart(&entries, lfirst(cell)) ||
			 !follows_other_conditions(query, condition, lfirst(cell))))
			return false;
	}
	return true;
}
