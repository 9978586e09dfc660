/*
 * guard_columns.h
 *		Columns that must be computed although nobody reads them.
 */
#ifndef SHARED_CTE_ANALYSIS_GUARD_COLUMNS_H
#define SHARED_CTE_ANALYSIS_GUARD_COLUMNS_H

#include "analysis/inventory.h"

/* The resnos of the level's select list whose computation may be a guard. */
extern Bitmapset *guard_columns(QueryLevel *level);

/* Is it a CTE of one row that may raise an error?  That row is always computed. */
extern bool is_guard_row(Cte *cte);

/* For a new inventory after pushdown: a filter of ours does not make one a guard. */
extern void keep_guard_rows(const Inventory *before, Inventory *after);

#endif /* SHARED_CTE_ANALYSIS_GUARD_COLUMNS_H */
