/*
 * foreign_scans.c
 *		Other ways to read a foreign table than the one in the finished plan.
 *
 * We write no remote SQL.  To have a server apply other conditions, we plan a query
 * of that one table, and take over what postgres_fdw makes of it.
 */
#include "postgres.h"

#include "base/compat.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/planner.h"
#include "parser/parsetree.h"
#include "postplan/plan_copy.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analysis/foreign_tables.h"
#include "base/foreign_servers.h"
#include "base/plan_walker.h"
#include "postplan/plan_tools.h"
#include "postplan/remote/foreign_scans.h"

/* postgres_fdw's charges for a query and for a row; before 17 the second is less. */
#define FDW_STARTUP_COST 100.0
#define FDW_TUPLE_COST 0.2

static RangeTblEntry *
entry_of(PlanEdit *edit, const ForeignScan *scan)
{
	return rt_fetch(scan->scan.scanrelid, edit->stmt->rtable);
}

/*
 * A finished plan has no other trace of what follows the remote query's WHERE.  A
 * literal may have these words too, which at worst leaves the scan as it is.
 */
static bool
has_clause(const ForeignScan *scan, const char *words)
{
	return strstr(remote_sql(scan), words) != NULL;
}

static bool
collect_scan(Plan **link, void *context)
{
	List **scans = context;

	if (IsA(*link, ForeignScan) &&
		is_postgres_fdw_server(((ForeignScan *) *link)->fs_server))
		*scans = lappend(*scans, *link);
	return false;
}

List *
postgres_fdw_scans(PlannedStmt *stmt)
{
	List *scans = NIL;

	statement_visit_plans(stmt, collect_scan, &scans);
	return scans;
}

List *
remote_scans(PlanEdit *edit, Plan *plan)
{
	List *scans = NIL;
	ListCell *cell;

	if (IsA(plan, ForeignScan))
		scans = list_make1(plan);
	else if (IsA(plan, Append))
		scans = ((Append *) plan)->appendplans;
	else if (IsA(plan, MergeAppend))
		scans = ((MergeAppend *) plan)->mergeplans;

	foreach(cell, scans)
	{
		ForeignScan *scan = lfirst(cell);

		if (!IsA(scan, ForeignScan) || scan->scan.scanrelid == 0 ||
			scan->operation != CMD_SELECT || scan->fdw_scan_tlist != NIL ||
			scan->scan.plan.initPlan != NIL)
			return NIL;
	}
	return plan->initPlan == NIL ? scans : NIL;
}

bool
remote_size_is_known(PlanEdit *edit, Plan *input)
{
	ListCell *cell;

	foreach(cell, remote_scans(edit, input))
	{
		if (!foreign_size_is_known(entry_of(edit, lfirst(cell))->relid))
			return false;
	}
	return true;
}

bool
remote_work_is_known(PlanEdit *edit, Plan *input)
{
	ListCell *cell;

	foreach(cell, remote_scans(edit, input))
	{
		RangeTblEntry *table = entry_of(edit, lfirst(cell));

		if ((foreign_read_hazards(table) & HAZARD_OPAQUE) &&
			!uses_remote_estimates(table->relid))
			return false;
	}
	return true;
}

double
remote_work_in_rows(PlanEdit *edit, Plan *input)
{
	Cost on_servers = input->total_cost -
					  list_length(remote_scans(edit, input)) * FDW_STARTUP_COST -
					  input->plan_rows * FDW_TUPLE_COST;

	return Max(input->plan_rows, in_tuple_costs(on_servers) / REMOTE_ROW_COST);
}

static bool
changes(PlanEdit *edit, Node *expression)
{
	return !bms_is_subset(expression_params(expression), edit->constant_params);
}

bool
sends_changing_value(PlanEdit *edit, Plan *input)
{
	ListCell *cell;

	foreach(cell, remote_scans(edit, input))
	{
		if (changes(edit, (Node *) lfirst_node(ForeignScan, cell)->fdw_exprs))
			return true;
	}
	return false;
}

