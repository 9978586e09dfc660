/*
 * filter_pushdown.c
 *		Applying the filters of a CTE's readers inside the CTE.
 *
 * The producer runs under the OR of its readers' filters, or under as much of it
 * as is safe and worth testing.  Each reader keeps its own filter.
 */
#include "postgres.h"

#include "analysis/blame.h"
#include "analysis/portability.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/typcache.h"

#include "analysis/conditions.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/foreign_reads.h"
#include "base/expression_set.h"
#include "base/settings.h"
#include "context/decision.h"
#include "cost/pushed_filters.h"
#include "cost/selectivity.h"
#include "rewrite/narrowing/filter_insertion.h"
#include "rewrite/narrowing/filter_pushdown.h"
#include "rewrite/narrowing/filter_translation.h"
#include "rewrite/narrowing/narrowing_safety.h"
#include "rewrite/narrowing/reader_filters.h"
#include "rewrite/narrowing/recursive_term.h"
#include "rewrite/narrowing/upper_bounds.h"

/* So that a share can be divided by. */
#define LEAST_SHARE 1e-9

/* A proof tries each premise in turn, and cannot be cancelled. */
#define MAX_PREMISES 32

/* The work on one CTE. */
typedef struct Push
{
	Narrowing *narrowing;
	Cte *cte;
	Step *step; /* if it is recursive */
	QueryLevel
		*level; /* whose range table the tests are on, or NULL for the CTE's columns */

	int arms;
	int arms_filtered;
	int arms_dropped;
	Selectivity shares_removed; /* summed over the arms */
	bool uses_join_keys;
	bool bounds_depth;
	bool already_filtered;
	Node *rank_bound;		/* to be applied to the body's result */
	const Reason *obstacle; /* why some test was left out */
} Push;

/* Leaves a test out of the filter. */
static Node *
reject_test(Push *push, Node *test, const Reason *obstacle)
{
	push->obstacle =
		push->level ? blame_in_level(obstacle, push->level, test) : obstacle;
	return NULL;
}

static Node *
test_if_harmless(Node *test, void *planning)
{
	return harmless_form(planning, test);
}

/* The producer tests a row at another time than its readers do. */
static Node *
test_if_steady(Node *test, void *context)
{
	Push *push = context;

	if (!filter_may_drift(push->narrowing, test))
		return test;
	return reject_test(push, test, said_of("a filter", because(REASON_STABLE)));
}

/* The query's conditions on any of these columns, as premises for a proof. */
static List *
known_about(Push *push, List *conditions, List *columns)
{
	List *relevant = NIL;
	Node *known;
	ListCell *cell;

	foreach(cell, conditions)
	{
		if (expressions_among(filter_columns(lfirst(cell)), columns) != NIL)
			relevant = lappend(relevant, lfirst(cell));
	}
	known =
		filter_map((Node *) make_ands_explicit(list_truncate(relevant, MAX_PREMISES)),
				   test_if_harmless, push->narrowing->planning);
	return known ? make_ands_implicit((Expr *) eval_const_expressions(NULL, known))
				 : NIL;
}

/* Repeating a condition would cost a test, and make core count it twice. */
static bool
follows_from(Node *conjunct, List *known)
{
	return known != NIL && !expression_hazards(conjunct, HAZARD_SUBQUERY) &&
		   predicate_implied_by(
			   make_ands_implicit((Expr *) eval_const_expressions(NULL, conjunct)),
			   known, false);
}

static bool
is_implied(Push *push, Query *query, Node *conjunct)
{
	List *conditions = conditions_on(query, 0, NIL);

	return list_member(conditions, conjunct) ||
		   follows_from(conjunct,
						known_about(push, conditions, filter_columns(conjunct)));
}

static List *
if_selective(Push *push, QueryLevel *level, List *conjuncts)
{
	if (conjuncts == NIL || is_selective(level, (Node *) make_ands_explicit(conjuncts)))
		return conjuncts;
	push->obstacle =
		blame_in_level(because(REASON_UNSELECTIVE_FILTER), level, (Node *) conjuncts);
	return NIL;
}

/* A range's bounds are judged together, since either alone may remove little. */
static List *
selective_on_same_columns(Push *push, QueryLevel *level, List *conjuncts, List *known)
{
	List *comparisons = NIL;
	List *selective = NIL;
	ListCell *cell;

	foreach(cell, conjuncts)
	{
		CHECK_FOR_INTERRUPTS();
		if (follows_from(lfirst(cell), known))
			push->already_filtered = true;
		else if (IsA(lfirst(cell), OpExpr))
			comparisons = lappend(comparisons, lfirst(cell));
		else
			selective = list_concat(
				selective, if_selective(push, level, list_make1(lfirst(cell))));
	}
	return list_concat(selective, if_selective(push, level, comparisons));
}

