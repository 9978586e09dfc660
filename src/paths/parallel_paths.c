/*
 * parallel_paths.c
 *		Offering core paths on which it can build a parallel plan above a reader.
 */
#include "postgres.h"

#include "base/compat.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "optimizer/prep.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/settings.h"
#include "context/decision.h"
#include "cost/parallel_cost.h"
#include "paths/parallel_paths.h"
#include "paths/parallel_safety.h"

/* With fewer rows, the costs that core misses cannot add up to a worker's start. */
#define FEW_ROWS 100

/* With the work of this many launches of workers, core wants them by itself. */
#define CLEAR_GAIN 4

static set_rel_pathlist_hook_type next_pathlist_hook;

static bool
is_reader(const RangeTblEntry *rte)
{
	return rte->rtekind == RTE_CTE && !rte->self_reference;
}

static List *
live_arms(PlannerInfo *root, const RelOptInfo *parent)
{
	List *arms = NIL;
	ListCell *cell;

	foreach(cell, root->append_rel_list)
	{
		AppendRelInfo *link = lfirst(cell);
		RelOptInfo *arm = root->simple_rel_array[link->child_relid];

		if (link->parent_relid == parent->relid && arm != NULL && !IS_DUMMY_REL(arm))
			arms = lappend(arms, arm);
	}
	return arms;
}

/* The relation if it is a reader, or the readers among the arms of a UNION ALL. */
static List *
find_readers(PlannerInfo *root, RelOptInfo *rel)
{
	RangeTblEntry *rte = planner_rt_fetch(rel->relid, root);
	List *readers = NIL;
	ListCell *cell;

	if (is_reader(rte))
		return list_make1(rel);
	if (rte->rtekind != RTE_SUBQUERY || !rte->inh)
		return NIL;

	check_stack_depth();
	foreach(cell, live_arms(root, rel))
		readers = list_concat(readers, find_readers(root, lfirst(cell)));
	return readers;
}

/* Core's path, unless another extension has replaced it. */
static Path *
serial_path(const RelOptInfo *reader)
{
	ListCell *cell;

	foreach(cell, reader->pathlist)
	{
		Path *path = lfirst(cell);

		if (path->pathtype == T_CteScan)
			return path;
	}
	return NULL;
}

/* Could a hash join or a lookup serve one of its joins? */
static bool
has_hashable_join(const RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, rel->joininfo)
	{
		RestrictInfo *condition = lfirst(cell);

		if (OidIsValid(condition->hashjoinoperator) ||
			(is_notclause(condition->clause) &&
			 IsA(get_notclausearg(condition->clause), DistinctExpr)))
			return true;
	}
	return rel->has_eclass_joins;
}

/* What running a reader below a Gather changes. */
typedef struct ReaderWork
{
	Cost publishing;
	Cost shared;	/* what the processes divide among them, of the serial cost */
	Cost uncounted; /* the part of that, and of the work above, that core misses */
} ReaderWork;

static ReaderWork
reader_work(PlannerInfo *root, RelOptInfo *reader)
{
	List *cheap = NIL;
	List *costly = NIL;
	Node *columns = (Node *) reader->reltarget->exprs;
	ReaderWork work;
	Plan *producer;
	double published;
	ListCell *cell;

	reader_cte(root, reader, &producer);
	foreach(cell, reader->baserestrictinfo)
	{
		RestrictInfo *condition = lfirst(cell);

		if (is_cheap_condition(producer, (Node *) condition->clause))
			cheap = lappend(cheap, condition);
		else
			costly = lappend(costly, condition->clause);
	}
	published =
		reader->tuples * clauselist_selectivity(root, cheap, 0, JOIN_INNER, NULL);

	work.publishing =
		published * publishing_cost(producer, (Node *) list_make2(costly, columns));
	work.shared = published * row_cost(producer, (Node *) costly);
	work.uncounted = published * uncounted_cost(producer, (Node *) costly);
	if (!level_has_joins(root))
	{
		Cost above =
			reader->rows * uncounted_cost(producer, (Node *) root->processed_tlist);

		work.shared += above;
		work.uncounted += above;
	}
	return work;
}

/* What the level spends on each row that comes out of its joins. */
static Cost
result_cost_per_row(PlannerInfo *root)
{
	AggClauseCosts aggregates = {0};
	Cost cost = cpu_operator_cost;
	ListCell *cell;

	foreach(cell, root->processed_tlist)
	{
		Node *expression = (Node *) lfirst_node(TargetEntry, cell)->expr;
		QualCost column = {0};

		if (!IsA(expression, Var))
			cost_qual_eval_node(&column, expression, root);
		cost += column.per_tuple;
	}
	if (root->parse->hasAggs)
		get_agg_clause_costs(root, AGGSPLIT_SIMPLE, &aggregates);
	return cost + aggregates.transCost.per_tuple;
}

