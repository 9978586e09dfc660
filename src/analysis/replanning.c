/*
 * replanning.c
 *		Whether a change to one level could change a statement's outcome.
 *
 * Other estimates, fewer rows or a CTE less give core a free hand with join orders and
 * methods.  The rows stay the same, but a condition may be tested on other rows than
 * before, an input be read further, and rows come in another order.  That reaches:
 *
 * 1. the level itself, and the subqueries in its FROM: they are planned anew;
 * 2. the levels above it, as far as its estimates are used: likewise;
 * 3. the producers and the subqueries in expressions that all those use: they
 *    keep their plans, but may be run more often or read further.
 *
 * A hazard anywhere else is no obstacle.  Nor is one that every plan is sure to meet.
 * Each level is examined once for each of these roles, so all verdicts together take
 * linear time.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "analysis/blame.h"
#include "analysis/column_use.h"
#include "analysis/conditions.h"
#include "analysis/core_behavior.h"
#include "analysis/core_faults.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/foreign_reads.h"
#include "analysis/merged_columns.h"
#include "analysis/query_shape.h"
#include "analysis/raising_columns.h"
#include "analysis/replanning.h"
#include "analysis/row_count.h"
#include "analysis/tested_last.h"
#include "context/assumption.h"

/* What a change does to a level, in the order of the list above. */
typedef enum Role
{
	ROLE_REPLANNED,
	ROLE_REPLANNED_WITH_CONSUMERS,
	ROLE_READ_OTHERWISE,
	ROLE_COUNT,
} Role;

typedef struct LevelVerdict
{
	const LevelHazards *hazards;

	/* Why no other plan is safe, however far the level is read */
	bool is_examined;
	const Reason *fixed_plan;

	bool knows_nulling; /* see may_be_nulled() */
	bool may_be_nulled;

	bool is_known[CALLER_KINDS][ROLE_COUNT];
	const Reason *obstacle[CALLER_KINDS][ROLE_COUNT];
} LevelVerdict;

struct Verdicts
{
	Properties *properties;
	Change change;
	Hazards wanted;
	RaisingColumns *columns;
	const Reason *foreign; /* which holds for the whole statement */
	Bitmapset *ignored;	   /* levels whose hazards somebody else answers for */
	const QueryLevel *computed_late; /* see unfencing_obstacle() */
	Bitmapset **survivors;			 /* for CHANGE_FLATTENS */
	LevelVerdict levels[FLEXIBLE_ARRAY_MEMBER];
};

static const Reason *obstacle_as(Verdicts *verdicts, const QueryLevel *level, Role role,
								 Caller caller);

/* May conditions and columns come to cross boundaries that they do not on stock? */
static bool
opens_boundaries(Change change)
{
	return change == CHANGE_INLINES || change == CHANGE_FLATTENS;
}

/* See order_obstacle(). */
static bool
keeps_open_orders(Change change)
{
	return change == CHANGE_REPLANS || change == CHANGE_INLINES;
}

static Verdicts *
create_verdicts(Properties *properties, Change change)
{
	Inventory *inventory = properties->inventory;
	Verdicts *verdicts = palloc0(offsetof(Verdicts, levels) +
								 list_length(inventory->levels) * sizeof(LevelVerdict));

	verdicts->properties = properties;
	verdicts->change = change;
	verdicts->wanted = HAZARDS_OF_REPLANNING;
	if (change == CHANGE_NARROWS)
		verdicts->wanted &= ~HAZARD_ENDLESS;
	verdicts->columns = raising_columns_create(inventory, opens_boundaries(change));
	verdicts->foreign = change == CHANGE_NARROWS ? foreign_change_obstacle(inventory)
												 : foreign_obstacle(inventory);
	return verdicts;
}

static Verdicts *
verdicts_on(Properties *properties, Change change)
{
	Assert(change < lengthof(properties->verdicts));
	if (properties->verdicts[change] == NULL)
		properties->verdicts[change] = create_verdicts(properties, change);
	return properties->verdicts[change];
}

static const LevelHazards *
hazards_in(Verdicts *verdicts, const QueryLevel *level)
{
	const LevelHazards *hazards = verdicts->levels[level->index].hazards;

	return hazards ? hazards : hazards_of(verdicts->properties, level);
}

/*
 * Only a nested loop can join "page, total", and it keeps the order from either side.
 */
