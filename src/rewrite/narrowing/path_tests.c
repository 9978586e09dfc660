/*
 * path_tests.c
 *		Recognizing the test that keeps a walk from coming to a node twice.
 *
 * It either rejects the row at once, as "next <> ALL (path)" does, or marks it so that
 * the next step passes it over, as CYCLE does.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "analysis/conditions.h"
#include "analysis/constants.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/row_count.h"
#include "analysis/sums.h"
#include "base/table_facts.h"
#include "rewrite/narrowing/path_tests.h"

/* Whether an element is in an array, however that is spelled. */
typedef struct Membership
{
	Node *element; /* NULL if the expression is no such test */
	Node *array;
	Oid collation;
	bool is_negated;
} Membership;

static Node *
without_array_relabeling(Node *array)
{
	ArrayCoerceExpr *cast = (ArrayCoerceExpr *) array;

	if (IsA(array, ArrayCoerceExpr) &&
		IsA(without_relabeling((Node *) cast->elemexpr), CaseTestExpr))
		array = (Node *) cast->arg;
	return without_relabeling(array);
}

static Membership
containment(Node *array, Node *sought, Oid collation)
{
	List *elements = listed_elements(sought);

	return (Membership){list_length(elements) == 1 ? linitial(elements) : NULL, array,
						collation};
}

static Membership
as_membership(Node *test)
{
	ScalarArrayOpExpr *any = (ScalarArrayOpExpr *) test;
	Membership found = {0};
	List *arguments = NIL;

	if (is_notclause(test))
	{
		found = as_membership((Node *) get_notclausearg(test));
		found.is_negated = !found.is_negated;
	}
	else if (IsA(test, ScalarArrayOpExpr))
	{
		if (is_equality_of(any->useOr ? any->opno : get_negator(any->opno),
						   exprType(linitial(any->args))))
			found = (Membership){linitial(any->args), lsecond(any->args),
								 any->inputcollid, !any->useOr};
	}
	else if (IsA(test, NullTest))
	{
		Node *position = (Node *) ((NullTest *) test)->arg;

		if (called_function(position, &arguments) ==
			F_ARRAY_POSITION_ANYCOMPATIBLEARRAY_ANYCOMPATIBLE)
			found = (Membership){lsecond(arguments), linitial(arguments),
								 exprInputCollation(position),
								 ((NullTest *) test)->nulltesttype == IS_NULL};
	}
	else
	{
		Oid function = called_function(test, &arguments);

		if (function == F_ARRAYCONTAINS || function == F_ARRAYOVERLAP)
			found = containment(linitial(arguments), lsecond(arguments),
								exprInputCollation(test));
		if (function == F_ARRAYCONTAINED ||
			(function == F_ARRAYOVERLAP && found.element == NULL))
			found = containment(lsecond(arguments), linitial(arguments),
								exprInputCollation(test));
	}
	return found;
}

bool
tests_unmarked(Node *condition, Index rtindex, const CycleMark *mark)
{
	OpExpr *comparison = (OpExpr *) condition;
	Node *tested = NULL;
	Node *value = NULL;
	bool is_negated = false;

	if (is_notclause(condition))
		tested = (Node *) get_notclausearg(condition);
	else if (IsA(condition, BooleanTest) &&
			 (((BooleanTest *) condition)->booltesttype == IS_FALSE ||
			  ((BooleanTest *) condition)->booltesttype == IS_NOT_TRUE))
		tested = (Node *) ((BooleanTest *) condition)->arg;
	else if (IsA(condition, OpExpr) && list_length(comparison->args) == 2)
	{
		tested = linitial(comparison->args);
		value = without_relabeling(lsecond(comparison->args));
		is_negated = !is_equality_of(comparison->opno, exprType(tested));
		if (is_negated &&
			!is_equality_of(get_negator(comparison->opno), exprType(tested)))
			return false;
	}

	return tested != NULL && mark->column != InvalidAttrNumber &&
		   column_of_entry(without_relabeling(tested), rtindex) == mark->column &&
		   equal(value ? value : makeBoolConst(false, false),
				 is_negated ? mark->marked : mark->unmarked);
}

