/*
 * fetched_text.h
 *		Whether a plan fetches only such text from foreign servers as stock's does.
 */
#ifndef SHARED_CTE_POSTPLAN_FETCHED_TEXT_H
#define SHARED_CTE_POSTPLAN_FETCHED_TEXT_H

#include "nodes/plannodes.h"

/* Might it fetch one that stock's plan does not? */
extern bool fetches_more_text(const PlannedStmt *stmt, const ForeignScan *scan,
							  const PlannedStmt *stock, List *drained_in_stock);

/* The scans by postgres_fdw that are read to their end, if they run. */
extern List *drained_remote_scans(PlannedStmt *stmt);

#endif /* SHARED_CTE_POSTPLAN_FETCHED_TEXT_H */