static bool
only_adds_one_row(const QueryLevel *level)
{
	Query *query = level->query;
	List *items = query->jointree->fromlist;
	JoinExpr *join = list_length(items) == 1 ? linitial(items) : NULL;
	bool has_single_row = false;
	ListCell *cell;

	if (join != NULL && IsA(join, JoinExpr) && join->jointype != JOIN_FULL)
		items = list_make2(join->larg, join->rarg);
	if (list_length(items) != 2 || !is_flat_query(query) || has_hidden_join(query) ||
		contain_vars_of_level((Node *) query->jointree, 0) ||
		restriction_on(level) != RESTRICTS_NOTHING)
		return false;

	foreach(cell, items)
	{
		const QueryLevel *source;

		if (!IsA(lfirst(cell), RangeTblRef))
			return false;
		source = source_at(level, lfirst_node(RangeTblRef, cell)->rtindex);
		has_single_row |= source != NULL && is_plain_aggregation(source->query) &&
						  has_one_row_at_most(source);
	}
	return has_single_row;
}

/*
 * SQL promises nothing for "string_agg(name, '>') FROM (... ORDER BY depth) GROUP BY
 * leaf", but if stock hashes the groups the author gets what was meant.  An order that
 * nobody spelled out is kept too, where that costs no more than a rewrite's choice.
 */
static const Reason *
order_obstacle(Verdicts *verdicts, const QueryLevel *level)
{
	const LevelProperties *orders = orders_of(verdicts->properties, level);
	Query *query = level->query;
	bool reorders = may_reorder(query) ||
					(is_recursion(level) && (orders->input_orders & ORDER_OF_SORT));
	Index rtindex = sole_from_item(query);

	if (reorders && (orders->input_orders & orders->noticed_orders) &&
		!only_adds_one_row(level))
		return written_order_reason(orders);
	if (keeps_open_orders(verdicts->change) &&
		(orders->noticed_orders & ORDER_OF_PLAN) &&
		(reorders ||
		 (rtindex != 0 && rt_fetch(rtindex, query->rtable)->rtekind == RTE_RELATION)))
		return plan_order_reason(orders);
	return NULL;
}

static bool may_be_nulled(Verdicts *verdicts, const QueryLevel *level);

static bool
item_may_be_nulled(Verdicts *verdicts, const QueryLevel *consumer, Index rtindex)
{
	Query *query = consumer->query;

	return is_on_nullable_side(query, rtindex) || query->groupingSets != NIL ||
		   query->commandType == CMD_MERGE ||
		   ((is_flat_query(query) || query->setOperations != NULL) &&
			may_be_nulled(verdicts, consumer));
}

/*
 * Could its columns end up below an outer join, if every CTE were inlined and merged?
 */
static bool
may_be_nulled(Verdicts *verdicts, const QueryLevel *level)
{
	LevelVerdict *verdict = &verdicts->levels[level->index];
	ListCell *cell;

	if (verdict->knows_nulling)
		return verdict->may_be_nulled;
	verdict->knows_nulling = true;

	check_stack_depth();
	if (level->rtindex != 0)
		verdict->may_be_nulled =
			item_may_be_nulled(verdicts, level->parent, level->rtindex);
	foreach(cell, level->body_of ? level->body_of->readers : NIL)
	{
		CteReader *reader = lfirst(cell);

		verdict->may_be_nulled |=
			item_may_be_nulled(verdicts, reader->level, reader->rtindex);
	}
	return verdict->may_be_nulled;
}

/*
 * Below an outer join, core may compute a merged column before the subquery's joins.
 * Or after the outer join, for the NULLs that it adds: "k *
 * current_setting('rate')::int" may then fail although the CTE is empty.
 */
static bool
may_compute_other_rows(Verdicts *verdicts, const QueryLevel *level)
{
	Node *columns = (Node *) level->query->targetList;

	if (verdicts->change != CHANGE_INLINES || !may_be_nulled(verdicts, level) ||
		!is_flat_query(level->query) || is_fence(verdicts->columns, level) ||
		!may_raise(level, columns))
		return false;
	return sole_from_item(level->query) == 0 || has_hidden_join(level->query) ||
		   !is_one_scan(verdicts->columns, level) ||
		   has_raising_constant(columns, unconstify(QueryLevel *, level));
}

