/*
 * core_behavior.c
 *		Every prediction of what core will do with a Query.
 */
#include "postgres.h"

#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "analysis/column_use.h"
#include "analysis/conditions.h"
#include "analysis/constants.h"
#include "analysis/core_behavior.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/hazard.h"
#include "analysis/level_hazards.h"
#include "analysis/query_shape.h"
#include "base/aggregates.h"
#include "base/compat.h"

/* The test is that of SS_process_ctes(), so it overlooks the same volatility. */
bool
core_inlines(const Cte *cte)
{
	const CommonTableExpr *expr = cte->expr;

	if (expr->cterecursive || expr->cterefcount == 0 ||
		expr->ctematerialized == CTEMaterializeAlways)
		return false;
	if (expr->cterefcount > 1 &&
		(expr->ctematerialized != CTEMaterializeNever || reads_outer_work_table(cte)))
		return false;
	return !expression_hazards(expr->ctequery, HAZARD_MODIFIES | HAZARD_LOCKS) &&
		   !contain_volatile_functions(expr->ctequery);
}

bool
is_producer(const QueryLevel *level)
{
	return level->body_of != NULL && !core_inlines(level->body_of);
}

bool
find_consumer(const QueryLevel *level, ItemColumn *item)
{
	Cte *cte = level->body_of;

	if (level->rtindex != 0)
	{
		item->level = level->parent;
		item->rtindex = level->rtindex;
		return true;
	}
	if (cte == NULL || list_length(cte->readers) != 1 || !core_inlines(cte))
		return false;
	item->level = ((CteReader *) linitial(cte->readers))->level;
	item->rtindex = ((CteReader *) linitial(cte->readers))->rtindex;
	return true;
}

bool
is_flat_query(const Query *query)
{
	return query->commandType == CMD_SELECT && query->setOperations == NULL &&
		   !query->hasAggs && !query->hasWindowFuncs && !query->hasTargetSRFs &&
		   query->groupClause == NIL && query->groupingSets == NIL &&
		   query->havingQual == NULL && query->sortClause == NIL &&
		   query->distinctClause == NIL && query->limitOffset == NULL &&
		   query->limitCount == NULL && query->rowMarks == NIL;
}

/* The test is that of is_simple_subquery(), with any LATERAL taken to fail it. */
bool
core_merges(const QueryLevel *level, ItemColumn *item)
{
	RangeTblEntry *rte;

	if (!is_flat_query(level->query) || level->query->cteList != NIL ||
		!find_consumer(level, item) || item->level->query->setOperations != NULL)
		return false;
	rte = rt_fetch(item->rtindex, item->level->query->rtable);
	return !rte->security_barrier && !rte->lateral &&
		   !contain_volatile_functions((Node *) level->query->targetList);
}

static bool
find_sublink_join(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, SubLink))
		return ((SubLink *) node)->subLinkType == ANY_SUBLINK ||
			   ((SubLink *) node)->subLinkType == EXISTS_SUBLINK;
	return expression_tree_walker(node, find_sublink_join, context);
}

bool
has_hidden_join(const Query *query)
{
	return query->commandType == CMD_MERGE ||
		   (query->hasSubLinks && find_sublink_join((Node *) query->jointree, NULL));
}

bool
stays_in_having(Query *query, Node *condition)
{
	return contain_aggs_of_level(condition, 0) ||
		   checkExprHasSubLink(expand_group_keys(query, condition));
}

bool
is_gated(Query *query)
{
	ListCell *cell;

	foreach(cell,
			list_concat(all_conditions(query), filter_conjuncts(query->havingQual)))
	{
		Node *condition = lfirst(cell);

		if (IsA(condition, Const) ? filter_passes_nothing(condition)
								  : !contain_vars_of_level(condition, 0) &&
										!contain_aggs_of_level(condition, 0))
			return true;
	}
	return false;
}

static bool
may_be_null(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param) || (IsA(node, Const) && ((Const *) node)->constisnull))
		return true;
	return expression_tree_walker(node, may_be_null, context);
}

