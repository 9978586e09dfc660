/*
 * filter.c
 *		Filters: tests on single rows, combined by AND and OR.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "analysis/constants.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/hazard.h"
#include "base/expression_set.h"

/* Down a chain of CTEs, an OR could otherwise double in size at every link. */
#define MAX_TESTS_IN_OR 48

#define HAZARDS_OF_TESTING (HAZARD_VOLATILE | HAZARD_RAISES | HAZARD_RESTRICTED)

typedef struct ColumnReplacement
{
	ColumnMapper map;
	void *context;
	bool failed;
} ColumnReplacement;

typedef struct ConstantFolding
{
	Planning *planning;
	bool failed;
} ConstantFolding;

bool
filter_passes_nothing(Node *filter)
{
	return filter != NULL && IsA(filter, Const) &&
		   (((Const *) filter)->constisnull ||
			!DatumGetBool(((Const *) filter)->constvalue));
}

static List *
add_operands(List *operands, Node *filter, BoolExprType operation)
{
	ListCell *cell;

	if (filter == NULL)
		return operands;
	if (!IsA(filter, BoolExpr) || ((BoolExpr *) filter)->boolop != operation)
		return lappend(operands, filter);

	check_stack_depth();
	foreach(cell, ((BoolExpr *) filter)->args)
		operands = add_operands(operands, lfirst(cell), operation);
	return operands;
}

List *
filter_conjuncts(Node *filter)
{
	return add_operands(NIL, filter, AND_EXPR);
}

int
filter_size(Node *filter)
{
	int size = 0;
	ListCell *cell;

	check_stack_depth();
	if (!is_andclause(filter) && !is_orclause(filter))
		return filter != NULL;
	foreach(cell, ((BoolExpr *) filter)->args)
		size += filter_size(lfirst(cell));
	return size;
}

Node *
filter_and(List *filters)
{
	List *conjuncts = NIL;
	List *kept = NIL;
	ListCell *cell;

	foreach(cell, filters)
		conjuncts = add_operands(conjuncts, lfirst(cell), AND_EXPR);
	foreach(cell, conjuncts)
	{
		if (filter_passes_nothing(lfirst(cell)))
			return makeBoolConst(false, false);
		if (!IsA(lfirst(cell), Const))
			kept = lappend(kept, lfirst(cell));
	}
	return kept == NIL ? NULL : (Node *) make_ands_explicit(distinct_expressions(kept));
}

/* "a = 1" as "a IN (1)", or NULL if it has no such form.  A list is not copied. */
static ScalarArrayOpExpr *
as_in_list(Node *test)
{
	OpExpr *equality = (OpExpr *) test;
	ScalarArrayOpExpr *in = (ScalarArrayOpExpr *) test;
	ArrayExpr *values;
	Node *value;

	if (IsA(test, ScalarArrayOpExpr))
		return in->useOr && IsA(lsecond(in->args), ArrayExpr) &&
					   !lsecond_node(ArrayExpr, in->args)->multidims
				   ? in
				   : NULL;
	if (!is_equality(test))
		return NULL;
	value = lsecond(equality->args);
	if (!is_constant_expression(value) || !OidIsValid(get_array_type(exprType(value))))
		return NULL;

	values = makeNode(ArrayExpr);
	values->element_typeid = exprType(value);
	values->array_typeid = get_array_type(values->element_typeid);
	values->array_collid = exprCollation(value);
	values->elements = list_make1(value);
	values->location = -1;

	in = makeNode(ScalarArrayOpExpr);
	in->opno = equality->opno;
	in->opfuncid = get_opcode(equality->opno);
	in->useOr = true;
	in->inputcollid = equality->inputcollid;
	in->args = list_make2(linitial(equality->args), values);
	in->location = -1;
	return in;
}

/*
 * Makes *a one list for "a OR b", which costs one test and one index scan, if it can.
 * The lists that are ours to extend are in *merged, and may have duplicates.
 */