/*
 * A volatile column that core may compute less often once it sees what is behind the
 * columns that it uses, or NULL.  "(SELECT f(c.x))" runs once if x is a constant, and
 * "SELECT f(x), f(y) ... ORDER BY 1" calls f once for both if y is a copy of x.
 */
static Node *
collapsible_column(const QueryLevel *level)
{
	Node *dependent = NULL;
	int count = 0;
	ListCell *cell;

	foreach(cell, level->query->targetList)
	{
		Node *column = (Node *) lfirst_node(TargetEntry, cell)->expr;

		if (!expression_hazards(column, HAZARD_VOLATILE))
			continue;
		count++;
		if (!contain_vars_of_level(column, 0))
			continue;
		if (checkExprHasSubLink(column))
			return column;
		dependent = column;
	}
	return count > 1 && !is_plain_aggregation(level->query) ? dependent : NULL;
}

/*
 * A condition with a hazard that may come to be tested before a subquery, or NULL.  A
 * reader of a short CTE costs less than f, and a copy of that CTE more, in
 *
 *		WHERE (SELECT count(*) FROM c WHERE c.k = m.k) > 0 AND f(m.k) > 0
 */
static Node *
condition_beside_subquery(const QueryLevel *level)
{
	Query *query = level->query;
	List *clauses[] = {level_conditions(query), filter_conjuncts(query->havingQual)};
	ListCell *cell;
	ListCell *other;

	for (size_t i = 0; query->hasSubLinks && i < lengthof(clauses); i++)
	{
		foreach(cell, clauses[i])
		{
			if (list_length(clauses[i]) == 1 || !may_raise(level, lfirst(cell)))
				continue;
			foreach(other, clauses[i])
			{
				if (other != cell && may_change_places(lfirst(cell), lfirst(other)))
					return lfirst(cell);
			}
		}
	}
	return NULL;
}

static const Reason *
examine_level(Verdicts *verdicts, const QueryLevel *level)
{
	const LevelHazards *hazards = hazards_in(verdicts, level);
	Hazards effects = verdicts->wanted & ~(HAZARD_RAISES | HAZARD_ENDLESS);
	const Reason *obstacle = order_obstacle(verdicts, level);
	Node *use;
	ListCell *cell;

	if (obstacle != NULL)
		return obstacle;
	if (hazards->conditions.hazards & effects)
		return blame_hazards(hazards->conditions.hazards & effects, level,
							 hazards->conditions.culprit);
	if (hazards->scans.hazards & verdicts->wanted)
		return hazards->scans.hazards & effects
				   ? hazard_reason(hazards->scans.hazards & effects)
				   : because(REASON_CONDITION_MAY_RAISE);
	if ((hazards->inputs.hazards & verdicts->wanted) &&
		!is_one_scan(verdicts->columns, level))
		return hazards->inputs.hazards & effects
				   ? blame_hazards(hazards->inputs.hazards & effects, level,
								   hazards->inputs.culprit)
				   : blame_in_level(because(REASON_INPUT_MAY_RAISE), level,
									hazards->inputs.culprit);

	foreach(cell, hazards->raising_conditions)
	{
		if (!is_always_tested_last(verdicts->columns, verdicts->ignored, level,
								   lfirst(cell)))
			return blame_in_level(because(REASON_CONDITION_MAY_RAISE), level,
								  lfirst(cell));
	}
	if ((use = condition_beside_subquery(level)) != NULL)
		return blame_in_level(because(REASON_CONDITION_MAY_RAISE), level, use);
	if ((use = raising_column_use(verdicts->columns, level)) != NULL)
		return blame_in_level(because(REASON_CONDITION_ON_RAISING_COLUMN), level, use);
	if (opens_boundaries(verdicts->change) && (use = collapsible_column(level)) != NULL)
		return blame_hazards(HAZARD_VOLATILE, level, use);
	if (may_compute_other_rows(verdicts, level))
		return blame_in_level(
			because_of(REASON_OUTER_JOIN, "and a column that may raise an error"),
			level, hazards->columns.culprit);
	return NULL;
}

static const Reason *
fixed_plan_of(Verdicts *verdicts, const QueryLevel *level)
{
	LevelVerdict *verdict = &verdicts->levels[level->index];

	if (!verdict->is_examined)
		verdict->fixed_plan = examine_level(verdicts, level);
	verdict->is_examined = true;
	return verdict->fixed_plan;
}

