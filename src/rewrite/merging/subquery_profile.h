/*
 * subquery_profile.h
 *		What one pass over a statement learns about each of its subqueries.
 */
#ifndef SHARED_CTE_REWRITE_SUBQUERY_PROFILE_H
#define SHARED_CTE_REWRITE_SUBQUERY_PROFILE_H

#include "analysis/inventory.h"

typedef struct Profile
{
	/* These ignore aliases, and hash also the order of the select list. */
	uint32 hash;
	uint32 from_hash;
	uint32 *entry_hashes; /* by position in the select list */
	int size;			  /* in nodes */

	bool only_unites; /* it has no INTERSECT or EXCEPT, which may skip an arm */

	/* These take in the level's subqueries. */
	int outermost_row; /* the least depth of a level whose rows it refers to */
	bool samples;
	bool exposes_aliases; /* as the field names of a whole row */

	/* The branch of a CASE or the like that it is in, at any level above; or NULL */
	Node *guard;

	/* For a sublink: the entry of its parent's select list that it is in, or zero */
	AttrNumber entry;
} Profile;

/* Returns an array that is indexed by QueryLevel.index.  This takes linear time. */
extern Profile *profile_levels(Inventory *inventory);

static inline bool
is_correlated(const Profile *profiles, const QueryLevel *level)
{
	return profiles[level->index].outermost_row < level->depth;
}

#endif /* SHARED_CTE_REWRITE_SUBQUERY_PROFILE_H */
