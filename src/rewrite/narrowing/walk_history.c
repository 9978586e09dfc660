/*
 * walk_history.c
 *		Which columns of a walk say where a row is, and which say how it got there.
 *
 * A row's place is all that decides which edges it can take, and what they cost.  Two
 * rows at one place thus have descendants at the same places, and those of the better
 * row are the better ones.  Three kinds of condition on the rest do not change that:
 *
 * A condition on the step count alone holds for all rows of a step or for none.
 *
 * An upper bound on the cost holds for the better row if it holds for the other.
 *
 * A path test may bar the better row from a node that the other goes on to.  But then
 * the better row has been there already, sooner and at no greater cost, and the rest of
 * the way is open from there.  This needs the node to be all that changes about the
 * place.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "analysis/sums.h"
#include "rewrite/narrowing/walk_history.h"

AttrNumber
ranked_column(Node *expression, Index rtindex, const History *history)
{
	ShiftedColumn found = as_shifted_column(expression);
	AttrNumber column = InvalidAttrNumber;

	if (found.column != NULL)
		column = column_of_entry((Node *) found.column, rtindex);
	return bms_is_member(column, found.is_length ? history->paths : history->ranks)
			   ? column
			   : InvalidAttrNumber;
}

/*
 * The other row passes "depth < 5" only if the kept one does.  Any other test of the
 * depth may pass it alone:
 *
 *		SELECT DISTINCT id FROM r WHERE depth = 5
 */
List *
harmless_uses(List *conditions, Index rtindex, const History *history)
{
	List *harmless = NIL;
	ListCell *cell;
	ListCell *addend;

	foreach(cell, conditions)
	{
		Node *bounded = lesser_operand(lfirst(cell));

		if (tests_unmarked(lfirst(cell), rtindex, &history->mark))
			harmless = lappend(harmless, lfirst(cell));
		foreach(addend, bounded ? addends_of(bounded) : NIL)
		{
			if (ranked_column(lfirst(addend), rtindex, history) != InvalidAttrNumber)
				harmless = lappend(harmless, lfirst(addend));
		}
	}
	return harmless;
}

static bool
varies_within_step(Node *node, void *context)
{
	const Walk *walk = context;
	History steps = {.ranks = walk->counters, .paths = walk->paths};

	if (node == NULL || ranked_column(node, walk->work_table, &steps))
		return false;
	if (IsA(node, Var) || IsA(node, SubLink))
		return contain_vars_of_level(node, 0);
	return expression_tree_walker(node, varies_within_step, context);
}

/*
 * The columns that the term tests.  Here a later row takes edges that the first cannot:
 *
 *		SELECT e.b, depth + 1 FROM r JOIN e ON e.a = r.node AND e.opens <= depth
 */
static Bitmapset *
steering_columns(const Walk *walk, const PathTest *test, const History *history)
{
	List *conditions = walk->term->conditions;
	History bounded = {.ranks = history->ranks, .paths = history->paths};
	List *harmless = harmless_uses(conditions, walk->work_table, &bounded);
	Query sources = *walk->term->level->query;
	ListCell *cell;

	foreach(cell, conditions)
	{
		if ((test != NULL && lfirst(cell) == test->condition) ||
			!varies_within_step(lfirst(cell), unconstify(Walk *, walk)))
			harmless = lappend(harmless, lfirst(cell));
	}
	sources.targetList = NIL;
	return bms_join(columns_used((Node *) &sources, walk->work_table, harmless),
					columns_used((Node *) conditions, walk->work_table, harmless));
}

static Bitmapset *
inputs_of(const Walk *walk, int column)
{
	return columns_used(arm_output(walk->term, column), walk->work_table, NIL);
}

/* Adds the columns from which the term computes these, in any number of steps. */
static Bitmapset *
with_inputs(const Walk *walk, Bitmapset *columns)
{
	Bitmapset *done = NULL;
	int column;

	while ((column = bms_next_member(bms_difference(columns, done), -1)) >= 0)
	{
		if (column == InvalidAttrNumber)
			return bms_add_range(NULL, 1, walk->width);
		done = bms_add_member(done, column);
		columns = bms_join(columns, inputs_of(walk, column));
	}
	return columns;
}

/*
 * Those that are computed from the edge and the place, and gather nothing on the way.
 */
static Bitmapset *
memoryless_columns(const Walk *walk, const Bitmapset *place)
{
	Bitmapset *columns = bms_copy(place);

	for (int column = 1; column <= walk->width; column++)
	{
		if (bms_is_subset(inputs_of(walk, column), place))
			columns = bms_add_member(columns, column);
	}
	return columns;
}

/*
 * May a path bar a row from a place that none of its ancestors could go to?  Here a
 * node is reached at several fares, and some only by an edge from beyond it:
 *
 *		SELECT e.b, e.fare, path || e.b FROM r JOIN e ON e.a = r.node
 *		WHERE e.b <> ALL (path)
 *
 * Not so if the node is e.a, and all that the term asks of a row is where its edge
 * ends: whichever row gets to a node is then followed by all edges from there.
 */
static bool
path_may_bar_place(const Walk *walk, const PathTest *test, const Bitmapset *steering,
				   const Bitmapset *place)
{
	Bitmapset *asked = bms_copy(steering);

	if (bms_is_subset(place,
					  bms_union(walk->copied, bms_union(test->node, test->dependents))))
		return false;
	for (int column = -1; (column = bms_next_member(place, column)) >= 0;)
		asked = bms_join(asked, inputs_of(walk, column));
	return test->link == InvalidAttrNumber ||
		   !bms_is_subset(bms_del_member(asked, test->link), walk->copied);
}

/* Appends the History that goes with a place, if it has any. */
static List *
add_history(List *histories, const Walk *walk, const PathTest *test,
			const History *widest, const Bitmapset *steering, const Bitmapset *place)
{
	History *history;

	if (test != NULL && path_may_bar_place(walk, test, steering, place))
		return histories;

	history = palloc0(sizeof(History));
	history->columns = bms_del_members(bms_add_range(NULL, 1, walk->width), place);
	history->ranks = bms_difference(widest->ranks, place);
	history->paths = bms_difference(widest->paths, place);
	if (test != NULL)
		history->mark = test->mark;
	return bms_is_empty(history->columns) ? histories : lappend(histories, history);
}

List *
find_histories(const Walk *walk, const PathTest *test, AttrNumber cost)
{
	History widest = {.ranks = bms_copy(walk->counters), .paths = walk->paths};
	Bitmapset *steering = NULL;
	Bitmapset *place;
	Bitmapset *finer;
	List *histories;
	bool is_rounded;

	if (cost != InvalidAttrNumber)
	{
		widest.ranks = bms_add_member(widest.ranks, cost);
		steering = columns_used((Node *) added_weights(walk, cost, &is_rounded),
								walk->work_table, NIL);
	}
	steering = bms_join(steering, steering_columns(walk, test, &widest));
	place = bms_union(steering, walk->copied);
	if (test != NULL)
		place = bms_add_members(bms_add_members(place, test->node), test->dependents);
	place = with_inputs(walk, place);
	if (bms_is_member(cost, place))
		return NIL;

	histories = add_history(NIL, walk, test, &widest, steering, place);
	finer = memoryless_columns(walk, place);
	if (!bms_equal(finer, place))
		histories = add_history(histories, walk, test, &widest, steering, finer);
	return histories;
}

List *
place_columns(const History *history, int width)
{
	List *place = NIL;

	for (int column = 1; column <= width; column++)
	{
		if (!bms_is_member(column, history->columns) || column == history->mark.column)
			place = lappend_int(place, column);
	}
	return place;
}
