/*
 * certainty.h
 *		What stock is sure to compute of a subquery, whatever its plan.
 */
#ifndef SHARED_CTE_REWRITE_CERTAINTY_H
#define SHARED_CTE_REWRITE_CERTAINTY_H

#include "rewrite/merging/merge_analysis.h"

/* Does the statement run the level at least once, unless it fails first? */
extern bool is_sure_to_run(const Analysis *analysis, const QueryLevel *level);

/*
 * Whenever stock runs the level, does it compute this column for every row?  Column
 * zero stands for what decides the rows: FROM, WHERE and HAVING.
 */
extern bool is_computed_in_full(const Analysis *analysis, const QueryLevel *level,
								AttrNumber column);

/* Does stock plan and read it as it would a statement of its own? */
extern bool is_taken_as_it_is(const Analysis *analysis, const QueryLevel *level);

/* Does it return exactly one row, whatever is in the tables? */
extern bool yields_one_row(const QueryLevel *level);

/* Is its FROM a list of such levels, or empty, with no WHERE? */
extern bool joins_single_rows(const QueryLevel *level);

/* Does it read all of its FROM before it returns a row? */
extern bool reads_input_first(const QueryLevel *level);

#endif /* SHARED_CTE_REWRITE_CERTAINTY_H */
