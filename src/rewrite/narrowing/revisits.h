/*
 * revisits.h
 *		Whether a walk is likely to come to any place twice.
 */
#ifndef SHARED_CTE_REWRITE_REVISITS_H
#define SHARED_CTE_REWRITE_REVISITS_H

#include "rewrite/narrowing/walk_history.h"

/* Why remembering its places would only cost time and memory, or NULL.  No proof. */
extern const Reason *revisit_obstacle(const Walk *walk, const History *history);

#endif /* SHARED_CTE_REWRITE_REVISITS_H */
