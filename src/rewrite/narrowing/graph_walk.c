/*
 * graph_walk.c
 *		What each column of a recursion is for.
 *
 * A column may be copied from step to step, count the steps, list the path, or add up
 * a cost.  The rewriter has turned SEARCH and CYCLE into such columns, which it
 *computes in a query around each arm, so we look through queries of that kind.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analysis/conditions.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/query_shape.h"
#include "analysis/sums.h"
#include "context/assumption.h"
#include "rewrite/narrowing/graph_walk.h"

typedef struct ColumnUse
{
	Index rtindex;
	List *ignored;
	Index depth;
	Bitmapset *columns;
} ColumnUse;

static bool
note_uses(Node *node, void *context)
{
	ColumnUse *use = context;
	Var *column = (Var *) node;

	if (node == NULL || list_member_ptr(use->ignored, node))
		return false;
	if (IsA(node, Query))
	{
		use->depth++;
		query_tree_walker((Query *) node, note_uses, use, QTW_IGNORE_JOINALIASES);
		use->depth--;
		return false;
	}

	/* A whole row may be that of a join around the entry. */
	if (IsA(node, Var) && column->varlevelsup == use->depth &&
		(column->varattno == InvalidAttrNumber || column->varno == use->rtindex))
		use->columns = bms_add_member(use->columns, column->varattno);
	return expression_tree_walker(node, note_uses, use);
}

Bitmapset *
columns_used(Node *node, Index rtindex, List *ignored)
{
	ColumnUse use = {.rtindex = rtindex, .ignored = ignored};

	query_or_expression_tree_walker(node, note_uses, &use, QTW_IGNORE_JOINALIASES);
	return use.columns;
}

AttrNumber
column_of_entry(Node *expression, Index rtindex)
{
	Var *column = (Var *) expression;

	return IsA(expression, Var) && column->varno == rtindex && column->varlevelsup == 0
			   ? column->varattno
			   : InvalidAttrNumber;
}

static bool
only_joins_and_projects(const Query *query)
{
	return query->setOperations == NULL && !is_grouped(query) &&
		   !query->hasTargetSRFs && !query->hasWindowFuncs;
}

static Node *
selected_value(Var *column, void *query)
{
	if (column->varlevelsup != 0 || column->varattno <= 0)
		return NULL;

	/* columns_used() tells one use from another by its address. */
	return (Node *) copyObject(
		get_tle_by_resno(((Query *) query)->targetList, column->varattno)->expr);
}

static List *add_arms(List *arms, QueryLevel *level, List *outputs, List *conditions);

/* The arms below one that only projects or filters a subquery, or else NIL. */
static List *
arms_within(const WalkArm *arm)
{
	Query *query = arm->level->query;
	Index rtindex = sole_from_item(query);

	if (rtindex == 0 || query->hasSubLinks ||
		rt_fetch(rtindex, query->rtable)->rtekind != RTE_SUBQUERY)
		return NIL;
	return add_arms(NIL, source_at(arm->level, rtindex), arm->outputs, arm->conditions);
}

/* Core casts the columns of an arm that has not, and might make one node of two. */
static bool
has_types_of(const Query *arm, const Query *set_operation)
{
	ListCell *cell;
	ListCell *other;

	forboth(cell, set_operation->targetList, other, arm->targetList)
	{
		if (!have_same_values(exprType((Node *) lfirst_node(TargetEntry, cell)->expr),
							  exprType((Node *) lfirst_node(TargetEntry, other)->expr)))
			return false;
	}
	return true;
}

static List *
add_operands(List *arms, QueryLevel *level, Node *tree, List *outputs, List *conditions)
{
	SetOperationStmt *operation = (SetOperationStmt *) tree;
	QueryLevel *operand;

	check_stack_depth();
	if (IsA(tree, SetOperationStmt))
	{
		arms = add_operands(arms, level, operation->larg, outputs, conditions);
		return arms ? add_operands(arms, level, operation->rarg, outputs, conditions)
					: NIL;
	}
	operand = source_at(level, ((RangeTblRef *) tree)->rtindex);
	return has_types_of(operand->query, level->query)
			   ? add_arms(arms, operand, outputs, conditions)
			   : NIL;
}

/* The outputs and conditions are on the level's result.  Returns NIL on failure. */
static List *
add_arms(List *arms, QueryLevel *level, List *outputs, List *conditions)
{
	Query *query = level->query;
	WalkArm *arm;
	List *inner;
	List *both;
	ListCell *cell;

	if (query->setOperations != NULL)
		return add_operands(arms, level, query->setOperations, outputs, conditions);
	if (!only_joins_and_projects(query))
		return NIL;
	both = (List *) replace_columns((Node *) list_make2(outputs, conditions),
									selected_value, query);
	if (both == NIL)
		return NIL;

	arm = palloc0(sizeof(WalkArm));
	arm->level = level;
	arm->outputs = linitial(both);
	arm->conditions = list_concat(conditions_on(query, 0, NIL), lsecond(both));
	if ((inner = arms_within(arm)) != NIL)
		return list_concat(arms, inner);

	foreach(cell, arm->conditions)
	{
		if (is_identity(lfirst(cell)))
			arm->identities = lappend(arm->identities, lfirst(cell));
	}
	return lappend(arms, arm);
}

