/*
 * table_hazards.h
 *		The hazards that a table brings to a statement, which no expression shows.
 */
#ifndef SHARED_CTE_ANALYSIS_TABLE_HAZARDS_H
#define SHARED_CTE_ANALYSIS_TABLE_HAZARDS_H

#include "analysis/hazard.h"

/* For any entry of a range table, before or after planning. */
extern Hazards reading_hazards(const RangeTblEntry *rte);

/* For an entry of a Query, whose generated columns the planner has yet to expand. */
extern Hazards expansion_hazards(const RangeTblEntry *rte);

/* For the target of INSERT, UPDATE, DELETE or MERGE. */
extern Hazards writing_hazards(const RangeTblEntry *rte);

#endif /* SHARED_CTE_ANALYSIS_TABLE_HAZARDS_H */
