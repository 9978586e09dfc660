/*
 * properties.c
 *		What holds of each level of a statement, whatever its plan.
 *
 * A LIMIT is not the only thing that stops early.  A join may skip one input when the
 * other is empty, a merge join ends with its shorter input, and a semi join is content
 * with one match.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analysis/blame.h"
#include "analysis/conditions.h"
#include "analysis/core_behavior.h"
#include "analysis/properties.h"
#include "analysis/query_shape.h"
#include "analysis/row_count.h"
#include "analysis/row_order.h"
#include "context/assumption.h"

/* Bits of LevelProperties.known */
#define KNOWS_CONSUMPTION(caller) (0x1 << (caller))
#define KNOWS_HAZARDS 0x4
#define KNOWS_ORDERS 0x8
#define KNOWS_NOTICED 0x10

static const Consumption up_to_the_plan = {RUNS_BY_PLAN, false, false};

/* Returns whether the property had yet to be worked out. */
static bool
begin_property(LevelProperties *entry, bits8 property)
{
	bool is_new = !(entry->known & property);

	entry->known |= property;
	return is_new;
}

Properties *
find_properties(Inventory *inventory, const Planning *planning)
{
	Properties *properties = palloc0(sizeof(Properties));

	properties->inventory = inventory;
	properties->candidate = planning->candidate;
	properties->levels =
		palloc0(list_length(inventory->levels) * sizeof(LevelProperties));
	properties->sorts_last = planning->sorts_last;
	properties->sorts_to_merge = planning->sorts_to_merge;
	properties->has_dead_part = planning->has_dead_part;
	return properties;
}

/* "x / $1 cannot raise" must not reach a candidate that lets $1 be zero. */
static bool
is_reusable(const Properties *properties, const Planning *planning)
{
	return planning->boldness == ASSUME_NOTHING ||
		   properties->candidate == planning->candidate;
}

Properties *
cached_properties(Properties **cache, Query *query, const Planning *planning)
{
	if (*cache == NULL || (*cache)->inventory->top->query != query ||
		!is_reusable(*cache, planning))
		*cache = find_properties(take_inventory(query), planning);
	return *cache;
}

Properties *
statement_properties(Planning *planning)
{
	return cached_properties(&planning->properties, planning->original, planning);
}

const LevelHazards *
hazards_of(Properties *properties, const QueryLevel *level)
{
	LevelProperties *entry = &properties->levels[level->index];

	if (begin_property(entry, KNOWS_HAZARDS))
		entry->hazards = level_hazards(level, NULL);
	return &entry->hazards;
}

/* A function of the user's may also read a sequence, or what a trigger has cached. */
Hazards
changeable_values(Inventory *inventory)
{
	if (!inventory->knows_effects)
		inventory->effects =
			expression_hazards((Node *) inventory->top->query,
							   HAZARD_CONFIGURES | HAZARD_VOLATILE | HAZARD_MODIFIES);
	inventory->knows_effects = true;

	if (inventory->effects & HAZARD_CONFIGURES)
		return HAZARD_STABLE | HAZARD_GUARDS;
	return inventory->effects != 0 ? HAZARD_GUARDS : 0;
}

/* No index has the order of an aggregate, a volatile call or a recursion's column. */
static bool
must_sort_by(const QueryLevel *level, Node *key)
{
	Query *query = level->query;
	const QueryLevel *source =
		sole_from_item(query) ? source_at(level, sole_from_item(query)) : NULL;
	Var *column = (Var *) key;

	if (IsA(key, Aggref) || contain_volatile_functions(key))
		return true;
	if (source == NULL || is_grouped(query) || query->hasWindowFuncs ||
		!IsA(key, Var) || column->varlevelsup != 0 || column->varattno <= 0 ||
		source->query->commandType != CMD_SELECT)
		return false;
	if (is_recursion(source))
		return equated_with(key, all_conditions(query)) == NIL;
	return source->query->sortClause == NIL && query->jointree->quals == NULL &&
		   contain_aggs_of_level(
			   (Node *) get_tle_by_resno(source->query->targetList, column->varattno)
				   ->expr,
			   0);
}

/*
 * Can no plan return a row of the level before it has done all of its work?  EXISTS
 * drops a sort, and nextval() is called only for the rows that are fetched from
 *
 *		SELECT k, nextval('s') FROM t GROUP BY k ORDER BY count(*)
 */
