/*
 * fetched_text.h
 *		Whether a plan fetches only such text from foreign servers as stock's does.
 */
#ifndef SHARED_CTE_POSTPLAN_FETCHED_TEXT_H
#define SHARED_CTE_POSTPLAN_FETCHED_TEXT_H

#include "nodes/plannodes.h"

/* Each list has all of its plan's scans by postgres_fdw. */
extern bool fetches_more_text(const PlannedStmt *stmt, List *scans, PlannedStmt *stock,
							  List *stock_scans);

#endif /* SHARED_CTE_POSTPLAN_FETCHED_TEXT_H */
