/*
 * window_filters.c
 *		Applying a range on a window's sort key before the window functions.
 *
 * Core moves a condition below them only if it is on every PARTITION BY.  But for
 *
 *		SELECT * FROM (SELECT day, sum(x) OVER (ORDER BY day RANGE 6 PRECEDING) FROM t)
 *s WHERE day BETWEEN 100 AND 130
 *
 * days 94 to 130 are enough.  Days 94 to 99 are the margin.  Their own frames are cut
 * short, so their results are wrong, and nothing that may raise an error may see those.
 */
#include "postgres.h"

#include <math.h>

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analysis/blame.h"
#include "analysis/constants.h"
#include "analysis/filter.h"
#include "analysis/merged_columns.h"
#include "analysis/query_shape.h"
#include "analysis/raising_columns.h"
#include "analysis/row_order.h"
#include "base/compat.h"
#include "base/settings.h"
#include "context/decision.h"
#include "cost/pushed_filters.h"
#include "cost/selectivity.h"
#include "rewrite/merging/subquery_lifting.h"
#include "rewrite/narrowing/filter_insertion.h"
#include "rewrite/narrowing/filter_translation.h"
#include "rewrite/narrowing/result_bounds.h"
#include "rewrite/narrowing/window_filters.h"
#include "rewrite/narrowing/window_reach.h"

/* The work on one level with window functions. */
typedef struct Framing
{
	Narrowing *narrowing;
	QueryLevel *level;
	int consumers;			 /* how many lie above it */
	Bitmapset *columns;		 /* that are computed */
	List *calls;			 /* the WindowFuncs in those */
	const Reason *no_margin; /* why it may not have one */

	List *conjuncts;		/* for its WHERE */
	List *cuts[DIRECTIONS]; /* the ResultBounds that those come from */
	List *outside_margin;	/* tests on its columns that the rows of a margin fail */
	const Reason *obstacle; /* why some bound was left out */
} Framing;

static bool
collect_calls(Node *node, void *context)
{
	List **calls = context;

	if (node == NULL || !IsA(node, WindowFunc))
		return expression_tree_walker(node, collect_calls, context);
	*calls = lappend(*calls, node);
	return false;
}

static List *
bounds_to_move(const QueryLevel *level)
{
	Query *query = level->query;
	List *bounds = NIL;
	ListCell *cell;

	foreach(cell, query->hasWindowFuncs ? result_bounds(level) : NIL)
	{
		ResultBound *bound = lfirst(cell);

		if (stays_above_windows(query,
								get_tle_by_resno(query->targetList, bound->column)))
			bounds = lappend(bounds, bound);
	}
	return bounds;
}

/* Core may test any condition from above before the one that drops the margin. */
static const Reason *
margin_obstacle(const Framing *framing, RaisingColumns *raising)
{
	ItemColumn item = {.level = framing->level};
	ListCell *cell;

	foreach(cell, framing->calls)
	{
		if (may_fail_on_part_of_frame(lfirst(cell)))
			return blame_in_level(because(REASON_AGGREGATE_MAY_RAISE), framing->level,
								  lfirst(cell));
	}
	while (find_consumer(item.level, &item))
	{
		List *conditions = level_hazards(item.level, NULL).raising_conditions;
		Node *culprit =
			conditions ? linitial(conditions) : raising_column_use(raising, item.level);

		if (culprit != NULL)
			return blame_in_level(
				said_of("a reader", because(REASON_CONDITION_MAY_RAISE)), item.level,
				culprit);
	}
	return NULL;
}

/* The column as WHERE would have it, or NULL. */
static Node *
column_as_input(Framing *framing, TargetEntry *column, Oid family)
{
	Query *query = framing->level->query;
	Node *value = expand_group_keys(query, (Node *) column->expr);
	SortGroupClause *key =
		get_sortgroupref_clause_noerr(column->ressortgroupref, query->groupClause);

	if (is_grouped(query) && (key == NULL || !op_in_opfamily(key->eqop, family)))
	{
		framing->obstacle = because_of(REASON_FILTER_COLUMN_NOT_KEY, "GROUP BY");
		return NULL;
	}
	if (sole_relation(value) <= 0 || checkExprHasSubLink(value) ||
		(value = harmless_form(framing->narrowing->planning, value)) == NULL)
	{
		framing->obstacle =
			said_of("a reader", because(REASON_CONDITION_ON_RAISING_COLUMN));
		return NULL;
	}
	return value;
}