static bool
is_blocking(const QueryLevel *level, bool is_fetched_alike)
{
	Query *query = level->query;

	if (is_plain_aggregation(query))
		return true;
	if (level->sublink != NULL && level->sublink->subLinkType == EXISTS_SUBLINK)
		return false;
	return query->sortClause != NIL && query->setOperations == NULL &&
		   must_sort_by(level, get_sortgroupclause_expr(linitial(query->sortClause),
														query->targetList)) &&
		   (is_fetched_alike || !may_compute_after_sort(query));
}

/* Whichever side of a nested loop it is on, a single row on the other reaches it. */
static bool
is_joined_to_single_rows(const QueryLevel *level, Index rtindex)
{
	FromExpr *from = level->query->jointree;
	JoinExpr *join = list_length(from->fromlist) == 1 ? linitial(from->fromlist) : NULL;
	List *items = from->fromlist;
	ListCell *cell;

	if (join != NULL && IsA(join, JoinExpr) && join->jointype == JOIN_INNER &&
		join->quals == NULL)
		items = list_make2(join->larg, join->rarg);

	foreach(cell, items)
	{
		RangeTblRef *item = lfirst(cell);
		const QueryLevel *source;

		if (!IsA(item, RangeTblRef))
			return false;
		source = source_at(level, item->rtindex);
		if ((Index) item->rtindex != rtindex &&
			(source == NULL || !yields_one_row(source)))
			return false;
	}
	return from->quals == NULL && level->query->commandType == CMD_SELECT &&
		   level->query->havingQual == NULL &&
		   restriction_on(level) == RESTRICTS_NOTHING;
}

/* Does each run of the level start this item, and read it as far as its own input? */
static bool
drives_level(const QueryLevel *level, Index rtindex)
{
	Query *query = level->query;

	if (query->setOperations != NULL)
		return always_starts_arm(query->setOperations, rtindex);
	if (has_hidden_join(query))
		return false;
	if (sole_from_item(query) == rtindex)
		return true;

	/* A condition above a left join can make it an inner one. */
	if (leads_left_joins(query, rtindex))
		return query->jointree->quals == NULL && query->havingQual == NULL &&
			   restriction_on(level) == RESTRICTS_NOTHING;
	return (query->commandType != CMD_DELETE && query->commandType != CMD_UPDATE &&
			joins_single_rows(level)) ||
		   is_joined_to_single_rows(level, rtindex);
}

/*
 * In "(SELECT 'a' AS arm ... UNION ALL ...) WHERE arm = $1", the condition gates an
 * arm.
 */
static bool
may_be_gated_from_above(const QueryLevel *level)
{
	ListCell *cell;

	foreach(cell, level->query->targetList)
	{
		if (!contain_vars_of_level(lfirst(cell), 0) &&
			!contain_aggs_of_level(lfirst(cell), 0))
			return restriction_on(level) != RESTRICTS_NOTHING;
	}
	return false;
}

Runs
runs_with_level(Properties *properties, const QueryLevel *level, Index rtindex,
				Caller caller)
{
	Query *query = level->query;

	if (!drives_level(level, rtindex) ||
		(query->setOperations != NULL &&
		 !consumption_of(properties, level, caller)->input_is_drained))
		return RUNS_BY_PLAN;

	/* "SELECT count(*) FROM c LIMIT 0" reads nothing for the other readers of c. */
	return is_gated(query) || may_want_no_rows(query) || may_be_gated_from_above(level)
			   ? RUNS_ALIKE
			   : RUNS_ALWAYS;
}

static Consumption
consumption_of_item(Properties *properties, const QueryLevel *level, Index rtindex,
					Caller caller)
{
	Runs runs = runs_with_level(properties, level, rtindex, caller);
	const Consumption *owner;

	if (runs == RUNS_BY_PLAN)
		return up_to_the_plan;
	owner = consumption_of(properties, level, caller);
	return (Consumption){Min(runs, owner->runs), owner->input_is_drained};
}