/* If the term sets the column by some test, returns that and fills in the mark. */
static Node *
marking_test(const Walk *walk, AttrNumber column, CycleMark *mark)
{
	Node *value = arm_output(walk->term, column);
	CaseExpr *choice = (CaseExpr *) value;
	CaseWhen *when;

	if (!IsA(value, CaseExpr))
	{
		*mark = (CycleMark){column, makeBoolConst(true, false),
							makeBoolConst(false, false)};
		return value;
	}

	when = linitial(choice->args);
	*mark = (CycleMark){column, without_relabeling((Node *) when->result),
						without_relabeling((Node *) choice->defresult)};
	return choice->arg == NULL && list_length(choice->args) == 1 &&
				   IsA(mark->marked, Const) && IsA(mark->unmarked, Const) &&
				   !equal(mark->marked, mark->unmarked)
			   ? (Node *) when->expr
			   : NULL;
}

/*
 * Is each start that the condition lets by without a mark, for any reader's test too?
 * One whose mark is NULL passes "again IS NOT TRUE", but not "NOT again".
 */
static bool
expands_only_unmarked_starts(const Walk *walk, Node *condition, const CycleMark *mark)
{
	ListCell *cell;

	if (is_notclause(condition) ||
		(IsA(condition, BooleanTest) &&
		 ((BooleanTest *) condition)->booltesttype == IS_FALSE))
		return true;
	if (is_opclause(condition) &&
		equal(without_relabeling(get_rightop(condition)), mark->unmarked))
		return true;
	foreach(cell, walk->starts)
	{
		if (!equal(without_relabeling(arm_output(lfirst(cell), mark->column)),
				   mark->unmarked))
			return false;
	}
	return true;
}

/* What a row must not be a member of in order to be expanded, given this condition. */
static Membership
barred_membership(const Walk *walk, Node *condition, CycleMark *mark)
{
	Membership found = as_membership(condition);
	Bitmapset *used;
	int column;
	Node *test;

	if (found.element != NULL)
		return found.is_negated ? found : (Membership){0};

	used = columns_used(condition, walk->work_table, NIL);
	if (!bms_get_singleton_member(used, &column) || column == InvalidAttrNumber ||
		(test = marking_test(walk, (AttrNumber) column, mark)) == NULL ||
		!tests_unmarked(condition, walk->work_table, mark) ||
		!expands_only_unmarked_starts(walk, condition, mark))
		return (Membership){0};
	found = as_membership(test);
	return found.is_negated ? (Membership){0} : found;
}

static List *
fields_of(Node *element)
{
	return IsA(element, RowExpr) ? ((RowExpr *) element)->args : list_make1(element);
}

/* Has the element, field by field, the values of these outputs of the arm? */
static bool
is_node_of(const WalkArm *arm, Node *element, List *node)
{
	ListCell *field;
	ListCell *column;

	forboth(field, fields_of(element), column, node)
	{
		if (!arm_identifies(arm, lfirst(field), arm_output(arm, lfirst_int(column))))
			return false;
	}
	return list_length(fields_of(element)) == list_length(node);
}

/*
 * The column for each field of the element, or NIL.  The test must not take one node
 * for another, as it would 1.0 for 1.00.
 */
static List *
node_columns(const Walk *walk, const Membership *test)
{
	List *node = NIL;
	ListCell *cell;

	foreach(cell, fields_of(test->element))
	{
		Node *field = lfirst(cell);
		int column = 1;

		while (column <= walk->width &&
			   !arm_identifies(walk->term, field, arm_output(walk->term, column)))
			column++;
		if (column > walk->width || !equals_are_identical(field) ||
			(field == test->element && exprCollation(field) != test->collation))
			return NIL;
		node = lappend_int(node, column);
	}
	return node;
}