static bool
is_aggregate_column(const QueryLevel *level, Var *var)
{
	return var->varattno > 0 &&
		   contain_aggs_of_level(
			   (Node *) get_tle_by_resno(level->query->targetList, var->varattno)->expr,
			   0);
}

/* If core can tell that conditions pass nothing, it does not run the level at all. */
static bool
only_compares_aggregates(const QueryLevel *level, Node *where)
{
	List *conditions = filter_conjuncts(where);
	ListCell *cell;
	ListCell *column;

	foreach(cell, conditions)
	{
		Node *condition = lfirst(cell);
		List *columns = pull_vars_of_level(condition, 0);

		if (!IsA(condition, OpExpr) || columns == NIL || may_be_null(condition, NULL) ||
			(list_length(conditions) > 1 && is_equality(condition)))
			return false;
		foreach(column, columns)
		{
			if (!is_aggregate_column(level, lfirst(column)))
				return false;
		}
	}
	return true;
}

Restriction
restriction_on(const QueryLevel *level)
{
	ItemColumn item;
	Query *consumer;

	check_stack_depth();
	if (level->parent == NULL || level->sublink != NULL || is_producer(level))
		return RESTRICTS_NOTHING;
	if (!find_consumer(level, &item))
		return RESTRICTS_INPUT;

	consumer = item.level->query;
	if (consumer->havingQual != NULL ||
		(!is_plain_aggregation(consumer) &&
		 restriction_on(item.level) != RESTRICTS_NOTHING))
		return RESTRICTS_INPUT;
	if (consumer->setOperations != NULL ||
		(all_conditions(consumer) == NIL && consumer->commandType != CMD_MERGE))
		return RESTRICTS_NOTHING;
	return sole_from_item(consumer) == item.rtindex &&
				   only_compares_aggregates(level, consumer->jointree->quals)
			   ? RESTRICTS_GROUPS
			   : RESTRICTS_INPUT;
}

bool
core_keeps_column(const QueryLevel *level, AttrNumber column)
{
	ItemColumn item = {.attno = column};
	Query *consumer;
	ListCell *cell;

	check_stack_depth();
	if (level->parent == NULL || is_producer(level))
		return true;
	if (level->sublink != NULL)
		return level->sublink->subLinkType != EXISTS_SUBLINK;
	if (!find_consumer(level, &item))
		return false;

	consumer = item.level->query;
	if (consumer->setOperations != NULL)
		return core_keeps_column(item.level, column);
	if (always_uses(consumer->jointree->quals, item))
		return true;
	foreach(cell, consumer->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if (always_uses(expand_group_keys(consumer, (Node *) entry->expr), item) &&
			(entry->ressortgroupref != 0 ||
			 core_keeps_column(item.level, entry->resno)))
			return true;
	}
	return false;
}

/* From 18, INTERSECT and EXCEPT skip one input if the other is empty. */
bool
always_starts_arm(Node *tree, Index rtindex)
{
	SetOperationStmt *operation = (SetOperationStmt *) tree;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
		return ((RangeTblRef *) tree)->rtindex == (int) rtindex;
	return (operation->op != SETOP_INTERSECT &&
			always_starts_arm(operation->larg, rtindex)) ||
		   (operation->op == SETOP_UNION &&
			always_starts_arm(operation->rarg, rtindex));
}

static bool
has_unordered_aggregate(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Aggref))
		return !OidIsValid(aggregate_sort_operator(((Aggref *) node)->aggfnoid));
	return expression_tree_walker(node, has_unordered_aggregate, context);
}

