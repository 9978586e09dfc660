/*
 * join_estimates.c
 *		Estimates for joins on several columns.
 *
 * Core multiplies the selectivities of a join's equalities, as if the columns
 * were independent.  The keys of a CTE seldom are, and a few of them bring the
 * estimate down to one row, with nested loops to follow.  But a relation has no
 * more combinations of keys than it has rows, so by core's own assumption that
 * each key of the side with fewer has a partner, the selectivity is at least one
 * over the rows of the side with more.
 *
 * That is the selectivity that core gives to a foreign key, so we declare one.
 * It serves estimates only; core draws no conclusions about rows from it.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planmain.h"
#include "utils/selfuncs.h"
#include "utils/typcache.h"

#include "cost/join_estimates.h"

/* The equalities between two relations, as parallel lists. */
typedef struct JoinKeys
{
	List *classes;
	List *own;	 /* Vars */
	List *other; /* expressions */
} JoinKeys;

static Expr *
member_of(EquivalenceClass *equal, RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, equal->ec_members)
	{
		EquivalenceMember *member = lfirst(cell);
		Expr *expression = member->em_expr;

		if (bms_equal(member->em_relids, rel->relids))
			return IsA(expression, RelabelType) ? ((RelabelType *) expression)->arg
												: expression;
	}
	return NULL;
}

static JoinKeys
find_keys(PlannerInfo *root, RelOptInfo *rel, RelOptInfo *other)
{
	JoinKeys keys = {0};
	int index = -1;

	while ((index = bms_next_member(rel->eclass_indexes, index)) >= 0 &&
		   list_length(keys.classes) < INDEX_MAX_KEYS)
	{
		EquivalenceClass *equal = list_nth(root->eq_classes, index);
		Expr *own_key = member_of(equal, rel);
		Expr *other_key = member_of(equal, other);

		if (equal->ec_has_const || own_key == NULL || other_key == NULL ||
			!IsA(own_key, Var))
			continue;
		keys.classes = lappend(keys.classes, equal);
		keys.own = lappend(keys.own, own_key);
		keys.other = lappend(keys.other, other_key);
	}
	return keys;
}

double
distinct_values(PlannerInfo *root, Node *expression)
{
	VariableStatData column;
	bool is_default;
	double distinct;

	examine_variable(root, expression, 0, &column);
	distinct = get_variable_numdistinct(&column, &is_default);
	ReleaseVariableStats(column);
	return distinct;
}

/* The number of combinations that core's selectivity implies. */
static double
independent_combinations(PlannerInfo *root, const JoinKeys *keys)
{
	double combinations = 1;
	ListCell *own;
	ListCell *other;

	forboth(own, keys->own, other, keys->other)
	{
		double own_values = distinct_values(root, lfirst(own));
		double other_values = distinct_values(root, lfirst(other));

		combinations *= Max(own_values, other_values);
	}
	return combinations;
}

static bool
is_unique_on(Query *source, List *vars)
{
	List *columns = NIL;
	List *operators = NIL;
	ListCell *cell;

	foreach(cell, vars)
	{
		Var *var = lfirst(cell);

		columns = lappend_int(columns, var->varattno);
		operators = lappend_oid(
			operators, lookup_type_cache(var->vartype, TYPECACHE_EQ_OPR)->eq_opr);
	}
	return query_is_distinct_for(source, columns, operators);
}

static void
declare_foreign_key(PlannerInfo *root, RelOptInfo *from, RelOptInfo *to, List *classes)
{
	ForeignKeyOptInfo *key = makeNode(ForeignKeyOptInfo);
	ListCell *cell;

	key->con_relid = from->relid;
	key->ref_relid = to->relid;
	key->nkeys = key->nmatched_ec = list_length(classes);
	foreach(cell, classes)
		key->eclass[foreach_current_index(cell)] = lfirst(cell);
	root->fkey_list = lappend(root->fkey_list, key);
}

static bool
correct_join(PlannerInfo *root, RelOptInfo *rel, Query *source, RelOptInfo *other)
{
	JoinKeys keys = find_keys(root, rel, other);
	double combinations;
	bool is_unique;
	RelOptInfo *with_more_keys = rel->tuples >= other->tuples ? rel : other;

	if (list_length(keys.classes) < 2)
		return false;

	/* A side that is unique on the keys has no fewer combinations than rows, either. */
	combinations = independent_combinations(root, &keys);
	is_unique = is_unique_on(source, keys.own);
	if (is_unique &&
		rel->tuples >= Min(combinations, estimate_num_groups(root, keys.other,
															 other->rows, NULL, NULL)))
		with_more_keys = rel;
	else if (combinations <= with_more_keys->tuples)
		return false;

	declare_foreign_key(root, with_more_keys == rel ? other : rel, with_more_keys,
						keys.classes);
	return true;
}

bool
correct_join_estimates(PlannerInfo *root, RelOptInfo *rel, Query *source)
{
	bool corrected = false;

	for (int relid = 1; relid < root->simple_rel_array_size; relid++)
	{
		RelOptInfo *other = root->simple_rel_array[relid];

		if (other != NULL && other != rel && other->reloptkind == RELOPT_BASEREL &&
			other->tuples > 0)
			corrected |= correct_join(root, rel, source, other);
	}
	return corrected;
}
