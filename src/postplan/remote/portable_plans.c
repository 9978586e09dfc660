/*
 * portable_plans.c
 *		Whether a plan asks foreign servers for other work on text than stock does.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "analysis/hazard.h"
#include "analysis/portability.h"
#include "base/foreign_servers.h"
#include "base/plan_walker.h"
#include "postplan/remote/fetched_text.h"
#include "postplan/remote/foreign_scans.h"
#include "postplan/remote/portable_plans.h"

static bool
is_sent_by_any(List *scans, Oid server, const char *sql)
{
	ListCell *cell;

	foreach(cell, scans)
	{
		ForeignScan *scan = lfirst(cell);

		if (scan->fs_server == server && strstr(remote_sql(scan), sql) != NULL)
			return true;
	}
	return false;
}

/*
 * A server rejects a character that its encoding lacks, where stock only compares it.
 *
 *		WITH s AS (TABLE latin1) SELECT id FROM s WHERE name = chr(8364) UNION ALL ...
 */
static bool
sends_new_text(const ForeignScan *scan, List *stock_scans)
{
	const char *sql = remote_sql(scan);

	for (const char *next = sql; *next != '\0';)
	{
		size_t length = 0;

		while (IS_HIGHBIT_SET(next[length]))
			length++;
		if (length > 0 &&
			!is_sent_by_any(stock_scans, scan->fs_server, pnstrdup(next, length)))
			return true;
		next += Max(length, 1);
	}
	return scan->fdw_exprs != NIL &&
		   !is_sent_by_any(stock_scans, scan->fs_server, sql) &&
		   has_unportable_value((Node *) scan->fdw_exprs);
}

static bool
may_keep_remote_order(Plan **link, void *context)
{
	if (IsA(*link, Sort) || IsA(*link, Hash))
		return false;
	return IsA(*link, ForeignScan) ||
		   plan_visit_children(*link, may_keep_remote_order, context);
}

/*
 * A server may sort text by another collation than the one that the merge assumes.
 *
 *		SELECT * FROM remote r JOIN t USING (name)
 */
static bool
is_remote_text_merge(Plan **link, void *context)
{
	MergeAppend *append = (MergeAppend *) *link;
	bool by_text = false;
	ListCell *cell;

	foreach(cell, IsA(*link, MergeJoin) ? ((MergeJoin *) *link)->mergeclauses : NIL)
		by_text |= may_be_sent_as_text(linitial(lfirst_node(OpExpr, cell)->args));
	for (int i = 0; IsA(append, MergeAppend) && i < append->numCols; i++)
	{
		TargetEntry *key = list_nth(append->plan.targetlist, append->sortColIdx[i] - 1);

		by_text |= may_be_sent_as_text((Node *) key->expr);
	}
	return by_text && may_keep_remote_order(link, NULL);
}

const Reason *
portability_obstacle(PlannedStmt *stmt, PlannedStmt *stock)
{
	List *scans = postgres_fdw_scans(stmt);
	List *stock_scans;
	ListCell *cell;

	if (scans == NIL)
		return NULL;
	if (statement_visit_plans(stmt, is_remote_text_merge, NULL) &&
		!statement_visit_plans(stock, is_remote_text_merge, NULL))
		return because(REASON_FOREIGN_COLLATION);

	stock_scans = postgres_fdw_scans(stock);
	foreach(cell, scans)
	{
		if (sends_new_text(lfirst(cell), stock_scans))
			return because(REASON_FOREIGN_ENCODING);
	}
	if (fetches_more_text(stmt, scans, stock, stock_scans))
		return because(REASON_FOREIGN_CONVERSION);
	return NULL;
}