/* Columns that core prunes do not count, so one min among other aggregates may do. */
bool
may_stop_at_first_row(const QueryLevel *level)
{
	Query *query = level->query;
	bool has_extreme = false;
	ListCell *cell;

	foreach(cell, is_plain_aggregation(query) ? query->targetList : NIL)
		has_extreme |= contain_aggs_of_level(lfirst(cell), 0) &&
					   !has_unordered_aggregate(lfirst(cell), NULL);
	has_extreme |= is_plain_aggregation(query) && query->havingQual != NULL &&
				   !has_unordered_aggregate(query->havingQual, NULL);

	/* It takes a table, or a UNION ALL, behind any number of merged subqueries. */
	while (has_extreme &&
		   (sole_from_item(level->query) != 0 || has_outer_join(level->query)))
	{
		const QueryLevel *source = source_at(level, sole_from_item(level->query));

		if (source == NULL ||
			(!is_producer(source) && source->query->setOperations != NULL))
			return true;
		if (is_producer(source) || !is_flat_query(source->query))
			return false;
		level = source;
	}
	return false;
}

/* Could core find that the key has the same value in all of the level's rows? */
static bool
may_be_fixed(const QueryLevel *level, Node *key)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, lcons(key, equated_with(key, level_conditions(level->query))))
	{
		Var *column = (Var *) without_relabeling(lfirst(cell));
		const QueryLevel *source;

		if (!contain_vars_of_level((Node *) column, 0) &&
			!contain_aggs_of_level((Node *) column, 0))
			return true;
		source = IsA(column, Var) && column->varattno > 0
					 ? source_at(level, column->varno)
					 : NULL;
		if (source != NULL && !is_producer(source) && is_flat_query(source->query) &&
			may_be_fixed(source, (Node *) get_tle_by_resno(source->query->targetList,
														   column->varattno)
									 ->expr))
			return true;
	}
	return false;
}

/* Likewise, given the conditions that core may push down from above. */
static bool
may_become_fixed(const QueryLevel *level, TargetEntry *key)
{
	ItemColumn item;

	if (may_be_fixed(level, expand_group_keys(level->query, (Node *) key->expr)))
		return true;
	if (key->resjunk)
		return false;
	return !find_consumer(level, &item) || item.level->query->setOperations != NULL ||
		   item.level->query->havingQual != NULL ||
		   restriction_on(item.level) != RESTRICTS_NOTHING ||
		   may_be_fixed(item.level,
						(Node *) makeVarFromTargetEntry((int) item.rtindex, key));
}

/* From 16, core drops the keys that it finds to be fixed. */
static bool
may_have_one_partition(const QueryLevel *level, const WindowClause *window)
{
	ListCell *cell;

	foreach(cell, window->partitionClause)
	{
		if (PG_VERSION_NUM < 160000 ||
			!may_become_fixed(
				level, get_sortgroupclause_tle(lfirst(cell), level->query->targetList)))
			return false;
	}
	return true;
}

/* A support function tells core that a window function's value only ever grows. */
static bool
has_run_condition(Node *node, void *context)
{
	const QueryLevel *level = context;
	ListCell *cell;

	if (node == NULL || !IsA(node, WindowFunc))
		return expression_tree_walker(node, has_run_condition, context);

	foreach(cell, level->query->windowClause)
	{
		WindowClause *window = lfirst(cell);

		if (window->winref == ((WindowFunc *) node)->winref &&
			may_have_one_partition(level, window))
			return OidIsValid(get_func_support(((WindowFunc *) node)->winfnoid));
	}
	return false;
}

static bool
may_have_one_distinct_row(const QueryLevel *level)
{
	Query *query = level->query;
	ListCell *cell;

	foreach(cell, query->distinctClause)
	{
		Node *key = expand_group_keys(
			query, get_sortgroupclause_expr(lfirst(cell), query->targetList));

		if (!may_be_fixed(level, key))
			return restriction_on(level) != RESTRICTS_NOTHING;
	}
	return query->distinctClause != NIL;
}

/*
 * Neither of these reads all of m; the second has a LIMIT 1 from 16.
 *
 *		SELECT * FROM (SELECT row_number() OVER () AS n FROM m) s WHERE n <= 3
 *		SELECT DISTINCT k FROM m WHERE k = 3
 */
bool
may_stop_early(const QueryLevel *level)
{
	Query *query = level->query;

	return may_stop_at_first_row(level) ||
		   (query->hasWindowFuncs && restriction_on(level) != RESTRICTS_NOTHING &&
			has_run_condition((Node *) query->targetList,
							  unconstify(QueryLevel *, level))) ||
		   (PG_VERSION_NUM >= 160000 && may_have_one_distinct_row(level));
}