static Node *
or_is_null(Node *test, Node *value)
{
	NullTest *is_null = makeNode(NullTest);

	is_null->arg = copyObjectImpl(value);
	is_null->nulltesttype = IS_NULL;
	is_null->location = -1;
	return (Node *) make_orclause(list_make2(test, is_null));
}

/* The part of a bound that cuts off rows in this direction, that much further out. */
static Node *
widened_test(Framing *framing, ResultBound bound, Node *value, Direction direction,
			 double distance)
{
	Node *test;

	if (distance > 0 || bound.strategy == BTEqualStrategyNumber)
		bound.strategy = direction == TO_LESSER ? BTGreaterEqualStrategyNumber
												: BTLessEqualStrategyNumber;
	if (distance > 0)
	{
		bound.value = move_bound(bound.value, bound.column_type, direction, distance);
		if (bound.value == NULL)
			return NULL;
		bound.value_type = exprType(bound.value);
	}

	bound.value = safe_constant(framing->narrowing->planning, bound.value);
	if (bound.value == NULL || filter_may_drift(framing->narrowing, bound.value) ||
		(test = bound_as_test(&bound, value)) == NULL ||
		harmless_form(framing->narrowing->planning, test) == NULL)
	{
		framing->obstacle = said_of("a filter", because(REASON_MAY_RAISE));
		return NULL;
	}
	return filter_safe_for_core(framing->narrowing, framing->level, test,
								&framing->obstacle);
}

static bool
cuts_off(const ResultBound *bound, Direction direction)
{
	return direction == TO_LESSER ? bound->strategy >= BTEqualStrategyNumber
								  : bound->strategy <= BTEqualStrategyNumber;
}

static void
move_bound_below(Framing *framing, ResultBound *bound, Direction direction)
{
	Query *query = framing->level->query;
	TargetEntry *column = get_tle_by_resno(query->targetList, bound->column);
	WindowReach reach = window_reach(query, framing->calls, column, bound->family);
	double distance = reach.distance[direction];
	Node *value;
	Node *test;

	if (isinf(distance) || (distance > 0 && framing->no_margin != NULL))
	{
		framing->obstacle =
			isinf(distance) ? because(REASON_UNBOUNDED_FRAME) : framing->no_margin;
		return;
	}
	if ((value = column_as_input(framing, column, bound->family)) == NULL ||
		(test = widened_test(framing, *bound, value, direction, distance)) == NULL)
		return;

	framing->conjuncts =
		lappend(framing->conjuncts, reach.needs_nulls ? or_is_null(test, value) : test);
	framing->cuts[direction] = lappend(framing->cuts[direction], bound);
	if (distance > 0)
		framing->outside_margin = lappend(framing->outside_margin,
										  bound_as_test(bound, (Node *) column->expr));
}

static Expr *
only_if(List *tests, Expr *value)
{
	CaseExpr *choice = makeNode(CaseExpr);
	CaseWhen *arm = makeNode(CaseWhen);

	arm->expr = make_ands_explicit(copyObject(tests));
	arm->result = value;
	choice->casetype = exprType((Node *) value);
	choice->casecollid = exprCollation((Node *) value);
	choice->args = list_make1(arm);
	choice->defresult = (Expr *) makeNullConst(
		choice->casetype, exprTypmod((Node *) value), choice->casecollid);
	arm->location = choice->location = -1;
	return (Expr *) choice;
}

