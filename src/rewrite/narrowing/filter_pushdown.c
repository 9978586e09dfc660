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

/* A proof tries each premise in turn, and cannot be cancelled. */
#define MAX_PREMISES 32

/* The work on one CTE. */
typedef struct Pushdown
{
	Narrowing *narrowing;
	Cte *cte;
	RecursiveStep *step; /* if it is recursive */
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
} Pushdown;

/* Leaves a test out of the filter. */
static Node *
reject_test(Pushdown *pushdown, Node *test, const Reason *obstacle)
{
	pushdown->obstacle =
		pushdown->level ? blame_in_level(obstacle, pushdown->level, test) : obstacle;
	return NULL;
}

static Node *
test_if_harmless(Node *test, void *planning)
{
	return harmless_form(planning, test);
}

/*
 * The producer tests a row at another time than its readers do:
 *
 *		SELECT set_config('my.k', b, true) FROM c WHERE a = current_setting('my.k')
 */
static Node *
test_if_unchanging(Node *test, void *context)
{
	Pushdown *pushdown = context;

	if (!filter_may_drift(pushdown->narrowing, test))
		return test;
	return reject_test(pushdown, test, said_of("a filter", because(REASON_STABLE)));
}

/* The query's conditions on any of these columns, as premises for a proof. */
static List *
known_about(Pushdown *pushdown, List *conditions, List *columns)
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
				   test_if_harmless, pushdown->narrowing->planning);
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
is_implied(Pushdown *pushdown, Query *query, Node *conjunct)
{
	List *conditions = conditions_on(query, 0, NIL);

	return list_member(conditions, conjunct) ||
		   follows_from(conjunct,
						known_about(pushdown, conditions, filter_columns(conjunct)));
}

static List *
if_selective(Pushdown *pushdown, QueryLevel *level, List *conjuncts)
{
	if (conjuncts == NIL || is_selective(level, (Node *) make_ands_explicit(conjuncts)))
		return conjuncts;
	pushdown->obstacle =
		blame_in_level(because(REASON_UNSELECTIVE_FILTER), level, (Node *) conjuncts);
	return NIL;
}

/* A range's bounds are judged together, since either alone may remove little. */
static List *
selective_on_same_columns(Pushdown *pushdown, QueryLevel *level, List *conjuncts,
						  List *known)
{
	List *comparisons = NIL;
	List *selective = NIL;
	ListCell *cell;

	foreach(cell, conjuncts)
	{
		CHECK_FOR_INTERRUPTS();
		if (follows_from(lfirst(cell), known))
			pushdown->already_filtered = true;
		else if (IsA(lfirst(cell), OpExpr))
			comparisons = lappend(comparisons, lfirst(cell));
		else
			selective = list_concat(
				selective, if_selective(pushdown, level, list_make1(lfirst(cell))));
	}
	return list_concat(selective, if_selective(pushdown, level, comparisons));
}

static List *
selective_conjuncts(Pushdown *pushdown, QueryLevel *level, Node *where)
{
	List *conditions = conditions_on(level->query, 0, NIL);
	List *conjuncts = filter_conjuncts(where);
	List *candidates = expressions_except(conjuncts, conditions);
	List *columns = NIL; /* of each candidate */
	List *selective = NIL;
	ListCell *cell;

	pushdown->already_filtered |= list_length(candidates) < list_length(conjuncts);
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
			selective_on_same_columns(pushdown, level, group,
									  known_about(pushdown, conditions, lfirst(cell))));
	}
	return expressions_among(candidates, selective);
}

static bool
may_expose_errors(Pushdown *pushdown)
{
	const Reason *obstacle =
		side_effect_of_narrowing(pushdown->narrowing, pushdown->cte);

	if (obstacle != NULL)
		pushdown->obstacle = obstacle;
	return obstacle != NULL;
}

/*
 * A server might compare by its own collation, and drop rows that a reader wants:
 *
 *		WITH c AS (TABLE remote) ... FROM c WHERE name < 'b'
 */
static Node *
test_if_portable(Node *test, void *context)
{
	Pushdown *pushdown = context;

	if (expression_hazards(test, HAZARD_COLLATES))
		return reject_test(pushdown, test,
						   said_of("a filter", hazard_reason(HAZARD_COLLATES)));
	if (has_unportable_value(test))
		return reject_test(pushdown, test,
						   said_of("a filter", because(REASON_FOREIGN_ENCODING)));
	return test;
}