static bool
merge_in_lists(Node **a, Node *b, List **merged)
{
	ScalarArrayOpExpr *first = as_in_list(*a);
	ScalarArrayOpExpr *second = first ? as_in_list(b) : NULL;
	ArrayExpr *values;

	if (second == NULL || first->opno != second->opno ||
		first->inputcollid != second->inputcollid ||
		!equal(linitial(first->args), linitial(second->args)) ||
		exprType(lsecond(first->args)) != exprType(lsecond(second->args)))
		return false;

	if (!list_member_ptr(*merged, first))
	{
		first = copyObject(first);
		*merged = lappend(*merged, first);
		*a = (Node *) first;
	}
	values = lsecond_node(ArrayExpr, first->args);
	values->elements =
		list_concat(values->elements, lsecond_node(ArrayExpr, second->args)->elements);
	return true;
}

static bool
implies(Node *strong, Node *weak)
{
	if (IsA(strong, OpExpr) && IsA(weak, OpExpr) && !is_equality(weak))
		return predicate_implied_by(list_make1(weak), list_make1(strong), false);
	return expressions_except(filter_conjuncts(weak), filter_conjuncts(strong)) == NIL;
}

static List *
add_alternative(List *alternatives, Node *alternative, List **merged)
{
	ListCell *cell;

	foreach(cell, alternatives)
	{
		CHECK_FOR_INTERRUPTS();
		if (implies(alternative, lfirst(cell)))
			return alternatives;
		if (implies(lfirst(cell), alternative))
			alternatives = foreach_delete_current(alternatives, cell);
		else if (merge_in_lists((Node **) &lfirst(cell), alternative, merged))
			return alternatives;
	}
	return lappend(alternatives, alternative);
}

/* The OR of what is left of each disjunct without the conjuncts that all share. */
static Node *
or_of_remainders(List *disjuncts, List *common)
{
	List *alternatives = NIL;
	List *merged = NIL;
	Node *result;
	ListCell *cell;

	foreach(cell, disjuncts)
	{
		Node *rest =
			filter_and(expressions_except(filter_conjuncts(lfirst(cell)), common));
		ListCell *part;

		if (rest == NULL)
			return NULL;
		foreach(part, add_operands(NIL, rest, OR_EXPR))
		{
			alternatives = add_alternative(alternatives, lfirst(part), &merged);
			if (list_length(alternatives) > MAX_TESTS_IN_OR)
				return NULL;
		}
	}

	foreach(cell, merged)
	{
		ArrayExpr *values = lsecond(lfirst_node(ScalarArrayOpExpr, cell)->args);

		values->elements = distinct_expressions(values->elements);
	}

	result = list_length(alternatives) == 1 ? linitial(alternatives)
											: (Node *) make_orclause(alternatives);
	return filter_size(result) <= MAX_TESTS_IN_OR ? result : NULL;
}

Node *
filter_or(List *filters)
{
	List *disjuncts = NIL;
	List *common;
	ListCell *cell;

	foreach(cell, filters)
	{
		if (lfirst(cell) == NULL)
			return NULL;
		if (!filter_passes_nothing(lfirst(cell)))
			disjuncts = lappend(disjuncts, lfirst(cell));
	}
	if (disjuncts == NIL)
		return makeBoolConst(false, false);

	common = filter_conjuncts(linitial(disjuncts));
	for_each_from(cell, disjuncts, 1)
		common = expressions_among(common, filter_conjuncts(lfirst(cell)));
	return filter_and(lappend(list_copy(common), or_of_remainders(disjuncts, common)));
}

