/*
 * temp_space.h
 *		Room for the temporary files that stock would not write.
 *
 * A statement that fits within temp_file_limit and the disk on stock must not fail
 * for the sake of an index or a copy.  So all such files of a process together get
 * a share of the room, and whatever is refused more does without.
 */
#ifndef SHARED_CTE_BASE_TEMP_SPACE_H
#define SHARED_CTE_BASE_TEMP_SPACE_H

typedef struct TempClaim TempClaim;

/* Would an optional claim to this many bytes be granted now? */
extern bool temp_space_allows(double bytes);

/*
 * Raises *claim, which is NULL at first, to this many bytes in all; false if there
 * is no room.  The claim lasts until the memory context is reset.  One that is not
 * optional is always granted, and leaves less room for the others.
 */
extern bool temp_space_claim(TempClaim **claim, MemoryContext memory, uint64 bytes,
							 bool optional);

#endif /* SHARED_CTE_BASE_TEMP_SPACE_H */
