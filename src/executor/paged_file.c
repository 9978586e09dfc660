/*
 * paged_file.c
 *		Bytes that are read and written at random, in memory as far as they fit.
 *
 * Each page has one frame that it can be in.  So no page is written out until there
 * are more pages than frames, and finding one takes no search.
 */
#include "postgres.h"

#include "executor/paged_file.h"

/* Small, since most reads from disk are for one entry. */
#define PAGE_BYTES 2048

typedef struct Frame
{
	uint64 page;
	bool is_dirty;
	char *data; /* NULL until it is first used */
} Frame;

void
paged_file_init(PagedFile *file, ResourceOwner owner, size_t memory_limit)
{
	uint32 frames = (uint32) Min(memory_limit / PAGE_BYTES + 1, PG_INT32_MAX);

	*file = (PagedFile){
		.memory = CurrentMemoryContext,
		.owner = owner,
		.frame_count = frames,
		.frames =
			palloc_extended(frames * sizeof(Frame), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO),
	};
}

bool
paged_file_reserve(PagedFile *file, uint64 size)
{
	return size <= (uint64) file->frame_count * PAGE_BYTES ||
		   temp_space_claim(&file->claim, file->memory, TYPEALIGN64(PAGE_BYTES, size),
							true);
}

static pg_noinline void
load_page(PagedFile *file, Frame *frame, uint64 page)
{
	if (frame->data == NULL)
		frame->data = MemoryContextAlloc(file->memory, PAGE_BYTES);
	if (frame->is_dirty)
	{
		if (file->disk == NULL)
			file->disk = temp_file_create(file->memory, file->owner, 0);
		temp_file_write(file->disk, frame->page * PAGE_BYTES, frame->data, PAGE_BYTES);
	}

	if (page * PAGE_BYTES < paged_file_disk(file))
		temp_file_read(file->disk, page * PAGE_BYTES, frame->data, PAGE_BYTES);
	else
		memset(frame->data, 0, PAGE_BYTES);
	frame->page = page;
	frame->is_dirty = false;
}

static inline Frame *
frame_of(PagedFile *file, uint64 page)
{
	Frame *frame =
		&file->frames[page < file->frame_count ? page : page % file->frame_count];

	if (unlikely(frame->page != page || frame->data == NULL))
		load_page(file, frame, page);
	return frame;
}

static inline void
transfer(PagedFile *file, uint64 offset, char *data, size_t length, bool is_write)
{
	while (length > 0)
	{
		size_t start = offset % PAGE_BYTES;
		size_t count = Min(length, PAGE_BYTES - start);
		Frame *frame = frame_of(file, offset / PAGE_BYTES);

		if (is_write)
			memcpy(frame->data + start, data, count);
		else
			memcpy(data, frame->data + start, count);
		frame->is_dirty |= is_write;
		offset += count;
		data += count;
		length -= count;
	}
}

void
paged_file_read(PagedFile *file, uint64 offset, void *data, size_t length)
{
	transfer(file, offset, data, length, false);
}

const char *
paged_file_peek(PagedFile *file, uint64 offset, char *buffer, size_t length)
{
	size_t start = offset % PAGE_BYTES;

	if (start + length + PEEK_SLACK <= PAGE_BYTES)
		return frame_of(file, offset / PAGE_BYTES)->data + start;
	paged_file_read(file, offset, buffer, length);
	return buffer;
}

void
paged_file_write(PagedFile *file, uint64 offset, const void *data, size_t length)
{
	transfer(file, offset, unconstify(void *, data), length, true);
}

void
paged_file_close(PagedFile *file)
{
	if (file->disk != NULL)
		temp_file_close(file->disk);
	file->disk = NULL;
}
