/*
 * reader_filters.h
 *		Which rows of a CTE its readers can use.
 */
#ifndef SHARED_CTE_REWRITE_READER_FILTERS_H
#define SHARED_CTE_REWRITE_READER_FILTERS_H

#include "rewrite/narrowing/narrowing_state.h"

/* Remembers answers, so ask about a CTE only once its readers' levels are final. */
typedef struct ReaderFilters ReaderFilters;

extern ReaderFilters *reader_filters_create(Narrowing *narrowing);

/*
 * A filter on the CTE's columns that every row passes on which the statement's
 * result depends.  Its tests are harmless.  Self-references do not count.
 */
extern Node *combined_reader_filter(ReaderFilters *cache, Cte *cte);

/* May every reader stop before it has seen the CTE's last row? */
extern bool readers_may_stop_early(ReaderFilters *cache, Cte *cte);

#endif /* SHARED_CTE_REWRITE_READER_FILTERS_H */