/* Are the columns that may raise computed above the outer joins of the consumer? */
static bool
passes_outer_joins(Verdicts *verdicts, const QueryLevel *level, ItemColumn item)
{
	int column = -1;

	if (!is_on_nullable_side(item.level->query, item.rtindex))
		return verdicts->change != CHANGE_INLINES || !may_be_nulled(verdicts, level);
	if (verdicts->change != CHANGE_FLATTENS)
		return false;

	while ((column = bms_next_member(verdicts->survivors[level->index], column)) >= 0)
	{
		item.attno = (AttrNumber) column;
		if (column_raises(verdicts->columns, level, item.attno) &&
			!waits_for_outer_join(item, level))
			return false;
	}
	return true;
}

/*
 * Core computes the columns of a subquery that it has merged where they are used: for
 * the rows that come out of its consumer's joins, whichever way those are done.
 */
static const QueryLevel *
level_that_computes(Verdicts *verdicts, const QueryLevel *level)
{
	ItemColumn item;

	while (core_merges(level, &item) && item.level->query->groupingSets == NIL &&
		   passes_outer_joins(verdicts, level, item))
		level = item.level;
	return level;
}

static bool
is_read_alike(Verdicts *verdicts, const QueryLevel *level, Caller caller)
{
	const Consumption *consumption =
		consumption_of(verdicts->properties, level, caller);

	return consumption->runs != RUNS_BY_PLAN && consumption->input_is_drained;
}

/* What could go wrong if the level were run more or less often, or read further. */
static const Reason *
reading_obstacle(Verdicts *verdicts, const QueryLevel *level, Caller caller)
{
	const LevelHazards *hazards = hazards_in(verdicts, level);
	const HazardFinding *parts[] = {&hazards->inputs, &hazards->scans,
									&hazards->conditions, &hazards->columns};
	Hazards effects = verdicts->wanted & ~(HAZARD_RAISES | HAZARD_ENDLESS);

	if (!(all_hazards_of(hazards) & verdicts->wanted) ||
		is_read_alike(verdicts, level, caller))
		return NULL;

	for (size_t i = 0; i < lengthof(parts); i++)
	{
		Hazards found = parts[i]->hazards & verdicts->wanted;
		bool is_column = parts[i] == &hazards->columns;

		if (found & effects)
			return blame_hazards(found & effects, level, parts[i]->culprit);
		if (found == 0 || is_read_in_full(verdicts->properties, level, caller) ||
			(is_column &&
			 (level == verdicts->computed_late ||
			  is_read_alike(verdicts, level_that_computes(verdicts, level), caller))))
			continue;

		if (!(found & HAZARD_RAISES))
			return blame_hazards(found, level, parts[i]->culprit);
		if (is_column)
			return blame_in_level(because(REASON_COLUMN_MAY_RAISE), level,
								  parts[i]->culprit);
		return parts[i] == &hazards->inputs
				   ? blame_in_level(because(REASON_INPUT_MAY_RAISE), level,
									parts[i]->culprit)
				   : blame_in_level(because(REASON_CONDITION_MAY_RAISE), level,
									parts[i]->culprit);
	}
	return NULL;
}

/*
 * Core plans a subquery in FROM, or one that it makes a join, together with the level.
 */
static Role
role_of_input(Verdicts *verdicts, const QueryLevel *input, Role role)
{
	if (role == ROLE_READ_OTHERWISE || is_producer(input))
		return ROLE_READ_OTHERWISE;
	return input->sublink == NULL || (!input->in_select_list &&
									  (input->sublink->subLinkType == ANY_SUBLINK ||
									   input->sublink->subLinkType == EXISTS_SUBLINK))
			   ? role
			   : ROLE_READ_OTHERWISE;
}

static const Reason *
inputs_obstacle(Verdicts *verdicts, const QueryLevel *level, Role role, Caller caller)
{
	const Reason *obstacle = NULL;
	ListCell *cell;

	foreach(cell, level->children)
	{
		QueryLevel *child = lfirst(cell);

		if (obstacle == NULL && child->body_of == NULL)
			obstacle = obstacle_as(verdicts, child,
								   role_of_input(verdicts, child, role), caller);
	}
	foreach(cell, level->readers)
	{
		CteReader *reader = lfirst(cell);

		if (obstacle == NULL && !reader->rte->self_reference)
			obstacle =
				obstacle_as(verdicts, reader->cte->body,
							role_of_input(verdicts, reader->cte->body, role), caller);
	}
	return obstacle;
}