/* Is it the same in all of the anchor's rows, though it may not be in another arm's? */
static bool
is_single_value(const WalkArm *start, Node *value)
{
	int rtindex = IsA(value, Var) ? sole_relation(value) : 0;
	QueryLevel *source = rtindex > 0 ? source_at(start->level, rtindex) : NULL;

	if (source == NULL)
		return !contain_vars_of_level(value, 0);
	return has_one_row_at_most(source) &&
		   !rt_fetch(rtindex, start->level->query->rtable)->lateral &&
		   !is_on_nullable_side(start->level->query, rtindex);
}

/* A constant or a copied column's number that stands for a field's value; or NULL. */
static Node *
fixed_value(const Walk *walk, const WalkArm *start, Node *field)
{
	ListCell *cell;

	foreach(cell, lcons(field, equated_with(field, start->identities)))
	{
		if (is_constant_expression(lfirst(cell)) ||
			(list_length(walk->starts) == 1 && is_single_value(start, lfirst(cell))))
			return lfirst(cell);
	}
	for (int column = -1; (column = bms_next_member(walk->copied, column)) >= 0;)
	{
		if (arm_identifies(start, field, arm_output(start, column)))
			return (Node *) makeInteger(column);
	}
	return NULL;
}

/* Is this element of the path the same in all starts that agree on what is copied? */
static bool
is_fixed_by_origin(const Walk *walk, int path, int position)
{
	List *first = NIL;
	ListCell *cell;
	ListCell *field;

	foreach(cell, walk->starts)
	{
		List *elements = listed_elements(arm_output(lfirst(cell), path));
		List *values = NIL;

		foreach(field, fields_of(list_nth(elements, position)))
			values = lappend(values, fixed_value(walk, lfirst(cell), lfirst(field)));
		if (list_member_ptr(values, NULL) || (first != NIL && !equal(values, first)))
			return false;
		first = values;
	}
	return true;
}

static bool
is_start_node(const Walk *walk, int path, int position, List *node)
{
	ListCell *cell;

	foreach(cell, walk->starts)
	{
		List *elements = listed_elements(arm_output(lfirst(cell), path));

		if (!is_node_of(lfirst(cell), list_nth(elements, position), node))
			return false;
	}
	return true;
}

/* The column of the work table that the term gives the same value, or 0. */
static AttrNumber
previous_column(const Walk *walk, Node *value)
{
	ListCell *cell;

	value = without_relabeling(value);
	foreach(cell, lcons(value, equated_with(value, walk->term->identities)))
	{
		if (column_of_entry(lfirst(cell), walk->work_table) > 0)
			return column_of_entry(lfirst(cell), walk->work_table);
	}
	return InvalidAttrNumber;
}

/*
 * Does the path hold the nodes that the row has come through, and only those?  With
 * this anchor, two rows at one place are barred from different nodes:
 *
 *		SELECT node, ARRAY[avoid] FROM starts
 */
static bool
path_lists_nodes(const Walk *walk, int path, List *node, bool *has_one_start)
{
	int length = list_length(listed_elements(arm_output(linitial(walk->starts), path)));

	for (int position = 0; position < length; position++)
	{
		bool is_fixed = is_fixed_by_origin(walk, path, position);
		bool is_node = is_start_node(walk, path, position, node);

		if (!is_fixed && !is_node)
			return false;
		*has_one_start |= is_fixed && is_node;
	}
	return is_node_of(walk->term, added_element(walk, path), node) ||
		   (list_length(node) == 1 &&
			previous_column(walk, added_element(walk, path)) == linitial_int(node));
}

/* The key of the column's table, if the arm gives it the value of this output; or 0. */
static AttrNumber
key_with_value(const WalkArm *arm, const Var *column, int output)
{
	Node *value = without_relabeling(arm_output(arm, output));
	RangeTblEntry *table = rt_fetch(column->varno, arm->level->query->rtable);
	ListCell *cell;

	if (table->rtekind != RTE_RELATION ||
		is_on_nullable_side(arm->level->query, column->varno))
		return InvalidAttrNumber;
	foreach(cell, lcons(value, equated_with(value, arm->identities)))
	{
		AttrNumber key = column_of_entry(lfirst(cell), column->varno);

		if (key > 0 && is_key_column(table, key))
			return key;
	}
	return InvalidAttrNumber;
}