/* From 17 a CTE passes on the order of its plan, which here core has no use for. */
static bool
only_joins_tables(const QueryLevel *level)
{
	check_stack_depth();
	if (!is_flat_query(level->query))
		return false;
	for (int rtindex = 1; rtindex <= list_length(level->query->rtable); rtindex++)
	{
		const QueryLevel *source = source_at(level, rtindex);

		if (source != NULL &&
			(!core_merges(source, &(ItemColumn){0}) || !only_joins_tables(source)))
			return false;
	}
	return true;
}

/* Core needs no sort for a key that a condition fixes, and a LIMIT keeps those out. */
bool
sorts_all_rows(const CteReader *reader)
{
	Query *query = reader->level->query;
	Query unsorted = *query;
	Var *key;

	unsorted.sortClause = NIL;
	unsorted.limitCount = unsorted.limitOffset = NULL;
	if (query->sortClause == NIL || query->limitCount == NULL ||
		reader->level->sublink != NULL || !is_flat_query(&unsorted) ||
		sole_from_item(query) != reader->rtindex || has_hidden_join(query) ||
		query->jointree->quals != NULL)
		return false;

	key = (Var *) get_sortgroupclause_expr(linitial(query->sortClause),
										   query->targetList);
	return IsA(key, Var) && key->varlevelsup == 0 && is_producer(reader->cte->body) &&
		   only_joins_tables(reader->cte->body);
}

static Cost
cost_per_row(Node *condition)
{
	QualCost cost;

	cost_qual_eval_node(&cost, condition, NULL);
	return cost.per_tuple;
}

static bool
is_written_in_sql(Oid function, void *context)
{
	return GetSysCacheOid1(PROCOID, Anum_pg_proc_prolang, ObjectIdGetDatum(function)) ==
		   SQLlanguageId;
}

bool
core_may_expand(Node *node)
{
	return (IsA(node, FuncExpr) || IsA(node, OpExpr)) &&
		   check_functions_in_node(node, is_written_in_sql, NULL);
}

static bool
has_unknown_cost(Node *node, void *context)
{
	return node != NULL && (IsA(node, SubLink) || core_may_expand(node) ||
							expression_tree_walker(node, has_unknown_cost, context));
}

/* The tests are those of make_sort_input_target(). */
bool
may_compute_after_sort(const Query *query)
{
	ListCell *cell;

	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);
		Node *column = (Node *) entry->expr;

		if (entry->ressortgroupref != 0 || IsA(column, Aggref))
			continue;
		if (expression_hazards(column, HAZARD_VOLATILE) ||
			expression_returns_set(column) || has_unknown_cost(column, NULL) ||
			cost_per_row(column) > 10 * cpu_operator_cost)
			return true;
	}
	return false;
}

/* Leaves out the calls that may be gone by the time that core compares costs. */
static Node *
without_passing_calls(Node *node, void *context)
{
	if (node == NULL)
		return NULL;
	if (core_may_expand(node) ||
		((IsA(node, FuncExpr) || IsA(node, OpExpr) || IsA(node, CoerceViaIO)) &&
		 is_constant_expression(node)))
		return (Node *) makeNullConst(exprType(node), -1, InvalidOid);
	return expression_tree_mutator(node, without_passing_calls, context);
}

/*
 * Once its 0 has been made a numeric, "a.n / b.n > 0" costs no more than
 * "lower(a.name) = b.name".  Nor does "ratio(a.n, b.n) > 0", once that is expanded.
 */
bool
is_tested_before(Node *first, Node *second)
{
	return !has_unknown_cost(first, NULL) &&
		   cost_per_row(first) < cost_per_row(without_passing_calls(second, NULL));
}

