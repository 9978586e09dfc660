/*
 * estimates.c
 *		Telling core what is known about the rows of a CTE.
 *
 * Before 17 core knows nothing about a reader's columns.  From 17 it passes on a
 * table's statistics as they are, and none through GROUP BY or DISTINCT.  We ask
 * core about the column within the producer, and adjust the answer for what the
 * producer does to it.
 *
 * A subquery that groups a reader's rows is then expected to have as many groups as it
 * really has.  Core would still take its keys to have 200 values, and so multiply the
 * estimate at each join.  So it gets the same treatment as a producer.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/planmain.h"
#include "parser/parsetree.h"
#include "utils/memutils.h"
#include "utils/selfuncs.h"
#include "utils/typcache.h"

#include "base/settings.h"
#include "base/with_list.h"
#include "context/decision.h"
#include "cost/estimates.h"
#include "cost/join_estimates.h"
#include "cost/planning_effort.h"

/* If a producer's filter on a column keeps less, the column's statistics mislead. */
#define REPRESENTATIVE_SHARE 0.5

/* If grouping changes the number of rows by no greater share, they still hold. */
#define FEW_MERGED 0.1

/* Below both of these, no plan can go wrong by more than an estimate takes. */
#define TRIVIAL_ROWS 100
#define TRIVIAL_COST 400

/*
 * Core unpacks a column's statistics anew for each element of a list, which takes as
 * long as processing this many rows.  So only so many questions get an answer.
 */
#define QUESTION_EFFORT 15
#define FREE_QUESTIONS 200

/* A CTE or subquery that core has planned. */
typedef struct Producer
{
	const char *name;
	Query *query; /* as it was before planning */
	PlannerInfo *root;
	double rows;
	Cost cost;
	List **columns; /* the ColumnEstimates so far */
} Producer;

/* A level in which core has used our estimates. */
typedef struct GuidedLevel
{
	PlannerInfo *root;
	const char *cte; /* the one that they began with */
	List *columns;	 /* ColumnEstimates of its result */
} GuidedLevel;

typedef struct ColumnEstimate
{
	AttrNumber attno;
	double questions_left;
	bool is_unique;
	HeapTuple statistics; /* a row like those of pg_statistic, or NULL */
} ColumnEstimate;

/* State for one call to core's planner. */
typedef struct Estimates
{
	EstimatesGuard guard;
	void *guard_argument;
	const char *last_allowed; /* the name of a CTE */

	List *columns;	/* for each plan_id, the address of a List of ColumnEstimates */
	List *levels;	/* GuidedLevels */
	List *reported; /* names of the CTEs that have a Decision */
} Estimates;

static get_relation_stats_hook_type next_stats_hook;
static set_rel_pathlist_hook_type next_pathlist_hook;

void
estimates_prepare(Planning *planning, EstimatesGuard guard, void *argument)
{
	if (!settings.enable_estimates)
		return;
	planning->candidate->estimates = palloc0(sizeof(Estimates));
	planning->candidate->estimates->guard = guard;
	planning->candidate->estimates->guard_argument = argument;
}

static bool
may_give_estimates(Planning *planning, const char *cte, bool within)
{
	Estimates *estimates = planning->candidate->estimates;
	MemoryContext caller;
	bool is_safe;

	if (!within && cte == estimates->last_allowed)
		return true;

	/* The guard remembers what it finds, and GEQO plans in short-lived contexts. */
	caller = MemoryContextSwitchTo(GetMemoryChunkContext(estimates));
	is_safe = estimates->guard(planning, estimates->guard_argument, cte, within);
	MemoryContextSwitchTo(caller);

	if (is_safe && !within)
		estimates->last_allowed = cte;
	return is_safe;
}

static void
report_use(Planning *planning, const char *cte, const Reason *reason)
{
	Estimates *estimates = planning->candidate->estimates;

	planning->candidate->is_guided = true;
	if (list_member_ptr(estimates->reported, cte))
		return;
	estimates->reported = lappend(estimates->reported, unconstify(char *, cte));
	decision_applied(planning, cte, OPT_ESTIMATES, reason);
}