/* Core drops the arguments of a strict function if one of them is a constant NULL. */
static bool
always_evaluates(Node *expression, const SubLink *sublink)
{
	FuncExpr *call = (FuncExpr *) expression;
	ListCell *cell;

	check_stack_depth();
	if (IsA(expression, CoerceViaIO))
		return always_evaluates((Node *) ((CoerceViaIO *) expression)->arg, sublink);
	if (IsA(expression, CoalesceExpr))
		return always_evaluates(linitial(((CoalesceExpr *) expression)->args), sublink);
	if (!IsA(call, FuncExpr) || core_may_expand(expression) ||
		func_strict(call->funcid))
		return expression == (const Node *) sublink;
	foreach(cell, call->args)
	{
		if (always_evaluates(lfirst(cell), sublink))
			return true;
	}
	return false;
}

/* "SELECT (SELECT count(*) FROM c), json_build_object('page', (SELECT ...))" */
static bool
makes_the_only_row(const QueryLevel *level)
{
	Query *parent = level->parent->query;
	ListCell *cell;

	if (level->parent->parent != NULL || parent->rtable != NIL ||
		!is_flat_query(parent) || parent->jointree->quals != NULL)
		return false;
	foreach(cell, parent->targetList)
	{
		if (always_evaluates((Node *) lfirst_node(TargetEntry, cell)->expr,
							 level->sublink))
			return true;
	}
	return false;
}

/* A subquery in a condition runs for the rows that the plan happens to test. */
static Consumption
consumption_of_sublink(Properties *properties, const QueryLevel *level, Caller caller)
{
	SubLinkType type = level->sublink->subLinkType;
	const Consumption *parent = level->in_select_list
									? consumption_of(properties, level->parent, caller)
									: &up_to_the_plan;
	Runs runs = parent->input_is_drained ? Min(parent->runs, RUNS_ALIKE) : RUNS_BY_PLAN;

	return (Consumption){
		.runs = type == EXPR_SUBLINK && makes_the_only_row(level) ? parent->runs : runs,
		.result_is_drained = type == EXPR_SUBLINK || type == ARRAY_SUBLINK,
	};
}

/* A producer goes as far as its furthest reader.  Copies do nothing for one another. */
static Consumption
consumption_of_cte(Properties *properties, const Cte *cte, Caller caller)
{
	bool is_shared = cte->expr->ctematerialized != CTEMaterializeNever;
	bool always_runs = false;
	Consumption least = {cte_is_unused(cte) ? RUNS_ALIKE : RUNS_ALWAYS, true};
	ListCell *cell;

	foreach(cell, cte->body->query->commandType == CMD_SELECT ? cte->readers : NIL)
	{
		CteReader *reader = lfirst(cell);
		Consumption read;

		if (reader->rte->self_reference)
			continue;
		read = consumption_of_item(properties, reader->level, reader->rtindex, caller);
		if (is_shared && read.runs == RUNS_ALWAYS && read.result_is_drained)
			return read;
		always_runs |= is_shared && read.runs == RUNS_ALWAYS;
		least.runs = Min(least.runs, read.runs);
		least.result_is_drained &= read.result_is_drained;
	}
	if (always_runs)
		least.runs = RUNS_ALWAYS;
	return least;
}

/*
 * If stock's plan sorts last, no other can meet an error that it does not.  But another
 * may do without the sort, and so call nextval() less often in
 *
 *		(SELECT id, nextval('s') FROM t ORDER BY id) s LEFT JOIN c USING (id)
 *		ORDER BY id LIMIT 10
 */
static bool
stock_sort_drains(const Properties *properties)
{
	return properties->sorts_last &&
		   !expression_hazards((Node *) properties->inventory->top->query,
							   HAZARD_VOLATILE | HAZARD_LOCKS);
}

const Consumption *
consumption_of(Properties *properties, const QueryLevel *level, Caller caller)
{
	LevelProperties *entry = &properties->levels[level->index];
	Consumption *consumption = &entry->consumption[caller];
	Query *query = level->query;
	bool is_top = level->parent == NULL;

	if (!begin_property(entry, KNOWS_CONSUMPTION(caller)))
		return consumption;

	/* The one reader that takes all rows may be in a part that core leaves out. */
	check_stack_depth();
	if (is_top)
		*consumption = (Consumption){
			properties->has_dead_part ? RUNS_ALIKE : RUNS_ALWAYS,
			caller == CALLER_READS_ALL || query->commandType != CMD_SELECT};
	else if (level->body_of != NULL)
		*consumption = consumption_of_cte(properties, level->body_of, caller);
	else if (level->sublink != NULL)
		*consumption = consumption_of_sublink(properties, level, caller);
	else
		*consumption =
			consumption_of_item(properties, level->parent, level->rtindex, caller);

	consumption->input_is_drained =
		((consumption->result_is_drained && query->limitCount == NULL) ||
		 (is_top && stock_sort_drains(properties)) ||
		 is_blocking(level, is_top || consumption->result_is_drained)) &&
		!may_stop_early(level);
	return consumption;
}

