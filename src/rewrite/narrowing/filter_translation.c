/*
 * filter_translation.c
 *		Moving a filter from a query's result to its input.
 *
 * Core has rules of its own for subqueries, but they let a filter raise an error
 * on rows that the subquery removes, or split a group of equal values.  People
 * rely on a shared CTE to do neither, so ours are stricter.
 */
#include "postgres.h"

#include "access/transam.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analysis/blame.h"
#include "analysis/conditions.h"
#include "analysis/core_behavior.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/query_shape.h"
#include "rewrite/narrowing/filter_translation.h"

#include "base/compat.h"

#define RAISING_COLUMN said_of("a reader", because(REASON_CONDITION_ON_RAISING_COLUMN))
#define SPLITS_EQUAL_VALUES said_of("a filter", because(REASON_EQUAL_VALUES_DIFFER))

typedef struct Descent
{
	Narrowing *narrowing;
	QueryLevel *level;
	SetOperationStmt *operation;
	Node *test; /* the one that is on its way */
	const Reason **obstacle;
} Descent;

static Node *
stop(Descent *descent, const Reason *obstacle)
{
	*descent->obstacle = obstacle;
	return NULL;
}

/* Likewise, because of an expression of the level that the test has reached. */
static Node *
stop_at(Descent *descent, Node *culprit, const Reason *obstacle)
{
	return stop(descent, blame_in_level(obstacle, descent->level, culprit));
}

static Node *
column_below_set_operation(Var *column, void *context)
{
	Descent *descent = context;
	SetOperationStmt *operation = descent->operation;
	int position = column->varattno - 1;

	if (list_nth_oid(operation->colTypes, position) != column->vartype)
		return stop(descent, because_of(REASON_FILTER_COLUMN_COMPUTED,
										"by a set operation that changes its type"));
	if (operation->groupClauses != NIL &&
		!test_respects_equality(
			descent->test, (Node *) column,
			list_nth_node(SortGroupClause, operation->groupClauses, position)->eqop,
			list_nth_oid(operation->colCollations, position)))
		return stop(descent, SPLITS_EQUAL_VALUES);
	return (Node *) column;
}

static Node *
test_below_set_operation(Node *test, void *context)
{
	((Descent *) context)->test = test;
	return replace_columns(test, column_below_set_operation, context);
}

Node *
filter_below_set_operation(SetOperationStmt *operation, Node *filter,
						   const Reason **obstacle)
{
	Descent descent = {.operation = operation, .obstacle = obstacle};

	if (operation->op == SETOP_EXCEPT)
		return stop(&descent, because_of(REASON_SET_OPERATION, "EXCEPT"));
	return filter_map(filter, test_below_set_operation, &descent);
}

List *
filter_arms(QueryLevel *level, Node *tree, Node *filter, const Reason **obstacle)
{
	SetOperationStmt *operation = (SetOperationStmt *) tree;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
	{
		Arm *arm = palloc(sizeof(Arm));

		arm->level = source_at(level, ((RangeTblRef *) tree)->rtindex);
		arm->filter = filter;
		return list_make1(arm);
	}

	if (is_limited(level->query))
	{
		*obstacle = because(REASON_LIMIT);
		filter = NULL;
	}
	filter = filter_below_set_operation(operation, filter, obstacle);
	return list_concat(filter_arms(level, operation->larg, filter, obstacle),
					   filter_arms(level, operation->rarg, filter, obstacle));
}

/* Why the test could keep only some rows of a set that agrees on the keys. */
static const Reason *
key_obstacle(Node *test, TargetEntry *column, List *keys, const Reason *if_no_key)
{
	SortGroupClause *key = get_sortgroupref_clause_noerr(column->ressortgroupref, keys);
	Node *value = (Node *) column->expr;

	if (key == NULL)
		return if_no_key;
	if (!test_respects_equality(test, value, key->eqop, exprCollation(value)))
		return SPLITS_EQUAL_VALUES;
	return NULL;
}

/* If so, whatever is computed from the keys is the same for all rows of a group. */
static bool
group_keys_are_identical(Query *query)
{
	ListCell *cell;

	foreach(cell, query->groupClause)
	{
		Node *key = get_sortgroupclause_expr(lfirst(cell), query->targetList);

		if (!is_default_equality(lfirst_node(SortGroupClause, cell)->eqop,
								 exprType(key)) ||
			!equals_are_identical(expand_group_keys(query, key)))
			return false;
	}
	return true;
}

