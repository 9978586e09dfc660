/*
 * with_removal.h
 *		Emptying the WITH list of a subquery, without changing the fate of any CTE.
 */
#ifndef SHARED_CTE_REWRITE_WITH_REMOVAL_H
#define SHARED_CTE_REWRITE_WITH_REMOVAL_H

#include "analysis/inventory.h"

/* Why the level must keep its list, or NULL. */
extern const Reason *with_removal_obstacle(const QueryLevel *level);

/*
 * Empties the lists of these Queries, and outdates the inventory.  No Query is copied,
 * so level_of_query() finds each in a new one, unless it was in a CTE that nobody
 * reads.
 */
extern void remove_with_lists(Inventory *inventory, List *queries);

#endif /* SHARED_CTE_REWRITE_WITH_REMOVAL_H */
