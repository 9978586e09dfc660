/*
 * join_sums.h
 *		Keeping a join on "b.id = a.id + 1" from overflowing.
 */
#ifndef SHARED_CTE_REWRITE_JOIN_SUMS_H
#define SHARED_CTE_REWRITE_JOIN_SUMS_H

#include "rewrite/rewrite.h"

/* Has the statement such a join? */
extern bool has_join_on_sum(const Inventory *inventory);

extern const Rewrite join_sum_guarding;

#endif /* SHARED_CTE_REWRITE_JOIN_SUMS_H */
