/*
 * level_hazards.c
 *		What could go wrong in one query level if it met other rows.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "analysis/constants.h"
#include "analysis/equality.h"
#include "analysis/extent.h"
#include "analysis/filter.h"
#include "analysis/level_hazards.h"
#include "analysis/row_order.h"
#include "analysis/value_limits.h"
#include "base/compat.h"
#include "context/assumption.h"

#define HAZARDS_OF_REPLANNING                                                          \
	(HAZARD_VOLATILE | HAZARD_UNREPEATABLE | HAZARD_LOCKS | HAZARD_RAISES |            \
	 HAZARD_ENDLESS)

/* Where a node stands. */
typedef enum Place
{
	PLACE_TEST,	   /* it is a condition, or one below AND, OR and NOT */
	PLACE_OPERAND, /* in a constant that such a test compares a column with */
	PLACE_WITHIN,  /* elsewhere in what decides which rows there are */
	PLACE_COLUMN,
} Place;

typedef struct Gathering
{
	const QueryLevel *level;
	Place place;
	LevelHazards hazards;
} Gathering;

static bool
fixes_key(Node *condition, Node *key, Oid equality)
{
	OpExpr *test = (OpExpr *) condition;
	Node *value;

	if (!is_equality(condition) || test->inputcollid != exprCollation(key) ||
		!equality_ops_are_compatible(test->opno, equality))
		return false;
	if (same_value(linitial(test->args), key))
		value = lsecond(test->args);
	else if (same_value(lsecond(test->args), key))
		value = linitial(test->args);
	else
		return false;
	return is_constant_expression(value) && !expression_hazards(value, HAZARD_VOLATILE);
}

/* Does WHERE equate each key of GROUP BY with a constant? */
static bool
has_one_group(Query *query)
{
	List *conditions = filter_conjuncts(query->jointree->quals);
	ListCell *cell;
	ListCell *condition;

	foreach(cell, query->groupClause)
	{
		SortGroupClause *clause = lfirst(cell);
		Node *key = expand_group_keys(
			query, get_sortgroupclause_expr(clause, query->targetList));
		bool is_fixed = false;

		foreach(condition, conditions)
			is_fixed = is_fixed || fixes_key(lfirst(condition), key, clause->eqop);
		if (!is_fixed)
			return false;
	}
	return query->hasAggs || query->groupClause != NIL || query->havingQual != NULL;
}

static bool
item_has_one_row_at_most(const QueryLevel *level, Node *item)
{
	RangeTblEntry *rte;
	QueryLevel *source;

	if (!IsA(item, RangeTblRef))
		return false;
	rte = rt_fetch(((RangeTblRef *) item)->rtindex, level->query->rtable);
	source = source_level(level, rte);
	return source != NULL ? has_one_row_at_most(source)
						  : list_length(rte->values_lists) == 1;
}

bool
has_one_row_at_most(const QueryLevel *level)
{
	Query *query = level->query;
	ListCell *cell;

	if (query->limitCount != NULL && query->limitOption != LIMIT_OPTION_WITH_TIES &&
		value_is(query->limitCount, IS_ONE))
		return true;
	if (query->commandType != CMD_SELECT || query->setOperations != NULL ||
		query->hasTargetSRFs || query->groupingSets != NIL)
		return false;
	if (has_one_group(query))
		return true;

	check_stack_depth();
	foreach(cell, query->jointree->fromlist)
	{
		if (!item_has_one_row_at_most(level, lfirst(cell)))
			return false;
	}
	return true;
}

/* Is the column of the level's only FROM item the whole primary key of a table? */
static bool
is_primary_key(const QueryLevel *level, const Var *var)
{
	RangeTblEntry *rte;
	QueryLevel *source;
	TargetEntry *entry;

	if (!IsA(var, Var) || var->varlevelsup != 0 || !is_flat_query(level->query) ||
		(Index) var->varno != sole_from_item(level->query))
		return false;
	rte = rt_fetch(var->varno, level->query->rtable);
	source = source_level(level, rte);
	if (source == NULL)
		return bms_equal(
			primary_key_of(rte),
			bms_make_singleton(var->varattno - FirstLowInvalidHeapAttributeNumber));

	check_stack_depth();
	entry = get_tle_by_resno(source->query->targetList, var->varattno);
	return entry != NULL && is_primary_key(source, (Var *) entry->expr);
}

