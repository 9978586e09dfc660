/*
 * paged_file.h
 *		Bytes that are read and written at random, in memory as far as they fit.
 */
#ifndef SHARED_CTE_EXECUTOR_PAGED_FILE_H
#define SHARED_CTE_EXECUTOR_PAGED_FILE_H

#include "base/temp_space.h"
#include "executor/temp_file.h"

typedef struct PagedFile
{
	MemoryContext memory;
	ResourceOwner owner;
	struct Frame *frames;
	uint32 frame_count;
	TempFile *disk; /* NULL until a page is written out */
	TempClaim *claim;
} PagedFile;

/* It lives in the current memory context.  The owner is as for temp_file_create. */
extern void paged_file_init(PagedFile *file, ResourceOwner owner, size_t memory_limit);

/* Must precede a write that ends at this offset.  False if there is no room on disk. */
extern bool paged_file_reserve(PagedFile *file, uint64 size);

/* What has not been written is zero. */
extern void paged_file_read(PagedFile *file, uint64 offset, void *data, size_t length);
extern void paged_file_write(PagedFile *file, uint64 offset, const void *data,
							 size_t length);

/*
 * Like a read, but copies to the buffer only if it must.  The result lasts until the
 * file is next used.  If it is not the buffer, PEEK_SLACK more bytes can be accessed.
 */
#define PEEK_SLACK 8
extern const char *paged_file_peek(PagedFile *file, uint64 offset, char *buffer,
								   size_t length);

static inline uint64
paged_file_disk(const PagedFile *file)
{
	return file->disk ? file->disk->size : 0;
}

extern void paged_file_close(PagedFile *file);

#endif /* SHARED_CTE_EXECUTOR_PAGED_FILE_H */
