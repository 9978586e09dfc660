/*
 * place_table.c
 *		The places that a graph search knows of, within the memory budget.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "fmgr.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "executor/place_table.h"

/* Memory is taken in blocks, which can overdraw the claim by this much. */
#define LARGEST_BLOCK (64 * 1024)

typedef struct PlaceKey
{
	const char *bytes; /* those of a stored place follow the caller's entry */
	int length;
} PlaceKey;

typedef struct PlaceBucket
{
	PlaceKey key;
	uint32 hash;
	char status;
} PlaceBucket;

static inline uint32
hash_key(PlaceKey key)
{
	return hash_bytes((const unsigned char *) key.bytes, key.length);
}

#define SH_PREFIX places
#define SH_ELEMENT_TYPE PlaceBucket
#define SH_KEY_TYPE PlaceKey
#define SH_KEY key
#define SH_HASH_KEY(table, k) hash_key(k)
#define SH_EQUAL(table, a, b)                                                          \
	((a).length == (b).length && memcmp((a).bytes, (b).bytes, (a).length) == 0)
#define SH_STORE_HASH
#define SH_GET_HASH(table, bucket) ((bucket)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

void
place_table_init(PlaceTable *table, EState *estate, Size entry_size)
{
	*table = (PlaceTable){.entry_size = entry_size};
	table->memory = AllocSetContextCreate(CurrentMemoryContext, "shared_cte places", 0,
										  ALLOCSET_SMALL_INITSIZE, LARGEST_BLOCK);
	memory_claim_init(&table->claim, memory_budget(estate), table->memory);
	initStringInfo(&table->key);
}

void
place_add_value(PlaceTable *table, NullableDatum value, bool by_value, int length)
{
	const char *bytes = DatumGetPointer(value.value);

	appendStringInfoCharMacro(&table->key, (char) value.isnull);
	if (value.isnull)
		return;

	if (by_value)
	{
		/* Bits beyond the type's width need not agree. */
		if (length < (int) sizeof(Datum))
			value.value &= ((Datum) 1 << (length * BITS_PER_BYTE)) - 1;
		bytes = (const char *) &value.value;
		length = sizeof(Datum);
	}
	else if (length == -1)
	{
		struct varlena *flat = PG_DETOAST_DATUM_PACKED(value.value);

		bytes = VARDATA_ANY(flat);
		length = (int) VARSIZE_ANY_EXHDR(flat);
		appendBinaryStringInfoNT(&table->key, (const char *) &length, sizeof(length));
	}
	else
		length = (int) datumGetSize(value.value, false, length);
	appendBinaryStringInfoNT(&table->key, bytes, length);
}

static PlaceKey
key_in_hand(const PlaceTable *table)
{
	return (PlaceKey){table->key.data, table->key.len};
}

uint32
place_end(PlaceTable *table)
{
	table->hash = hash_key(key_in_hand(table));
	return table->hash;
}

void *
place_table_find(PlaceTable *table)
{
	PlaceBucket *bucket =
		table->places
			? places_lookup_hash(table->places, key_in_hand(table), table->hash)
			: NULL;

	return bucket ? unconstify(char *, bucket->key.bytes) - table->entry_size : NULL;
}

static bool
make_room(PlaceTable *table)
{
	const places_hash *places = table->places;
	size_t needed = MemoryContextMemAllocated(table->memory, false) + table->key.len;

	if (places != NULL && places->members >= places->grow_threshold)
		needed += 2 * places->size * sizeof(PlaceBucket);
	return needed <= table->claim.bytes ||
		   memory_claim_try(&table->claim, TYPEALIGN(BLCKSZ, needed));
}

void *
place_table_add(PlaceTable *table)
{
	char *entry;
	bool found;

	if (!make_room(table))
		return NULL;
	if (table->places == NULL)
		table->places = places_create(table->memory, 16, NULL);

	entry = MemoryContextAlloc(table->memory, table->entry_size + table->key.len);
	memcpy(entry + table->entry_size, table->key.data, table->key.len);
	places_insert_hash(table->places,
					   (PlaceKey){entry + table->entry_size, table->key.len},
					   table->hash, &found);
	Assert(!found);
	return entry;
}

int64
place_table_count(const PlaceTable *table)
{
	return table->places ? table->places->members : 0;
}

void
place_table_clear(PlaceTable *table)
{
	MemoryContextReset(table->memory);
	table->places = NULL;
}
