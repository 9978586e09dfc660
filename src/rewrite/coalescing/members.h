/*
 * members.h
 *		The correlated subqueries of one level, taken apart so that they can be
 *compared.
 */
#ifndef SHARED_CTE_REWRITE_COALESCING_MEMBERS_H
#define SHARED_CTE_REWRITE_COALESCING_MEMBERS_H

#include "rewrite/merging/subquery_profile.h"

/* A scalar subquery, or an EXISTS. */
typedef struct Member
{
	SubLink *sublink;
	QueryLevel *level;

	/* Where it stands */
	bool in_select_list; /* and so runs for no row that the rest of that does not */
	bool always_runs;	 /* whenever that is computed */
	bool may_be_folded;	 /* unless core drops it, or an aggregate, as it plans */
	SubLink *guard;		 /* it runs whenever this test of a CASE passes */

	Query *outline;	  /* without its WHERE, and with only keys in its select list */
	Query *form;	  /* the same without names, for equal() */
	List *conditions; /* of its WHERE */

	/*
	 * The parts of its column that the subquery must compute: the largest that are
	 * harmless, and aggregates.
	 */
	List *columns;
	bool may_raise; /* in one of those aggregates */

	Node *replacement; /* for the rewrite */
} Member;

static inline bool
is_exists(const Member *member)
{
	return member->sublink->subLinkType == EXISTS_SUBLINK;
}

extern List *find_members(QueryLevel *level, const Profile *profiles);

/* Does it return a row whenever its FROM and WHERE give one? */
extern bool has_row_if_from_has(const Query *query);

#endif /* SHARED_CTE_REWRITE_COALESCING_MEMBERS_H */