/*
 * Each arm of such a UNION ALL is planned by itself; but see parallel_union_obstacle().
 */
static bool
only_appends(const QueryLevel *level)
{
	return level->query->setOperations != NULL &&
		   !removes_duplicates(level->query->setOperations) &&
		   level->query->sortClause == NIL && !is_recursion(level);
}

/*
 * Core adds the cost of an uncorrelated value to every path alike.  So it does that of
 * a column's subquery, unless some paths would compute fewer rows than others.
 */
static bool
steers_parent(Verdicts *verdicts, const QueryLevel *level, Caller caller)
{
	SubLinkType type = level->sublink->subLinkType;

	if ((type == EXPR_SUBLINK || type == ARRAY_SUBLINK) &&
		!contain_vars_of_level((Node *) level->query, 1))
		return false;
	return !level->in_select_list || level->parent->parent != NULL ||
		   !is_read_alike(verdicts, level->parent, caller);
}

/* The level in whose total the cost of a subquery in an expression ends up. */
static const QueryLevel *
level_that_pays(const QueryLevel *level)
{
	ItemColumn item;

	for (level = level->parent;;)
	{
		if (core_merges(level, &item))
			level = item.level;
		else if (is_producer(level))
			level = level->parent;
		else
			return level;
	}
}

static const Reason *
consumers_obstacle(Verdicts *verdicts, const QueryLevel *level, Caller caller)
{
	const Reason *obstacle = NULL;
	ListCell *cell;

	if (level->rtindex != 0 ||
		(level->sublink != NULL && steers_parent(verdicts, level, caller)))
		return obstacle_as(verdicts, level->parent, ROLE_REPLANNED_WITH_CONSUMERS,
						   caller);

	/*
	 * The cost of m may decide how "(SELECT ... LIMIT (TABLE m)) s JOIN t" is joined.
	 */
	check_stack_depth();
	if (level->sublink != NULL)
		return consumers_obstacle(verdicts, level_that_pays(level), caller);

	foreach(cell, level->body_of ? level->body_of->readers : NIL)
	{
		CteReader *reader = lfirst(cell);

		if (obstacle == NULL && !reader->rte->self_reference)
			obstacle = obstacle_as(verdicts, reader->level,
								   ROLE_REPLANNED_WITH_CONSUMERS, caller);
	}
	return obstacle;
}

static const Reason *
find_obstacle(Verdicts *verdicts, const QueryLevel *level, Role role, Caller caller)
{
	const Reason *obstacle;

	if (role == ROLE_REPLANNED_WITH_CONSUMERS)
	{
		obstacle = obstacle_as(
			verdicts, level, only_appends(level) ? ROLE_READ_OTHERWISE : ROLE_REPLANNED,
			caller);
		return obstacle ? obstacle : consumers_obstacle(verdicts, level, caller);
	}

	if (bms_is_member(level->index, verdicts->ignored) ||
		(role == ROLE_READ_OTHERWISE && is_read_alike(verdicts, level, caller)))
		return NULL;
	obstacle = role == ROLE_REPLANNED ? fixed_plan_of(verdicts, level) : NULL;
	if (obstacle == NULL)
		obstacle = reading_obstacle(verdicts, level, caller);
	return obstacle ? obstacle : inputs_obstacle(verdicts, level, role, caller);
}

static const Reason *
obstacle_as(Verdicts *verdicts, const QueryLevel *level, Role role, Caller caller)
{
	LevelVerdict *verdict = &verdicts->levels[level->index];

	if (!verdict->is_known[caller][role])
	{
		check_stack_depth();
		CHECK_FOR_INTERRUPTS();
		verdict->obstacle[caller][role] = find_obstacle(verdicts, level, role, caller);
		verdict->is_known[caller][role] = true;
	}
	return verdict->obstacle[caller][role];
}

static const Reason *
verdict_on(Verdicts *verdicts, const QueryLevel *level, Role role)
{
	const Reason *obstacle;
	const Reason *even_so;

	if (verdicts->foreign != NULL)
		return verdicts->foreign;
	obstacle = obstacle_as(verdicts, level, role, CALLER_MAY_STOP);
	if (obstacle == NULL)
		return NULL;
	even_so = obstacle_as(verdicts, level, role, CALLER_READS_ALL);
	return even_so != NULL || statement_is_read_to_end() ? even_so : obstacle;
}

