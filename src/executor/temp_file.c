/*
 * temp_file.c
 *		A temporary file that is appended to and read at random, in any order.
 *
 * A BufFile has one buffer for both, which it would write out and load again,
 * whole, for every row that is looked up.  Here readers bring their own.
 */
#include "postgres.h"

#include "commands/tablespace.h"
#include "executor/instrument.h"
#include "utils/wait_event.h"

#include "executor/temp_file.h"

TempFile *
temp_file_create(MemoryContext memory, ResourceOwner owner, int buffer_blocks)
{
	TempFile *file = MemoryContextAllocZero(memory, sizeof(TempFile));
	ResourceOwner previous_owner = CurrentResourceOwner;

	PrepareTempTablespaces();

	CurrentResourceOwner = owner;
	file->file = OpenTemporaryFile(false);
	CurrentResourceOwner = previous_owner;

	file->buffer_size = (size_t) buffer_blocks * BLCKSZ;
	file->buffer = MemoryContextAlloc(memory, file->buffer_size);
	return file;
}

void
temp_file_write(TempFile *file, uint64 offset, const void *data, int length)
{
	for (int done = 0; done < length;)
	{
		ssize_t count =
			FileWrite(file->file, (char *) unconstify(void *, data) + done,
					  length - done, (off_t) offset + done, WAIT_EVENT_BUFFILE_WRITE);

		if (count <= 0)
			ereport(ERROR, errcode_for_file_access(),
					errmsg("could not write to temporary file \"%s\": %m",
						   FilePathName(file->file)));
		done += (int) count;
	}
	file->written = Max(file->written, offset + length);
	file->size = Max(file->size, file->written);
	pgBufferUsage.temp_blks_written += (length + BLCKSZ - 1) / BLCKSZ;
}

static void
write_buffer(TempFile *file)
{
	temp_file_write(file, file->written, file->buffer,
					(int) (file->size - file->written));
}

void
temp_file_append(TempFile *file, const void *data, size_t length)
{
	const char *next = data;

	Assert(file->buffer != NULL); /* not sealed */
	while (length > 0)
	{
		size_t buffered = file->size - file->written;
		size_t count = Min(length, file->buffer_size - buffered);

		memcpy(file->buffer + buffered, next, count);
		file->size += count;
		next += count;
		length -= count;
		if (buffered + count == file->buffer_size)
			write_buffer(file);
	}
}

void
temp_file_seal(TempFile *file)
{
	write_buffer(file);
	pfree(file->buffer);
	file->buffer = NULL;
}

void
temp_file_read(TempFile *file, uint64 offset, void *data, size_t length)
{
	char *next = data;

	Assert(offset + length <= file->size);

	while (length > 0 && offset < file->written)
	{
		ssize_t count =
			FileRead(file->file, next, (int) Min(length, file->written - offset),
					 (off_t) offset, WAIT_EVENT_BUFFILE_READ);

		if (count < 0)
			ereport(ERROR, errcode_for_file_access(),
					errmsg("could not read temporary file \"%s\": %m",
						   FilePathName(file->file)));
		if (count == 0)
			ereport(
				ERROR, errcode(ERRCODE_IO_ERROR),
				errmsg("temporary file \"%s\" is shorter than what was written to it",
					   FilePathName(file->file)));
		pgBufferUsage.temp_blks_read += (count + BLCKSZ - 1) / BLCKSZ;
		next += count;
		offset += count;
		length -= count;
	}
	if (length > 0)
		memcpy(next, file->buffer + (offset - file->written), length);
}

void
temp_file_close(TempFile *file)
{
	FileClose(file->file);
	if (file->buffer != NULL)
		pfree(file->buffer);
	pfree(file);
}
