/*
 * revisits.h
 *		Whether a walk is likely to come to any place twice.
 */
#ifndef SHARED_CTE_REWRITE_REVISITS_H
#define SHARED_CTE_REWRITE_REVISITS_H

#include "rewrite/narrowing/walk_history.h"

/* Why remembering its places would only cost time and memory, or NULL.  No proof. */
extern const Reason *revisit_obstacle(const Walk *walk, const History *history);

/*
 * Does it go from one row of a table to the next along a unique key?  Then it has no
 * duplicates and no choice of routes, and most often ends after a few steps.  This is
 * quick to tell, and no proof.
 */
extern bool is_chain(const Cte *cte);

/* Is it a chain whose steps carry nothing along, so that no filter can cut it short? */
extern bool is_bare_chain(const Cte *cte);

#endif /* SHARED_CTE_REWRITE_REVISITS_H */
