/*
 * foreign_tables.h
 *		What can be known about a foreign table without asking its source.
 */
#ifndef SHARED_CTE_ANALYSIS_FOREIGN_TABLES_H
#define SHARED_CTE_ANALYSIS_FOREIGN_TABLES_H

#include "nodes/parsenodes.h"

#include "analysis/hazard.h"

/* Of reading a table, with its descendants; zero unless one of them is foreign. */
extern Hazards foreign_read_hazards(const RangeTblEntry *rte);

/* Are all of a table's rows, with its descendants', behind postgres_fdw? */
extern bool is_wholly_remote(const RangeTblEntry *rte);

/* As ANALYZE has counted them; not positive if it has found none, or never run. */
extern double foreign_table_rows(Oid table);

/* Do the planner's estimates for the foreign table rest on anything? */
extern bool foreign_size_is_known(Oid table);

#endif /* SHARED_CTE_ANALYSIS_FOREIGN_TABLES_H */