/* SELECT the scan's columns, and any others, FROM its table WHERE conditions */
static Query *
make_query(PlanEdit *edit, const ForeignScan *scan, List *others, List *conditions)
{
	RangeTblEntry *table = copyObject(entry_of(edit, scan));
	RangeTblRef *reference = makeNode(RangeTblRef);
	Query *query = makeNode(Query);
	List *columns = copyObject(others);
	ListCell *cell;

	foreach(cell, remote_columns(scan))
	{
		Var *column = makeVar((int) scan->scan.scanrelid, (AttrNumber) lfirst_int(cell),
							  InvalidOid, -1, InvalidOid, 0);

		get_atttypetypmodcoll(table->relid, column->varattno, &column->vartype,
							  &column->vartypmod, &column->varcollid);
		columns = lappend(columns, column);
	}
	foreach(cell, columns)
		query->targetList =
			lappend(query->targetList,
					makeTargetEntry(lfirst(cell), foreach_current_index(cell) + 1, NULL,
									false));

	query->commandType = CMD_SELECT;
	query->jointree =
		makeFromExpr(NIL, (Node *) make_ands_explicit(copyObject(conditions)));
	ChangeVarNodes((Node *) query, (int) scan->scan.scanrelid, 1, 0);
	reference->rtindex = 1;
	query->jointree->fromlist = list_make1(reference);
	add_table_of_foreign_scan(query, table, scan);
	return query;
}

/* A copy of the scan, for which the server applies just these conditions; or NULL. */
static ForeignScan *
replan_scan(PlanEdit *edit, const ForeignScan *scan, List *columns, List *conditions)
{
	Query *query = make_query(edit, scan, columns, conditions);
	ForeignScan *model = (ForeignScan *) standard_planner(query, "", 0, NULL)->planTree;
	ForeignScan *copy;

	if (!IsA(model, ForeignScan) || model->scan.plan.qual != NIL)
		return NULL;

	copy = (ForeignScan *) copy_plan(edit, &scan->scan.plan);
	copy->fdw_private = model->fdw_private;
	copy->fdw_exprs = model->fdw_exprs;
	copy->fdw_recheck_quals = copyObject(conditions);
	copy->scan.plan.startup_cost = model->scan.plan.startup_cost;
	copy->scan.plan.total_cost = model->scan.plan.total_cost;
	copy->scan.plan.plan_rows = model->scan.plan.plan_rows;
	plan_add_params(&copy->scan.plan, expression_params((Node *) conditions));
	return copy;
}

/* The only scan, or an Append like the input's, which prunes no partition. */
static Plan *
combine_scans(PlanEdit *edit, Plan *input, List *scans)
{
	Append *append;
	ListCell *cell;

	if (IsA(input, ForeignScan))
		return linitial(scans);

	append = makePlanLike(edit, Append, &(Plan){.plan_width = input->plan_width});
	append->plan.targetlist =
		passthrough_target_list(((Plan *) linitial(scans))->targetlist, OUTER_VAR);
	append->appendplans = scans;
	append->first_partial_plan = list_length(scans);
	append->apprelids = IsA(input, Append) ? ((Append *) input)->apprelids
										   : ((MergeAppend *) input)->apprelids;
	clear_partition_pruning(append);

	foreach(cell, scans)
	{
		Plan *scan = lfirst(cell);

		append->nasyncplans += scan->async_capable;
		append->plan.total_cost += scan->total_cost;
		append->plan.plan_rows += scan->plan_rows;
		plan_add_params(&append->plan, scan->extParam);
	}
	return &append->plan;
}

/*
 * Here it would be tested on rows that the server's index may have kept from it.  An
 * operand without columns, like "$1 + 1", the server computes for every query.
 *
 *		SELECT (SELECT id FROM remote r WHERE r.k = t.k AND 60 / r.d = t.n) FROM t
 */
static bool
may_raise_locally(Node *condition)
{
	ListCell *cell;

	if (!is_opclause(condition) || node_hazards(condition, HAZARD_RAISES))
		return expression_hazards(condition, HAZARD_RAISES) != 0;

	foreach(cell, ((OpExpr *) condition)->args)
	{
		if (contain_var_clause(lfirst(cell)) &&
			expression_hazards(lfirst(cell), HAZARD_RAISES))
			return true;
	}
	return false;
}

/*
 * Why a query with other conditions cannot stand in for the scan's, or NULL.
 *
 *		SELECT (SELECT id FROM remote r WHERE r.k = t.k LIMIT 1) FROM t
 */
