/*
 * filter_insertion.h
 *		Writing a filter into a query, in the form that core does best with.
 */
#ifndef SHARED_CTE_REWRITE_FILTER_INSERTION_H
#define SHARED_CTE_REWRITE_FILTER_INSERTION_H

#include "analysis/inventory.h"

/*
 * The conjuncts are on the level's range table.  Unless needs_estimate, core may
 * be kept from seeing how few rows pass.  Returns the filter as it was written.
 */
extern Node *add_where_conjuncts(QueryLevel *level, List *conjuncts,
								 bool needs_estimate);

/* Replace the body by "SELECT * FROM (body) WHERE filter", which adds a level. */
extern void wrap_body_in_filter(CommonTableExpr *cte, Node *filter);

#endif /* SHARED_CTE_REWRITE_FILTER_INSERTION_H */
