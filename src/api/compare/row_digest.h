/*
 * row_digest.h
 *		A few numbers by which two results can be compared, whatever their size.
 */
#ifndef SHARED_CTE_API_COMPARE_ROW_DIGEST_H
#define SHARED_CTE_API_COMPARE_ROW_DIGEST_H

#include "nodes/parsenodes.h"
#include "tcop/dest.h"

typedef struct RowDigest
{
	uint64 rows;

	/* Sums of the rows' hashes, and so the same in any order */
	uint64 exact;
	uint64 rounded; /* without the last digits of floats */

	/* Chains of hashes, which depend on the order */
	uint64 sort_keys;	/* of the leading keys of ORDER BY that are in the result */
	uint64 sorted_rows; /* of whole rows, if there are other keys */
} RowDigest;

/* Fills the digest with the rows of this Query, which must not have been planned yet.
 */
extern DestReceiver *row_digest_receiver(RowDigest *digest, const Query *query);

/* Are the results the same?  *note gets a remark for the user, or NULL. */
extern bool row_digests_agree(const RowDigest *stock, const RowDigest *ours,
							  const char **note);

#endif /* SHARED_CTE_API_COMPARE_ROW_DIGEST_H */
