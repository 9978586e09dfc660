/*
 * join_sums.h
 *		Keeping a join on "b.id = a.id + 1" from overflowing.
 */
#ifndef SHARED_CTE_REWRITE_JOIN_SUMS_H
#define SHARED_CTE_REWRITE_JOIN_SUMS_H

#include "analysis/inventory.h"

/* Has the statement such a join?  If so, the second function edits it in place. */
extern bool has_join_on_sum(const Inventory *inventory);
extern void guard_join_sums(const Inventory *inventory);

#endif /* SHARED_CTE_REWRITE_JOIN_SUMS_H */
