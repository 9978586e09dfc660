/*
 * eager_aggregation.c
 *		Aggregating in a producer, if all its readers aggregate.
 *
 * The producer groups its rows by the keys, which are all the columns that readers
 * use outside their aggregates, and computes those aggregates for each group.  The
 * readers combine the results.  So the rows are aggregated once, in parallel if core
 * likes, and are never spooled.
 *
 * The CTE's columns keep their places, with nulls for those that are not keys, and
 * the partial aggregates follow.  Pruning tidies up afterwards.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parse_oper.h"
#include "parser/parsetree.h"
#include "analysis/blame.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analysis/column_use.h"
#include "analysis/conditions.h"
#include "analysis/core_behavior.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/guard_columns.h"
#include "analysis/level_hazards.h"
#include "analysis/query_shape.h"
#include "analysis/raising_columns.h"
#include "base/compat.h"
#include "base/plan_walker.h"
#include "base/settings.h"
#include "context/decision.h"
#include "cost/selectivity.h"
#include "rewrite/merging/eager_aggregation.h"
#include "rewrite/merging/merge_analysis.h"
#include "rewrite/merging/partial_aggregates.h"
#include "rewrite/merging/subquery_lifting.h"
#include "rewrite/narrowing/filter_insertion.h"
#include "rewrite/narrowing/filter_translation.h"
#include "rewrite/narrowing/narrowing_state.h"

/* With smaller groups, aggregating twice may take longer than it saves. */
#define LEAST_ROWS_PER_GROUP 4

/* The work on one CTE.  Nothing is changed until all its readers have been seen. */
typedef struct Summary
{
	Cte *cte;
	int width;		/* its number of columns so far */
	List *partials; /* TargetEntries, whose Vars are as in a filter */
	Bitmapset *keys;
	List *new_levels; /* for each reader, a flat copy of its Query */
	const Reason *obstacle;

	CteReader *reader; /* the one that is being seen */
	Index depth;	   /* of a walk, below that reader's level */
} Summary;

static Var *
partial_column(Aggref *call, void *context)
{
	Summary *summary = context;
	Expr *partial = (Expr *) as_column_test((Node *) call);
	TargetEntry *entry = tlist_member(partial, summary->partials);

	if (entry == NULL)
	{
		int position = summary->width + list_length(summary->partials) + 1;

		entry = makeTargetEntry(
			partial, (AttrNumber) position,
			psprintf("%s_%d", get_func_name(call->aggfnoid), position), false);
		summary->partials = lappend(summary->partials, entry);
	}
	return makeVarFromTargetEntry((int) summary->reader->rtindex, entry);
}

/* Why the producer cannot compute the call's inputs, for all of its rows, or NULL. */
static const Reason *
input_obstacle(const CteReader *reader, Aggref *call)
{
	Node *inputs = (Node *) list_make2(call->args, call->aggfilter);
	int relation = sole_relation(inputs);

	if ((relation != 0 && relation != (int) reader->rtindex) ||
		checkExprHasSubLink(inputs))
		return because_of(REASON_AGGREGATE_NOT_PARTIAL, "needs more than its columns");
	if (may_raise(reader->level, inputs))
		return said_of("a reader", because(REASON_AGGREGATE_MAY_RAISE));

	/* The reader's conditions may have spared most rows, and costs would not tell. */
	if (is_underpriced(inputs) && !settings.debug_ignore_costs)
		return because(REASON_EXPENSIVE_EXPRESSION);
	return NULL;
}

static Node *
combine_partials(Node *node, void *context)
{
	Summary *summary = context;
	Aggref *call = (Aggref *) node;
	const Reason *obstacle;
	Node *combined;

	if (node == NULL)
		return NULL;
	if (!IsA(node, Aggref) || call->agglevelsup != 0)
		return expression_tree_mutator(node, combine_partials, summary);

	obstacle = blame_in_level(input_obstacle(summary->reader, call),
							  summary->reader->level, node);
	combined = obstacle ? NULL : split_aggregate(call, partial_column, summary);
	if (combined != NULL)
	{
		if (expression_hazards((Node *) list_make3(call, combined, summary->partials),
							   HAZARD_RESTRICTED))
			summary->obstacle = blame_in_level(
				said_of("a reader's aggregate", because(REASON_RESTRICTED_FUNCTION)),
				summary->reader->level, node);
		return combined;
	}

	/* The columns of one that stays as it is become keys. */
	if (!aggregate_ignores_repeats(call))
		summary->obstacle =
			obstacle ? obstacle
					 : blame_in_level(because_of(REASON_AGGREGATE_NOT_PARTIAL,
												 "cannot be computed in parts"),
									  summary->reader->level, node);
	return node;
}