/* For the arms of a UNION ALL too, which the change reaches if it is to their CTE. */
static const Reason *
verdict_on_change(Verdicts *verdicts, const QueryLevel *level)
{
	const Reason *obstacle = verdict_on(verdicts, level, ROLE_REPLANNED);

	return obstacle ? obstacle
					: verdict_on(verdicts, level, ROLE_REPLANNED_WITH_CONSUMERS);
}

Verdicts *
narrowing_verdicts(Properties *properties, Bitmapset *const *computed,
				   const Bitmapset *reached)
{
	Verdicts *verdicts = create_verdicts(properties, CHANGE_NARROWS);
	ListCell *cell;

	foreach(cell, properties->inventory->levels)
	{
		QueryLevel *level = lfirst(cell);
		LevelHazards *hazards = palloc(sizeof(LevelHazards));

		if (computed != NULL && !bms_is_member(level->index, reached))
			verdicts->ignored = bms_add_member(verdicts->ignored, level->index);
		*hazards = level_hazards(level, computed ? &computed[level->index] : NULL);
		verdicts->levels[level->index].hazards = hazards;
		fixed_plan_of(verdicts, level);
		consumption_of(properties, level, CALLER_MAY_STOP);
		consumption_of(properties, level, CALLER_READS_ALL);
	}
	return verdicts;
}

void
disregard_frames(Verdicts *verdicts, const QueryLevel *level,
				 Bitmapset *const *computed)
{
	LevelHazards *hazards = palloc(sizeof(LevelHazards));
	QueryLevel frameless = *level;
	Query query = *level->query;

	query.windowClause = NIL;
	frameless.query = &query;
	*hazards = level_hazards(&frameless, computed);
	verdicts->levels[level->index].hazards = hazards;
}

const Reason *
narrowing_obstacle_at(Verdicts *verdicts, const QueryLevel *level)
{
	Assert(verdicts->change == CHANGE_NARROWS);
	return verdict_on_change(verdicts, level);
}

const Reason *
narrowing_obstacle_of(Verdicts *verdicts, const Cte *cte)
{
	return narrowing_obstacle_at(verdicts, cte->body);
}

Verdicts *
flattening_verdicts(Properties *properties, Bitmapset **survivors)
{
	Verdicts *verdicts = create_verdicts(properties, CHANGE_FLATTENS);
	ListCell *cell;

	verdicts->survivors = survivors;
	foreach(cell, properties->inventory->levels)
	{
		QueryLevel *level = lfirst(cell);
		LevelHazards *hazards = palloc(sizeof(LevelHazards));

		*hazards = level_hazards(level, &verdicts->survivors[level->index]);
		verdicts->levels[level->index].hazards = hazards;
	}
	return verdicts;
}

const Reason *
flattening_obstacle(Verdicts *verdicts, const QueryLevel *level)
{
	Assert(verdicts->change == CHANGE_FLATTENS);
	return verdict_on_change(verdicts, level);
}

const Reason *
replanning_obstacle(Properties *properties, const QueryLevel *level)
{
	return verdict_on_change(verdicts_on(properties, CHANGE_REPLANS), level);
}

const Reason *
readers_replanning_obstacle(Properties *properties, const Cte *cte)
{
	const Reason *obstacle = NULL;
	ListCell *cell;

	foreach(cell, cte->readers)
	{
		CteReader *reader = lfirst(cell);

		if (obstacle == NULL && !reader->rte->self_reference)
			obstacle = replanning_obstacle(properties, reader->level);
	}
	return obstacle;
}

/* Core plans copies of the Query, in which only the name tells one CTE from another. */
const Reason *
replanning_obstacle_by_name(Properties *properties, const char *name, bool within)
{
	const Reason *obstacle = because(REASON_IN_SQL_FUNCTION);
	ListCell *cell;

	foreach(cell, properties->inventory->ctes)
	{
		Cte *cte = lfirst(cell);

		if (strcmp(cte->expr->ctename, name) != 0)
			continue;
		obstacle = within ? replanning_obstacle(properties, cte->body)
						  : readers_replanning_obstacle(properties, cte);
		if (obstacle != NULL)
			break;
	}
	return obstacle;
}

Verdicts *
replacement_verdicts(Properties *properties, List *levels)
{
	Verdicts *verdicts = create_verdicts(properties, CHANGE_REPLANS);
	ListCell *cell;

	foreach(cell, levels)
		verdicts->ignored =
			bms_add_member(verdicts->ignored, ((QueryLevel *) lfirst(cell))->index);
	return verdicts;
}

