/*
 * keys.c
 *		Following the columns that determine a row's task up through a plan.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "verify/keys.h"

static bool
is_column(const Node *node, int varno, AttrNumber column)
{
	while (IsA(node, RelabelType))
		node = (const Node *) ((const RelabelType *) node)->arg;
	return IsA(node, Var) && ((const Var *) node)->varno == varno &&
		   ((const Var *) node)->varattno == column;
}

static DivisionKey *
project_key(List *target_list, int varno, const DivisionKey *key)
{
	ListCell *cell;

	foreach(cell, target_list)
	{
		TargetEntry *entry = lfirst_node(TargetEntry, cell);

		if (is_column((Node *) entry->expr, varno, key->column))
		{
			DivisionKey *projected = palloc(sizeof(DivisionKey));

			*projected = *key;
			projected->column = entry->resno;
			return projected;
		}
	}
	return NULL;
}

static List *
project_through(List *target_list, int varno, List *keys)
{
	List *result = NIL;
	ListCell *cell;

	foreach(cell, keys)
	{
		DivisionKey *key = project_key(target_list, varno, lfirst(cell));

		if (key == NULL)
			return NIL;
		result = lappend(result, key);
	}
	return result;
}

List *
project_keys(const Plan *plan, int varno, List *keys)
{
	return project_through(plan->targetlist, varno, keys);
}

List *
project_sole_input_keys(const Plan *plan, List *keys)
{
	if (keys == NIL)
		return NIL;

	if (IsA(plan, CustomScan))
	{
		/* The scan tuple of each of our nodes is its input's or its producer's row. */
		return project_keys(plan, INDEX_VAR, keys);
	}
	if (IsA(plan, SubqueryScan) || IsA(plan, CteScan))
		return project_keys(plan, (int) ((const Scan *) plan)->scanrelid, keys);
	return project_keys(plan, OUTER_VAR, keys);
}

static bool
is_key_equality(const DivisionKey *key, Oid equality, Oid collation)
{
	/* An operator family has inequalities too, but they cannot be merged. */
	return collation == key->collation &&
		   (equality == key->equality ||
			(get_mergejoin_opfamilies(equality) != NIL &&
			 equality_ops_are_compatible(equality, key->equality)));
}

typedef struct Grouping
{
	int count;
	const AttrNumber *columns;
	const Oid *operators;
	const Oid *collations;
} Grouping;

static Grouping
grouping_of(const Plan *plan)
{
	const Agg *agg = (const Agg *) plan;
	const Group *group = (const Group *) plan;
	const Unique *unique = (const Unique *) plan;
	const WindowAgg *window = (const WindowAgg *) plan;

	/* Some grouping set may leave out any column. */
	if (IsA(plan, Agg) && agg->groupingSets == NIL && agg->chain == NIL)
		return (Grouping){agg->numCols, agg->grpColIdx, agg->grpOperators,
						  agg->grpCollations};
	if (IsA(plan, Group))
		return (Grouping){group->numCols, group->grpColIdx, group->grpOperators,
						  group->grpCollations};
	if (IsA(plan, Unique))
		return (Grouping){unique->numCols, unique->uniqColIdx, unique->uniqOperators,
						  unique->uniqCollations};
	if (IsA(plan, WindowAgg))
		return (Grouping){window->partNumCols, window->partColIdx,
						  window->partOperators, window->partCollations};
	return (Grouping){0};
}

static bool
grouping_has_key(const Grouping *grouping, const DivisionKey *key)
{
	for (int i = 0; i < grouping->count; i++)
	{
		if (grouping->columns[i] == key->column &&
			is_key_equality(key, grouping->operators[i], grouping->collations[i]))
			return true;
	}
	return false;
}

bool
groups_by_keys(const Plan *plan, List *keys)
{
	Grouping grouping = grouping_of(plan);
	ListCell *cell;

	foreach(cell, keys)
	{
		if (!grouping_has_key(&grouping, lfirst(cell)))
			return false;
	}
	return keys != NIL;
}

static bool
equates(List *clauses, const DivisionKey *outer, const DivisionKey *inner)
{
	ListCell *cell;

	foreach(cell, clauses)
	{
		const OpExpr *clause = lfirst(cell);
		const Node *left;
		const Node *right;

		if (!IsA(clause, OpExpr) || list_length(clause->args) != 2)
			continue;
		left = linitial(clause->args);
		right = lsecond(clause->args);

		if (((is_column(left, OUTER_VAR, outer->column) &&
			  is_column(right, INNER_VAR, inner->column)) ||
			 (is_column(left, INNER_VAR, inner->column) &&
			  is_column(right, OUTER_VAR, outer->column))) &&
			is_key_equality(outer, clause->opno, clause->inputcollid))
			return true;
	}
	return false;
}

bool
joins_on_keys(const Join *join, List *outer_keys, List *inner_keys)
{
	List *clauses = join->joinqual;
	ListCell *outer;
	ListCell *inner;

	if (outer_keys == NIL || list_length(outer_keys) != list_length(inner_keys))
		return false;

	if (IsA(join, HashJoin))
		clauses = list_concat_copy(((const HashJoin *) join)->hashclauses, clauses);
	else if (IsA(join, MergeJoin))
		clauses = list_concat_copy(((const MergeJoin *) join)->mergeclauses, clauses);

	forboth(outer, outer_keys, inner, inner_keys)
	{
		if (!equates(clauses, lfirst(outer), lfirst(inner)))
			return false;
	}
	return true;
}