bool
is_sure_to_run(Properties *properties, const QueryLevel *level)
{
	return consumption_of(properties, level, CALLER_MAY_STOP)->runs == RUNS_ALWAYS ||
		   (consumption_of(properties, level, CALLER_READS_ALL)->runs == RUNS_ALWAYS &&
			statement_is_read_to_end());
}

bool
result_is_drained(Properties *properties, const QueryLevel *level)
{
	return consumption_of(properties, level, CALLER_MAY_STOP)->result_is_drained ||
		   (consumption_of(properties, level, CALLER_READS_ALL)->result_is_drained &&
			statement_is_read_to_end());
}

bool
is_sure_to_drain_input(Properties *properties, const QueryLevel *level)
{
	return (consumption_of(properties, level, CALLER_MAY_STOP)->input_is_drained ||
			(consumption_of(properties, level, CALLER_READS_ALL)->input_is_drained &&
			 statement_is_read_to_end())) &&
		   is_sure_to_run(properties, level);
}

/* A search for the levels that cannot reach their end before the target does. */
typedef struct Drain
{
	Properties *properties;
	const QueryLevel *target;
	Bitmapset *asked;
	Bitmapset *draining;
} Drain;

static bool level_drains(Drain *drain, QueryLevel *level);
static const LevelProperties *find_written_orders(Properties *properties,
												  const QueryLevel *level);

/* A join may skip any of its inputs, but it reads at least one to the end. */
static bool
tree_drains(Drain *drain, QueryLevel *level, Node *tree)
{
	SetOperationStmt *operation = (SetOperationStmt *) tree;
	JoinExpr *join = (JoinExpr *) tree;
	ListCell *cell;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
	{
		QueryLevel *source = source_at(level, ((RangeTblRef *) tree)->rtindex);

		/* Readers that each get a copy of a CTE do not read it for one another. */
		return source != NULL &&
			   (source->body_of == NULL || is_producer(source) ||
				list_length(source->body_of->readers) == 1) &&
			   level_drains(drain, source);
	}
	if (IsA(tree, JoinExpr))
		return tree_drains(drain, level, join->larg) &&
			   tree_drains(drain, level, join->rarg);
	if (IsA(tree, SetOperationStmt) && operation->op == SETOP_INTERSECT)
		return tree_drains(drain, level, operation->larg) &&
			   tree_drains(drain, level, operation->rarg);
	if (IsA(tree, SetOperationStmt))
		return tree_drains(drain, level, operation->larg) ||
			   (operation->op == SETOP_UNION &&
				tree_drains(drain, level, operation->rarg));

	foreach(cell, castNode(FromExpr, tree)->fromlist)
	{
		if (!tree_drains(drain, level, lfirst(cell)))
			return false;
	}
	return ((FromExpr *) tree)->fromlist != NIL;
}

/* A single key has one group for NULL, which a merge join has read when it stops. */
static bool
may_sort_many_nulls(const Query *query)
{
	return list_length(query->groupClause) > 1 || query->groupingSets != NIL ||
		   list_length(query->distinctClause) > 1 || query->hasWindowFuncs ||
		   (query->setOperations != NULL && removes_duplicates(query->setOperations));
}

/*
 * From 17, a merge join takes a CTE's rows in the order that they have, and leaves both
 * inputs at the first NULL in
 *
 *		WITH c AS (SELECT k, 1 / x FROM t ORDER BY k) ... FROM c a JOIN c b USING (k)
 */
static bool
may_stop_at_null_key(Drain *drain, const QueryLevel *level)
{
	ListCell *cell;

	if (PG_VERSION_NUM < 170000 || drain->properties->sorts_to_merge ||
		sole_from_item(level->query) != 0)
		return false;
	foreach(cell, level->readers)
	{
		const QueryLevel *body = ((CteReader *) lfirst(cell))->cte->body;

		if (may_sort_many_nulls(body->query))
			return true;
	}
	return find_written_orders(drain->properties, level)->input_orders & ORDER_OF_SORT;
}

