/*
 * partial_aggregates.h
 *		Computing an aggregate from its results for parts of the rows.
 */
#ifndef SHARED_CTE_REWRITE_PARTIAL_AGGREGATES_H
#define SHARED_CTE_REWRITE_PARTIAL_AGGREGATES_H

#include "nodes/primnodes.h"

/* Gets an aggregate of one part's rows, and returns a column that holds its result. */
typedef Var *(*PartialColumn)(Aggref *partial, void *context);

/*
 * An expression with exactly the call's value, over rows that each stand for a part
 * of its input; or NULL if there is none.
 */
extern Node *split_aggregate(Aggref *call, PartialColumn column, void *context);

/* Is the call's value the same however often each row comes? */
extern bool aggregate_ignores_repeats(Aggref *call);

/* count(*) FILTER (WHERE filter) > 0.  The filter may be NULL. */
extern Node *make_row_exists_test(Node *filter);

#endif /* SHARED_CTE_REWRITE_PARTIAL_AGGREGATES_H */