/* The test must be the index's own: a varchar that is cast to char ignores blanks. */
static bool
fixes_primary_key(const QueryLevel *level, OpExpr *test, Node *operand, Node *value)
{
	Node *key = without_relabeling(operand);

	return test->inputcollid == exprCollation(key) &&
		   !contain_vars_of_level(value, 0) && is_primary_key(level, (Var *) key) &&
		   op_in_opfamily(
			   test->opno,
			   lookup_type_cache(exprType(key), TYPECACHE_BTREE_OPFAMILY)->btree_opf);
}

bool
looks_up_primary_key(const QueryLevel *level)
{
	ListCell *cell;

	foreach(cell, filter_conjuncts(level->query->jointree->quals))
	{
		OpExpr *test = lfirst(cell);

		if (is_equality((Node *) test) &&
			!expression_hazards((Node *) test, HAZARD_VOLATILE) &&
			(fixes_primary_key(level, test, linitial(test->args),
							   lsecond(test->args)) ||
			 fixes_primary_key(level, test, lsecond(test->args), linitial(test->args))))
			return true;
	}
	return false;
}

/* These fail only beyond 131072 digits, which we count as running out of space. */
static bool
is_numeric_arithmetic(Node *node)
{
	Oid function = InvalidOid;

	if (IsA(node, OpExpr))
		function = ((OpExpr *) node)->opfuncid;
	else if (IsA(node, Aggref))
		function = ((Aggref *) node)->aggfnoid;
	else if (IsA(node, WindowFunc))
		function = ((WindowFunc *) node)->winfnoid;

	if (function == F_NUMERIC_DIV)
		return value_is(lsecond(((OpExpr *) node)->args), IS_NOT_ZERO);
	return function == F_NUMERIC_ADD || function == F_NUMERIC_SUB ||
		   function == F_NUMERIC_MUL || function == F_SUM_NUMERIC ||
		   function == F_AVG_NUMERIC;
}

Hazards
row_hazards(const QueryLevel *level, Node *node)
{
	Hazards hazards;

	if (IsA(node, List))
		return 0;
	hazards = node_hazards(node, HAZARDS_OF_REPLANNING);
	if (hazards != HAZARD_RAISES)
		return hazards;
	if (IsA(node, SubLink))
	{
		QueryLevel *subquery =
			child_level(level, (Query *) ((SubLink *) node)->subselect);

		return has_one_row_at_most(subquery) || looks_up_primary_key(subquery)
				   ? 0
				   : hazards;
	}
	return is_numeric_arithmetic(node) || stays_within_limits(level, node) ? 0
																		   : hazards;
}

/* These estimators answer without a look at the operands. */
static bool
estimates_by_value(Oid operator)
{
	Oid estimator = get_oprrest(operator);

	return OidIsValid(estimator) && estimator != F_AREASEL && estimator != F_CONTSEL &&
		   estimator != F_POSITIONSEL;
}

static bool
is_of_one_item(Node *expression)
{
	Bitmapset *items = NULL;
	ListCell *cell;

	foreach(cell, pull_vars_of_level(expression, 0))
		items = bms_add_member(items, lfirst_node(Var, cell)->varno);
	return bms_membership(items) == BMS_SINGLETON &&
		   !contain_vars_of_level(expression, 1);
}

/* The operands of "column op constant", with the constant last, or NIL. */
static List *
restriction_operands(Node *test)
{
	List *sides;
	Oid operator;

	if (IsA(test, OpExpr) || IsA(test, DistinctExpr))
	{
		sides = ((OpExpr *) test)->args;
		operator=((OpExpr *) test)->opno;
	}
	else if (IsA(test, ScalarArrayOpExpr))
	{
		sides = ((ScalarArrayOpExpr *) test)->args;
		operator=((ScalarArrayOpExpr *) test)->opno;
	}
	else
		return NIL;

	if (list_length(sides) != 2)
		return NIL;
	if (!is_constant_expression(lsecond(sides)))
		sides = list_make2(lsecond(sides), linitial(sides));
	return is_computed_constant(lsecond(sides)) && is_of_one_item(linitial(sides)) &&
				   estimates_by_value(operator)
			   ? sides
			   : NIL;
}

/* A function in FROM runs to its end at once, and these always succeed. */
static bool
is_integer_series(Node *node)
{
	FuncExpr *call = (FuncExpr *) node;

	return IsA(node, FuncExpr) &&
		   (call->funcid == F_GENERATE_SERIES_INT4_INT4 ||
			call->funcid == F_GENERATE_SERIES_INT8_INT8) &&
		   is_constant_expression((Node *) call->args);
}