static bool
input_drains(Drain *drain, QueryLevel *level)
{
	Query *query = level->query;

	if (query->setOperations != NULL)
		return tree_drains(drain, level, query->setOperations);
	return !has_hidden_join(query) && !is_gated(query) && !may_stop_early(level) &&
		   !may_stop_at_null_key(drain, level) &&
		   tree_drains(drain, level, (Node *) query->jointree);
}

static bool
level_drains(Drain *drain, QueryLevel *level)
{
	if (!bms_is_member(level->index, drain->asked))
	{
		drain->asked = bms_add_member(drain->asked, level->index);
		if (level->query->limitCount == NULL &&
			(level == drain->target || input_drains(drain, level)))
			drain->draining = bms_add_member(drain->draining, level->index);
	}
	return bms_is_member(level->index, drain->draining);
}

static bool
is_within(const QueryLevel *level, const QueryLevel *ancestor)
{
	while (level != NULL && level != ancestor)
		level = level->parent;
	return level != NULL;
}

bool
is_read_in_full(Properties *properties, const QueryLevel *level, Caller caller)
{
	const Consumption *own = consumption_of(properties, level, caller);
	Drain drain = {.properties = properties, .target = level};
	ListCell *cell;

	if (own->runs != RUNS_BY_PLAN && own->input_is_drained)
		return true;

	foreach(cell, may_stop_early(level) ? NIL : properties->inventory->levels)
	{
		QueryLevel *other = lfirst(cell);
		const Consumption *consumption;

		CHECK_FOR_INTERRUPTS();
		if (!input_drains(&drain, other))
			continue;
		consumption = consumption_of(properties, other, caller);
		if (consumption->input_is_drained && !may_want_no_rows(other->query) &&
			(consumption->runs == RUNS_ALWAYS ||
			 (consumption->runs == RUNS_ALIKE && is_within(level, other))))
			return true;
	}
	return false;
}

bool
may_reorder(const Query *query)
{
	ListCell *cell;

	if (query->setOperations != NULL)
		return removes_duplicates(query->setOperations);
	if ((sole_from_item(query) == 0 && query->jointree->fromlist != NIL) ||
		has_hidden_join(query) || query->groupClause != NIL ||
		query->distinctClause != NIL)
		return true;

	foreach(cell, query->windowClause)
	{
		WindowClause *window = lfirst(cell);

		if (window->partitionClause != NIL || window->orderClause != NIL)
			return true;
	}
	return false;
}

/* An order passes up through everything but another ORDER BY. */
static const LevelProperties *
find_written_orders(Properties *properties, const QueryLevel *level)
{
	LevelProperties *entry = &properties->levels[level->index];
	ListCell *cell;

	if (!begin_property(entry, KNOWS_ORDERS))
		return entry;

	check_stack_depth();
	foreach(cell, level->children)
	{
		if (((QueryLevel *) lfirst(cell))->rtindex != 0)
			entry->input_orders |=
				find_written_orders(properties, lfirst(cell))->result_orders;
	}
	foreach(cell, level->readers)
	{
		CteReader *reader = lfirst(cell);

		if (!reader->rte->self_reference)
			entry->input_orders |=
				find_written_orders(properties, reader->cte->body)->result_orders;
	}

	entry->result_orders =
		level->query->sortClause != NIL ? ORDER_OF_SORT : entry->input_orders;
	if (is_recursion(level))
		entry->result_orders |= ORDER_OF_STEPS;
	else if (entry->result_orders != 0 && has_one_row_at_most(level))
		entry->result_orders = 0;
	return entry;
}

static const LevelProperties *find_noticed_orders(Properties *properties,
												  const QueryLevel *level);

static void
notice(LevelProperties *entry, bits8 orders, const QueryLevel *level, Node *expression)
{
	Observer observer = {.level = level, .expression = expression};

	entry->noticed_orders |= orders;
	if ((orders & ~ORDER_OF_PLAN) && entry->of_written_order.expression == NULL)
		entry->of_written_order = observer;
	if ((orders & ORDER_OF_PLAN) && entry->of_plan_order.expression == NULL)
		entry->of_plan_order = observer;
}

