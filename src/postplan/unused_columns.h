/*
 * unused_columns.h
 *		Keeping a scan from returning columns that its parent ignores.
 */
#ifndef SHARED_CTE_POSTPLAN_UNUSED_COLUMNS_H
#define SHARED_CTE_POSTPLAN_UNUSED_COLUMNS_H

#include "nodes/plannodes.h"

/*
 * Below a join or an aggregate, core lets a scan return all columns, to spare it a
 * projection.  This puts nulls in place of those that would be copied for nothing.
 */
extern void blank_unused_columns(PlannedStmt *stmt, Plan *parent, Plan *scan);

#endif /* SHARED_CTE_POSTPLAN_UNUSED_COLUMNS_H */
