/*
 * publication.c
 *		A copy of a CTE's rows that workers can read.
 *
 * The rows are one sequence of aligned minimal tuples, cut into chunks that
 * processes take one at a time.  The first chunks are in shared memory, and the
 * rest in a file.  Core's SharedTuplestore always uses files, lets only one scan
 * run at a time, and hands out too many rows at once if each is costly.
 */
#include "postgres.h"

#include <fcntl.h>

#include "access/detoast.h"
#include "base/compat.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "port/atomics.h"
#include "storage/sharedfileset.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "executor/publication.h"

#define FILE_NAME "rows"

/* A chunk is closed at this size, or when it has this share of the rows so far. */
#define CHUNK_BYTES 32768
#define CHUNK_SHARE 256

/* About what a subscription needs to read the file. */
#define READ_BUFFER_BYTES (2 * CHUNK_BYTES + BLCKSZ)

struct Publication
{
	pg_atomic_uint64 next_chunk;
	uint64 chunk_count;
	uint64 memory_size; /* offsets from here on are in the file */
	FileSet files;
	uint64 chunk_ends[FLEXIBLE_ARRAY_MEMBER]; /* and after them, the rows */
};

static Size
header_size(uint64 chunk_count)
{
	return MAXALIGN(offsetof(Publication, chunk_ends) + chunk_count * sizeof(uint64));
}

static Size
memory_limit(void)
{
	/* Containers often have little shared memory, and a cached file is as fast. */
	return (Size) Min(work_mem, 8192) * 1024;
}

Publisher *
publisher_create(MemoryBudget *budget, bool optional)
{
	MemoryContext memory = AllocSetContextCreate(
		CurrentMemoryContext, "shared_cte publisher", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);
	Publisher *publisher = palloc0(sizeof(Publisher));

	publisher->memory = memory;
	publisher->optional = optional;
	memory_claim_init(&publisher->memory_claim, budget, memory);
	publisher->row_memory = AllocSetContextCreate(memory, "shared_cte published row",
												  ALLOCSET_DEFAULT_SIZES);
	initStringInfo(&publisher->bytes);
	initStringInfo(&publisher->chunk_ends);
	MemoryContextSwitchTo(caller);
	return publisher;
}

static void
close_chunk(Publisher *publisher)
{
	if (publisher->chunk_rows == 0)
		return;
	appendBinaryStringInfo(&publisher->chunk_ends, (char *) &publisher->size,
						   sizeof(uint64));
	publisher->chunk_start = publisher->size;
	publisher->chunk_rows = 0;
}

/* The Gather has no segment yet, so another sees to it that the file is removed. */
static void
start_file(Publisher *publisher)
{
	MemoryContext caller = MemoryContextSwitchTo(publisher->memory);
	SharedFileSet *files;

	close_chunk(publisher);
	publisher->file_owner = dsm_create(sizeof(SharedFileSet), 0);
	files = dsm_segment_address(publisher->file_owner);
	SharedFileSetInit(files, publisher->file_owner);
	publisher->file = BufFileCreateFileSet(&files->fs, FILE_NAME);
	memory_claim_set(&publisher->memory_claim, publisher->size + READ_BUFFER_BYTES);
	MemoryContextSwitchTo(caller);
}

static bool
append_row(Publisher *publisher, MinimalTuple row)
{
	static char padding[MAXIMUM_ALIGNOF];
	Size size = MAXALIGN(row->t_len);

	if (publisher->file == NULL && publisher->size + size <= memory_limit() &&
		memory_claim_try(&publisher->memory_claim, publisher->size + size))
	{
		enlargeStringInfo(&publisher->bytes, (int) size);
		memcpy(publisher->bytes.data + publisher->bytes.len, row, row->t_len);
		publisher->bytes.len += (int) size;
	}
	else
	{
		if (!temp_space_claim(&publisher->claim, publisher->memory,
							  publisher->file_size + size, publisher->optional))
			return false;
		if (publisher->file == NULL)
			start_file(publisher);
		BufFileWrite(publisher->file, row, row->t_len);
		BufFileWrite(publisher->file, padding, size - row->t_len);
		publisher->file_size += size;
	}

	publisher->size += size;
	publisher->rows++;
	publisher->chunk_rows++;
	if (publisher->size - publisher->chunk_start >= CHUNK_BYTES ||
		publisher->chunk_rows > publisher->rows / CHUNK_SHARE)
		close_chunk(publisher);
	return true;
}

/* Workers cannot read the leader's memory, nor its temporary tables. */
static bool
only_leader_can_fetch(struct varlena *value)
{
	struct varatt_external pointer;

	if (!VARATT_IS_EXTERNAL_ONDISK(value))
		return VARATT_IS_EXTERNAL(value);
	VARATT_EXTERNAL_GET_POINTER(pointer, value);
	return get_rel_persistence(pointer.va_toastrelid) == RELPERSISTENCE_TEMP;
}