const Reason *
replacement_obstacle(Verdicts *verdicts, const QueryLevel *level)
{
	Assert(bms_is_member(level->index, verdicts->ignored));
	return verdict_on(verdicts, level, ROLE_REPLANNED_WITH_CONSUMERS);
}

const Reason *
order_obstacle_within(Verdicts *verdicts, const QueryLevel *level)
{
	const Reason *obstacle = order_obstacle(verdicts, level);
	ListCell *cell;

	check_stack_depth();
	foreach(cell, level->children)
	{
		if (obstacle == NULL)
			obstacle = order_obstacle_within(verdicts, lfirst(cell));
	}
	return obstacle;
}

/*
 * Below an outer join, core computes these first, so as to be able to make them null.
 */
static bool
may_need_placeholder(Verdicts *verdicts, const Cte *cte)
{
	ListCell *cell;

	foreach(cell, verdicts->properties->inventory->levels)
	{
		Query *query = ((QueryLevel *) lfirst(cell))->query;

		if (is_flat_query(query) &&
			contain_nonstrict_functions((Node *) query->targetList))
			return true;
	}
	foreach(cell, cte->body->query->targetList)
	{
		if (!contain_var_clause(lfirst(cell)) && may_raise(cte->body, lfirst(cell)))
			return true;
	}
	foreach(cell, cte->readers)
	{
		CteReader *reader = lfirst(cell);
		ItemColumn whole_row = {reader->level, reader->rtindex, InvalidAttrNumber};

		if (count_references((Node *) reader->level->query->targetList, whole_row) > 0)
			return true;
	}
	return false;
}

/* Stock computes every row for "SELECT * FROM c ORDER BY k LIMIT 20". */
static bool
is_sorted_in_full(Properties *properties, const Cte *cte)
{
	ListCell *cell;

	foreach(cell, cte->readers)
	{
		CteReader *reader = lfirst(cell);

		if (sorts_all_rows(reader) && !may_want_no_rows(reader->level->query) &&
			is_sure_to_run(properties, reader->level))
			return true;
	}
	return false;
}

/*
 * Would copies of the CTE compute its columns only for rows that come out of their
 * readers' joins, and does stock read all of those, however little else of the CTE?
 */
static bool
copies_compute_last(Verdicts *verdicts, const Cte *cte)
{
	ListCell *cell;

	if (!is_flat_query(cte->body->query) || cte->body->query->cteList != NIL ||
		(may_be_nulled(verdicts, cte->body) && may_need_placeholder(verdicts, cte)))
		return false;
	if (!may_be_nulled(verdicts, cte->body) &&
		is_sorted_in_full(verdicts->properties, cte))
		return true;

	foreach(cell, cte->readers)
	{
		const QueryLevel *reading = ((CteReader *) lfirst(cell))->level;
		const QueryLevel *level = level_that_computes(verdicts, reading);

		if (reading->query->groupingSets != NIL ||
			!(is_read_alike(verdicts, level, CALLER_MAY_STOP) ||
			  (is_read_alike(verdicts, level, CALLER_READS_ALL) &&
			   statement_is_read_to_end())))
			return false;
	}
	return true;
}

/* Does a reader that is in no CTE, and so is never copied, take all of its rows? */
static bool
is_drained_outside_ctes(Properties *properties, const Cte *cte)
{
	ListCell *cell;

	foreach(cell, is_producer(cte->body) ? cte->readers : NIL)
	{
		CteReader *reader = lfirst(cell);
		const QueryLevel *level = reader->level;

		while (level != NULL && level->body_of == NULL)
			level = level->parent;
		if (level == NULL &&
			runs_with_level(properties, reader->level, reader->rtindex,
							CALLER_MAY_STOP) == RUNS_ALWAYS &&
			is_sure_to_drain_input(properties, reader->level))
			return true;
	}
	return false;
}

/*
 * Copies may read less of another CTE than the producer did.  Those that do not use s
 * never run m in
 *
 *		WITH m AS (SELECT nextval('q') AS x), c AS (SELECT id, (TABLE m) AS s FROM t)
 */
