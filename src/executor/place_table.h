/*
 * place_table.h
 *		The places that a graph search knows of, within the memory budget.
 *
 * A place is a list of values.  Two are the same if their bytes are, so that 1.0 and
 * 1.00 are different places.
 */
#ifndef SHARED_CTE_EXECUTOR_PLACE_TABLE_H
#define SHARED_CTE_EXECUTOR_PLACE_TABLE_H

#include "lib/stringinfo.h"

#include "executor/memory_budget.h"

typedef struct PlaceTable
{
	MemoryContext memory; /* also for whatever the entries point to */
	MemoryClaim claim;
	Size entry_size;
	struct places_hash *places; /* NULL while there are none */
	StringInfoData key;			/* the place in hand */
	uint32 hash;
} PlaceTable;

/* Each place has an entry of this size, for the caller's use. */
extern void place_table_init(PlaceTable *table, EState *estate, Size entry_size);

static inline void
place_begin(PlaceTable *table)
{
	table->key.len = 0;
}

/* Appends a value to the place in hand.  This may leave garbage. */
extern void place_add_value(PlaceTable *table, NullableDatum value, bool by_value,
							int length);

/* Ends the place in hand, and returns its hash. */
extern uint32 place_end(PlaceTable *table);

/* The entry for that place, or NULL. */
extern void *place_table_find(PlaceTable *table);

/* A new entry for it, which never moves; or NULL if there is no room. */
extern void *place_table_add(PlaceTable *table);

extern int64 place_table_count(const PlaceTable *table);

/* Forgets all places, and gives back their memory. */
extern void place_table_clear(PlaceTable *table);

#endif /* SHARED_CTE_EXECUTOR_PLACE_TABLE_H */