static MinimalTuple
row_for_workers(TupleTableSlot *slot)
{
	TupleDesc descriptor = slot->tts_tupleDescriptor;
	bool is_copy;
	MinimalTuple row = ExecFetchSlotMinimalTuple(slot, &is_copy);
	Datum *values;

	if (!(row->t_infomask & HEAP_HASEXTERNAL))
		return row;

	slot_getallattrs(slot);
	values = palloc(descriptor->natts * sizeof(Datum));
	for (int i = 0; i < descriptor->natts; i++)
	{
		struct varlena *value = (struct varlena *) DatumGetPointer(slot->tts_values[i]);

		values[i] = slot->tts_values[i];
		if (!slot->tts_isnull[i] && TupleDescAttr(descriptor, i)->attlen == -1 &&
			only_leader_can_fetch(value))
			values[i] = PointerGetDatum(detoast_external_attr(value));
	}
	return heap_form_minimal_tuple(descriptor, values, slot->tts_isnull, 0);
}

bool
publisher_add(Publisher *publisher, TupleTableSlot *slot)
{
	MemoryContext caller = MemoryContextSwitchTo(publisher->row_memory);
	MinimalTuple row = row_for_workers(slot);
	bool added;

	/* The file allocates when it starts another segment. */
	MemoryContextSwitchTo(publisher->memory);
	added = append_row(publisher, row);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(publisher->row_memory);
	return added;
}

Size
publisher_finish(Publisher *publisher)
{
	close_chunk(publisher);
	if (publisher->file != NULL)
		BufFileClose(publisher->file);
	publisher->file = NULL;
	return header_size(publisher->chunk_ends.len / sizeof(uint64)) +
		   publisher->bytes.len;
}

Publication *
publisher_publish(Publisher *publisher, void *shared_memory)
{
	Publication *publication = shared_memory;

	pg_atomic_init_u64(&publication->next_chunk, 0);
	publication->chunk_count = publisher->chunk_ends.len / sizeof(uint64);
	publication->memory_size = publisher->bytes.len;
	if (publisher->file_owner != NULL)
		publication->files =
			((SharedFileSet *) dsm_segment_address(publisher->file_owner))->fs;
	memcpy(publication->chunk_ends, publisher->chunk_ends.data,
		   publisher->chunk_ends.len);
	memcpy((char *) publication + header_size(publication->chunk_count),
		   publisher->bytes.data, publisher->bytes.len);

	pfree(publisher->chunk_ends.data);
	pfree(publisher->bytes.data);
	return publication;
}

void
publisher_destroy(Publisher *publisher)
{
	if (publisher->file != NULL)
		BufFileClose(publisher->file);
	if (publisher->file_owner != NULL)
		dsm_detach(publisher->file_owner);
	MemoryContextDelete(publisher->memory);
}

void
publication_restart(Publication *publication)
{
	pg_atomic_write_u64(&publication->next_chunk, 0);
}

void
subscription_open(Subscription *subscription, Publication *publication, bool partial,
				  MemoryContext memory)
{
	*subscription = (Subscription){
		.publication = publication, .partial = partial, .memory = memory};
}

void
subscription_rewind(Subscription *subscription)
{
	subscription->next_chunk = 0;
	subscription->next = subscription->end = NULL;
}

void
subscription_close(Subscription *subscription)
{
	if (subscription->file != NULL)
		BufFileClose(subscription->file);
	if (subscription->buffer != NULL)
		pfree(subscription->buffer);
	*subscription = (Subscription){0};
}

static char *
read_from_file(Subscription *subscription, uint64 offset, Size size)
{
	MemoryContext caller = MemoryContextSwitchTo(subscription->memory);

	if (subscription->file == NULL)
		subscription->file = BufFileOpenFileSet(&subscription->publication->files,
												FILE_NAME, O_RDONLY, false);
	if (size > subscription->buffer_size)
	{
		if (subscription->buffer != NULL)
			pfree(subscription->buffer);
		subscription->buffer_size = size + CHUNK_BYTES;
		subscription->buffer =
			palloc_extended(subscription->buffer_size, MCXT_ALLOC_HUGE);
	}
	MemoryContextSwitchTo(caller);

	if (BufFileSeek(subscription->file, 0, (off_t) offset, SEEK_SET) != 0 ||
		BufFileRead(subscription->file, subscription->buffer, size) != size)
		ereport(ERROR, errcode(ERRCODE_IO_ERROR),
				errmsg("could not read a CTE's rows from their temporary file"));
	return subscription->buffer;
}

bool
subscription_next_chunk(Subscription *subscription)
{
	Publication *publication = subscription->publication;
	uint64 chunk = subscription->partial
					   ? pg_atomic_fetch_add_u64(&publication->next_chunk, 1)
					   : subscription->next_chunk++;
	uint64 start;
	Size size;

	if (chunk >= publication->chunk_count)
		return false;
	start = chunk == 0 ? 0 : publication->chunk_ends[chunk - 1];
	size = publication->chunk_ends[chunk] - start;

	if (start < publication->memory_size)
		subscription->next =
			(char *) publication + header_size(publication->chunk_count) + start;
	else
		subscription->next =
			read_from_file(subscription, start - publication->memory_size, size);
	subscription->end = subscription->next + size;
	return true;
}
