/*
 * explain_keys.h
 *		Keys that several of our nodes show in EXPLAIN.
 */
#ifndef SHARED_CTE_EXECUTOR_EXPLAIN_KEYS_H
#define SHARED_CTE_EXECUTOR_EXPLAIN_KEYS_H

#include "nodes/extensible.h"

/* Is it for a person who has not asked for everything? */
extern bool explain_is_terse(const ExplainState *es);

/* How much one of a node's strategies has handled.  Terse output omits a zero. */
extern void explain_share(const char *key, int64 count, ExplainState *es);

/* Quoted in text, as core quotes the names of relations. */
extern void explain_name(const char *key, const char *name, ExplainState *es);

/* In kB.  Programs get every key, and people are spared the zeros. */
extern void explain_size(const char *key, uint64 bytes, ExplainState *es);

#endif /* SHARED_CTE_EXECUTOR_EXPLAIN_KEYS_H */