static Oid
table_of(const WalkArm *arm, const Var *column)
{
	return rt_fetch(column->varno, arm->level->query->rtable)->relid;
}

/* Do the starts take the column from the same field of the node's row as the term? */
static bool
starts_agree(const Walk *walk, int column, int node)
{
	Var *next = (Var *) arm_output(walk->term, column);
	ListCell *cell;

	foreach(cell, walk->starts)
	{
		Var *first = (Var *) arm_output(lfirst(cell), column);

		if (!IsA(next, Var) || !IsA(first, Var) || sole_relation((Node *) first) <= 0 ||
			first->varattno != next->varattno ||
			(key_with_value(lfirst(cell), first, node) == InvalidAttrNumber &&
			 !arm_identifies(lfirst(cell), (Node *) first,
							 arm_output(lfirst(cell), node))) ||
			table_of(lfirst(cell), first) != table_of(walk->term, next) ||
			key_with_value(lfirst(cell), first, node) !=
				key_with_value(walk->term, next, node))
			return false;
	}
	return true;
}

/* Is the column computed from the row of a table whose key is this part of the node? */
static bool
depends_on_node(const Walk *walk, int column, int node, bool has_one_start)
{
	Node *value = arm_output(walk->term, column);
	ListCell *cell;

	if (checkExprHasSubLink(value))
		return false;
	foreach(cell, filter_columns(value))
	{
		if (sole_relation(lfirst(cell)) <= 0 ||
			(!arm_identifies(walk->term, lfirst(cell), arm_output(walk->term, node)) &&
			 key_with_value(walk->term, lfirst(cell), node) == InvalidAttrNumber))
			return false;
	}

	/* A start that others can walk to must look the same either way. */
	return has_one_start || (IsA(value, Var) && starts_agree(walk, column, node));
}

/* A start at 1 bars its rows from the 1.00 that another start's rows can reach. */
static bool
starts_have_scale_of_term(const Walk *walk, List *node)
{
	ListCell *column;
	ListCell *start;

	foreach(column, node)
	{
		Node *next = arm_output(walk->term, lfirst_int(column));

		foreach(start, walk->starts)
		{
			if (exprTypmod(arm_output(lfirst(start), lfirst_int(column))) !=
					exprTypmod(next) &&
				!equal_means_identical(exprType(next), -1, exprCollation(next)))
				return false;
		}
	}
	return true;
}

static PathTest *
as_path_test(const Walk *walk, Node *condition)
{
	PathTest test = {.condition = condition};
	Membership barred = barred_membership(walk, condition, &test.mark);
	bool has_one_start = false;
	AttrNumber path;
	List *node;
	ListCell *cell;

	if (barred.element == NULL)
		return NULL;
	path = column_of_entry(without_array_relabeling(barred.array), walk->work_table);
	if (!bms_is_member(path, walk->paths) ||
		(node = node_columns(walk, &barred)) == NIL ||
		!path_lists_nodes(walk, path, node, &has_one_start) ||
		(!has_one_start && !starts_have_scale_of_term(walk, node)))
		return NULL;

	if (has_one_start && list_length(node) == 1 &&
		is_node_of(walk->term, added_element(walk, path), node))
		test.link = previous_column(walk, arm_output(walk->term, linitial_int(node)));
	foreach(cell, node)
	{
		test.node = bms_add_member(test.node, lfirst_int(cell));
		for (int column = 1; column <= walk->width; column++)
		{
			if (!list_member_int(node, column) &&
				depends_on_node(walk, column, lfirst_int(cell), has_one_start))
				test.dependents = bms_add_member(test.dependents, column);
		}
	}
	return memcpy(palloc(sizeof(PathTest)), &test, sizeof(PathTest));
}

PathTest *
find_path_test(const Walk *walk)
{
	ListCell *cell;

	foreach(cell, walk->paths != NULL ? walk->term->conditions : NIL)
	{
		PathTest *test = as_path_test(walk, lfirst(cell));

		if (test != NULL)
			return test;
	}
	return NULL;
}