static bool
find_keys(Node *node, void *context)
{
	Summary *summary = context;
	const CteReader *reader = summary->reader;
	Var *column = (Var *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
	{
		summary->depth++;
		query_tree_walker((Query *) node, find_keys, summary, QTW_IGNORE_JOINALIASES);
		summary->depth--;
		return false;
	}
	if (IsA(node, Aggref) && summary->depth > 0 &&
		((Aggref *) node)->agglevelsup == summary->depth)
		summary->obstacle =
			because_of(REASON_AGGREGATE_NOT_PARTIAL, "is written inside a subquery");
	if (!IsA(node, Var) || column->varlevelsup != summary->depth)
		return expression_tree_walker(node, find_keys, summary);

	if (rt_fetch(column->varno, reader->level->query->rtable)->rtekind == RTE_JOIN ||
		(column->varno == (int) reader->rtindex && column->varattno <= 0))
		summary->obstacle = because(REASON_WHOLE_ROW);
	else if (column->varno == (int) reader->rtindex &&
			 column->varattno <= summary->width)
		summary->keys = bms_add_member(summary->keys, column->varattno);
	return false;
}

/* Unlike is_on_nullable_side(), this does not count on core to make a join inner. */
static bool
is_written_nullable(Node *tree, Index rtindex, bool nullable)
{
	JoinExpr *join = (JoinExpr *) tree;
	ListCell *cell;

	check_stack_depth();
	if (IsA(tree, RangeTblRef))
		return nullable && ((RangeTblRef *) tree)->rtindex == (int) rtindex;
	if (IsA(tree, JoinExpr))
		return is_written_nullable(join->larg, rtindex,
								   nullable || join->jointype == JOIN_RIGHT ||
									   join->jointype == JOIN_FULL) ||
			   is_written_nullable(join->rarg, rtindex,
								   nullable || join->jointype == JOIN_LEFT ||
									   join->jointype == JOIN_FULL);
	foreach(cell, castNode(FromExpr, tree)->fromlist)
	{
		if (is_written_nullable(lfirst(cell), rtindex, nullable))
			return true;
	}
	return false;
}

static bool
is_joined_to_itself(const CteReader *reader)
{
	ListCell *cell;

	foreach(cell, reader->level->readers)
	{
		if (lfirst(cell) != reader && ((CteReader *) lfirst(cell))->cte == reader->cte)
			return true;
	}
	return false;
}

/* Does the number of times that a row comes matter only to the level's aggregates? */
static bool
merges_rows(const QueryLevel *level)
{
	Query *query = level->query;

	if (is_grouped(query))
		return true;
	if (query->distinctClause != NIL)
		return !query->hasWindowFuncs;
	return level->sublink != NULL && is_flat_query(query) &&
		   (level->sublink->subLinkType == EXISTS_SUBLINK ||
			level->sublink->subLinkType == ANY_SUBLINK ||
			level->sublink->subLinkType == ALL_SUBLINK);
}

static void
see_reader(Summary *summary, CteReader *reader)
{
	Query *query = palloc(sizeof(Query));

	*query = *reader->level->query;
	summary->reader = reader;
	summary->new_levels = lappend(summary->new_levels, query);

	query->targetList = (List *) combine_partials((Node *) query->targetList, summary);
	query->havingQual = combine_partials(query->havingQual, summary);
	query_tree_walker(query, find_keys, summary, QTW_IGNORE_JOINALIASES);

	if (is_joined_to_itself(reader))
		summary->obstacle = because(REASON_SELF_JOIN);
	if (is_written_nullable((Node *) query->jointree, reader->rtindex, false))
		summary->obstacle =
			said_of("the statement", because_of(REASON_OUTER_JOIN,
												"with a reader on its nullable side"));
}

static Node *
body_column(const Cte *cte, int column)
{
	Query *body = cte->body->query;

	return expand_group_keys(
		body, (Node *) get_tle_by_resno(body->targetList, (AttrNumber) column)->expr);
}

typedef struct ProducerLookup
{
	PlannedStmt *stmt;
	const char *plan_name;
	double rows;
} ProducerLookup;

static bool
find_producer(Plan **link, void *context)
{
	ProducerLookup *search = context;
	ListCell *cell;

	foreach(cell, (*link)->initPlan)
	{
		SubPlan *initplan = lfirst(cell);

		if (strcmp(initplan->plan_name, search->plan_name) == 0)
			search->rows = (*subplan_link(search->stmt, initplan->plan_id))->plan_rows;
	}
	return search->rows > 0;
}

/* Two CTEs of one name may be confused, which can only spoil an estimate. */
static double
producer_rows(PlannedStmt *stmt, const Cte *cte)
{
	ProducerLookup search = {stmt, psprintf("CTE %s", cte->expr->ctename)};

	statement_visit_plans(stmt, find_producer, &search);
	return search.rows;
}

static const Reason *
key_obstacle(const Summary *summary, PlannedStmt *first_plan)
{
	const Cte *cte = summary->cte;
	double groups = 1;
	int key = -1;

	while ((key = bms_next_member(summary->keys, key)) >= 0)
	{
		if (!equal_means_identical(list_nth_oid(cte->expr->ctecoltypes, key - 1),
								   list_nth_int(cte->expr->ctecoltypmods, key - 1),
								   list_nth_oid(cte->expr->ctecolcollations, key - 1)))
			return because(REASON_EQUAL_VALUES_DIFFER);
		groups *= output_values(cte->body, (AttrNumber) key);
	}

	/* Costs do not show this, since core takes any computed key to have 200 values. */
	if (groups * LEAST_ROWS_PER_GROUP > producer_rows(first_plan, cte) &&
		!settings.debug_ignore_costs)
		return because(REASON_TOO_MANY_GROUPS);
	return NULL;
}

/* Why the CTE must return all its rows, or NULL.  Fills in the Summary. */
static const Reason *
summary_obstacle(Summary *summary, Properties *properties, PlannedStmt *first_plan)
{
	Cte *cte = summary->cte;
	Cte *original = list_nth(properties->inventory->ctes, cte->index);
	Hazards changeable = changeable_values(properties->inventory);
	const Reason *obstacle;
	Hazards hazards;
	ListCell *cell;

	if (!settings.enable_fusion)
		return because_of(REASON_SETTING_OFF, "enable_fusion");
	if ((obstacle = narrowing_obstacle(cte)) != NULL)
		return obstacle;
	if ((obstacle = replanning_obstacle(properties, original->body)) != NULL)
		return said_of("the statement", obstacle);
	if ((changeable & HAZARD_STABLE) || cte_hazards(original, changeable))
		return said_of("the statement", because(REASON_VOLATILE));
	if ((hazards = cte_hazards(cte, HAZARD_RESTRICTED)) != 0)
		return hazard_reason(hazards);
	if (guard_columns(cte->body) != NULL)
		return hazard_reason(HAZARD_GUARDS);

	foreach(cell, cte->readers)
	{
		see_reader(summary, lfirst(cell));
		if (summary->obstacle != NULL)
			return summary->obstacle;
	}
	if (summary->width + list_length(summary->partials) > MaxTupleAttributeNumber)
		return because_of(REASON_TOO_LARGE, "its readers' aggregates");
	return key_obstacle(summary, first_plan);
}

/*
 * If core merged the body into the summary, it could compute a key before a join has
 * removed its row, and would compute a column again for each aggregate of it.  It
 * would also expect as many months as there are times that they are computed from.
 */
static bool
needs_fence(const Summary *summary, bool may_raise)
{
	int key = -1;

	while ((key = bms_next_member(summary->keys, key)) >= 0)
	{
		if (!IsA(without_relabeling(body_column(summary->cte, key)), Var))
			return true;
	}
	return may_raise || is_expensive((Node *) summary->cte->body->query->targetList);
}

static SortGroupClause *
group_by(TargetEntry *key)
{
	SortGroupClause *clause = makeNode(SortGroupClause);

	key->ressortgroupref = clause->tleSortGroupRef = key->resno;
	get_sort_group_operators(exprType((Node *) key->expr), true, true, false,
							 &clause->sortop, &clause->eqop, NULL, &clause->hashable);
	return clause;
}

static void
aggregate_in_producer(const Summary *summary)
{
	Query *query;
	ListCell *cell;

	wrap_body_in_filter(summary->cte->expr, NULL);
	query = castNode(Query, summary->cte->expr->ctequery);
	foreach(cell, query->targetList)
	{
		TargetEntry *entry = lfirst(cell);

		if (bms_is_member(entry->resno, summary->keys))
			query->groupClause = lappend(query->groupClause, group_by(entry));
		else
			blank_entry(entry);
	}
	query->targetList = list_concat(query->targetList, summary->partials);

	/* Without GROUP BY there would be a row even for no input. */
	if (query->groupClause == NIL)
		query->havingQual = make_row_exists_test(NULL);
	query->hasAggs = summary->partials != NIL || query->havingQual != NULL;
}

static void
declare_partials(const Summary *summary)
{
	CommonTableExpr *cte = summary->cte->expr;
	ListCell *cell;

	foreach(cell, summary->partials)
		declare_cte_column(cte, lfirst(cell));

	foreach(cell, summary->cte->readers)
	{
		RangeTblEntry *rte = ((CteReader *) lfirst(cell))->rte;

		rte->eref->colnames =
			list_concat(rte->eref->colnames,
						copyObject(list_copy_tail(cte->ctecolnames, summary->width)));
		rte->coltypes = list_copy(cte->ctecoltypes);
		rte->coltypmods = list_copy(cte->ctecoltypmods);
		rte->colcollations = list_copy(cte->ctecolcollations);
	}
}

static void
install_summary(const Summary *summary, bool may_raise)
{
	Query *body = summary->cte->body->query;
	ListCell *reader;
	ListCell *new_level;

	/* OFFSET NULL, for which core adds no Limit node */
	if (needs_fence(summary, may_raise) && !is_limited(body))
		body->limitOffset = (Node *) makeNullConst(INT8OID, -1, InvalidOid);
	aggregate_in_producer(summary);
	declare_partials(summary);
	forboth(reader, summary->cte->readers, new_level, summary->new_levels)
		*((CteReader *) lfirst(reader))->level->query = *(Query *) lfirst(new_level);
}

/* Nothing is said about the many CTEs that fail this. */
static bool
has_aggregating_readers(const Cte *cte)
{
	bool is_aggregated = false;
	ListCell *cell;

	if (cte->expr->cterecursive || core_inlines(cte))
		return false;
	foreach(cell, cte->readers)
	{
		QueryLevel *level = ((CteReader *) lfirst(cell))->level;

		if (!merges_rows(level))
			return false;
		is_aggregated |= level->query->hasAggs;
	}
	return is_aggregated;
}

/* Edits a copy of the base, in which the CTEs have the same indexes. */
static bool
summarize(RewriteContext *context, Properties *properties, Cte *cte)
{
	Planning *planning = context->planning;
	Cte *original = list_nth(properties->inventory->ctes, cte->index);
	Summary summary = {.cte = cte, .width = list_length(cte->expr->ctecoltypes)};
	const Reason *obstacle =
		summary_obstacle(&summary, properties, context->first_plan);

	if (obstacle != NULL)
	{
		decision_refused(
			planning, cte->expr->ctename, OPT_FUSION,
			prefaced("it is not aggregated for its readers, since ", NULL, obstacle));
		return false;
	}
	install_summary(&summary, query_may_raise(original->body, original->body->query));
	planning->candidate->aggregated_ctes =
		lappend(planning->candidate->aggregated_ctes, cte->expr->ctename);
	decision_applied(
		planning, cte->expr->ctename, OPT_FUSION,
		because_of(REASON_PREAGGREGATED, psprintf("%d", list_length(cte->readers))));
	return true;
}

typedef struct SummarySite
{
	Site site;
	int cte;
} SummarySite;

static List *
find_summaries(RewriteContext *context)
{
	List *sites = NIL;
	ListCell *cell;

	if (!may_have_repeats(context))
		return NIL;
	foreach(cell, candidate_inventory(context->planning, context->base)->ctes)
	{
		SummarySite *site;

		if (!has_aggregating_readers(lfirst(cell)))
			continue;
		site = palloc(sizeof(SummarySite));
		*site =
			(SummarySite){.site.bar = BAR_CHEAPER, .cte = foreach_current_index(cell)};
		sites = lappend(sites, site);
	}
	return sites;
}

static Candidate *
summarize_ctes(RewriteContext *context, List *sites)
{
	Candidate *candidate = copy_candidate(context->planning, context->base);
	Properties *properties = candidate_properties(context->planning, context->base);
	List *ctes = take_inventory(candidate->query)->ctes;
	bool changed = false;
	ListCell *cell;

	foreach(cell, sites)
		changed |= summarize(context, properties,
							 list_nth(ctes, ((SummarySite *) lfirst(cell))->cte));
	return changed ? candidate : NULL;
}

const Rewrite eager_aggregation = {
	.find_sites = find_summaries,
	.apply = summarize_ctes,

	/* Combining partial aggregates cannot raise, but only the base shows that. */
	.keeps_safety = true,
};