static const Reason *
column_obstacle(Query *query, Node *test, TargetEntry *column)
{
	const Reason *obstacle = NULL;
	ListCell *cell;

	if (query->distinctClause != NIL)
		obstacle =
			key_obstacle(test, column, query->distinctClause,
						 because_of(REASON_FILTER_COLUMN_NOT_KEY, "DISTINCT ON"));
	foreach(cell, query->hasWindowFuncs ? query->windowClause : NIL)
	{
		if (obstacle == NULL)
			obstacle = key_obstacle(
				test, column, lfirst_node(WindowClause, cell)->partitionClause,
				because_of(REASON_FILTER_COLUMN_NOT_KEY, "every PARTITION BY"));
	}
	if (obstacle == NULL && query->groupClause != NIL &&
		!group_keys_are_identical(query))
		obstacle = key_obstacle(test, column, query->groupClause, SPLITS_EQUAL_VALUES);
	return obstacle;
}

static const Reason *
why_not_harmless(Node *value)
{
	Hazards hazards;

	if (contain_aggs_of_level(value, 0) || contain_windowfuncs(value))
		return because_of(REASON_FILTER_COLUMN_COMPUTED, "from several rows");
	hazards = expression_hazards(value, HAZARDS_OF_REPEATING | HAZARD_SUBQUERY);
	return hazards ? said_of("a filtered column", hazard_reason(hazards))
				   : RAISING_COLUMN;
}

static Node *
column_as_input(Var *column, void *context)
{
	Descent *descent = context;
	Query *query = descent->level->query;
	TargetEntry *entry = get_tle_by_resno(query->targetList, column->varattno);
	Node *value = expand_group_keys(query, (Node *) entry->expr);
	const Reason *obstacle;

	if (exprType(value) != column->vartype)
		return stop_at(descent, value,
					   because_of(REASON_FILTER_COLUMN_COMPUTED,
								  "by a set operation that changes its type"));
	if (expression_returns_set(value))
		return stop_at(
			descent, value,
			because_of(REASON_FILTER_COLUMN_COMPUTED, "by a set-returning function"));
	if (sole_relation(value) < 0)
		return stop_at(descent, value,
					   because_of(REASON_FILTER_COLUMN_COMPUTED,
								  "from more than one table's columns"));

	value = harmless_form(descent->narrowing->planning, value);
	if (value == NULL)
		return stop_at(descent, (Node *) entry->expr,
					   why_not_harmless((Node *) entry->expr));

	/* A constant is the same for all rows, however they are grouped. */
	obstacle =
		sole_relation(value) == 0 ? NULL : column_obstacle(query, descent->test, entry);
	return obstacle ? stop_at(descent, value, obstacle) : value;
}

static Node *
test_as_input(Node *test, void *context)
{
	Descent *descent = context;

	descent->test = test;
	test = replace_columns(test, column_as_input, descent);
	if (test == NULL)
		return NULL;
	if (sole_relation(test) < 0)
		return stop_at(descent, test, because(REASON_FILTER_SPANS_TABLES));

	/* Deciding a test on an arm's label now leaves that arm's filter simpler. */
	if (sole_relation(test) == 0 && !IsA(test, SubLink))
		return eval_const_expressions(NULL, test);
	return test;
}

Node *
filter_as_where(Narrowing *narrowing, QueryLevel *level, Node *filter,
				const Reason **obstacle)
{
	Descent descent = {.narrowing = narrowing, .level = level, .obstacle = obstacle};
	Query *query = level->query;

	if (filter == NULL)
		return NULL;
	if (is_limited(query))
		return stop(&descent, because(REASON_LIMIT));
	if (query->groupingSets != NIL)
		return stop(&descent, because(REASON_GROUPING_SETS));
	return filter_map(filter, test_as_input, &descent);
}

static bool core_may_move(Descent *descent, Node *test);