static void
push_into_select(Pushdown *pushdown, QueryLevel *level, Node *filter)
{
	Node *where =
		filter_as_where(pushdown->narrowing, level, filter, &pushdown->obstacle);
	List *conjuncts;

	pushdown->arms++;
	pushdown->level = level;
	where = filter_map(where, test_if_unchanging, pushdown);
	where =
		filter_safe_for_core(pushdown->narrowing, level, where, &pushdown->obstacle);
	if (cte_reads_foreign_table(pushdown->cte))
		where = filter_map(where, test_if_portable, pushdown);
	pushdown->level = NULL;
	conjuncts = selective_conjuncts(pushdown, level, where);
	if (conjuncts == NIL || may_expose_errors(pushdown))
		return;

	pushdown->uses_join_keys |= checkExprHasSubLink((Node *) conjuncts);
	if (filter_passes_nothing(where))
		pushdown->arms_dropped++;
	else
		pushdown->arms_filtered++;

	/* A recursion's steps are planned for the number of rows in its anchor. */
	where = add_where_conjuncts(level, conjuncts, pushdown->cte->expr->cterecursive);
	if (!pushdown->cte->expr->cterecursive)
		pushdown->shares_removed += 1 - share_passing(level, where);
}

/* tree is all or part of the level's set operations, or NULL if it has none. */
static void
push_into(Pushdown *pushdown, QueryLevel *level, Node *tree, Node *filter)
{
	ListCell *cell;

	if (tree == NULL)
	{
		push_into_select(pushdown, level, filter);
		return;
	}
	foreach(cell, filter_arms(level, tree, filter, &pushdown->obstacle))
	{
		SetOpArm *arm = lfirst(cell);

		push_into(pushdown, arm->level, arm->level->query->setOperations, arm->filter);
	}
}

/*
 * A row that fails such a test has only descendants that fail it too.  Not so if the
 * step changes the column; here the anchor would lose its only row:
 *
 *		WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 9)
 *		SELECT * FROM r WHERE n = 5
 */
static Node *
test_if_inherited(Node *test, void *context)
{
	Pushdown *pushdown = context;
	ListCell *cell;

	foreach(cell, filter_columns(test))
	{
		Var *column = lfirst(cell);

		if (!step_copies_column(pushdown->step, column->varattno))
		{
			pushdown->obstacle =
				because_of(REASON_FILTER_COLUMN_COMPUTED, "anew by its recursive term");
			return NULL;
		}
		if (step_merges_rows(pushdown->step) &&
			!test_respects_equality(
				test, (Node *) column,
				lookup_type_cache(column->vartype, TYPECACHE_EQ_OPR)->eq_opr,
				column->varcollid))
		{
			pushdown->obstacle =
				said_of("a filter", because(REASON_EQUAL_VALUES_DIFFER));
			return NULL;
		}
	}
	return test;
}

