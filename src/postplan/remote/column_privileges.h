/*
 * column_privileges.h
 *		Having a foreign server check the columns that we no longer fetch.
 */
#ifndef SHARED_CTE_POSTPLAN_COLUMN_PRIVILEGES_H
#define SHARED_CTE_POSTPLAN_COLUMN_PRIVILEGES_H

#include "nodes/plannodes.h"

/* This edits the remote queries of "chosen", so it comes after all other edits. */
extern void keep_remote_column_checks(PlannedStmt *chosen, PlannedStmt *stock);

#endif /* SHARED_CTE_POSTPLAN_COLUMN_PRIVILEGES_H */
