/*
 * key_hash.h
 *		Hashing the two sides of a lookup's equalities, so that equal values agree.
 */
#ifndef SHARED_CTE_EXECUTOR_KEY_HASH_H
#define SHARED_CTE_EXECUTOR_KEY_HASH_H

#include "nodes/execnodes.h"

typedef enum KeyOutcome
{
	KEY_HASHED,
	KEY_IS_NULL,	  /* so nothing equals it */
	KEY_OUT_OF_RANGE, /* only a scan can tell what happens, which may be an error */
} KeyOutcome;

typedef struct KeyHasher KeyHasher;

/* The clauses must be ones that lookup_key_from_clause accepts. */
extern KeyHasher *key_hasher_create(List *clauses);

/* These leave garbage in the context's per-tuple memory. */
extern KeyOutcome hash_row_keys(KeyHasher *hasher, ExprContext *econtext, uint32 *hash);
extern KeyOutcome hash_probe(KeyHasher *hasher, ExprContext *econtext, uint32 *hash);

#endif /* SHARED_CTE_EXECUTOR_KEY_HASH_H */
