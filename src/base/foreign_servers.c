/*
 * foreign_servers.c
 *		What the catalogs and a plan say about postgres_fdw.
 */
#include "postgres.h"

#include "commands/defrem.h"
#include "foreign/fdwapi.h"
#include "foreign/foreign.h"
#include "utils/lsyscache.h"

#include "base/foreign_servers.h"

/* The first items of postgres_fdw's fdw_private, which no header declares. */
typedef enum RemoteQueryField
{
	REMOTE_SQL,		/* String */
	REMOTE_COLUMNS, /* IntList: the table's columns that it selects */
} RemoteQueryField;

bool
server_has_handler(Oid server_id, const char *name)
{
	ForeignServer *server = GetForeignServer(server_id);
	char *handler = get_func_name(GetForeignDataWrapper(server->fdwid)->fdwhandler);

	return handler != NULL && strcmp(handler, name) == 0;
}

bool
is_postgres_fdw_server(Oid server)
{
	return server_has_handler(server, "postgres_fdw_handler");
}

bool
is_postgres_fdw_table(Oid table)
{
	return is_postgres_fdw_server(GetForeignServerIdByRelId(table));
}

DefElem *
foreign_table_option(Oid table, const char *name)
{
	ForeignTable *foreign = GetForeignTable(table);
	ListCell *cell;

	foreach(cell,
			list_concat(foreign->options, GetForeignServer(foreign->serverid)->options))
	{
		if (strcmp(lfirst_node(DefElem, cell)->defname, name) == 0)
			return lfirst(cell);
	}
	return NULL;
}

bool
uses_remote_estimates(Oid table)
{
	DefElem *option = foreign_table_option(table, "use_remote_estimate");

	return option != NULL && is_postgres_fdw_table(table) && defGetBoolean(option);
}

const char *
remote_sql(const ForeignScan *scan)
{
	return strVal(list_nth(scan->fdw_private, REMOTE_SQL));
}

/* Copies of a scan may share the list. */
void
set_remote_sql(ForeignScan *scan, char *sql)
{
	scan->fdw_private = list_copy(scan->fdw_private);
	lfirst(list_nth_cell(scan->fdw_private, REMOTE_SQL)) = makeString(sql);
}

List *
remote_columns(const ForeignScan *scan)
{
	return list_nth(scan->fdw_private, REMOTE_COLUMNS);
}
