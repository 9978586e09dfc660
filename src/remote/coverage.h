/*
 * coverage.h
 *		Whether a plan fetches only such text from foreign servers as stock's does.
 */
#ifndef SHARED_CTE_REMOTE_COVERAGE_H
#define SHARED_CTE_REMOTE_COVERAGE_H

#include "nodes/plannodes.h"

/* Does a scan by postgres_fdw fetch a value that it may be unable to convert? */
extern bool fetches_text(const PlannedStmt *stmt, const ForeignScan *scan);

/* Might it fetch one that stock's plan does not? */
extern bool fetches_more_text(const PlannedStmt *stmt, const ForeignScan *scan,
							  const PlannedStmt *stock, List *drained_in_stock);

/* The scans by postgres_fdw that are read to their end, if they run. */
extern List *drained_remote_scans(PlannedStmt *stmt);

#endif /* SHARED_CTE_REMOTE_COVERAGE_H */