static List *
selective_conjuncts(Push *push, QueryLevel *level, Node *where)
{
	List *conditions = conditions_on(level->query, 0, NIL);
	List *conjuncts = filter_conjuncts(where);
	List *candidates = expressions_except(conjuncts, conditions);
	List *columns = NIL; /* of each candidate */
	List *selective = NIL;
	ListCell *cell;

	push->already_filtered |= list_length(candidates) < list_length(conjuncts);
	foreach(cell, candidates)
		columns = lappend(columns, filter_columns(lfirst(cell)));

	foreach(cell, distinct_expressions(columns))
	{
		List *group = NIL;

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < list_length(candidates); i++)
		{
			if (equal(list_nth(columns, i), lfirst(cell)))
				group = lappend(group, list_nth(candidates, i));
		}
		selective = list_concat(
			selective,
			selective_on_same_columns(push, level, group,
									  known_about(push, conditions, lfirst(cell))));
	}
	return expressions_among(candidates, selective);
}

static bool
may_expose_errors(Push *push)
{
	const Reason *obstacle = side_effect_of_narrowing(push->narrowing, push->cte);

	if (obstacle != NULL)
		push->obstacle = obstacle;
	return obstacle != NULL;
}

static Node *
test_if_portable(Node *test, void *context)
{
	Push *push = context;

	if (expression_hazards(test, HAZARD_COLLATES))
		return reject_test(push, test,
						   said_of("a filter", hazard_reason(HAZARD_COLLATES)));
	if (has_unportable_value(test))
		return reject_test(push, test,
						   said_of("a filter", because(REASON_FOREIGN_ENCODING)));
	return test;
}

static void
push_into_select(Push *push, QueryLevel *level, Node *filter)
{
	Node *where = filter_as_where(push->narrowing, level, filter, &push->obstacle);
	List *conjuncts;

	push->arms++;
	push->level = level;
	where = filter_map(where, test_if_steady, push);
	where = filter_safe_for_core(push->narrowing, level, where, &push->obstacle);
	if (cte_reads_foreign_table(push->cte))
		where = filter_map(where, test_if_portable, push);
	push->level = NULL;
	conjuncts = selective_conjuncts(push, level, where);
	if (conjuncts == NIL || may_expose_errors(push))
		return;

	push->uses_join_keys |= checkExprHasSubLink((Node *) conjuncts);
	if (filter_passes_nothing(where))
		push->arms_dropped++;
	else
		push->arms_filtered++;

	/* A recursion's steps are planned for the number of rows in its anchor. */
	where = splice_into_where(level, conjuncts, push->cte->expr->cterecursive);
	if (!push->cte->expr->cterecursive)
		push->shares_removed += 1 - share_passing(level, where);
}

/* tree is all or part of the level's set operations, or NULL if it has none. */
static void
push_into(Push *push, QueryLevel *level, Node *tree, Node *filter)
{
	ListCell *cell;

	if (tree == NULL)
	{
		push_into_select(push, level, filter);
		return;
	}
	foreach(cell, filter_arms(level, tree, filter, &push->obstacle))
	{
		Arm *arm = lfirst(cell);

		push_into(push, arm->level, arm->level->query->setOperations, arm->filter);
	}
}

/* A row that fails such a test has only descendants that fail it too. */
static Node *
test_if_inherited(Node *test, void *context)
{
	Push *push = context;
	ListCell *cell;

	foreach(cell, filter_columns(test))
	{
		Var *column = lfirst(cell);

		if (!step_copies_column(push->step, column->varattno))
		{
			push->obstacle =
				because_of(REASON_FILTER_COLUMN_COMPUTED, "anew by its recursive term");
			return NULL;
		}
		if (step_merges_rows(push->step) &&
			!test_respects_equality(
				test, (Node *) column,
				lookup_type_cache(column->vartype, TYPECACHE_EQ_OPR)->eq_opr,
				column->varcollid))
		{
			push->obstacle = said_of("a filter", because(REASON_EQUAL_VALUES_DIFFER));
			return NULL;
		}
	}
	return test;
}

static void
note_narrowing(Push *push, Node *filter)
{
	Planning *planning = push->narrowing->planning;
	NarrowedCte *narrowed = palloc0(sizeof(NarrowedCte));
	ListCell *cell;

	narrowed->name = push->cte->expr->ctename;
	narrowed->share = Max(1 - push->shares_removed / push->arms, LEAST_SHARE);
	foreach(cell, filter_columns(filter))
		narrowed->columns =
			lappend(narrowed->columns, list_nth(push->cte->expr->ctecolnames,
												lfirst_node(Var, cell)->varattno - 1));
	planning->candidate->narrowed = lappend(planning->candidate->narrowed, narrowed);
}

/* The name of a CTE that this one reads, and that has any of the hazards; or NULL. */
static const char *
hazardous_input(Cte *cte, Hazards hazards)
{
	ListCell *cell;

	foreach(cell, cte->inputs)
	{
		Cte *input = ((CteReader *) lfirst(cell))->cte;

		if (input != cte && cte_hazards(input, hazards))
			return input->expr->ctename;
	}
	return NULL;
}

static bool
has_hazards(Push *push)
{
	Hazards hazards = cte_removal_hazards(push->narrowing, push->cte);

	if (hazards != 0)
		push->obstacle =
			blame_cte(hazard_reason(hazards), hazardous_input(push->cte, hazards));
	return hazards != 0;
}

