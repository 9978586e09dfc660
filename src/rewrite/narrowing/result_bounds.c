/*
 * result_bounds.c
 *		The comparisons with constants that core tests as soon as a subquery has a row.
 *
 * Unlike reader_filters.c, this follows a condition only where core will move it too.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "analysis/conditions.h"
#include "analysis/constants.h"
#include "analysis/core_behavior.h"
#include "analysis/equality.h"
#include "rewrite/narrowing/result_bounds.h"

static ResultBound *
bound_on_item(Node *condition, Index rtindex)
{
	OpExpr *test = (OpExpr *) condition;
	ResultBound *bound;
	bool is_commuted;
	Var *column;
	Oid operator;

	if (!IsA(test, OpExpr) || list_length(test->args) != 2)
		return NULL;
	is_commuted = !is_constant_expression(lsecond(test->args));
	column = (Var *) without_relabeling(list_nth(test->args, is_commuted));
	operator= is_commuted ? get_commutator(test->opno) : test->opno;
	if (!IsA(column, Var) || (Index) column->varno != rtindex ||
		column->varlevelsup != 0 || column->varattno <= 0 ||
		column->varcollid != test->inputcollid ||
		!is_constant_expression(list_nth(test->args, !is_commuted)))
		return NULL;

	bound = palloc(sizeof(ResultBound));
	bound->column = column->varattno;
	bound->family =
		lookup_type_cache(column->vartype, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	bound->strategy =
		(StrategyNumber) get_op_opfamily_strategy(operator, bound->family);
	bound->value = list_nth(test->args, !is_commuted);
	if (bound->strategy == InvalidStrategy)
		return NULL;
	op_input_types(operator, & bound->column_type, &bound->value_type);
	return bound;
}

Node *
bound_as_test(const ResultBound *bound, Node *operand)
{
	Oid collation = exprCollation(operand);
	Oid operator= get_opfamily_member(bound->family, bound->column_type,
									  bound->value_type, (int16) bound->strategy);
	Expr *test;

	if (!OidIsValid(operator))
		return NULL;
	test = make_opclause(operator, BOOLOID, false,
						 canonicalize_ec_expression(copyObjectImpl(operand),
													bound->column_type, collation),
						 copyObjectImpl(bound->value), InvalidOid, collation);
	set_opfuncid((OpExpr *) test);
	return (Node *) test;
}

/* The bounds on a level's result, as conditions on its FROM items. */
static List *
conditions_from_above(const QueryLevel *level)
{
	Query unsorted = *level->query;
	List *conditions = NIL;
	ListCell *cell;

	unsorted.sortClause = NIL;
	foreach(cell, is_flat_query(&unsorted) ? result_bounds(level) : NIL)
	{
		ResultBound *bound = lfirst(cell);
		Expr *value = get_tle_by_resno(unsorted.targetList, bound->column)->expr;

		if (IsA(value, Var))
			conditions = lappend(conditions, bound_as_test(bound, (Node *) value));
	}
	return conditions;
}

List *
result_bounds(const QueryLevel *level)
{
	List *bounds = NIL;
	ItemColumn item;
	ListCell *cell;

	check_stack_depth();
	if (!find_consumer(level, &item) || item.level->query->setOperations != NULL ||
		rt_fetch(item.rtindex, item.level->query->rtable)->security_barrier)
		return NIL;

	foreach(cell, conditions_on(item.level->query, item.rtindex,
								conditions_from_above(item.level)))
	{
		ResultBound *bound = bound_on_item(lfirst(cell), item.rtindex);

		if (bound != NULL)
			bounds = lappend(bounds, bound);
	}
	return bounds;
}
