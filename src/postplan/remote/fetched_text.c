/*
 * fetched_text.c
 *		Whether a plan fetches only such text from foreign servers as stock's does.
 *
 * A SQL_ASCII server may hold bytes that are no text to us, and fetching them is an
 * error.  Rows come a hundred at a time, so here stock may stop before such a row, and
 * a plan that sends the filter may not:
 *
 *		WITH t AS (TABLE legacy) SELECT name FROM t WHERE id % 10 = 0 ... LIMIT 1
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analysis/foreign_tables.h"
#include "analysis/portability.h"
#include "base/foreign_servers.h"
#include "base/plan_walker.h"
#include "executor/reader.h"
#include "postplan/remote/fetched_text.h"
#include "postplan/remote/foreign_scans.h"

typedef struct Walk
{
	PlannedStmt *stmt;
	Bitmapset *visited[2]; /* subplans, by whether they were drained */
	List *scans;
} Walk;

typedef struct Visit
{
	Walk *walk;
	Plan *plan;
	bool drained;
} Visit;

static void visit_plan(Walk *walk, Plan *plan, bool drained);

static bool
drains_child(const Visit *parent, const Plan *child)
{
	const Plan *plan = parent->plan;
	const Join *join = (const Join *) plan;

	switch (nodeTag(plan))
	{
		case T_Hash:
		case T_Sort:
			return true;
		case T_Agg:
			return parent->drained || ((const Agg *) plan)->aggstrategy != AGG_SORTED;
		case T_Limit:
		case T_MergeJoin:
			return false;
		case T_NestLoop:
			return parent->drained &&
				   (child == outerPlan(plan) ||
					(!join->inner_unique &&
					 (join->jointype == JOIN_INNER || join->jointype == JOIN_LEFT)));
		case T_WindowAgg:
			return parent->drained && ((const WindowAgg *) plan)->runCondition == NIL;
		default:
			return parent->drained;
	}
}

static bool
visit_child(Plan **link, void *context)
{
	Visit *parent = context;

	visit_plan(parent->walk, *link, drains_child(parent, *link));
	return false;
}

static void
visit_subplan_once(Walk *walk, int plan_id, bool drained)
{
	if (bms_is_member(plan_id, walk->visited[drained]))
		return;
	walk->visited[drained] = bms_add_member(walk->visited[drained], plan_id);
	visit_plan(walk, *subplan_link(walk->stmt, plan_id), drained);
}

static bool
visit_subplan(SubPlan *subplan, void *context)
{
	if (subplan->subLinkType != CTE_SUBLINK)
		visit_subplan_once(context, subplan->plan_id,
						   subplan->useHashTable ||
							   subplan->subLinkType == EXPR_SUBLINK ||
							   subplan->subLinkType == ARRAY_SUBLINK);
	return false;
}

static void
visit_plan(Walk *walk, Plan *plan, bool drained)
{
	check_stack_depth();
	if (drained && IsA(plan, ForeignScan) &&
		is_postgres_fdw_server(((ForeignScan *) plan)->fs_server))
		walk->scans = lappend(walk->scans, plan);
	if (reader_producer_id(plan) != 0)
		visit_subplan_once(walk, reader_producer_id(plan), drained);
	plan_visit_subplans(walk->stmt, plan, visit_subplan, walk);
	plan_visit_children(plan, visit_child, &(Visit){walk, plan, drained});
}

List *
drained_remote_scans(PlannedStmt *stmt)
{
	Walk walk = {.stmt = stmt};

	visit_plan(&walk, stmt->planTree, true);
	return walk.scans;
}

static Oid
table_of(const PlannedStmt *stmt, Index rtindex)
{
	return rt_fetch(rtindex, stmt->rtable)->relid;
}

static List *
remote_conditions(const ForeignScan *scan)
{
	List *conditions = copyObject(scan->fdw_recheck_quals);

	ChangeVarNodes((Node *) conditions, (int) scan->scan.scanrelid, 1, 0);
	return conditions;
}

/* Is the column fetched by one of stock's scans, in each row that passes these? */
static bool
covers_column(const PlannedStmt *stock, List *scans, Oid table, int column,
			  List *conditions)
{
	List *alternatives = NIL;
	ListCell *cell;

	foreach(cell, scans)
	{
		ForeignScan *scan = lfirst(cell);

		if (scan->scan.scanrelid == 0 ||
			table_of(stock, scan->scan.scanrelid) != table ||
			!list_member_int(remote_columns(scan), column))
			continue;
		if (scan->fdw_recheck_quals == NIL)
			return true;
		alternatives =
			lappend(alternatives, make_ands_explicit(remote_conditions(scan)));
	}
	return alternatives != NIL &&
		   predicate_implied_by(list_make1(make_orclause(alternatives)), conditions,
								false);
}

static List *
tables_of(const PlannedStmt *stmt, const ForeignScan *scan)
{
	List *tables = NIL;

	for (int entry = -1; (entry = bms_next_member(scan->fs_relids, entry)) >= 0;)
	{
		if (rt_fetch(entry, stmt->rtable)->relkind == RELKIND_FOREIGN_TABLE)
			tables = lappend_oid(tables, table_of(stmt, entry));
	}
	return tables;
}

/* The plan does not show which rows a remote join or aggregation reads. */
static bool
covers_tables(const PlannedStmt *stock, List *scans, List *tables)
{
	ListCell *cell;

	foreach(cell, scans)
		tables = list_difference_oid(tables, tables_of(stock, lfirst(cell)));
	return tables == NIL;
}

bool
fetches_more_text(const PlannedStmt *stmt, const ForeignScan *scan,
				  const PlannedStmt *stock, List *drained_in_stock)
{
	ListCell *cell;

	if (!fetches_text(stmt, scan))
		return false;
	if (scan->scan.scanrelid == 0)
		return !covers_tables(stock, drained_in_stock, tables_of(stmt, scan));

	foreach(cell, remote_columns(scan))
	{
		if (is_text_column(stmt, scan, lfirst_int(cell)) &&
			!covers_column(stock, drained_in_stock,
						   table_of(stmt, scan->scan.scanrelid), lfirst_int(cell),
						   remote_conditions(scan)))
			return true;
	}
	return false;
}