/* Would we ourselves move the whole of a test on a subquery's columns into it? */
static bool
may_enter(Descent *outer, QueryLevel *level, Node *test)
{
	Descent descent = {
		.narrowing = outer->narrowing, .level = level, .obstacle = outer->obstacle};
	ListCell *cell;

	check_stack_depth();
	if (level->query->setOperations == NULL)
	{
		if (is_limited(level->query) || level->query->groupingSets != NIL)
		{
			stop(&descent,
				 said_of("the source of a filtered column",
						 because(is_limited(level->query) ? REASON_LIMIT
														  : REASON_GROUPING_SETS)));
			return false;
		}
		test = test_as_input(test, &descent);
		return test != NULL && core_may_move(&descent, test);
	}

	foreach(cell,
			filter_arms(level, level->query->setOperations, test, outer->obstacle))
	{
		Arm *arm = lfirst(cell);

		if (arm->filter == NULL || !may_enter(outer, arm->level, arm->filter))
			return false;
	}
	return true;
}

/* Core replaces these by expressions that we have not seen. */
static bool
hides_computation(RangeTblEntry *rte, Node *test)
{
	ListCell *cell;

	switch (rte->rtekind)
	{
		case RTE_RELATION:
			foreach(cell, filter_columns(test))
			{
				if (is_virtual_column(rte->relid, lfirst_node(Var, cell)->varattno))
					return true;
			}
			return false;
		case RTE_FUNCTION:
			foreach(cell, rte->functions)
			{
				Node *call = lfirst_node(RangeTblFunction, cell)->funcexpr;

				if (IsA(call, FuncExpr) &&
					((FuncExpr *) call)->funcid >= FirstUnpinnedObjectId)
					return true;
			}
			return false;
		case RTE_VALUES:
			return list_length(rte->values_lists) == 1 &&
				   expression_hazards((Node *) rte->values_lists, HAZARD_RAISES);
		case RTE_JOIN:
			return rte->jointype != JOIN_FULL;
		default:
			return false;
	}
}

static bool
entry_accepts(Descent *descent, Node *test)
{
	int rtindex = sole_relation(test);
	RangeTblEntry *rte;
	CteReader *reader;

	if (rtindex == 0)
		return true;
	rte = rt_fetch(rtindex, descent->level->query->rtable);
	reader = reader_at(descent->level, rtindex);

	if (rte->rtekind == RTE_SUBQUERY || (reader != NULL && core_inlines(reader->cte)))
		return may_enter(descent, source_at(descent->level, rtindex),
						 as_column_test(test));
	if (hides_computation(rte, test))
	{
		stop_at(descent, test, RAISING_COLUMN);
		return false;
	}
	return true;
}

/* From "a = 1" and a join on "a = b", core deduces "b = 1", and moves that too. */
static bool
deductions_are_safe(Descent *descent, OpExpr *equality)
{
	List *conditions = all_conditions(descent->level->query);
	List *deduced =
		list_concat(equated_with(linitial(equality->args), conditions),
					sole_relation(lsecond(equality->args)) == 0
						? NIL
						: equated_with(lsecond(equality->args), conditions));
	ListCell *cell;

	foreach(cell, deduced)
	{
		NullTest *probe = makeNode(NullTest);

		/* What has no column of this level is evaluated once, as it is in stock. */
		if (!contain_vars_of_level(lfirst(cell), 0))
			continue;
		probe->arg = (Expr *) harmless_form(descent->narrowing->planning, lfirst(cell));
		if (probe->arg == NULL || !entry_accepts(descent, (Node *) probe))
		{
			stop_at(descent, lfirst(cell),
					said_of("an expression that a filtered column is joined to",
							because(REASON_MAY_RAISE)));
			return false;
		}
	}
	return true;
}

static bool
core_may_move(Descent *descent, Node *test)
{
	return entry_accepts(descent, test) &&
		   (!is_equality(test) || deductions_are_safe(descent, (OpExpr *) test));
}

static Node *
test_if_safe_for_core(Node *test, void *context)
{
	return core_may_move(context, test) ? test : NULL;
}

Node *
filter_safe_for_core(Narrowing *narrowing, QueryLevel *level, Node *where,
					 const Reason **obstacle)
{
	Descent descent = {.narrowing = narrowing, .level = level, .obstacle = obstacle};

	return filter_map(where, test_if_safe_for_core, &descent);
}