static List **
columns_of_producer(Estimates *estimates, int plan_id)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(estimates));

	while (list_length(estimates->columns) <= plan_id)
		estimates->columns = lappend(estimates->columns, palloc0(sizeof(List *)));
	MemoryContextSwitchTo(caller);
	return list_nth(estimates->columns, plan_id);
}

/* Fails for a recursion, and for a CTE that modifies data. */
static bool
find_producer(Estimates *estimates, PlannerInfo *root, RangeTblEntry *reader,
			  Producer *producer)
{
	ReadCte cte = cte_read_by(root, reader);

	if (cte.plan == NULL)
		return false;
	*producer = (Producer){
		.name = cte.expr->ctename,
		.query = castNode(Query, cte.expr->ctequery),
		.root = list_nth(root->glob->subroots, cte.plan_id - 1),
		.rows = cte.plan->plan_rows,
		.cost = cte.plan->total_cost,
		.columns = columns_of_producer(estimates, cte.plan_id),
	};
	return !cte.expr->cterecursive && producer->query->commandType == CMD_SELECT;
}

static bool
is_trivial(const Producer *producer)
{
	return producer->rows < TRIVIAL_ROWS && producer->cost < TRIVIAL_COST &&
		   !settings.debug_ignore_costs;
}

/* The level that core is planning, and its subqueries, are among the last. */
static GuidedLevel *
find_guided_level(const Estimates *estimates, const PlannerInfo *root)
{
	for (int i = list_length(estimates->levels) - 1; i >= 0; i--)
	{
		GuidedLevel *level = list_nth(estimates->levels, i);

		if (level->root == root)
			return level;
	}
	return NULL;
}

static void
note_guided_level(Estimates *estimates, PlannerInfo *root, const char *cte)
{
	GuidedLevel *level;

	/* Only a subquery that groups hides its columns from core. */
	if ((root->parse->groupClause == NIL && root->parse->distinctClause == NIL) ||
		find_guided_level(estimates, root) != NULL)
		return;
	level = palloc(sizeof(GuidedLevel));
	*level = (GuidedLevel){.root = root, .cte = cte};
	estimates->levels = lappend(estimates->levels, level);
}

static RelOptInfo *
relation_of(PlannerInfo *root, const RangeTblEntry *rte)
{
	for (int relid = 1; relid < root->simple_rel_array_size; relid++)
	{
		if (root->simple_rte_array[relid] == rte)
			return root->simple_rel_array[relid];
	}
	return NULL;
}

/* Fails unless we have led core to expect more groups than it allows their keys. */
static bool
find_guided_subquery(Estimates *estimates, PlannerInfo *root, RangeTblEntry *rte,
					 Producer *producer)
{
	RelOptInfo *rel;
	GuidedLevel *level;

	if (rte->rtekind != RTE_SUBQUERY || rte->inh || rte->security_barrier ||
		estimates->levels == NIL)
		return false;
	rel = relation_of(root, rte);
	if (rel == NULL || rel->tuples <= DEFAULT_NUM_DISTINCT ||
		(level = find_guided_level(estimates, rel->subroot)) == NULL)
		return false;

	*producer = (Producer){
		.name = level->cte,
		.query = rte->subquery,
		.root = rel->subroot,
		.rows = rel->tuples,
		.cost =
			rel->pathlist != NIL ? ((Path *) linitial(rel->pathlist))->total_cost : 0,
		.columns = &level->columns,
	};
	return true;
}

/* A reader's CTE or a subquery, if we have estimates for it and may give them. */
static bool
find_source(Planning *planning, PlannerInfo *root, RangeTblEntry *rte, Producer *source)
{
	Estimates *estimates = planning->candidate->estimates;

	if (rte->rtekind != RTE_CTE)
		return find_guided_subquery(estimates, root, rte, source);
	return find_producer(estimates, root, rte, source) && !is_trivial(source) &&
		   may_give_estimates(planning, source->name, false);
}

