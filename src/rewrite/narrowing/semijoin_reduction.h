/*
 * semijoin_reduction.h
 *		Filters made of the keys that a reader is joined to.
 */
#ifndef SHARED_CTE_REWRITE_SEMIJOIN_REDUCTION_H
#define SHARED_CTE_REWRITE_SEMIJOIN_REDUCTION_H

#include "rewrite/narrowing/narrowing_state.h"

/*
 * Tests of the form "column IN (SELECT key FROM ...)" for the entries that this
 * one is joined to.  The conditions are from conditions_on().
 */
extern Node *semijoin_filter(Narrowing *narrowing, QueryLevel *level, Index rtindex,
							 List *conditions);

#endif /* SHARED_CTE_REWRITE_SEMIJOIN_REDUCTION_H */
