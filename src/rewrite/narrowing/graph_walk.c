/*
 * graph_walk.c
 *		Recognizing a walk through a graph that counts its steps or records its path.
 *
 * Such a recursion enumerates paths, and no two of its rows are alike.  Call the
 * columns other than the counter and the path a row's place.  If the step's
 * conditions depend on the place alone, it is a breadth-first search, and only
 * the first row at each place has to be expanded.  Two more kinds of condition
 * do not change that:
 *
 * A condition on the step count alone holds for all rows of a step or for none.
 *
 * A test that the next node is not on the path rejects only nodes that have been
 * reached already, or that every path starts with.  And a shortest path visits no
 * node twice, so the test does not lengthen the way to any node.  This needs the
 * node to be all that changes about the place.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "analysis/conditions.h"
#include "analysis/constants.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/query_shape.h"
#include "context/assumption.h"
#include "rewrite/narrowing/filter_translation.h"
#include "rewrite/narrowing/graph_walk.h"

typedef struct GraphTraversal
{
	const RecursiveStep *step;
	Query *anchor;
	Query *term;
	Index work_table; /* in the term's range table */
	int width;
	HistoryColumns history;
} GraphTraversal;

typedef struct UseCount
{
	Index rtindex;
	const HistoryColumns *history;
	Index depth;
	int uses;
} UseCount;

