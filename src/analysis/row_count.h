/*
 * row_count.h
 *		Levels that return one row.
 */
#ifndef SHARED_CTE_ANALYSIS_ROW_COUNT_H
#define SHARED_CTE_ANALYSIS_ROW_COUNT_H

#include "analysis/inventory.h"

/* In each run, whatever is in the tables. */
extern bool has_one_row_at_most(const QueryLevel *level);
extern bool yields_one_row(const QueryLevel *level);

/* Would it have no more even without its LIMIT? */
extern bool offers_one_row_at_most(const QueryLevel *level);

/* Is its FROM a list of levels that each yield one row, or empty, with no WHERE? */
extern bool joins_single_rows(const QueryLevel *level);

/* The columns, offset as get_primary_key_attnos() does, or NULL if there is none. */
extern Bitmapset *primary_key_of(const RangeTblEntry *rte);

#endif /* SHARED_CTE_ANALYSIS_ROW_COUNT_H */
