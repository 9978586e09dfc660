/*
 * explain_keys.h
 *		Keys that several of our nodes show in EXPLAIN.
 */
#ifndef SHARED_CTE_EXECUTOR_EXPLAIN_KEYS_H
#define SHARED_CTE_EXECUTOR_EXPLAIN_KEYS_H

#include "nodes/extensible.h"

/* Quoted in text, as core quotes the names of relations. */
extern void explain_name(const char *key, const char *name, ExplainState *es);

/* In kB.  Programs get every key, and people are spared the zeros. */
extern void explain_size(const char *key, uint64 bytes, ExplainState *es);

#endif /* SHARED_CTE_EXECUTOR_EXPLAIN_KEYS_H */