/* A generous guess at the work that processes could share if they split the item. */
static Cost
shareable_work(PlannerInfo *root, RelOptInfo *item, List *readers)
{
	Cost work = ((Path *) linitial(item->pathlist))->total_cost;
	double rows = item->rows;
	ListCell *cell;

	/* Every statement with a reader gets here, and most read just a few rows. */
	foreach(cell, item->tuples >= FEW_ROWS || item->rows >= FEW_ROWS ? readers : NIL)
		work += reader_work(root, lfirst(cell)).uncounted;

	for (int i = 1; i < root->simple_rel_array_size; i++)
	{
		RelOptInfo *other = root->simple_rel_array[i];

		if (other == NULL || other == item || other->reloptkind != RELOPT_BASEREL)
			continue;
		work += other->pages * seq_page_cost + other->tuples * cpu_tuple_cost;
		rows = has_hashable_join(item) ? Max(rows, other->rows)
									   : clamp_row_est(rows * other->rows);
	}

	return work + rows * result_cost_per_row(root);
}

/*
 * Core charges the serial path for every condition on every row, and too little
 * for some functions.  What matters is the difference between the paths, so the
 * partial one is priced from that.
 */
static void
add_partial_reader(PlannerInfo *root, RelOptInfo *reader, const Path *serial,
				   int workers)
{
	ReaderWork work = reader_work(root, reader);
	Path *path = makeNode(Path);

	*path = *serial;
	path->parallel_aware = path->parallel_safe = true;
	path->parallel_workers = workers;
	path->pathkeys = NIL;
	path->rows = clamp_row_est(serial->rows / process_count(workers));
	if (settings.debug_ignore_costs)
		path->total_cost = 0;
	else
		path->total_cost = Max(
			serial->total_cost - parallel_saving(work.shared, work.publishing, workers),
			0);
	path->startup_cost = Min(serial->startup_cost + work.publishing +
								 2 * cpu_tuple_cost * reader->tuples,
							 path->total_cost);
	add_partial_path(reader, path);
}

static bool
is_shared_heap(const RangeTblEntry *rte)
{
	return rte->rtekind == RTE_RELATION && rte->tablesample == NULL &&
		   (rte->relkind == RELKIND_RELATION || rte->relkind == RELKIND_MATVIEW) &&
		   get_rel_persistence(rte->relid) != RELPERSISTENCE_TEMP;
}

static Path *
partial_subquery_path(PlannerInfo *root, RelOptInfo *rel)
{
	List *paths = fetch_upper_rel(rel->subroot, UPPERREL_FINAL, NULL)->partial_pathlist;

	if (paths == NIL)
		return NULL;
	return (Path *) create_subqueryscan_path(root, rel, linitial(paths), false, NIL,
											 NULL);
}

/*
 * On finding a reader among the arms of a UNION ALL, core gave up on all of them.
 * So the others need their partial paths from us too.
 */
static bool
add_partial_paths(PlannerInfo *root, RelOptInfo *rel, int workers)
{
	RangeTblEntry *rte = planner_rt_fetch(rel->relid, root);
	List *arms = rte->inh ? live_arms(root, rel) : NIL;
	Path *path = NULL;
	ListCell *cell;

	if (!bms_is_empty(rel->lateral_relids) || !rel_is_parallel_safe(root, rel))
		return false;
	check_stack_depth();
	foreach(cell, arms)
	{
		if (!add_partial_paths(root, lfirst(cell), workers))
			return false;
	}

	rel->consider_parallel = true;
	if (rte->inh)
		add_paths_to_append_rel(root, rel, arms);
	else if (is_reader(rte) && serial_path(rel) != NULL)
		add_partial_reader(root, rel, serial_path(rel), workers);
	else if (rte->rtekind == RTE_SUBQUERY)
		path = partial_subquery_path(root, rel);
	else if (is_shared_heap(rte) && rel->rel_parallel_workers != 0)
		path = create_seqscan_path(root, rel, NULL, workers);

	if (path != NULL)
		add_partial_path(rel, path);
	rel->consider_parallel = rel->partial_pathlist != NIL;
	return rel->consider_parallel;
}

/*
 * A reader that gives every process all rows is for the inner side of a nested
 * loop.  For an equijoin it would mean a hash table or an index in each process,
 * where a partial reader fills one that they share.  And in a subplan it would
 * let core call the subplan in workers, which cannot publish anything.
 */
static void
allow_replicated_reader(PlannerInfo *root, RelOptInfo *rel)
{
	Path *serial = serial_path(rel);

	if (serial != NULL && serial->pathkeys == NIL && level_has_joins(root) &&
		!has_hashable_join(rel) && !within_subplan(root))
		serial->parallel_safe = true;
}

/*
 * Where core must not plan a Gather, or would not, a costly filter may still get one
 * in the finished plan.  The mark has no effect on core, since the relation is not
 * considered for parallelism, and the level returns some other path than this.
 */
static bool
allow_parallel_filter(Planning *planning, PlannerInfo *root, RelOptInfo *rel)
{
	Path *serial = serial_path(rel);

	if (serial == NULL || rel->baserestrictinfo == NIL ||
		!(level_has_joins(root) || root->parse->hasAggs || root->sort_pathkeys != NIL))
		return false;
	serial->parallel_safe = reader_may_have_gather(planning, root, rel);
	return serial->parallel_safe;
}

