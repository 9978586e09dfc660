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
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "analysis/foreign_tables.h"
#include "analysis/portability.h"
#include "base/foreign_servers.h"
#include "postplan/remote/fetched_text.h"
#include "postplan/remote/foreign_scans.h"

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

static bool
covers_scan(const PlannedStmt *stock, List *scans, const PlannedStmt *stmt,
			const ForeignScan *scan)
{
	ListCell *cell;

	if (scan->scan.scanrelid == 0)
		return covers_tables(stock, scans, tables_of(stmt, scan));

	foreach(cell, remote_columns(scan))
	{
		if (is_text_column(stmt, scan, lfirst_int(cell)) &&
			!covers_column(stock, scans, table_of(stmt, scan->scan.scanrelid),
						   lfirst_int(cell), remote_conditions(scan)))
			return false;
	}
	return true;
}

/*
 * The text that a scan asks for is taken to be convertible even if an empty join or a
 * reader that never starts keeps the scan from running.  So its fullest reading counts.
 */
static List *
scans_read_as_far_as(const PlanContext *context, List *scans, Reading reading)
{
	List *result = NIL;
	ListCell *cell;

	foreach(cell, scans)
	{
		if (node_context(context, lfirst(cell))->fullest_reading >= reading)
			result = lappend(result, lfirst(cell));
	}
	return result;
}

bool
fetches_more_text(const PlannedStmt *stmt, List *scans, PlannedStmt *stock,
				  List *stock_scans)
{
	PlanContext *context = find_plan_context(stock, NULL);
	List *complete = scans_read_as_far_as(context, stock_scans, READ_TO_END);
	List *complete_with_statement =
		scans_read_as_far_as(context, stock_scans, READ_LIKE_STATEMENT);
	Reading reading = READ_TO_END;
	ListCell *cell;

	foreach(cell, scans)
	{
		ForeignScan *scan = lfirst(cell);

		if (!fetches_text(stmt, scan) || covers_scan(stock, complete, stmt, scan))
			continue;
		if (!covers_scan(stock, complete_with_statement, stmt, scan))
			return true;
		reading = READ_LIKE_STATEMENT;
	}
	return !reading_reaches_end(reading);
}