/* A sum over part of a frame may be zero in "x / sum(x) OVER w". */
static void
shield_columns(Framing *framing)
{
	ListCell *cell;

	foreach(cell, framing->level->query->targetList)
	{
		TargetEntry *entry = lfirst(cell);
		Node *value = (Node *) entry->expr;

		if (!contain_windowfuncs(value))
			continue;
		if (!bms_is_member(entry->resno, framing->columns))
			blank_entry(entry);
		else if (framing->outside_margin != NIL &&
				 (checkExprHasSubLink(value) ||
				  find_hazards(NULL, value, HAZARD_RAISES, SKIP_AGGREGATES).hazards))
			entry->expr = only_if(framing->outside_margin, entry->expr);
	}
}

static bool
is_cut_far_from_limit(Framing *framing, TargetEntry *column, Direction direction)
{
	ListCell *cell;

	foreach(cell, framing->cuts[direction])
	{
		ResultBound *bound = lfirst(cell);

		if (bound->column == column->resno &&
			safe_constant(framing->narrowing->planning,
						  try_surroundings(bound->value, bound->column_type)) != NULL)
			return true;
	}
	return false;
}

/*
 * An interval is added to each row's key, which may overflow, and another plan may read
 * rows that stock does not.  Our bounds keep out the rows for which it would.
 */
static bool
frames_cannot_overflow(Framing *framing)
{
	Query *query = framing->level->query;
	ListCell *cell;

	foreach(cell, framing->calls)
	{
		WindowClause *window = window_of(query, lfirst(cell));
		bool overflows[DIRECTIONS];

		if (!find_frame_overflows(query, window, overflows))
			return false;
		for (Direction direction = 0; direction < DIRECTIONS; direction++)
		{
			if (overflows[direction] &&
				!is_cut_far_from_limit(
					framing,
					get_sortgroupclause_tle(linitial(window->orderClause),
											query->targetList),
					direction))
				return false;
		}
	}
	return true;
}

static const Reason *
level_obstacle(Framing *framing)
{
	Query *query = framing->level->query;
	Hazards effects = removal_hazards(framing->narrowing, (Node *) query) |
					  input_hazards(framing->level, HAZARDS_OF_REMOVING);

	if (effects != 0)
		return hazard_reason(effects);
	if (is_limited(query))
		return because(REASON_LIMIT);
	if (query->groupingSets != NIL)
		return because(REASON_GROUPING_SETS);
	if (query->hasDistinctOn)
		return because_of(REASON_FILTER_COLUMN_NOT_KEY, "DISTINCT ON");
	return query->hasTargetSRFs ? because(REASON_MAY_NOT_END) : NULL;
}

static const char *
name_of(const QueryLevel *level)
{
	if (level->body_of != NULL)
		return level->body_of->expr->ctename;
	return view_name(level) ? view_name(level) : source_name(level);
}

/* Or core would take the same share off again for the bounds above. */
static void
note_narrowing(Framing *framing, List *bounds, Node *filter)
{
	Candidate *candidate = framing->narrowing->planning->candidate;
	NarrowedCte *narrowed = palloc0(sizeof(NarrowedCte));
	ItemColumn item;
	Alias *names;
	ListCell *cell;

	if (!find_consumer(framing->level, &item))
		return;
	names = rt_fetch(item.rtindex, item.level->query->rtable)->eref;
	narrowed->name = names->aliasname;
	narrowed->share = Max(share_passing(framing->level, filter), LEAST_SHARE);
	foreach(cell, bounds)
		narrowed->columns = lappend(
			narrowed->columns,
			list_nth(names->colnames, ((ResultBound *) lfirst(cell))->column - 1));
	candidate->narrowed_subqueries = lappend(candidate->narrowed_subqueries, narrowed);
}

static bool
filter_level(Framing *framing, Verdicts *verdicts)
{
	Planning *planning = framing->narrowing->planning;
	List *bounds = bounds_to_move(framing->level);
	ListCell *cell;

	if (bounds == NIL)
		return false;
	foreach(cell, bounds)
	{
		for (Direction direction = 0; direction < DIRECTIONS; direction++)
		{
			if (cuts_off(lfirst(cell), direction))
				move_bound_below(framing, lfirst(cell), direction);
		}
	}

	if (framing->conjuncts != NIL)
		framing->obstacle = level_obstacle(framing);
	if (framing->conjuncts == NIL || framing->obstacle != NULL)
	{
		decision_refused(planning, name_of(framing->level), OPT_FRAMING,
						 framing->obstacle ? framing->obstacle
										   : because(REASON_UNBOUNDED_FRAME));
		return false;
	}

	if (frames_cannot_overflow(framing))
		disregard_frames(verdicts, framing->level, &framing->columns);
	shield_columns(framing);
	note_narrowing(framing, bounds,
				   add_where_conjuncts(framing->level, framing->conjuncts, true));
	return true;
}