static bool
is_unique_column(Query *query, TargetEntry *column)
{
	Oid equality =
		lookup_type_cache(exprType((Node *) column->expr), TYPECACHE_EQ_OPR)->eq_opr;

	return OidIsValid(equality) &&
		   query_is_distinct_for(query, list_make1_int(column->resno),
								 list_make1_oid(equality));
}

/* The share of a relation's rows that pass its filters on this column alone. */
static Selectivity
own_filter_share(PlannerInfo *root, VariableStatData *column)
{
	List *filters = NIL;
	ListCell *cell;

	foreach(cell, column->rel->baserestrictinfo)
	{
		RestrictInfo *filter = lfirst(cell);
		List *vars = pull_var_clause((Node *) filter->clause, PVC_RECURSE_PLACEHOLDERS);

		if (vars != NIL && list_difference(vars, list_make1(column->var)) == NIL)
			filters = lappend(filters, filter);
	}
	return clauselist_selectivity(root, filters, 0, JOIN_INNER, NULL);
}

static void
forget_slots(Form_pg_statistic statistics, bool keep_histogram)
{
	int16 *kinds = &statistics->stakind1;

	for (int slot = 0; slot < STATISTIC_NUM_SLOTS; slot++)
	{
		if (!keep_histogram || kinds[slot] != STATISTIC_KIND_HISTOGRAM)
			kinds[slot] = 0;
	}
}

/*
 * Grouping keeps the range of a table's values, but not their frequencies, unless there
 * is a group for nearly every row, as there is by its primary key.
 */
static bool
merges_rows(const Producer *producer, const RelOptInfo *table)
{
	return (producer->query->groupClause != NIL ||
			producer->query->distinctClause != NIL) &&
		   fabs(producer->rows - table->rows) > FEW_MERGED * table->rows;
}

static HeapTuple
adjust_statistics(const Producer *producer, VariableStatData *source)
{
	PlannerInfo *root = producer->root;
	HeapTuple tuple = heap_copytuple(source->statsTuple);
	Form_pg_statistic statistics = (Form_pg_statistic) GETSTRUCT(tuple);
	Selectivity share = own_filter_share(root, source);
	bool is_default;
	double passing = get_variable_numdistinct(source, &is_default) * share;
	double present =
		estimate_num_groups(root, list_make1(source->var), producer->rows, NULL, NULL);

	statistics->stadistinct = (float4) clamp_row_est(Min(passing, present));

	if (share < REPRESENTATIVE_SHARE || merges_rows(producer, source->rel))
	{
		forget_slots(statistics, share >= REPRESENTATIVE_SHARE);
		statistics->stanullfrac =
			Min(statistics->stanullfrac, 1 / (statistics->stadistinct + 1));
	}
	return tuple;
}

static ColumnEstimate *
estimate_column(const Producer *producer, AttrNumber attno)
{
	ColumnEstimate *estimate = palloc0(sizeof(ColumnEstimate));
	Query *planned = producer->root->parse;
	Node *expression = (Node *) get_tle_by_resno(planned->targetList, attno)->expr;
	VariableStatData source;

	estimate->attno = attno;
	estimate->questions_left = FREE_QUESTIONS + BUDGET_SHARE * producer->cost /
													(QUESTION_EFFORT * cpu_tuple_cost);
	estimate->is_unique = is_unique_column(
		producer->query, get_tle_by_resno(producer->query->targetList, attno));

	if (producer->query->setOperations != NULL || planned->groupingSets != NIL ||
		!IsA(expression, Var) || ((Var *) expression)->varlevelsup != 0)
		return estimate;

	/*
	 * Core stops at a security barrier, and leaves acl_ok unset if row security
	 * applies or the user may not read the column.
	 */
	check_stack_depth();
	examine_variable(producer->root, expression, 0, &source);
	if (HeapTupleIsValid(source.statsTuple) && source.acl_ok)
		estimate->statistics = adjust_statistics(producer, &source);
	if (source.isunique && !planned->hasTargetSRFs &&
		bms_membership(producer->root->all_baserels) == BMS_SINGLETON)
		estimate->is_unique = true;
	ReleaseVariableStats(source);
	return estimate;
}

