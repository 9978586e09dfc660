/*
 * foreign_servers.h
 *		What the catalogs and a plan say about postgres_fdw.
 */
#ifndef SHARED_CTE_BASE_FOREIGN_SERVERS_H
#define SHARED_CTE_BASE_FOREIGN_SERVERS_H

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

/*
 * A remote query takes three round trips, and a row a share of one.  So on any
 * network, a query costs about as much as fetching this many rows.
 */
#define ROWS_PER_REMOTE_QUERY 300.0

/* Of fetching a row from nearby, in units of cpu_tuple_cost. */
#define REMOTE_ROW_COST 15.0

extern bool is_postgres_fdw_server(Oid server);

/* For a foreign table. */
extern bool is_postgres_fdw_table(Oid table);

/* Does planning a scan of the foreign table send a query to its server? */
extern bool uses_remote_estimates(Oid table);

/* Is it the wrapper whose handler has this name? */
extern bool server_has_handler(Oid server_id, const char *name);

/* The table's option, which overrides its server's; or NULL. */
extern DefElem *foreign_table_option(Oid table, const char *name);

/* The query that a scan sends. */
extern const char *remote_sql(const ForeignScan *scan);
extern void set_remote_sql(ForeignScan *scan, char *sql);

/*
 * The numbers of the columns that it fetches: in its table, or else in fdw_scan_tlist.
 */
extern List *remote_columns(const ForeignScan *scan);

#endif /* SHARED_CTE_BASE_FOREIGN_SERVERS_H */