/* An uncorrelated value is computed once, and adds nothing to its condition's cost. */
static bool
has_subquery_per_row(Node *node, void *context)
{
	SubLink *sublink = (SubLink *) node;

	if (node == NULL)
		return false;
	if (IsA(node, SubLink))
		return sublink->testexpr != NULL ||
			   contain_vars_of_level(sublink->subselect, 1);
	return expression_tree_walker(node, has_subquery_per_row, context);
}

bool
may_change_places(Node *condition, Node *other)
{
	return has_subquery_per_row(other, NULL) &&
		   (has_unknown_cost(condition, NULL) ||
			cost_per_row(condition) >= cpu_tuple_cost);
}

static bool
resists_folding(Node *node, void *context)
{
	if (node == NULL)
		return false;
	switch (nodeTag(node))
	{
		case T_ArrayCoerceExpr:
		case T_ArrayExpr:
		case T_BooleanTest:
		case T_BoolExpr:
		case T_CaseExpr:
		case T_CaseTestExpr:
		case T_CoalesceExpr:
		case T_CoerceViaIO:
		case T_CollateExpr:
		case T_Const:
		case T_DistinctExpr:
		case T_FuncExpr:
		case T_List:
		case T_MinMaxExpr:
		case T_NamedArgExpr:
		case T_NullIfExpr:
		case T_NullTest:
		case T_OpExpr:
		case T_RelabelType:
		case T_RowExpr:
		case T_ScalarArrayOpExpr:
		case T_SQLValueFunction:
		case T_SubscriptingRef:
			return expression_tree_walker(node, resists_folding, context);
		default:
			return true;
	}
}

bool
core_can_fold(Node *constant)
{
	return !resists_folding(constant, NULL);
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

/* Core estimates "column op constant", also below AND, OR and NOT. */
List *
estimated_constants(Node *condition)
{
	List *constants = NIL;
	List *sides = NIL;
	Oid comparison = InvalidOid;
	ListCell *cell;

	check_stack_depth();
	foreach(cell, IsA(condition, BoolExpr) ? ((BoolExpr *) condition)->args : NIL)
		constants = list_concat(constants, estimated_constants(lfirst(cell)));

	if (IsA(condition, OpExpr) || IsA(condition, DistinctExpr))
	{
		sides = ((OpExpr *) condition)->args;
		comparison = ((OpExpr *) condition)->opno;
	}
	else if (IsA(condition, ScalarArrayOpExpr))
	{
		sides = ((ScalarArrayOpExpr *) condition)->args;
		comparison = ((ScalarArrayOpExpr *) condition)->opno;
	}
	if (list_length(sides) != 2)
		return constants;

	if (!is_constant_expression(lsecond(sides)))
		sides = list_make2(lsecond(sides), linitial(sides));
	return is_computed_constant(lsecond(sides)) && is_of_one_item(linitial(sides)) &&
				   estimates_by_value(comparison)
			   ? list_make1(lsecond(sides))
			   : NIL;
}

static bool
has_table_or_view(const Query *query)
{
	ListCell *cell;

	foreach(cell, query->rtable)
	{
		if (OidIsValid(lfirst_node(RangeTblEntry, cell)->relid))
			return true;
	}
	return false;
}

/* Core drops a sublink with its expression, and a subquery with a useless join. */
static bool
may_go_unplanned(QueryLevel *level)
{
	ListCell *cell;

	if (level->parent == NULL)
		return false;
	if (level->sublink != NULL ||
		(level->rtindex != 0 && has_outer_join(level->parent->query)))
		return true;

	/* Rather than follow an inlined CTE from reader to reader, assume the worst. */
	if (level->body_of != NULL && core_inlines(level->body_of))
	{
		foreach(cell, level->body_of->readers)
		{
			QueryLevel *reading = ((CteReader *) lfirst(cell))->level;

			if (reading != level->parent || has_outer_join(reading->query))
				return true;
		}
	}
	return may_go_unplanned(level->parent);
}

bool
checks_depend_on_plan(const Inventory *inventory)
{
	ListCell *cell;

	foreach(cell, inventory->levels)
	{
		QueryLevel *level = lfirst(cell);

		if (has_table_or_view(level->query) && may_go_unplanned(level))
			return true;
	}
	return false;
}
