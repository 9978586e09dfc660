/*
 * temp_space.c
 *		Room for the temporary files that stock would not write.
 *
 * We ask before we write, instead of recovering from a failed write: the space that
 * we had taken by then could make one of core's nodes, or another session, fail.
 */
#include "postgres.h"

#include <float.h>
#include <sys/statvfs.h>

#include "commands/tablespace.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/guc.h"

#include "base/temp_space.h"

/* Our part of what is left of temp_file_limit, and of the disk. */
#define SHARE 0.25

/* Claims grow by at least this much, so that the file system is seldom asked. */
#define CLAIM_STEP ((uint64) 8 * BLCKSZ)

#define MAX_TABLESPACES 32

struct TempClaim
{
	uint64 bytes;
	uint64 *total; /* one of those below */
	MemoryContextCallback release;
};

static uint64 optional_total;
static uint64 required_total;

static double
free_space_in(Oid tablespace)
{
	char path[MAXPGPATH];
	struct statvfs disk;

	/* The folder itself is made for the first file. */
	TempTablespacePath(path,
					   OidIsValid(tablespace) ? tablespace : MyDatabaseTableSpace);
	if (statvfs(path, &disk) != 0)
	{
		get_parent_directory(path);
		if (statvfs(path, &disk) != 0)
			return DBL_MAX;
	}
	return (double) disk.f_bavail * (double) disk.f_frsize;
}

/* A file may go to any of the temp_tablespaces. */
static double
free_space(void)
{
	Oid tablespaces[MAX_TABLESPACES] = {InvalidOid};
	double least = DBL_MAX;
	int count;

	PrepareTempTablespaces();
	count = GetTempTablespaces(tablespaces, MAX_TABLESPACES);
	for (int i = 0; i < Max(count, 1); i++)
	{
		double space = free_space_in(tablespaces[i]);

		least = Min(least, space);
	}
	return least;
}

bool
temp_space_allows(double bytes)
{
	double total = (double) optional_total + bytes;

	if (temp_file_limit >= 0 &&
		total > SHARE * (temp_file_limit * 1024.0 - (double) required_total))
		return false;
	return total <= SHARE * (free_space() + (double) optional_total);
}

static void
release_claim(void *argument)
{
	TempClaim *claim = argument;

	*claim->total -= claim->bytes;
}

bool
temp_space_claim(TempClaim **claim, MemoryContext memory, uint64 bytes, bool optional)
{
	uint64 granted = *claim ? (*claim)->bytes : 0;
	uint64 more;

	if (bytes <= granted)
		return true;
	more = Max(bytes - granted, CLAIM_STEP);
	if (optional && !temp_space_allows((double) more))
		return false;

	if (*claim == NULL)
	{
		*claim = MemoryContextAlloc(memory, sizeof(TempClaim));
		**claim = (TempClaim){
			.total = optional ? &optional_total : &required_total,
			.release = {.func = release_claim, .arg = *claim},
		};
		MemoryContextRegisterResetCallback(memory, &(*claim)->release);
	}
	(*claim)->bytes += more;
	*(*claim)->total += more;
	return true;
}
