/*
 * intern.c
 *		A map from runs of bytes to ids.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "export/intern.h"

typedef struct InternKey
{
	const void *bytes;
	size_t size;
} InternKey;

typedef struct InternEntry
{
	InternKey key;
	uint32 id;
} InternEntry;

static uint32
hash_key(const void *key, Size key_size)
{
	const InternKey *run = key;

	return hash_bytes(run->bytes, (int) run->size);
}

static int
compare_keys(const void *first, const void *second, Size key_size)
{
	const InternKey *a = first;
	const InternKey *b = second;

	return a->size != b->size || memcmp(a->bytes, b->bytes, a->size) != 0;
}

HTAB *
intern_table_create(void)
{
	HASHCTL options = {
		.keysize = sizeof(InternKey),
		.entrysize = sizeof(InternEntry),
		.hash = hash_key,
		.match = compare_keys,
		.hcxt = CurrentMemoryContext,
	};

	return hash_create("shared_cte export", 64, &options,
					   HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT);
}

uint32 *
intern(HTAB *table, const void *key, size_t size)
{
	bool found;
	InternEntry *entry =
		hash_search(table, &(InternKey){key, size}, HASH_ENTER, &found);

	if (!found)
	{
		entry->key.bytes = memcpy(palloc(size), key, size);
		entry->id = 0;
	}
	return &entry->id;
}