/* The verdict on one level depends on what has been done to the others. */
static bool
decide(Planning *planning, List *levels, Verdicts *verdicts)
{
	const Reason *obstacle = NULL;
	ListCell *cell;

	foreach(cell, levels)
	{
		if (obstacle == NULL)
			obstacle = narrowing_obstacle_at(verdicts, lfirst(cell));
	}
	foreach(cell, levels)
	{
		if (obstacle != NULL)
			decision_refused(planning, name_of(lfirst(cell)), OPT_FRAMING,
							 said_of("the statement", obstacle));
		else
			decision_applied(planning, name_of(lfirst(cell)), OPT_FRAMING,
							 because(REASON_WINDOW_INPUT_FILTERED));
	}
	return levels != NIL && obstacle == NULL;
}

static Framing *
begin_framing(Narrowing *narrowing, QueryLevel *level, Bitmapset *columns,
			  RaisingColumns *raising)
{
	Framing *framing = palloc0(sizeof(Framing));
	ListCell *cell;

	framing->narrowing = narrowing;
	framing->level = level;
	framing->columns = columns;
	for (ItemColumn item = {.level = level}; find_consumer(item.level, &item);)
		framing->consumers++;
	foreach(cell, level->query->targetList)
	{
		if (bms_is_member(lfirst_node(TargetEntry, cell)->resno, columns))
			collect_calls(lfirst(cell), &framing->calls);
	}
	framing->no_margin = margin_obstacle(framing, raising);
	return framing;
}

static int
compare_consumers(const ListCell *a, const ListCell *b)
{
	return ((Framing *) lfirst(a))->consumers - ((Framing *) lfirst(b))->consumers;
}

/* What we write into one level is a bound on the levels that it reads. */
static Candidate *
filter_windows(RewriteContext *context, List *sites)
{
	Candidate *candidate = copy_candidate(context->planning, context->base);
	Inventory *inventory = take_inventory(candidate->query);
	Narrowing narrowing = {.planning = context->planning, .inventory = inventory};
	Bitmapset **columns = surviving_columns(inventory);
	RaisingColumns *raising = raising_columns_create(inventory, true);
	Verdicts *verdicts =
		narrowing_verdicts(find_properties(inventory, context->planning), columns,
						   bms_add_range(NULL, 0, list_length(inventory->levels) - 1));
	List *framings = NIL;
	List *filtered = NIL;
	ListCell *cell;

	foreach(cell, inventory->levels)
	{
		QueryLevel *level = lfirst(cell);

		if (level->query->hasWindowFuncs)
			framings = lappend(framings, begin_framing(&narrowing, level,
													   columns[level->index], raising));
	}
	list_sort(framings, compare_consumers);
	foreach(cell, framings)
	{
		if (filter_level(lfirst(cell), verdicts))
			filtered = lappend(filtered, ((Framing *) lfirst(cell))->level);
	}
	return decide(context->planning, filtered, verdicts) ? candidate : NULL;
}

static List *
find_bounded_windows(RewriteContext *context)
{
	ListCell *cell;

	foreach(cell, candidate_inventory(context->planning, context->base)->levels)
	{
		if (bounds_to_move(lfirst(cell)) == NIL)
			continue;
		if (settings.enable_framing)
			return list_make1(make_site(BAR_CHEAPER));
		decision_refused(context->planning, name_of(lfirst(cell)), OPT_FRAMING,
						 because_of(REASON_SETTING_OFF, "enable_framing"));
	}
	return NIL;
}

const Rewrite window_filtering = {
	.find_sites = find_bounded_windows,
	.apply = filter_windows,
};