static void
notice_as_consumer_does(Properties *properties, LevelProperties *entry,
						const QueryLevel *consumer)
{
	const LevelProperties *above = find_noticed_orders(properties, consumer);

	notice(entry, above->noticed_orders & ~ORDER_OF_PLAN, above->of_written_order.level,
		   above->of_written_order.expression);
	notice(entry, above->noticed_orders & ORDER_OF_PLAN, above->of_plan_order.level,
		   above->of_plan_order.expression);
}

/* The client, and a table that is filled, count only for an ORDER BY. */
static void
notice_result_order(Properties *properties, LevelProperties *entry,
					const QueryLevel *level)
{
	Query *query = level->query;
	ListCell *cell;

	Assert(level->parent != NULL || level->rtindex == 0);
	if (query->commandType == CMD_INSERT ||
		(level->parent == NULL &&
		 (query->commandType == CMD_SELECT || query->returningList != NIL)))
		notice(entry, ORDER_OF_SORT, NULL, NULL);
	if (level->sublink != NULL && level->sublink->subLinkType == ARRAY_SUBLINK)
		notice(entry, ORDER_OF_SORT | ORDER_OF_STEPS | ORDER_OF_PLAN, level->parent,
			   (Node *) level->sublink);
	if (level->rtindex != 0)
		notice_as_consumer_does(properties, entry, level->parent);

	foreach(cell, level->body_of ? level->body_of->readers : NIL)
	{
		CteReader *reader = lfirst(cell);

		if (!reader->rte->self_reference)
			notice_as_consumer_does(properties, entry, reader->level);
	}
}

static const LevelProperties *
find_noticed_orders(Properties *properties, const QueryLevel *level)
{
	LevelProperties *entry = &properties->levels[level->index];
	Query *query = level->query;
	Node *expression;

	if (!begin_property(entry, KNOWS_NOTICED))
		return entry;

	if ((expression = order_showing_part(query)) != NULL)
		notice(entry, ORDER_OF_SORT | ORDER_OF_STEPS | ORDER_OF_PLAN, level,
			   expression);
	if ((expression = inexact_key(query)) != NULL)
		notice(entry, ORDER_OF_PLAN, level, expression);

	/*
	 * "INSERT ... SELECT node, depth FROM walk ON CONFLICT DO NOTHING" keeps the first.
	 */
	if (query->onConflict != NULL && query->onConflict->action == ONCONFLICT_NOTHING)
		notice(entry, ORDER_OF_SORT | ORDER_OF_STEPS, NULL, NULL);

	/* nextval() numbers the rows as they come. */
	expression = (Node *) list_make4(query->targetList, query->mergeActionList,
									 query->onConflict, query->returningList);
	if (expression_hazards(expression, HAZARD_VOLATILE))
		notice(entry, ORDER_OF_SORT | ORDER_OF_STEPS, level,
			   find_hazards(NULL, expression, HAZARD_VOLATILE, 0).culprit);

	check_stack_depth();
	if (query->sortClause == NIL && !is_plain_aggregation(query))
		notice_result_order(properties, entry, level);
	if (entry->noticed_orders != 0 && query->commandType == CMD_SELECT &&
		!is_grouped(query) && offers_one_row_at_most(level))
		entry->noticed_orders = 0;
	return entry;
}

const LevelProperties *
orders_of(Properties *properties, const QueryLevel *level)
{
	find_written_orders(properties, level);
	return find_noticed_orders(properties, level);
}

bool
result_order_shows(Properties *properties, const QueryLevel *level)
{
	LevelProperties consumers = {0};

	if (level->query->sortClause != NIL)
		return false;
	notice_result_order(properties, &consumers, level);
	return level->query->limitCount != NULL || level->query->limitOffset != NULL ||
		   (consumers.noticed_orders & ORDER_OF_PLAN);
}

const Reason *
written_order_reason(const LevelProperties *orders)
{
	Observer observer = (orders->noticed_orders & orders->input_orders)
							? orders->of_written_order
							: orders->of_plan_order;

	return blame_in_level(because(REASON_WRITTEN_ORDER), observer.level,
						  observer.expression);
}

const Reason *
plan_order_reason(const LevelProperties *orders)
{
	Observer observer = orders->of_plan_order;

	Assert(orders->noticed_orders & ORDER_OF_PLAN);
	return blame_in_level(order_reason(observer.expression), observer.level,
						  observer.expression);
}