static bool
count_uses(Node *node, void *context)
{
	UseCount *count = context;
	Var *column = (Var *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
	{
		count->depth++;
		query_tree_walker((Query *) node, count_uses, count, QTW_IGNORE_JOINALIASES);
		count->depth--;
		return false;
	}

	/* A whole row may be that of a join around the entry. */
	if (IsA(node, Var) && column->varlevelsup == count->depth &&
		(column->varattno == InvalidAttrNumber ||
		 (column->varno == count->rtindex &&
		  (bms_is_member(column->varattno, count->history->counters) ||
		   bms_is_member(column->varattno, count->history->paths)))))
		count->uses++;
	return expression_tree_walker(node, count_uses, count);
}

int
count_history_uses(Node *node, Index rtindex, const HistoryColumns *history)
{
	UseCount count = {.rtindex = rtindex, .history = history};

	query_or_expression_tree_walker(node, count_uses, &count, QTW_IGNORE_JOINALIASES);
	return count.uses;
}

static bool
is_column_among(Node *expression, Index rtindex, const Bitmapset *columns)
{
	return IsA(expression, Var) && sole_relation(expression) == rtindex &&
		   bms_is_member(((Var *) expression)->varattno, columns);
}

/* The function that an operator or a call stands for, or InvalidOid. */
static Oid
called_function(Node *expression, List **arguments)
{
	if (IsA(expression, OpExpr))
	{
		*arguments = ((OpExpr *) expression)->args;
		return get_opcode(((OpExpr *) expression)->opno);
	}
	if (IsA(expression, FuncExpr))
	{
		*arguments = ((FuncExpr *) expression)->args;
		return ((FuncExpr *) expression)->funcid;
	}
	return InvalidOid;
}

int
integer_step_sign(Oid function)
{
	switch (function)
	{
		case F_INT42PL:
		case F_INT4PL:
		case F_INT82PL:
		case F_INT84PL:
		case F_INT8PL:
			return 1;
		case F_INT42MI:
		case F_INT4MI:
		case F_INT82MI:
		case F_INT84MI:
		case F_INT8MI:
			return -1;
		default:
			return 0;
	}
}

bool
is_step_count(Node *expression, Index rtindex, const HistoryColumns *history)
{
	List *arguments = NIL;
	Oid function = called_function(expression, &arguments);

	check_stack_depth();
	if (integer_step_sign(function) != 0)
		return is_step_count(linitial(arguments), rtindex, history) &&
			   value_is(lsecond(arguments), IS_POSITIVE);

	switch (function)
	{
		case F_ARRAY_LENGTH:
			return is_column_among(linitial(arguments), rtindex, history->paths) &&
				   value_is(lsecond(arguments), IS_POSITIVE);
		case F_CARDINALITY:
			return is_column_among(linitial(arguments), rtindex, history->paths);
		default:
			return is_column_among(expression, rtindex, history->counters);
	}
}

static Node *
output(Query *query, AttrNumber column)
{
	return (Node *) get_tle_by_resno(query->targetList, column)->expr;
}

static bool
is_previous_value(GraphTraversal *traversal, Node *expression, AttrNumber column)
{
	return is_column_among(expression, traversal->work_table,
						   bms_make_singleton(column));
}

bool
step_increments(const CteReader *work_table, AttrNumber column)
{
	List *arguments = NIL;
	Oid function =
		called_function(output(work_table->level->query, column), &arguments);

	return integer_step_sign(function) > 0 &&
		   is_column_among(linitial(arguments), work_table->rtindex,
						   bms_make_singleton(column)) &&
		   value_is(lsecond(arguments), IS_POSITIVE);
}

static List *
listed_elements(Node *array)
{
	return IsA(array, ArrayExpr) && !((ArrayExpr *) array)->multidims
			   ? ((ArrayExpr *) array)->elements
			   : NIL;
}

/* If each step adds one element to the column, that element. */
static Node *
added_element(GraphTraversal *traversal, AttrNumber column)
{
	List *arguments = NIL;
	Oid function = called_function(output(traversal->term, column), &arguments);

	if (listed_elements(output(traversal->anchor, column)) == NIL)
		return NULL;
	if (function == F_ARRAY_APPEND &&
		is_previous_value(traversal, linitial(arguments), column))
		return lsecond(arguments);
	if (function == F_ARRAY_PREPEND &&
		is_previous_value(traversal, lsecond(arguments), column))
		return linitial(arguments);
	if (function == F_ARRAY_CAT &&
		is_previous_value(traversal, linitial(arguments), column) &&
		list_length(listed_elements(lsecond(arguments))) == 1)
		return linitial(listed_elements(lsecond(arguments)));
	return NULL;
}

/*
 * The only column of the place that the step changes, or InvalidAttrNumber.  With two,
 * a node can be reached in several ways, and a path may bar only some of them:
 *
 *		SELECT e.b, r.fare + e.fare, path || e.b FROM r JOIN e ON e.a = r.node
 *		WHERE e.b <> ALL (path)
 */
static AttrNumber
node_column(GraphTraversal *traversal)
{
	AttrNumber node = InvalidAttrNumber;

	for (AttrNumber column = 1; column <= traversal->width; column++)
	{
		if (bms_is_member(column, traversal->history.counters) ||
			bms_is_member(column, traversal->history.paths) ||
			step_copies_column(traversal->step, column))
			continue;
		if (node != InvalidAttrNumber)
			return InvalidAttrNumber;
		node = column;
	}
	return node;
}

/* Is it the same in all of the anchor's rows that agree on the copied columns? */
static bool
is_fixed_by_origin(GraphTraversal *traversal, Node *element)
{
	List *values =
		lcons(element, equated_with(element, conditions_on(traversal->anchor, 0, NIL)));
	ListCell *cell;

	foreach(cell, values)
	{
		if (is_constant_expression(lfirst(cell)))
			return true;
	}
	for (AttrNumber column = 1; column <= traversal->width; column++)
	{
		if (same_value(element, output(traversal->anchor, column)) &&
			step_copies_column(traversal->step, column))
			return true;
	}
	return false;
}

/*
 * Does the path hold the nodes that the row has come through, and only those?  With
 * this anchor, two rows at one place are barred from different nodes:
 *
 *		SELECT node, ARRAY[avoid] FROM starts
 */
static bool
path_lists_nodes(GraphTraversal *traversal, AttrNumber path, AttrNumber node)
{
	ListCell *cell;

	foreach(cell, listed_elements(output(traversal->anchor, path)))
	{
		if (!same_value(lfirst(cell), output(traversal->anchor, node)) &&
			!is_fixed_by_origin(traversal, lfirst(cell)))
			return false;
	}
	return same_value(added_element(traversal, path), output(traversal->term, node));
}

/* "NOT next = ANY (path)" or "next <> ALL (path)". */
static bool
is_revisit_guard(GraphTraversal *traversal, Node *condition)
{
	bool negated = is_notclause(condition);
	ScalarArrayOpExpr *test =
		(ScalarArrayOpExpr *) (negated ? (Node *) get_notclausearg(condition)
									   : condition);
	AttrNumber node = node_column(traversal);
	Node *next;

	if (!IsA(test, ScalarArrayOpExpr) || test->useOr != negated ||
		node == InvalidAttrNumber ||
		!is_column_among(lsecond(test->args), traversal->work_table,
						 traversal->history.paths))
		return false;

	next = output(traversal->term, node);
	return same_value(linitial(test->args), next) &&
		   test->inputcollid == exprCollation(next) &&
		   (negated ? test->opno : get_negator(test->opno)) ==
			   lookup_type_cache(exprType(next), TYPECACHE_EQ_OPR)->eq_opr &&
		   path_lists_nodes(traversal, lsecond_node(Var, test->args)->varattno, node);
}

static bool
is_depth_bound(GraphTraversal *traversal, Node *condition)
{
	OpExpr *comparison = (OpExpr *) condition;

	return IsA(condition, OpExpr) && list_length(comparison->args) == 2 &&
		   is_step_count(linitial(comparison->args), traversal->work_table,
						 &traversal->history) &&
		   is_constant_expression(lsecond(comparison->args));
}

/*
 * Here a later row at the same place takes edges that the first cannot:
 *
 *		SELECT e.b, depth + 1 FROM r JOIN e ON e.a = r.node AND e.opens <= depth
 */
static bool
step_ignores_history(GraphTraversal *traversal)
{
	/* Each column of the history refers to itself once. */
	int harmless_uses = bms_num_members(traversal->history.counters) +
						bms_num_members(traversal->history.paths);
	ListCell *cell;

	foreach(cell, conditions_on(traversal->term, traversal->work_table, NIL))
	{
		if (is_depth_bound(traversal, lfirst(cell)) ||
			is_revisit_guard(traversal, lfirst(cell)))
			harmless_uses++;
	}
	return count_history_uses((Node *) traversal->term, traversal->work_table,
							  &traversal->history) == harmless_uses;
}

HistoryColumns
find_history(const RecursiveStep *step, Cte *cte)
{
	SetOperationStmt *operation = recursive_union(cte);
	CteReader *work_table = step_direct_reader(step);
	GraphTraversal traversal = {.step = step,
								.width = list_length(operation->colTypes)};

	if (work_table == NULL || !IsA(operation->larg, RangeTblRef))
		return traversal.history;
	traversal.anchor =
		source_at(cte->body, ((RangeTblRef *) operation->larg)->rtindex)->query;
	traversal.term = work_table->level->query;
	traversal.work_table = work_table->rtindex;
	if (traversal.anchor->setOperations != NULL || is_grouped(traversal.anchor) ||
		traversal.anchor->hasTargetSRFs || traversal.term->hasTargetSRFs)
		return traversal.history;

	for (AttrNumber column = 1; column <= traversal.width; column++)
	{
		if (step_increments(work_table, column) &&
			is_constant_expression(output(traversal.anchor, column)))
			traversal.history.counters =
				bms_add_member(traversal.history.counters, column);
		else if (added_element(&traversal, column) != NULL)
			traversal.history.paths = bms_add_member(traversal.history.paths, column);
	}
	return step_ignores_history(&traversal) ? traversal.history : (HistoryColumns){0};
}
