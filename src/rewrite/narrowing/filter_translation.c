/*
 * filter_translation.c
 *		Moving a filter from a query's result to its input.
 *
 * Core has rules of its own for subqueries, but they let a filter raise an error
 * on rows that the subquery removes, or split a group of equal values.  People
 * rely on a shared CTE to do neither, so ours are stricter.
 *
 * The examples show a query, and after "--" the filter on its result.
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

typedef struct TranslationContext
{
	Narrowing *narrowing;
	QueryLevel *level;
	SetOperationStmt *operation;
	Node *test; /* the one that is on its way */
	const Reason **obstacle;
} TranslationContext;

static Node *
reject(TranslationContext *cxt, const Reason *obstacle)
{
	*cxt->obstacle = obstacle;
	return NULL;
}

/* Likewise, because of an expression of the level that the test has reached. */
static Node *
reject_for(TranslationContext *cxt, Node *culprit, const Reason *obstacle)
{
	return reject(cxt, blame_in_level(obstacle, cxt->level, culprit));
}

static Node *
column_below_set_operation(Var *column, void *context)
{
	TranslationContext *cxt = context;
	SetOperationStmt *operation = cxt->operation;
	int position = column->varattno - 1;

	Assert(position >= 0 && position < list_length(operation->colTypes));

	/*
	 * An arm has the column before its conversion:
	 *
	 *		SELECT n FROM integers UNION ALL SELECT n FROM numerics -- n = 1.5
	 */
	if (list_nth_oid(operation->colTypes, position) != column->vartype)
		return reject(cxt, because_of(REASON_FILTER_COLUMN_COMPUTED,
									  "by a set operation that changes its type"));

	/*
	 * The filter could change which of two equal values is kept:
	 *
	 *		SELECT 1.0 AS n UNION SELECT 1.00 -- n::text = '1.00'
	 */
	if (operation->groupClauses != NIL &&
		!test_respects_equality(
			cxt->test, (Node *) column,
			list_nth_node(SortGroupClause, operation->groupClauses, position)->eqop,
			list_nth_oid(operation->colCollations, position)))
		return reject(cxt, SPLITS_EQUAL_VALUES);
	return (Node *) column;
}

static Node *
test_below_set_operation(Node *test, void *context)
{
	((TranslationContext *) context)->test = test;
	return replace_columns(test, column_below_set_operation, context);
}

Node *
filter_below_set_operation(SetOperationStmt *operation, Node *filter,
						   const Reason **obstacle)
{
	TranslationContext cxt = {.operation = operation, .obstacle = obstacle};

	if (operation->op == SETOP_EXCEPT)
		return reject(&cxt, because_of(REASON_SET_OPERATION, "EXCEPT"));
	return filter_map(filter, test_below_set_operation, &cxt);
}