static void
note_narrowing(Pushdown *pushdown, Node *filter)
{
	Planning *planning = pushdown->narrowing->planning;
	NarrowedCte *narrowed = palloc0(sizeof(NarrowedCte));
	ListCell *cell;

	Assert(pushdown->arms > 0);
	narrowed->name = pushdown->cte->expr->ctename;
	narrowed->share = Max(1 - pushdown->shares_removed / pushdown->arms, LEAST_SHARE);
	foreach(cell, filter_columns(filter))
		narrowed->columns =
			lappend(narrowed->columns, list_nth(pushdown->cte->expr->ctecolnames,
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

/*
 * Fewer rows would mean fewer side effects, and other values:
 *
 *		WITH c AS (SELECT a, nextval('s') FROM t) ... FROM c WHERE a = 1
 */
static bool
has_hazards(Pushdown *pushdown)
{
	Hazards hazards = cte_removal_hazards(pushdown->narrowing, pushdown->cte);

	if (hazards != 0)
		pushdown->obstacle =
			blame_cte(hazard_reason(hazards), hazardous_input(pushdown->cte, hazards));
	return hazards != 0;
}

static void
push_into_recursion(Pushdown *pushdown, Node *filter)
{
	SetOperationStmt *operation = recursive_union(pushdown->cte);
	Node *inherited;
	Node *bound;

	pushdown->step = analyze_step(pushdown->cte, &pushdown->obstacle);
	if (pushdown->step == NULL)
		return;

	inherited = filter_below_set_operation(
		operation, filter_map(filter, test_if_inherited, pushdown),
		&pushdown->obstacle);
	if (inherited != NULL && !has_hazards(pushdown))
		push_into(pushdown, pushdown->cte->body, operation->larg, inherited);

	bound =
		filter_map(depth_bound(pushdown->step, filter), test_if_unchanging, pushdown);
	if (bound != NULL && !has_hazards(pushdown) && !may_expose_errors(pushdown))
	{
		QueryLevel *term = step_direct_reader(pushdown->step)->level;

		pushdown->bounds_depth = !is_implied(pushdown, term->query, bound);
		if (pushdown->bounds_depth)
			add_where_conjuncts(term, list_make1(bound), true);
		else
			pushdown->already_filtered = true;
	}
}

/* Does its WHERE clause have a condition on it alone, safe to copy or not? */
static bool
has_own_condition(const CteReader *reader)
{
	ListCell *cell;

	foreach(cell, make_ands_implicit((Expr *) reader->level->query->jointree->quals))
	{
		if (!checkExprHasSubLink(lfirst(cell)) &&
			bms_equal(pull_varnos(NULL, lfirst(cell)),
					  bms_make_singleton((int) reader->rtindex)))
			return true;
	}
	return false;
}

static const Reason *
lack_of_filter(const Pushdown *pushdown)
{
	bool is_heard = pushdown->narrowing->planning->wants_refusals;
	ListCell *cell;

	foreach(cell, is_heard ? pushdown->cte->readers : NIL)
	{
		if (!has_own_condition(lfirst(cell)))
			return moot(because(REASON_NO_FILTER));
	}
	return because(REASON_NO_FILTER);
}

static void
push_into_cte(Pushdown *pushdown, ReaderFilters *filters)
{
	Cte *cte = pushdown->cte;
	Node *filter;

	if ((pushdown->obstacle = narrowing_obstacle(cte)) != NULL)
		return;

	filter = combined_reader_filter(filters, cte);
	if (filter == NULL)
		pushdown->obstacle = lack_of_filter(pushdown);
	else if (cte->expr->cterecursive)
		push_into_recursion(pushdown, filter);
	else if (readers_may_stop_early(filters, cte))
	{
		/*
		 * Core plans a CTE for all its rows, and might now sort where it streamed:
		 *
		 *		WITH c AS (TABLE t ORDER BY id) ... FROM c WHERE k < 5 LIMIT 1
		 */
		pushdown->obstacle = because(REASON_MAY_STOP_EARLY);
	}
	else if (!has_hazards(pushdown))
	{
		push_into(pushdown, cte->body, cte->body->query->setOperations, filter);
		if (pushdown->shares_removed > 0)
			note_narrowing(pushdown, filter);
		pushdown->rank_bound =
			rank_bound(cte->body, filter_map(filter, test_if_unchanging, pushdown));
		if (pushdown->rank_bound != NULL && may_expose_errors(pushdown))
			pushdown->rank_bound = NULL;
	}
}

/* Returns whether the CTE has changed. */
static bool
record_outcome(Pushdown *pushdown)
{
	Planning *planning = pushdown->narrowing->planning;
	const char *name = pushdown->cte->expr->ctename;
	Optimization optimization =
		pushdown->cte->expr->cterecursive ? OPT_RECURSION : OPT_PUSHDOWN;
	const char *what = pushdown->uses_join_keys ? "filters and join keys" : "filters";
	const char *where = optimization == OPT_RECURSION ? "anchor" : "input";

	if (pushdown->arms_filtered > 0)
		decision_applied(planning, name, optimization,
						 because_of_both(REASON_FILTERS_PUSHED, what, where));
	if (pushdown->arms_dropped > 0)
		decision_applied(planning, name, optimization,
						 because_of(REASON_ARMS_DROPPED,
									psprintf("%d of its %d", pushdown->arms_dropped,
											 pushdown->arms)));
	if (pushdown->rank_bound != NULL)
		decision_applied(planning, name, optimization, because(REASON_RANK_BOUNDED));
	if (pushdown->bounds_depth)
		decision_applied(planning, name, optimization, because(REASON_DEPTH_BOUNDED));
	if (pushdown->arms_filtered > 0 || pushdown->arms_dropped > 0 ||
		pushdown->bounds_depth || pushdown->rank_bound != NULL)
		return true;

	/* Hazards are the better reason to give, but the dearer one to find. */
	if (planning->wants_refusals && narrowing_obstacle(pushdown->cte) == NULL)
		(void) has_hazards(pushdown);
	if (pushdown->obstacle == NULL && pushdown->already_filtered &&
		optimization == OPT_PUSHDOWN)
		pushdown->obstacle = because(REASON_ALREADY_FILTERED);
	if (pushdown->obstacle != NULL &&
		!(pushdown->already_filtered && optimization == OPT_RECURSION))
		decision_refused(planning, name, optimization,
						 optimization == OPT_RECURSION
							 ? prefaced("no filter moves into its anchor: ", NULL,
										pushdown->obstacle)
							 : pushdown->obstacle);
	return false;
}

bool
push_down_filters(Narrowing *narrowing)
{
	List *ctes = narrowing->inventory->ctes;
	ReaderFilters *filters = reader_filters_create(narrowing);
	List *to_wrap = NIL;
	bool changed = false;
	ListCell *cell;

	/* What we write into one CTE becomes a filter on those that it reads. */
	for (int i = list_length(ctes) - 1; i >= 0; i--)
	{
		Cte *cte = list_nth(ctes, i);
		Pushdown *pushdown;

		if (!is_narrowing_candidate(narrowing, cte) ||
			!(cte->expr->cterecursive ? settings.enable_recursion
									  : settings.enable_pushdown))
			continue;

		pushdown = palloc(sizeof(Pushdown));
		*pushdown = (Pushdown){.narrowing = narrowing, .cte = cte};
		push_into_cte(pushdown, filters);
		changed |= record_outcome(pushdown);
		if (pushdown->rank_bound != NULL)
			to_wrap = lappend(to_wrap, pushdown);
	}

	/* This adds levels, which the inventory would not know of. */
	foreach(cell, to_wrap)
	{
		Pushdown *pushdown = lfirst(cell);

		wrap_body_in_filter(pushdown->cte->expr, pushdown->rank_bound);
	}
	return changed;
}