/* Without a cache, a chain of CTEs would take exponential time. */
static ColumnEstimate *
cached_column_estimate(Planning *planning, const Producer *producer, AttrNumber attno)
{
	ColumnEstimate *estimate;
	ListCell *cell;

	foreach(cell, *producer->columns)
	{
		estimate = lfirst(cell);
		if (estimate->attno == attno)
			return estimate;
	}

	estimate = estimate_column(producer, attno);
	*producer->columns = lappend(*producer->columns, estimate);
	if (estimate->is_unique || estimate->statistics != NULL)
		report_use(planning, producer->name, because(REASON_COLUMN_STATISTICS));
	return estimate;
}

static void
keep_statistics(HeapTuple statistics)
{
	/* They belong to the cache. */
}

static bool
supply_statistics(PlannerInfo *root, RangeTblEntry *rte, AttrNumber attno,
				  VariableStatData *column)
{
	Planning *planning = current_planning();
	Producer producer;
	MemoryContext caller;
	ColumnEstimate *estimate;

	if (next_stats_hook && next_stats_hook(root, rte, attno, column))
		return true;
	if (attno <= 0 || planning == NULL || planning->candidate->estimates == NULL ||
		!find_source(planning, root, rte, &producer))
		return false;

	/* GEQO plans joins in short-lived contexts. */
	caller =
		MemoryContextSwitchTo(GetMemoryChunkContext(planning->candidate->estimates));
	estimate = cached_column_estimate(planning, &producer, attno);
	if (estimate->is_unique || estimate->statistics != NULL)
		note_guided_level(planning->candidate->estimates, root, producer.name);
	MemoryContextSwitchTo(caller);

	column->isunique |= estimate->is_unique;
	if (estimate->statistics == NULL || estimate->questions_left-- <= 0)
		return false;
	column->statsTuple = estimate->statistics;
	column->freefunc = keep_statistics;
	column->acl_ok = true;
	return true;
}

/* The name of the innermost CTE that core is planning as a producer, or NULL. */
static const char *
enclosing_producer(PlannerInfo *root)
{
	for (root = root->parent_root; root != NULL; root = root->parent_root)
	{
		int planned = list_length(root->cte_plan_ids);

		if (planned < list_length(root->parse->cteList))
			return list_nth_node(CommonTableExpr, root->parse->cteList, planned)
				->ctename;
	}
	return NULL;
}

/* A subquery within a producer matters too: its joins decide the CTE's row count. */
static bool
find_subquery_in_producer(Planning *planning, PlannerInfo *root, RangeTblEntry *rte,
						  Producer *source)
{
	if (rte->rtekind != RTE_SUBQUERY || rte->inh || rte->security_barrier)
		return false;
	*source = (Producer){.name = enclosing_producer(root), .query = rte->subquery};
	return source->name != NULL && may_give_estimates(planning, source->name, true);
}

static void
correct_joins(PlannerInfo *root, RelOptInfo *rel, Index rtindex, RangeTblEntry *rte)
{
	Planning *planning = current_planning();
	Producer source = {0};

	if (next_pathlist_hook)
		next_pathlist_hook(root, rel, rtindex, rte);
	if (planning == NULL || planning->candidate->estimates == NULL ||
		rel->reloptkind != RELOPT_BASEREL || rel->tuples <= 0 ||
		bms_membership(rel->eclass_indexes) != BMS_MULTIPLE)
		return;

	if ((find_source(planning, root, rte, &source) ||
		 find_subquery_in_producer(planning, root, rte, &source)) &&
		correct_join_estimates(root, rel, source.query))
		report_use(planning, source.name, because(REASON_JOIN_STATISTICS));
}

void
estimates_install_hooks(void)
{
	next_stats_hook = get_relation_stats_hook;
	get_relation_stats_hook = supply_statistics;
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = correct_joins;
}