List *
filter_arms(QueryLevel *level, Node *tree, Node *filter, const Reason **obstacle)
{
	SetOperationStmt *operation = (SetOperationStmt *) tree;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
	{
		SetOpArm *arm = palloc(sizeof(SetOpArm));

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

/*
 * Why the test could keep only some rows of a set that agrees on the keys:
 *
 *		SELECT DISTINCT ON (a) a, b FROM t ORDER BY a, b -- b = 2
 *		SELECT b, rank() OVER (PARTITION BY a ORDER BY b) FROM t -- b = 2
 *		SELECT n, count(*) FROM t GROUP BY n -- n::text = '1.00'
 */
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
	TranslationContext *cxt = context;
	Query *query = cxt->level->query;
	TargetEntry *entry = get_tle_by_resno(query->targetList, column->varattno);
	Node *value = expand_group_keys(query, (Node *) entry->expr);
	const Reason *obstacle;

	if (exprType(value) != column->vartype)
		return reject_for(cxt, value,
						  because_of(REASON_FILTER_COLUMN_COMPUTED,
									 "by a set operation that changes its type"));

	/*
	 * WHERE cannot test this:
	 *
	 *		SELECT unnest(tags) AS tag FROM t -- tag = 1
	 */
	if (expression_returns_set(value))
		return reject_for(
			cxt, value,
			because_of(REASON_FILTER_COLUMN_COMPUTED, "by a set-returning function"));
	if (sole_relation(value) < 0)
		return reject_for(cxt, value,
						  because_of(REASON_FILTER_COLUMN_COMPUTED,
									 "from more than one table's columns"));

	/*
	 * In WHERE, the division could come before the condition that guards it:
	 *
	 *		SELECT 1 / b AS q FROM t WHERE b <> 0 -- q = 1
	 */
	value = harmless_form(cxt->narrowing->planning, value);
	if (value == NULL)
		return reject_for(cxt, (Node *) entry->expr,
						  why_not_harmless((Node *) entry->expr));

	/* A constant is the same for all rows, however they are grouped. */
	obstacle =
		sole_relation(value) == 0 ? NULL : column_obstacle(query, cxt->test, entry);
	return obstacle ? reject_for(cxt, value, obstacle) : value;
}

static Node *
test_as_input(Node *test, void *context)
{
	TranslationContext *cxt = context;

	cxt->test = test;
	test = replace_columns(test, column_as_input, cxt);
	if (test == NULL)
		return NULL;
	if (sole_relation(test) < 0)
		return reject_for(cxt, test, because(REASON_FILTER_SPANS_TABLES));

	/* Deciding a test on an arm's label now leaves that arm's filter simpler. */
	if (sole_relation(test) == 0 && !IsA(test, SubLink))
		return eval_const_expressions(NULL, test);
	return test;
}

/*
 * Rows that the filter rejects still use up a limit, and count in a total:
 *
 *		SELECT a FROM t ORDER BY a LIMIT 5 -- a > 3
 *		SELECT a, count(*) FROM t GROUP BY ROLLUP (a) -- a IS NULL
 */
Node *
filter_as_where(Narrowing *narrowing, QueryLevel *level, Node *filter,
				const Reason **obstacle)
{
	TranslationContext cxt = {
		.narrowing = narrowing, .level = level, .obstacle = obstacle};
	Query *query = level->query;

	Assert(filter == NULL || query->setOperations == NULL);
	if (filter == NULL)
		return NULL;
	if (is_limited(query))
		return reject(&cxt, because(REASON_LIMIT));
	if (query->groupingSets != NIL)
		return reject(&cxt, because(REASON_GROUPING_SETS));
	return filter_map(filter, test_as_input, &cxt);
}

bool
stays_above_windows(const Query *query, const TargetEntry *column)
{
	ListCell *cell;

	if (!query->hasWindowFuncs || contain_windowfuncs((Node *) column->expr))
		return false;
	foreach(cell, query->windowClause)
	{
		List *partition = lfirst_node(WindowClause, cell)->partitionClause;

		if (get_sortgroupref_clause_noerr(column->ressortgroupref, partition) == NULL)
			return true;
	}
	return false;
}

static bool core_may_move(TranslationContext *cxt, Node *test);

/*
 * Would we ourselves move the whole of a test on a subquery's columns into it?  Core
 * will, even here:
 *
 *		SELECT q FROM (SELECT 1 / b AS q FROM t WHERE b <> 0) s -- q = 1
 */
static bool
may_enter(TranslationContext *outer, QueryLevel *level, Node *test)
{
	TranslationContext cxt = {
		.narrowing = outer->narrowing, .level = level, .obstacle = outer->obstacle};
	ListCell *cell;

	check_stack_depth();
	if (level->query->setOperations == NULL)
	{
		foreach(cell, filter_columns(test))
		{
			if (stays_above_windows(level->query,
									get_tle_by_resno(level->query->targetList,
													 lfirst_node(Var, cell)->varattno)))
				return true;
		}
		if (is_limited(level->query) || level->query->groupingSets != NIL)
		{
			reject(&cxt,
				   said_of("the source of a filtered column",
						   because(is_limited(level->query) ? REASON_LIMIT
															: REASON_GROUPING_SETS)));
			return false;
		}
		test = test_as_input(test, &cxt);
		return test != NULL && core_may_move(&cxt, test);
	}

	foreach(cell,
			filter_arms(level, level->query->setOperations, test, outer->obstacle))
	{
		SetOpArm *arm = lfirst(cell);

		if (arm->filter == NULL || !may_enter(outer, arm->level, arm->filter))
			return false;
	}
	return true;
}

/*
 * Core replaces these by expressions that we have not seen, and that may raise.  This
 * function may be inlined, and be "SELECT 1 / b FROM t WHERE b <> 0":
 *
 *		SELECT q FROM inverses() q -- q = 1
 */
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
entry_accepts(TranslationContext *cxt, Node *test)
{
	int rtindex = sole_relation(test);
	RangeTblEntry *rte;
	CteReader *reader;

	if (rtindex == 0)
		return true;
	rte = rt_fetch(rtindex, cxt->level->query->rtable);
	reader = reader_at(cxt->level, rtindex);

	if (rte->rtekind == RTE_SUBQUERY || (reader != NULL && core_inlines(reader->cte)))
		return may_enter(cxt, source_at(cxt->level, rtindex), as_column_test(test));
	if (hides_computation(rte, test))
	{
		reject_for(cxt, test, RAISING_COLUMN);
		return false;
	}
	return true;
}

/*
 * From "a = 1" and a join on "a = b", core deduces "b = 1", and moves that too.  Here
 * it would divide before the join:
 *
 *		SELECT a FROM t JOIN u ON a = 1 / b JOIN nonzero USING (b) -- a = 1
 */
static bool
deductions_are_safe(TranslationContext *cxt, OpExpr *equality)
{
	List *conditions = all_conditions(cxt->level->query);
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
		probe->arg = (Expr *) harmless_form(cxt->narrowing->planning, lfirst(cell));
		if (probe->arg == NULL || !entry_accepts(cxt, (Node *) probe))
		{
			reject_for(cxt, lfirst(cell),
					   said_of("an expression that a filtered column is joined to",
							   because(REASON_MAY_RAISE)));
			return false;
		}
	}
	return true;
}

static bool
core_may_move(TranslationContext *cxt, Node *test)
{
	return entry_accepts(cxt, test) &&
		   (!is_equality(test) || deductions_are_safe(cxt, (OpExpr *) test));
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
	TranslationContext cxt = {
		.narrowing = narrowing, .level = level, .obstacle = obstacle};

	return filter_map(where, test_if_safe_for_core, &cxt);
}