static const Reason *
lost_effects_obstacle(Properties *properties, const Cte *cte)
{
	ListCell *cell;

	foreach(cell, cte->inputs)
	{
		Cte *input = ((CteReader *) lfirst(cell))->cte;
		Hazards effects = input->body->query->commandType == CMD_SELECT
							  ? cte_hazards(input, HAZARD_VOLATILE | HAZARD_LOCKS)
							  : 0;

		if (effects != 0 && !is_drained_outside_ctes(properties, input))
			return hazard_reason(effects);
	}
	return NULL;
}

const Reason *
unfencing_obstacle(Properties *properties, const Cte *cte, bool *all_or_none)
{
	Verdicts *verdicts = verdicts_on(properties, CHANGE_INLINES);
	const Reason *obstacle = unveiling_obstacle(cte->body);

	*all_or_none = false;
	if (obstacle == NULL)
		obstacle = lost_effects_obstacle(properties, cte);
	if (obstacle != NULL || (obstacle = verdict_on_change(verdicts, cte->body)) == NULL)
		return obstacle;
	if (!(hazards_of(properties, cte->body)->columns.hazards & HAZARD_RAISES) ||
		!copies_compute_last(verdicts, cte))
		return obstacle;

	/* A reader that went on sharing might now read further than on stock. */
	*all_or_none = true;
	verdicts = create_verdicts(properties, CHANGE_INLINES);
	verdicts->computed_late = cte->body;
	return verdict_on_change(verdicts, cte->body);
}

const Reason *
parallel_union_obstacle(Properties *properties)
{
	Verdicts *verdicts = create_verdicts(properties, CHANGE_NARROWS);
	const Reason *obstacle = NULL;
	ListCell *cell;

	foreach(cell, properties->inventory->levels)
	{
		QueryLevel *level = lfirst(cell);
		const LevelProperties *orders;

		if (obstacle != NULL || !only_appends(level))
			continue;
		orders = orders_of(properties, level);
		if (orders->noticed_orders & (orders->input_orders | ORDER_OF_PLAN))
			return written_order_reason(orders);
		obstacle = verdict_on(verdicts, level, ROLE_REPLANNED);
	}
	return obstacle;
}

/* Might core put a constant in its place, as for k in "(SELECT 0 AS k FROM t) c"? */
static bool
may_become_constant(const QueryLevel *level, const Var *column)
{
	const QueryLevel *source = source_at(level, column->varno);
	Var *value;

	if (source == NULL)
		return rt_fetch(column->varno, level->query->rtable)->rtekind != RTE_RELATION;
	if (!is_flat_query(source->query))
		return source->query->setOperations != NULL && !is_recursion(source);
	if (column->varattno <= 0)
		return true;

	check_stack_depth();
	value = (Var *) get_tle_by_resno(source->query->targetList, column->varattno)->expr;
	return !IsA(value, Var) || value->varlevelsup != 0 ||
		   may_become_constant(source, value);
}

static bool
stays_correlated(const QueryLevel *level)
{
	ListCell *cell;

	foreach(cell, pull_vars_of_level((Node *) level->query, 1))
	{
		if (!may_become_constant(level->parent, lfirst(cell)))
			return true;
	}
	return false;
}

/*
 * Such a subquery runs equally often in all serial plans.  But a Gather computes it for
 * its workers when it starts, even if no k is NULL in
 *
 *		SELECT sum(coalesce(k, (SELECT k FROM t))) FROM c
 */
const Reason *
eager_subquery_obstacle(Properties *properties)
{
	ListCell *cell;

	foreach(cell, properties->inventory->levels)
	{
		QueryLevel *level = lfirst(cell);
		QueryLevel *parent = level->parent;

		if (level->sublink == NULL || !level->in_select_list ||
			stays_correlated(level) ||
			(parent->parent == NULL && parent->query->rtable == NIL))
			continue;
		if (may_raise(parent, (Node *) level->sublink))
			return blame_in_level(because(REASON_COLUMN_MAY_RAISE), parent,
								  (Node *) level->sublink);
	}
	return NULL;
}

bool
counts_on_written_order(Properties *properties)
{
	ListCell *cell;

	foreach(cell, properties->inventory->levels)
	{
		QueryLevel *level = lfirst(cell);
		const LevelProperties *orders = may_reorder(level->query) || is_recursion(level)
											? orders_of(properties, level)
											: NULL;

		if (orders != NULL && (orders->input_orders & orders->noticed_orders))
			return true;
	}
	return false;
}