static bool
holds_columns(const Query *query, const Node *node)
{
	const void *clause = node;

	return clause == query->targetList || clause == query->returningList ||
		   clause == query->onConflict || clause == query->withCheckOptions ||
		   clause == query->mergeActionList ||
		   (query->rtable != NIL &&
			clause == rte_group_keys(llast_node(RangeTblEntry, query->rtable)));
}

static bool
combines_tests(const Node *node)
{
	return IsA(node, List) || IsA(node, BoolExpr) || IsA(node, FromExpr) ||
		   IsA(node, JoinExpr) || IsA(node, SubLink);
}

static bool gather_hazards(Node *node, void *context);

static void
gather_at(Gathering *found, Node *node, Place place)
{
	Place outer = found->place;

	found->place = place;
	gather_hazards(node, found);
	found->place = outer;
}

static bool
gather_hazards(Node *node, void *context)
{
	Gathering *found = context;
	Place outer = found->place;
	Place place = outer;
	Hazards hazards;
	List *operands;

	if (node == NULL || IsA(node, Var) || IsA(node, Const) || IsA(node, Query))
		return false;
	if (IsA(node, RangeTblFunction) &&
		is_integer_series(((RangeTblFunction *) node)->funcexpr))
		return false;

	/* An aggregate's arguments are computed for the same rows wherever it is used. */
	if (holds_columns(found->level->query, node) || IsA(node, Aggref))
		place = PLACE_COLUMN;

	hazards = row_hazards(found->level, node);
	if (hazards == HAZARD_RAISES && is_proven_constant(node, place == PLACE_OPERAND))
		hazards = 0;
	*(place == PLACE_COLUMN ? &found->hazards.columns : &found->hazards.conditions) |=
		hazards;

	if (place == PLACE_TEST && (operands = restriction_operands(node)) != NIL)
	{
		gather_at(found, linitial(operands), PLACE_WITHIN);
		gather_at(found, lsecond(operands), PLACE_OPERAND);
		return false;
	}

	found->place = place == PLACE_TEST && !combines_tests(node) ? PLACE_WITHIN : place;
	expression_tree_walker(node, gather_hazards, found);
	found->place = outer;
	return false;
}

LevelHazards
level_hazards(const QueryLevel *level)
{
	Gathering found = {.level = level, .place = PLACE_TEST};
	Query *query = level->query;

	if (query->commandType == CMD_SELECT)
		found.hazards.conditions = node_hazards((Node *) query, HAZARDS_OF_REPLANNING);
	query_tree_walker(query, gather_hazards, &found,
					  QTW_IGNORE_RC_SUBQUERIES | QTW_IGNORE_JOINALIASES);

	/* The column of "x IN (SELECT y ...)" is half of a condition. */
	if (level->sublink != NULL && level->sublink->testexpr != NULL)
		found.hazards.conditions |= found.hazards.columns;
	return found.hazards;
}

bool
statement_may_raise(const Inventory *inventory)
{
	ListCell *cell;

	foreach(cell, inventory->levels)
	{
		LevelHazards found = level_hazards(lfirst(cell));

		if ((found.conditions | found.columns) & HAZARD_RAISES)
			return true;
	}
	return false;
}

static bool
find_error(Node *node, void *context)
{
	const QueryLevel *level = context;
	Hazards hazards;

	if (node == NULL || IsA(node, Var) || IsA(node, Const))
		return false;
	if (IsA(node, Query))
		return query_may_raise(child_level(level, (Query *) node), (Query *) node);
	if (IsA(node, RangeTblFunction) &&
		is_integer_series(((RangeTblFunction *) node)->funcexpr))
		return false;

	hazards = row_hazards(level, node);
	if (hazards != 0)
		return hazards != HAZARD_RAISES || !is_proven_constant(node, false);
	return expression_tree_walker(node, find_error, context);
}

bool
may_raise(const QueryLevel *level, Node *expression)
{
	return find_error(expression, unconstify(QueryLevel *, level));
}

bool
query_may_raise(const QueryLevel *level, Query *query)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, level->readers)
	{
		if (cte_hazards(((CteReader *) lfirst(cell))->cte,
						HAZARD_RAISES | HAZARD_ENDLESS))
			return true;
	}
	return node_hazards((Node *) query, HAZARDS_OF_REPLANNING) != 0 ||
		   query_tree_walker(query, find_error, unconstify(QueryLevel *, level),
							 QTW_IGNORE_JOINALIASES);
}
