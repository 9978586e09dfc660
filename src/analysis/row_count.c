/*
 * row_count.c
 *		Levels that return one row.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_class.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "analysis/constants.h"
#include "analysis/core_behavior.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/query_shape.h"
#include "analysis/row_count.h"
#include "base/compat.h"
#include "context/assumption.h"

typedef enum RowCount
{
	ROWS_NOT_ASKED,
	ROWS_ANY,
	ROWS_AT_MOST_ONE,
	ROWS_EXACTLY_ONE,
} RowCount;

static RowCount row_count(const QueryLevel *level);

/* Where clocks skip an hour, the timestamps 02:30 and 03:30 equal one timestamptz. */
static bool
tells_keys_apart(const OpExpr *test, const Node *key)
{
	return op_volatile(test->opno) == PROVOLATILE_IMMUTABLE ||
		   exprType(key) == TIMESTAMPTZOID;
}

static bool
fixes_key(Node *condition, Node *key, Oid equality)
{
	OpExpr *test = (OpExpr *) condition;
	Node *value;

	if (!is_equality(condition) || test->inputcollid != exprCollation(key) ||
		!equality_ops_are_compatible(test->opno, equality) ||
		!tells_keys_apart(test, key))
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
	return is_grouped(query);
}

/* A change to the key, or a new child table, invalidates the plans that use it. */
Bitmapset *
primary_key_of(const RangeTblEntry *rte)
{
	Oid constraint;

	if (rte->rtekind != RTE_RELATION ||
		(rte->relkind != RELKIND_PARTITIONED_TABLE && has_subclass(rte->relid)))
		return NULL;
	return get_primary_key_attnos(rte->relid, false, &constraint);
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

	return test->inputcollid == exprCollation(key) && tells_keys_apart(test, key) &&
		   !contain_vars_of_level(value, 0) && is_primary_key(level, (Var *) key) &&
		   op_in_opfamily(
			   test->opno,
			   lookup_type_cache(exprType(key), TYPECACHE_BTREE_OPFAMILY)->btree_opf);
}

/* SELECT ... FROM item WHERE id = outer.id */
static bool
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

static RowCount
from_row_count(const QueryLevel *level)
{
	RowCount count =
		level->query->jointree->quals ? ROWS_AT_MOST_ONE : ROWS_EXACTLY_ONE;
	ListCell *cell;

	check_stack_depth();
	foreach(cell, level->query->jointree->fromlist)
	{
		RangeTblEntry *rte;
		QueryLevel *source;
		RowCount item;

		if (!IsA(lfirst(cell), RangeTblRef))
			return ROWS_ANY;
		rte = rt_fetch(lfirst_node(RangeTblRef, cell)->rtindex, level->query->rtable);
		source = source_level(level, rte);
		item = source != NULL						 ? row_count(source)
			   : list_length(rte->values_lists) == 1 ? ROWS_EXACTLY_ONE
													 : ROWS_ANY;
		count = Min(count, item);
	}
	return count;
}

static RowCount
count_rows(const QueryLevel *level)
{
	Query *query = level->query;
	RowCount count;

	if (query->commandType != CMD_SELECT || query->setOperations != NULL ||
		query->hasTargetSRFs || query->groupingSets != NIL)
		count = ROWS_ANY;
	else if (is_plain_aggregation(query))
		count = ROWS_EXACTLY_ONE;
	else
	{
		count = from_row_count(level);
		if (count == ROWS_ANY && (has_one_group(query) || looks_up_primary_key(level)))
			count = ROWS_AT_MOST_ONE;
	}

	if (count == ROWS_ANY)
		return query->limitCount != NULL &&
					   query->limitOption != LIMIT_OPTION_WITH_TIES &&
					   value_is(query->limitCount, IS_ONE)
				   ? ROWS_AT_MOST_ONE
				   : ROWS_ANY;
	return query->havingQual != NULL || is_limited(query) ? ROWS_AT_MOST_ONE : count;
}

/* Remembered, or a chain of CTEs would be followed from each of its links. */
static RowCount
row_count(const QueryLevel *level)
{
	if (level->row_count == ROWS_NOT_ASKED)
		unconstify(QueryLevel *, level)->row_count = count_rows(level);
	return level->row_count;
}

bool
has_one_row_at_most(const QueryLevel *level)
{
	return row_count(level) >= ROWS_AT_MOST_ONE;
}

bool
yields_one_row(const QueryLevel *level)
{
	return row_count(level) == ROWS_EXACTLY_ONE;
}

bool
offers_one_row_at_most(const QueryLevel *level)
{
	Query *query = level->query;

	if (query->limitCount == NULL)
		return has_one_row_at_most(level);
	return query->setOperations == NULL && !query->hasTargetSRFs &&
		   query->groupingSets == NIL && from_row_count(level) != ROWS_ANY;
}

bool
joins_single_rows(const QueryLevel *level)
{
	return from_row_count(level) == ROWS_EXACTLY_ONE;
}
