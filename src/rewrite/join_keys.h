/*
 * join_keys.h
 *		Filters made of the keys that a reader is joined to.
 */
#ifndef SHARED_CTE_JOIN_KEYS_H
#define SHARED_CTE_JOIN_KEYS_H

#include "rewrite/narrowing.h"

/*
 * Tests of the form "column IN (SELECT key FROM ...)" for the entries that this
 * one is joined to.  The conditions are from conditions_on().
 */
extern Node *join_key_filter(Narrowing *narrowing, QueryLevel *level, Index rtindex,
							 List *conditions);

/* Is it such a test, and may a copy of it be evaluated anywhere in the statement? */
extern bool is_harmless_key_test(SubLink *test);

#endif /* SHARED_CTE_JOIN_KEYS_H */
