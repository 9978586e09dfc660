/*
 * conditions.c
 *		What a query's WHERE and ON clauses say about one entry of its FROM.
 *
 * A region of the join tree is what can be reached through inner joins and the
 * preserved sides of outer joins.  Its clauses all hold for each row that it
 * produces, wherever in the region they are written.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

#include "analysis/conditions.h"
#include "analysis/equality.h"
#include "analysis/filter.h"

/* A nullable side of an outer join, at the edge of a region. */
typedef struct Side
{
	Node *tree;
	Node *condition; /* that its rows satisfy wherever they are joined, or NULL */
} Side;

typedef struct Region
{
	Index target;
	List *conditions;
	Side *beyond; /* the side that the target is in, if it is not in the region */
	List *other_sides;
} Region;

static Bitmapset *
entries_in(Node *tree)
{
	JoinExpr *join = (JoinExpr *) tree;
	Bitmapset *entries = NULL;
	ListCell *cell;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
		return bms_make_singleton(((RangeTblRef *) tree)->rtindex);
	if (IsA(tree, JoinExpr))
		return bms_add_member(bms_join(entries_in(join->larg), entries_in(join->rarg)),
							  join->rtindex);
	foreach(cell, castNode(FromExpr, tree)->fromlist)
		entries = bms_join(entries, entries_in(lfirst(cell)));
	return entries;
}

/* Core turns an outer join inner if a clause above it rejects the added NULLs. */
static bool
stays_nullable(Region *region, Node *side)
{
	return !bms_overlap(find_nonnullable_rels((Node *) region->conditions),
						entries_in(side));
}

static void gather_region(Region *region, Node *tree);

static void
gather_side(Region *region, Node *tree, bool nullable, Node *condition)
{
	Side *side;

	if (!nullable)
	{
		gather_region(region, tree);
		return;
	}

	side = palloc(sizeof(Side));
	*side = (Side){.tree = tree, .condition = condition};
	if (bms_is_member((int) region->target, entries_in(tree)))
		region->beyond = side;
	else
		region->other_sides = lappend(region->other_sides, side);
}

static void
gather_region(Region *region, Node *tree)
{
	check_stack_depth();
	if (IsA(tree, FromExpr))
	{
		FromExpr *from = (FromExpr *) tree;
		ListCell *cell;

		region->conditions =
			list_concat(region->conditions, filter_conjuncts(from->quals));
		foreach(cell, from->fromlist)
			gather_region(region, lfirst(cell));
	}
	else if (IsA(tree, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) tree;
		bool full = join->jointype == JOIN_FULL;
		bool left_nullable = (full || join->jointype == JOIN_RIGHT) &&
							 stays_nullable(region, join->larg);
		bool right_nullable =
			(full || join->jointype == JOIN_LEFT) && stays_nullable(region, join->rarg);

		/* A side that is preserved keeps its rows whatever ON says. */
		if (!left_nullable && !right_nullable)
			region->conditions =
				list_concat(region->conditions, filter_conjuncts(join->quals));
		gather_side(region, join->larg, left_nullable,
					right_nullable ? NULL : join->quals);
		gather_side(region, join->rarg, right_nullable,
					left_nullable ? NULL : join->quals);
	}
}

/* Above an outer join, a clause sees NULLs for the rows that we would remove. */
static List *
conditions_beside(List *conditions, Node *nullable_side)
{
	Bitmapset *entries = entries_in(nullable_side);
	List *kept = NIL;
	ListCell *cell;

	foreach(cell, conditions)
	{
		if (!bms_overlap(pull_varnos(NULL, lfirst(cell)), entries))
			kept = lappend(kept, lfirst(cell));
	}
	return kept;
}

/*
 * In "a LEFT JOIN b ON b.k = a.k LEFT JOIN c ON c.k = b.k", a row of c is joined
 * only where one of b was, so b's ON holds for it too.
 */
static void
add_join_condition(Region *region, Node *condition)
{
	Bitmapset *present = find_nonnullable_rels(condition);

	check_stack_depth();
	region->conditions = list_concat(region->conditions, filter_conjuncts(condition));
	for (int i = 0; i < list_length(region->other_sides); i++)
	{
		Side *side = list_nth(region->other_sides, i);

		if (side != NULL && bms_overlap(present, entries_in(side->tree)))
		{
			lfirst(list_nth_cell(region->other_sides, i)) = NULL;
			add_join_condition(region, side->condition);
			gather_region(region, side->tree);
		}
	}
}

List *
conditions_on(Query *query, Index rtindex, List *outside)
{
	Region region = {.target = rtindex};

	/* Core has yet to build the outer join that a MERGE's clauses belong to. */
	if (query->commandType == CMD_MERGE)
		return NIL;

	/* Core may not see the outside clauses, so they must not make a join inner. */
	gather_region(&region, (Node *) query->jointree);
	region.conditions = list_concat(region.conditions, outside);

	while (region.beyond != NULL)
	{
		Side *side = region.beyond;

		region.beyond = NULL;
		region.conditions = conditions_beside(region.conditions, side->tree);
		add_join_condition(&region, side->condition);
		gather_region(&region, side->tree);
	}
	return region.conditions;
}

static List *
add_conditions(List *conditions, Node *tree)
{
	JoinExpr *join = (JoinExpr *) tree;
	ListCell *cell;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
		return conditions;
	if (IsA(tree, JoinExpr))
		return list_concat(
			add_conditions(add_conditions(conditions, join->larg), join->rarg),
			filter_conjuncts(join->quals));
	foreach(cell, castNode(FromExpr, tree)->fromlist)
		conditions = add_conditions(conditions, lfirst(cell));
	return list_concat(conditions, filter_conjuncts(((FromExpr *) tree)->quals));
}

List *
all_conditions(Query *query)
{
	return add_conditions(NIL, (Node *) query->jointree);
}

bool
is_in_from(Query *query, Index rtindex)
{
	return bms_is_member((int) rtindex, entries_in((Node *) query->jointree));
}

bool
is_on_nullable_side(Query *query, Index rtindex)
{
	Region region = {.target = rtindex};

	gather_region(&region, (Node *) query->jointree);
	return region.beyond != NULL;
}

static List *
add_value(List *values, Node *value)
{
	ListCell *cell;

	foreach(cell, values)
	{
		if (same_value(lfirst(cell), value))
			return values;
	}
	return lappend(values, without_relabeling(value));
}

List *
equated_with(Node *expression, List *conditions)
{
	List *values = list_make1(expression);

	/* The list grows while we go through it. */
	for (int i = 0; i < list_length(values); i++)
	{
		Node *value = list_nth(values, i);
		ListCell *cell;

		CHECK_FOR_INTERRUPTS();
		foreach(cell, conditions)
		{
			OpExpr *condition = lfirst(cell);
			Node *other = NULL;

			if (!IsA(condition, OpExpr) || list_length(condition->args) != 2)
				continue;
			if (same_value(value, linitial(condition->args)))
				other = lsecond(condition->args);
			else if (same_value(value, lsecond(condition->args)))
				other = linitial(condition->args);
			if (other != NULL && is_equality((Node *) condition))
				values = add_value(values, other);
		}
	}
	return list_delete_first(values);
}