static void
push_into_recursion(Push *push, Node *filter)
{
	SetOperationStmt *operation = recursive_union(push->cte);
	Node *inherited;
	Node *bound;

	push->step = analyze_step(push->cte, &push->obstacle);
	if (push->step == NULL)
		return;

	inherited = filter_below_set_operation(
		operation, filter_map(filter, test_if_inherited, push), &push->obstacle);
	if (inherited != NULL && !has_hazards(push))
		push_into(push, push->cte->body, operation->larg, inherited);

	bound = filter_map(depth_bound(push->step, filter), test_if_steady, push);
	if (bound != NULL && !has_hazards(push) && !may_expose_errors(push))
	{
		QueryLevel *term = step_direct_reader(push->step)->level;

		push->bounds_depth = !is_implied(push, term->query, bound);
		if (push->bounds_depth)
			splice_into_where(term, list_make1(bound), true);
		else
			push->already_filtered = true;
	}
}

static void
push_into_cte(Push *push, Demand *demand)
{
	Cte *cte = push->cte;
	Node *filter;

	if ((push->obstacle = narrowing_obstacle(cte)) != NULL)
		return;

	filter = demanded_rows(demand, cte);
	if (filter == NULL)
		push->obstacle = because(REASON_NO_FILTER);
	else if (cte->expr->cterecursive)
		push_into_recursion(push, filter);
	else if (readers_may_stop_early(demand, cte))
	{
		/* Core plans a CTE for all its rows, and might now sort where it streamed. */
		push->obstacle = because(REASON_MAY_STOP_EARLY);
	}
	else if (!has_hazards(push))
	{
		push_into(push, cte->body, cte->body->query->setOperations, filter);
		if (push->shares_removed > 0)
			note_narrowing(push, filter);
		push->rank_bound =
			rank_bound(cte->body, filter_map(filter, test_if_steady, push));
		if (push->rank_bound != NULL && may_expose_errors(push))
			push->rank_bound = NULL;
	}
}

/* Returns whether the CTE has changed. */
static bool
record_outcome(Push *push)
{
	Planning *planning = push->narrowing->planning;
	const char *name = push->cte->expr->ctename;
	Optimization optimization =
		push->cte->expr->cterecursive ? OPT_RECURSION : OPT_PUSHDOWN;
	const char *what = push->uses_join_keys ? "filters and join keys" : "filters";
	const char *where = optimization == OPT_RECURSION ? "anchor" : "input";

	if (push->arms_filtered > 0)
		decision_applied(planning, name, optimization,
						 because_of_both(REASON_FILTERS_PUSHED, what, where));
	if (push->arms_dropped > 0)
		decision_applied(
			planning, name, optimization,
			because_of(REASON_ARMS_DROPPED,
					   psprintf("%d of its %d", push->arms_dropped, push->arms)));
	if (push->rank_bound != NULL)
		decision_applied(planning, name, optimization, because(REASON_RANK_BOUNDED));
	if (push->bounds_depth)
		decision_applied(planning, name, optimization, because(REASON_DEPTH_BOUNDED));
	if (push->arms_filtered > 0 || push->arms_dropped > 0 || push->bounds_depth ||
		push->rank_bound != NULL)
		return true;

	/* Hazards are the better reason to give, but the dearer one to find. */
	if (planning->wants_refusals && narrowing_obstacle(push->cte) == NULL)
		(void) has_hazards(push);
	if (push->obstacle == NULL && push->already_filtered &&
		optimization == OPT_PUSHDOWN)
		push->obstacle = because(REASON_ALREADY_FILTERED);
	if (push->obstacle != NULL &&
		!(push->already_filtered && optimization == OPT_RECURSION))
		decision_refused(
			planning, name, optimization,
			optimization == OPT_RECURSION
				? prefaced("no filter moves into its anchor: ", NULL, push->obstacle)
				: push->obstacle);
	return false;
}

bool
push_down_filters(Narrowing *narrowing)
{
	List *ctes = narrowing->inventory->ctes;
	Demand *demand = demand_create(narrowing);
	List *to_wrap = NIL;
	bool changed = false;
	ListCell *cell;

	/* What we write into one CTE becomes a filter on those that it reads. */
	for (int i = list_length(ctes) - 1; i >= 0; i--)
	{
		Cte *cte = list_nth(ctes, i);
		Push *push;

		if (!is_narrowing_candidate(narrowing, cte) ||
			!(cte->expr->cterecursive ? settings.enable_recursion
									  : settings.enable_pushdown))
			continue;

		push = palloc(sizeof(Push));
		*push = (Push){.narrowing = narrowing, .cte = cte};
		push_into_cte(push, demand);
		changed |= record_outcome(push);
		if (push->rank_bound != NULL)
			to_wrap = lappend(to_wrap, push);
	}

	/* This adds levels, which the inventory would not know of. */
	foreach(cell, to_wrap)
	{
		Push *push = lfirst(cell);

		splice_above_body(push->cte->expr, push->rank_bound);
	}
	return changed;
}