static List *
arms_of(Cte *cte, Node *operand)
{
	List *columns = NIL;
	ListCell *cell;

	foreach(cell, cte->body->query->targetList)
		columns = lappend(columns, lfirst_node(TargetEntry, cell)->expr);
	return add_operands(NIL, cte->body, operand, columns, NIL);
}

bool
arm_identifies(const WalkArm *arm, Node *a, Node *b)
{
	ListCell *cell;

	foreach(cell, lcons(a, equated_with(a, arm->identities)))
	{
		if (same_value(lfirst(cell), b))
			return true;
	}
	return false;
}

static List *
constant_elements(const Const *constant)
{
	ArrayType *array = DatumGetArrayTypeP(constant->constvalue);
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	List *elements = NIL;
	int16 length;
	bool by_value;
	Datum value;
	bool isnull;

	get_typlenbyval(ARR_ELEMTYPE(array), &length, &by_value);
	while (ARR_NDIM(array) == 1 && array_iterate(iterator, &value, &isnull))
		elements =
			lappend(elements, makeConst(ARR_ELEMTYPE(array), -1, constant->constcollid,
										length, value, isnull, by_value));
	return elements;
}

List *
listed_elements(Node *array)
{
	if (IsA(array, Const) && !((Const *) array)->constisnull &&
		type_is_array(exprType(array)))
		return constant_elements((Const *) array);
	return IsA(array, ArrayExpr) && !((ArrayExpr *) array)->multidims
			   ? ((ArrayExpr *) array)->elements
			   : NIL;
}

/* NULL if the term does not add one element to the column. */
Node *
added_element(const Walk *walk, int path)
{
	List *arguments = NIL;
	Oid function = called_function(arm_output(walk->term, path), &arguments);
	bool is_second;
	Node *other;

	if (function != F_ARRAY_APPEND && function != F_ARRAY_PREPEND &&
		function != F_ARRAY_CAT)
		return NULL;
	is_second = column_of_entry(lsecond(arguments), walk->work_table) == path;
	if (!is_second && column_of_entry(linitial(arguments), walk->work_table) != path)
		return NULL;

	other = list_nth(arguments, is_second ? 0 : 1);
	if (function != F_ARRAY_CAT)
		return other;
	return list_length(listed_elements(other)) == 1 ? linitial(listed_elements(other))
													: NULL;
}

/* NIL if the term does not add to the column. */
List *
added_weights(const Walk *walk, int sum, bool *is_rounded)
{
	Node *value = arm_output(walk->term, sum);
	List *arguments = NIL;
	List *addends;
	ListCell *cell;

	/* All arms of a column that has a scale must cast to it. */
	*is_rounded = called_function(value, &arguments) == F_NUMERIC_NUMERIC_INT4;
	addends = addends_of(*is_rounded ? linitial(arguments) : value);
	foreach(cell, addends)
	{
		if (column_of_entry(lfirst(cell), walk->work_table) == sum &&
			exprType(lfirst(cell)) == exprType(value) &&
			(!*is_rounded || exprTypmod(lfirst(cell)) == exprTypmod(value)))
			return list_delete_cell(addends, cell);
	}
	return NIL;
}

/* A count that starts as NULL is the same in every step. */
static bool
starts_as_one_constant(const Walk *walk, int column)
{
	ListCell *cell;

	foreach(cell, walk->starts)
	{
		Node *start = arm_output(lfirst(cell), column);

		if (!value_is(start, IS_SMALL_START) ||
			!equal(start, arm_output(linitial(walk->starts), column)))
			return false;
	}
	return walk->starts != NIL;
}

static bool
starts_with_one_length(const Walk *walk, int column)
{
	int length = 0;
	ListCell *cell;

	foreach(cell, walk->starts)
	{
		int count = list_length(listed_elements(arm_output(lfirst(cell), column)));

		if (count == 0 || (length != 0 && count != length))
			return false;
		length = count;
	}
	return length > 0;
}

static void
classify_column(Walk *walk, int column)
{
	Node *next = arm_output(walk->term, column);
	Node *counted = incremented_operand(next);
	bool is_rounded;

	if (column_of_entry(next, walk->work_table) == column)
		walk->copied = bms_add_member(walk->copied, column);
	else if (counted != NULL && column_of_entry(counted, walk->work_table) == column &&
			 starts_as_one_constant(walk, column))
		walk->counters = bms_add_member(walk->counters, column);
	else if (added_element(walk, column) != NULL &&
			 starts_with_one_length(walk, column))
		walk->paths = bms_add_member(walk->paths, column);
	else if (added_weights(walk, column, &is_rounded) != NIL)
		walk->sums = bms_add_member(walk->sums, column);
}

Walk *
analyze_walk(const RecursiveStep *step, Cte *cte)
{
	CteReader *work_table = step_self_reference(step);
	List *terms = arms_of(cte, recursive_union(cte)->rarg);
	Walk *walk;

	if (list_length(terms) != 1 ||
		((WalkArm *) linitial(terms))->level != work_table->level)
		return NULL;

	walk = palloc0(sizeof(Walk));
	walk->starts = arms_of(cte, recursive_union(cte)->larg);
	walk->term = linitial(terms);
	walk->work_table = work_table->rtindex;
	walk->width = list_length(walk->term->outputs);
	for (int column = 1; column <= walk->width; column++)
		classify_column(walk, column);
	return walk;
}
