/*
 * temp_file.h
 *		A temporary file that is appended to and read at random, in any order.
 */
#ifndef SHARED_CTE_EXECUTOR_TEMP_FILE_H
#define SHARED_CTE_EXECUTOR_TEMP_FILE_H

#include "storage/fd.h"
#include "utils/resowner.h"

typedef struct TempFile
{
	File file;
	uint64 size;	/* bytes appended */
	uint64 written; /* bytes in the file; the rest are in the buffer */
	size_t buffer_size;
	char *buffer;
} TempFile;

/*
 * The owner should be the one that was current when the executor started: a
 * cursor outlives the savepoint in which it happened to spill.
 */
extern TempFile *temp_file_create(MemoryContext memory, ResourceOwner owner,
								  int buffer_blocks);

extern void temp_file_append(TempFile *file, const void *data, size_t length);

/* Writes anywhere, even beyond the end.  Not for a file that is appended to. */
extern void temp_file_write(TempFile *file, uint64 offset, const void *data,
							int length);

/* Frees the buffer, after which nothing more may be appended. */
extern void temp_file_seal(TempFile *file);

extern void temp_file_read(TempFile *file, uint64 offset, void *data, size_t length);
extern void temp_file_close(TempFile *file);

#endif /* SHARED_CTE_EXECUTOR_TEMP_FILE_H */
