/*
 * raising_columns.h
 *		Where the columns that may raise an error are used.
 */
#ifndef SHARED_CTE_ANALYSIS_RAISING_COLUMNS_H
#define SHARED_CTE_ANALYSIS_RAISING_COLUMNS_H

#include "analysis/inventory.h"

/* A search may go through several levels, and ends with its first find. */
typedef struct RaisingSearch
{
	List *raising_levels; /* as in Sensitivity */
	List *searched;		  /* TargetEntries */
} RaisingSearch;

/* Is a raising level this one, or within it, or within a CTE that it reads? */
extern bool contains_raising_level(List *raising_levels, const QueryLevel *level);

/* Likewise, but counting only the subqueries in its select list. */
extern bool computes_raising_column(List *raising_levels, const QueryLevel *level);

/* Does a condition or a lateral item of the level use such a column? */
extern bool filters_by_raising_column(RaisingSearch *whole, const QueryLevel *level);

/* Does a key by which it sorts, groups or partitions? */
extern bool sorts_by_raising_column(RaisingSearch *whole, const QueryLevel *level);

#endif /* SHARED_CTE_ANALYSIS_RAISING_COLUMNS_H */
