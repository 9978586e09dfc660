/*
 * column_privileges.c
 *		Having a foreign server check the columns that we no longer fetch.
 *
 * A server checks privileges on the columns that its query names.  If the remote role
 * may not read "salary", this fails on stock, and pruning must not let it succeed:
 *
 *		WITH s AS (SELECT * FROM staff) SELECT a.id FROM s a JOIN s b ON b.id = a.boss
 *
 * So a query that takes the place of one of stock's names the columns that it has lost,
 * in a condition that is tested once and reads no row:
 *
 *		SELECT * FROM (SELECT id, boss FROM public.staff) q
 *		WHERE NOT EXISTS (SELECT salary FROM public.staff WHERE false)
 *
 * Only stock's own plan says which those are, since core prunes columns too.  Unlike a
 * condition in the Query, this form also leaves index-only scans and estimates alone.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "base/compat.h"
#include "commands/defrem.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/foreign_servers.h"
#include "postplan/remote/column_privileges.h"
#include "postplan/remote/foreign_scans.h"

/* One table in one remote query. */
typedef struct TableAccess
{
	ForeignScan *scan;
	Oid table;
	Oid user; /* whose mapping is used; invalid for the current user */
	Bitmapset
		*columns; /* some of those that the query names, and all that it returns */
} TableAccess;

static Bitmapset *
add_all_columns(Bitmapset *columns, Oid table)
{
	Relation relation = table_open(table, NoLock);

	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
	{
		if (!TupleDescAttr(RelationGetDescr(relation), i)->attisdropped)
			columns = bms_add_member(columns, i + 1);
	}
	table_close(relation, NoLock);
	return columns;
}

static Bitmapset *
named_columns(const ForeignScan *scan, int rtindex, Oid table)
{
	Bitmapset *used = NULL;
	Bitmapset *columns = NULL;
	ListCell *cell;

	pull_varattnos((Node *) list_make2(scan->fdw_scan_tlist, scan->fdw_recheck_quals),
				   rtindex, &used);
	for (int bit = -1; (bit = bms_next_member(used, bit)) >= 0;)
	{
		int column = bit + FirstLowInvalidHeapAttributeNumber;

		if (column > 0)
			columns = bms_add_member(columns, column);
		else if (column == InvalidAttrNumber)
			columns = add_all_columns(columns, table);
	}
	foreach(cell, scan->scan.scanrelid != 0 ? remote_columns(scan) : NIL)
	{
		if (lfirst_int(cell) > 0)
			columns = bms_add_member(columns, lfirst_int(cell));
	}
	return columns;
}

/* Each is good for one match, since pruning can make one query look like another. */
static bool
remove_match(const ForeignScan *scan, List **others)
{
	ListCell *cell;

	foreach(cell, *others)
	{
		ForeignScan *other = lfirst(cell);

		if (other->fs_server == scan->fs_server &&
			strcmp(remote_sql(other), remote_sql(scan)) == 0)
		{
			*others = list_delete_cell(*others, cell);
			return true;
		}
	}
	return false;
}

/* The TableAccesses of those of a plan's scans that the other plan does not have. */
static List *
differing_accesses(const PlannedStmt *stmt, List *scans, List *others)
{
	List *unmatched = list_copy(others);
	List *accesses = NIL;
	ListCell *cell;

	foreach(cell, scans)
	{
		ForeignScan *scan = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (scan->operation != CMD_SELECT || remove_match(scan, &unmatched))
			continue;
		for (int entry = -1; (entry = bms_next_member(scan->fs_relids, entry)) >= 0;)
		{
			RangeTblEntry *rte = rt_fetch(entry, stmt->rtable);
			TableAccess *access;

			if (rte->relkind != RELKIND_FOREIGN_TABLE)
				continue;
			access = palloc(sizeof(TableAccess));
			*access = (TableAccess){scan, rte->relid, foreign_scan_user(scan, rte),
									named_columns(scan, entry, rte->relid)};
			accesses = lappend(accesses, access);
		}
	}
	return accesses;
}

/* The name that an option gives on the server, or else the local one; quoted. */
static const char *
remote_name(List *options, const char *option, const char *local_name)
{
	ListCell *cell;

	foreach(cell, options)
	{
		if (strcmp(lfirst_node(DefElem, cell)->defname, option) == 0)
			return quote_identifier(defGetString(lfirst(cell)));
	}
	return quote_identifier(local_name);
}

static void
name_columns(ForeignScan *scan, Oid table, const Bitmapset *columns)
{
	List *options = GetForeignTable(table)->options;
	StringInfoData names;

	initStringInfo(&names);
	for (int column = -1; (column = bms_next_member(columns, column)) >= 0;)
		appendStringInfo(
			&names, "%s%s", names.len > 0 ? ", " : "",
			remote_name(GetForeignColumnOptions(table, (AttrNumber) column),
						"column_name", get_attname(table, (AttrNumber) column, false)));

	set_remote_sql(
		scan,
		psprintf(
			"SELECT * FROM (%s) q WHERE NOT EXISTS (SELECT %s FROM %s.%s WHERE false)",
			remote_sql(scan), names.data,
			remote_name(options, "schema_name",
						get_namespace_name(get_rel_namespace(table))),
			remote_name(options, "table_name", get_rel_name(table))));
}

void
keep_remote_column_checks(PlannedStmt *chosen, PlannedStmt *stock)
{
	List *scans = postgres_fdw_scans(chosen);
	List *stock_scans = scans != NIL ? postgres_fdw_scans(stock) : NIL;
	List *replaced = differing_accesses(stock, stock_scans, scans);
	ListCell *ours;
	ListCell *stocks;

	foreach(ours, differing_accesses(chosen, scans, stock_scans))
	{
		TableAccess *access = lfirst(ours);
		Bitmapset *lost = NULL;

		CHECK_FOR_INTERRUPTS();
		foreach(stocks, replaced)
		{
			TableAccess *original = lfirst(stocks);

			/* A view's owner may be able to read what the current user may not. */
			if (original->table == access->table && original->user == access->user)
				lost = bms_add_members(lost, original->columns);
		}
		lost = bms_del_members(lost, access->columns);
		if (!bms_is_empty(lost))
			name_columns(access->scan, access->table, lost);
	}
}
