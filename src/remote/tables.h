/*
 * tables.h
 *		What can be known about a foreign table without asking its source.
 */
#ifndef SHARED_CTE_REMOTE_TABLES_H
#define SHARED_CTE_REMOTE_TABLES_H

#include "nodes/parsenodes.h"

#include "hazard.h"

/*
 * A remote query takes three round trips, and a row a share of one.  So on any
 * network, a query costs about as much as fetching this many rows.
 */
#define ROWS_PER_REMOTE_QUERY 300.0

/* Of fetching a row from nearby, in units of cpu_tuple_cost. */
#define REMOTE_ROW_COST 15.0

/* Of reading a table, with its descendants; zero unless one of them is foreign. */
extern Hazards foreign_read_hazards(const RangeTblEntry *rte);

/* Are all of a table's rows, with its descendants', behind postgres_fdw? */
extern bool is_wholly_remote(const RangeTblEntry *rte);

extern bool is_postgres_fdw_server(Oid server);

/* For a foreign table. */
extern bool is_postgres_fdw_table(Oid table);

/* Does planning a scan of the foreign table send a query to its server? */
extern bool uses_remote_estimates(Oid table);

/* As ANALYZE has counted them; not positive if it has found none, or never run. */
extern double foreign_table_rows(Oid table);

/* Do the planner's estimates for the foreign table rest on anything? */
extern bool foreign_size_is_known(Oid table);

#endif /* SHARED_CTE_REMOTE_TABLES_H */
