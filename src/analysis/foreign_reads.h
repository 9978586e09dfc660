/*
 * foreign_reads.h
 *		Why the foreign tables of a statement must be read as stock reads them.
 */
#ifndef SHARED_CTE_ANALYSIS_FOREIGN_READS_H
#define SHARED_CTE_ANALYSIS_FOREIGN_READS_H

#include "analysis/inventory.h"
#include "context/reason.h"

/* Itself, or in a level below.  This is quick, unlike a search for HAZARD_FOREIGN. */
extern bool reads_foreign_table(const QueryLevel *level);

/* This counts the CTEs that it reads, too. */
extern bool cte_reads_foreign_table(Cte *cte);

/* These return a Reason to be said of the statement, or NULL. */

/* Starting a foreign scan at another time, or more or less often */
extern const Reason *foreign_change_obstacle(const Inventory *inventory);

/* That, and letting operations move from one server to another */
extern const Reason *foreign_obstacle(const Inventory *inventory);

#endif /* SHARED_CTE_ANALYSIS_FOREIGN_READS_H */
