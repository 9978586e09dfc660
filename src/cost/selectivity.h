/*
 * selectivity.h
 *		Whether a filter removes enough rows to pay for itself.
 */
#ifndef SHARED_CTE_COST_SELECTIVITY_H
#define SHARED_CTE_COST_SELECTIVITY_H

#include "nodes/plannodes.h"

#include "analysis/inventory.h"

/* The filter is on the level's range table. */
extern bool is_selective(QueryLevel *level, Node *filter);
extern Selectivity share_passing(QueryLevel *level, Node *filter);

/* What core expects of conditions on FILTER_VARNO if it has no statistics. */
extern Selectivity share_guessed(List *conditions);

/* Of the rows of a scan's table, those that pass the conditions that its server has. */
extern Selectivity share_fetched(RangeTblEntry *table, const ForeignScan *scan);

/* About how many distinct values a column of the result has; may be infinite. */
extern double output_values(QueryLevel *level, AttrNumber attno);

/* Is it on tables' columns, in a way that leads to no index or partition? */
extern bool is_tested_row_by_row(QueryLevel *level, Node *filter);

/*
 * Core assumes that such a filter on a small table keeps the same share of a large
 * one that is joined to it.  That can be far too low: a calendar has many more
 * years than the sales that refer to it.  And it expects one row in 200 to pass
 * "lower(status) = 'paid'", and may then sort them all where it would have hashed.  Is
 * either the case here, with no index on a larger table to make a low estimate worth
 * the risk?
 */
extern bool estimate_may_mislead(QueryLevel *level, Node *filter);

/*
 * The rows of a plain SELECT that semijoin_reduction.c would copy, or of a union of
 * those.
 */
extern double key_count(Query *keys);

#endif /* SHARED_CTE_COST_SELECTIVITY_H */
