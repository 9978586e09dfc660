/*
 * scans.h
 *		Which conditions of a finished plan core could only guess at.
 */
#ifndef SHARED_CTE_COST_GUESSES_SCANS_H
#define SHARED_CTE_COST_GUESSES_SCANS_H

#include "nodes/plannodes.h"

/* Is it of another form than those that core has statistics for? */
extern bool lacks_statistics(Node *condition);

/* About the factor that such conditions among these contribute to an estimate. */
extern Selectivity guessed_selectivity(List *conditions);

/* The conditions that a scan gives its index, or NIL. */
extern List *index_conditions(const Plan *plan);

/* May the scan pass over entries of its index that are within its bounds? */
extern bool filters_within_index(const Plan *plan);

/*
 * Is what the scan reads, or which partitions an Append does, up to a value that core
 * does not know?  fixed has the PARAM_EXEC slots that are set just once.
 */
extern bool has_unknown_bound(PlannedStmt *stmt, const Plan *plan,
							  const Bitmapset *fixed);

/* InvalidOid if the node scans none. */
extern Oid scanned_table(PlannedStmt *stmt, const Plan *plan);

/* The size of the table that the node scans, or 0 if it scans none. */
extern double scanned_table_rows(PlannedStmt *stmt, const Plan *plan);
extern double scanned_table_pages(PlannedStmt *stmt, const Plan *plan);

#endif /* SHARED_CTE_COST_GUESSES_SCANS_H */