Node *
filter_map(Node *filter, TestMapper map, void *context)
{
	List *operands = NIL;
	ListCell *cell;

	if (filter == NULL)
		return NULL;
	if (IsA(filter, Const))
		return filter_passes_nothing(filter) ? filter : NULL;
	if (!is_andclause(filter) && !is_orclause(filter))
		return filter_and(list_make1(map(filter, context)));

	check_stack_depth();
	foreach(cell, ((BoolExpr *) filter)->args)
	{
		CHECK_FOR_INTERRUPTS();
		operands = lappend(operands, filter_map(lfirst(cell), map, context));
		if (is_orclause(filter) && llast(operands) == NULL)
			return NULL;
	}
	return is_andclause(filter) ? filter_and(operands) : filter_or(operands);
}

static bool
collect_columns(Node *node, void *context)
{
	List **columns = context;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
		*columns = lappend(*columns, node);
	return expression_tree_walker(node, collect_columns, columns);
}

List *
filter_columns(Node *filter)
{
	List *columns = NIL;

	CHECK_FOR_INTERRUPTS();
	collect_columns(filter, &columns);
	return list_length(columns) > 1 ? distinct_expressions(columns) : columns;
}

int
sole_relation(Node *expression)
{
	int relation = 0;
	ListCell *cell;

	foreach(cell, filter_columns(expression))
	{
		Var *column = lfirst(cell);

		if (column->varlevelsup != 0 || column->varattno <= 0 ||
			(relation != 0 && relation != column->varno))
			return -1;
		relation = column->varno;
	}
	return relation;
}

static Node *
replace_columns_mutator(Node *node, void *context)
{
	ColumnReplacement *replacement = context;
	Node *result;

	if (node == NULL)
		return NULL;
	if (!IsA(node, Var))
		return expression_tree_mutator(node, replace_columns_mutator, replacement);

	result = replacement->map((Var *) node, replacement->context);
	replacement->failed |= result == NULL;
	return result;
}

Node *
replace_columns(Node *test, ColumnMapper map, void *context)
{
	ColumnReplacement replacement = {.map = map, .context = context};
	Node *result = replace_columns_mutator(test, &replacement);

	return replacement.failed ? NULL : result;
}

static Node *
as_filter_column(Var *column, void *context)
{
	return (Node *) makeVar(FILTER_VARNO, column->varattno, column->vartype,
							column->vartypmod, column->varcollid, 0);
}

Node *
as_column_test(Node *test)
{
	return replace_columns(test, as_filter_column, NULL);
}

static Node *
secure_constants(Node *node, void *context)
{
	ConstantFolding *folding = context;
	Node *result;

	if (node == NULL || folding->failed)
		return NULL;
	if (!is_computed_constant(node))
		return expression_tree_mutator(node, secure_constants, folding);

	result = safe_constant(folding->planning, node);
	folding->failed = result == NULL;
	return result;
}

/* What has been tried will not raise, but its value may yet change. */
static Node *
mask_constants(Node *node, void *context)
{
	Param *unknown;

	if (node == NULL)
		return NULL;
	if (!is_computed_constant(node))
		return expression_tree_mutator(node, mask_constants, context);

	unknown = makeNode(Param);
	unknown->paramtype = exprType(node);
	return (Node *) unknown;
}

static bool
needs_other_rows(Node *node, void *context)
{
	if (node == NULL)
		return false;
	return IsA(node, Aggref) || IsA(node, GroupingFunc) || IsA(node, WindowFunc) ||
		   IsA(node, SubLink) ||
		   expression_tree_walker(node, needs_other_rows, context);
}

Node *
harmless_form(Planning *planning, Node *expression)
{
	ConstantFolding folding = {.planning = planning};

	if (sole_relation(expression) < 0 || needs_other_rows(expression, NULL) ||
		expression_returns_set(expression))
		return NULL;

	if (!expression_hazards(expression, HAZARDS_OF_TESTING))
		return expression;

	/* The hazards may all be in its constants, which can be tried. */
	expression = secure_constants(expression, &folding);
	if (folding.failed ||
		expression_hazards(mask_constants(expression, NULL), HAZARDS_OF_TESTING))
		return NULL;
	return expression;
}