static bool
may_be_underestimated(PlannerInfo *root, const RelOptInfo *item)
{
	Plan *producer;

	if (item->rtekind != RTE_CTE || item->baserestrictinfo == NIL)
		return false;
	reader_cte(root, item, &producer);
	return possible_rows(producer) > producer->plan_rows &&
		   !is_cheap_condition(producer, (Node *) extract_actual_clauses(
											 item->baserestrictinfo, false));
}

static bool
is_inequality(const Expr *clause)
{
	Oid estimator =
		is_opclause(clause) ? get_oprjoin(((const OpExpr *) clause)->opno) : InvalidOid;

	return estimator == F_SCALARLTJOINSEL || estimator == F_SCALARLEJOINSEL ||
		   estimator == F_SCALARGTJOINSEL || estimator == F_SCALARGEJOINSEL;
}

/*
 * Workers would only divide this quadratic join among them, and below a Gather it could
 * not change over to a running aggregate.
 *
 *		SELECT a.day, sum(b.x) FROM c a JOIN c b ON b.day <= a.day GROUP BY a.day
 */
static bool
may_be_running_total(PlannerInfo *root, const RelOptInfo *item)
{
	ListCell *cell;

	if (!settings.enable_running || item->rtekind != RTE_CTE || !root->parse->hasAggs ||
		root->parse->groupClause == NIL)
		return false;
	foreach(cell, item->joininfo)
	{
		RestrictInfo *condition = lfirst(cell);
		int left;
		int right;

		if (is_inequality(condition->clause) &&
			bms_get_singleton_member(condition->left_relids, &left) &&
			bms_get_singleton_member(condition->right_relids, &right) &&
			planner_rt_fetch(left, root)->rtekind == RTE_CTE &&
			planner_rt_fetch(right, root)->rtekind == RTE_CTE)
			return true;
	}
	return false;
}

static const Reason *
offer_paths(Planning *planning, PlannerInfo *root, RelOptInfo *item, List *readers)
{
	const Reason *obstacle;
	Cost work;

	if (!settings.enable_parallel)
		return because_of(REASON_SETTING_OFF, "enable_parallel");
	if (!root->glob->parallelModeOK)
		return because(REASON_NO_WORKERS);
	if (planning->original == NULL)
		return because(REASON_IN_SQL_FUNCTION);
	if (may_be_running_total(root, item))
		return because(REASON_SERIAL_IS_FASTER);

	work = shareable_work(root, item, readers);
	if (work < CLEAR_GAIN * parallel_setup_cost && !settings.debug_ignore_costs &&
		may_be_underestimated(root, item) && pinning_reason(planning) == NULL &&
		allow_parallel_filter(planning, root, item))
		return NULL;
	if (work < parallel_setup_cost && !settings.debug_ignore_costs)
		return because(REASON_TOO_LITTLE_WORK);
	if (pinning_reason(planning) != NULL)
		return pinning_reason(planning);

	obstacle = parallel_obstacle(planning, root, item, readers);
	if (obstacle != NULL)
	{
		if (is_in_join(root))
			allow_parallel_filter(planning, root, item);
		return obstacle;
	}
	if (!add_partial_paths(root, item, worker_count(work)))
		return because(REASON_NOT_PARTIAL);
	allow_replicated_reader(root, item);
	planning->candidate->is_guided = true;
	return NULL;
}

static void
note_refusal(Planning *planning, PlannerInfo *root, RelOptInfo *reader,
			 const Reason *obstacle)
{
	RangeTblEntry *rte = planner_rt_fetch(reader->relid, root);
	const Path *serial = serial_path(reader);

	decision_refused(planning, rte->ctename, OPT_PARALLEL,
					 prefaced(serial && serial->parallel_safe
								  ? "the joins of reader %s are serial: "
								  : "reader %s is serial: ",
							  quote_identifier(rte->eref->aliasname), obstacle));
}

static void
consider_parallel_readers(PlannerInfo *root, RelOptInfo *rel, Index rtindex,
						  RangeTblEntry *rte)
{
	Planning *planning = current_planning();
	const Reason *obstacle;
	List *readers;
	ListCell *cell;

	if (next_pathlist_hook)
		next_pathlist_hook(root, rel, rtindex, rte);
	if (planning == NULL || rte->rtekind == RTE_RELATION ||
		rel->reloptkind != RELOPT_BASEREL || IS_DUMMY_REL(rel))
		return;

	readers = find_readers(root, rel);
	if (readers == NIL)
		return;

	obstacle = offer_paths(planning, root, rel, readers);
	foreach(cell, obstacle && planning->wants_refusals ? readers : NIL)
		note_refusal(planning, root, lfirst(cell), obstacle);
}

void
parallel_paths_install_hook(void)
{
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = consider_parallel_readers;
}