static const Reason *
replanning_obstacle(PlanEdit *edit, const ForeignScan *scan)
{
	if (!is_postgres_fdw_table(entry_of(edit, scan)->relid))
		return because(REASON_FOREIGN_WRAPPER);
	if (has_clause(scan, " LIMIT ") || has_clause(scan, " OFFSET "))
		return because_of(REASON_FOREIGN_QUERY, "applies a LIMIT or OFFSET");
	return NULL;
}

/* Why the server must go on applying conditions that have changing values, or NULL. */
static const Reason *
recall_obstacle(PlanEdit *edit, const ForeignScan *scan, List *conditions)
{
	const Reason *obstacle = replanning_obstacle(edit, scan);
	ListCell *cell;

	if (obstacle != NULL)
		return obstacle;
	if (has_clause(scan, " ORDER BY "))
		return because_of(REASON_FOREIGN_QUERY, "sorts the rows");
	if (expression_hazards((Node *) conditions, HAZARD_COLLATES))
		return blame_in_plan(because(REASON_FOREIGN_COLLATION), edit->stmt, NULL,
							 (Node *) conditions);
	foreach(cell, conditions)
	{
		if (may_raise_locally(lfirst(cell)))
			return blame_in_plan(because(REASON_CONDITION_MAY_RAISE), edit->stmt, NULL,
								 lfirst(cell));
	}
	return NULL;
}

static const Reason *
split_remote_scan(PlanEdit *edit, ForeignScan *scan, SplitScan *split)
{
	Plan *plan = &scan->scan.plan;
	TableScan local = {scan->scan.scanrelid, plan->targetlist, plan->qual};
	List *kept = NIL;
	List *recalled = NIL;
	Plan *whole;
	ListCell *cell;

	if (sends_changing_value(edit, plan))
	{
		const Reason *obstacle;

		foreach(cell, scan->fdw_recheck_quals)
		{
			List **list = changes(edit, lfirst(cell)) ? &recalled : &kept;

			*list = lappend(*list, lfirst(cell));
		}
		if ((obstacle = recall_obstacle(edit, scan, recalled)) != NULL)
			return obstacle;

		local.conditions = list_concat_copy(recalled, plan->qual);
		whole = (Plan *) replan_scan(edit, scan, pull_var_clause((Node *) recalled, 0),
									 kept);
		if (whole == NULL)
			return because_of(REASON_FOREIGN_QUERY,
							  "cannot apply the other conditions alone");
	}
	else
		whole = copy_plan(edit, plan);

	return split_scan(&local, whole, edit->constant_params, split)
			   ? NULL
			   : said_of("its scan", because(REASON_NOT_REPEATABLE));
}

const Reason *
split_remote_input(PlanEdit *edit, Plan *input, SplitScan *split)
{
	List *wholes = NIL;
	ListCell *cell;

	foreach(cell, remote_scans(edit, input))
	{
		SplitScan part;
		const Reason *obstacle = split_remote_scan(edit, lfirst(cell), &part);

		if (obstacle != NULL)
			return obstacle;
		if (wholes != NIL && !(equal(part.conditions, split->conditions) &&
							   equal(part.targetlist, split->targetlist)))
			return because_of(
				REASON_FOREIGN_QUERY,
				"is asked for different conditions or columns in each part");
		*split = part;
		wholes = lappend(wholes, part.scan);
	}
	split->scan = combine_scans(edit, input, wholes);
	return NULL;
}

Plan *
restrict_remote_input(PlanEdit *edit, Plan *input, Expr *condition)
{
	List *restricted = NIL;
	ListCell *cell;

	foreach(cell, remote_scans(edit, input))
	{
		ForeignScan *scan = lfirst(cell);
		Node *own = substitute_columns((Node *) condition, OUTER_VAR,
									   scan->scan.plan.targetlist);

		if (replanning_obstacle(edit, scan) != NULL)
			return NULL;

		/* The server would compute this ahead of the conditions that stay with us. */
		if (expression_hazards(own, HAZARD_RAISES | HAZARD_COLLATES))
			return NULL;

		scan = replan_scan(edit, scan, NIL,
						   lappend(list_copy(scan->fdw_recheck_quals), own));
		if (scan == NULL)
			return NULL;
		restricted = lappend(restricted, scan);
	}
	return combine_scans(edit, input, restricted);
}
