/*
 * replanning.h
 *		Whether a change to one level could change a statement's outcome.
 *
 * Each function returns why a change is unsafe, or NULL.  It may assume that the caller
 * reads all rows, if that alone is in the way.
 */
#ifndef SHARED_CTE_ANALYSIS_REPLANNING_H
#define SHARED_CTE_ANALYSIS_REPLANNING_H

#include "analysis/properties.h"
#include "context/reason.h"

typedef enum Change
{
	CHANGE_REPLANS,	 /* other estimates or paths, over the same parts */
	CHANGE_INLINES,	 /* also, conditions and columns cross the boundaries of CTEs */
	CHANGE_NARROWS,	 /* fewer rows or columns; no open order or end is promised */
	CHANGE_FLATTENS, /* subqueries have been opened; no open order is promised */
} Change;

/* What has been found out about one kind of change to one form of a statement. */
typedef struct Verdicts Verdicts;

/*
 * computed, if not NULL, has for each level the entries of its select list that will be
 * left; reached, the levels that will.  All that needs the Query is read now, so the
 * Verdicts stay true of the statement as it was while it is being narrowed.
 */
extern Verdicts *narrowing_verdicts(Properties *properties, Bitmapset *const *computed,
									const Bitmapset *reached);

/* For a CTE's own plan, and through its estimates those of its readers. */
extern const Reason *narrowing_obstacle_of(Verdicts *verdicts, const Cte *cte);

/* Likewise for any level. */
extern const Reason *narrowing_obstacle_at(Verdicts *verdicts, const QueryLevel *level);

/* Says, before any verdict is asked for, that the level's frames cannot fail. */
extern void disregard_frames(Verdicts *verdicts, const QueryLevel *level,
							 Bitmapset *const *computed);

/* For a statement as it is once core may merge a level, and its surviving_columns(). */
extern Verdicts *flattening_verdicts(Properties *properties, Bitmapset **survivors);
extern const Reason *flattening_obstacle(Verdicts *verdicts, const QueryLevel *level);

/* Another plan for this level, and so for those around it */
extern const Reason *replanning_obstacle(Properties *properties,
										 const QueryLevel *level);

/* Likewise for each level that reads the CTE, or any CTE of this name */
extern const Reason *readers_replanning_obstacle(Properties *properties,
												 const Cte *cte);
extern const Reason *replanning_obstacle_by_name(Properties *properties,
												 const char *name, bool within);

/* Likewise once these levels have become readers; their own errors do not count. */
extern Verdicts *replacement_verdicts(Properties *properties, List *levels);
extern const Reason *replacement_obstacle(Verdicts *verdicts, const QueryLevel *level);

/* Another plan for such a level itself, as far as the order of rows goes */
extern const Reason *order_obstacle_within(Verdicts *verdicts, const QueryLevel *level);

/* Giving readers copies of a CTE.  If it sets *all_or_none, that is for all of them. */
extern const Reason *unfencing_obstacle(Properties *properties, const Cte *cte,
										bool *all_or_none);

/* Running the arms of a UNION ALL side by side, each perhaps with another plan */
extern const Reason *parallel_union_obstacle(Properties *properties);

/* Computing a column's uncorrelated subquery before any row needs its value */
extern const Reason *eager_subquery_obstacle(Properties *properties);

/* Does an order that the statement spells out pass through a join, and get noticed? */
extern bool counts_on_written_order(Properties *properties);

#endif /* SHARED_CTE_ANALYSIS_REPLANNING_H */
